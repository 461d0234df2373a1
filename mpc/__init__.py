"""A model-predictive battery controller. It knows no mosaik and no resampler."""

from .battery import Battery, Plan
from .controller import Controller, plan
from .solver import SolverError
from .statement import Terms

__all__ = ["Battery", "Controller", "Plan", "SolverError", "Terms", "plan"]
