"""What the methods that train share: the loop, settings, windows and layers. Needs torch."""

from .attention import Attention, Residual, feed_forward, sinusoids
from .training import Objective, adam, as_tensor, seeded, train
from .windows import window_scale

__all__ = [
    "Attention",
    "Objective",
    "Residual",
    "adam",
    "as_tensor",
    "feed_forward",
    "seeded",
    "sinusoids",
    "train",
    "window_scale",
]
