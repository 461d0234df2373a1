"""Grids: simbench as the source, pandapower as the model, power-grid-model as the solver."""
