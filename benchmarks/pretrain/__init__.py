"""Trains the shipped weights: `python -m finestep.benchmarks.pretrain --data DIR`."""
