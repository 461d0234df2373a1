"""The functions that users call, one file for each. `docs/api.md` is their manual."""
