"""What the learned methods share: the training loop, windows and attention. Needs torch."""
