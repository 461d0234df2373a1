"""Worlds of other projects' simulators. Each is a script that knows nothing of finestep."""
