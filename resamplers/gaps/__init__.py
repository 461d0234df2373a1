"""Filling gaps. `docs/gaps.md` has the contract that every method obeys."""
