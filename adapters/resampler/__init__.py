"""The Resampler simulator, and `connect`, which puts it between two entities."""
