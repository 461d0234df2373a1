"""mosaik simulators for sources, batteries, their controller, the grid and results."""
