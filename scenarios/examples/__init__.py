"""Worlds of other people's simulators, with finestep dropped in. They need the `examples` extra."""
