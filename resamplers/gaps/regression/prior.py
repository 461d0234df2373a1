"""What is expected of the last stage's weights before a series has been seen.

A short series has few practice gaps to learn from, so its weights stay near those that suit most
measured series. A long one overrules them. `python -m finestep.benchmarks.gaps.prior` fits them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

PRIOR_FILE = Path(__file__).with_name("prior.safetensors")
BORROWED_EXAMPLES = 5  # a depth with fewer than these takes its error mostly from the others


@dataclass(frozen=True)
class Prior:
    """A normal distribution of the weights at each depth. Fitting it runs this on torch tensors."""

    mean: Any  # (depths, terms)
    precision: Any  # (depths, terms, terms): the inverse of the covariance

    def updated(
        self, sums: Any, counts: Any, depths: Any, solve: Callable[..., Any] = np.linalg.solve
    ) -> Any:
        """The most likely weights (series, depths, terms), given each series' examples.

        Args:
            sums: (series, depths, terms + 1, terms + 1): the examples' summed products. The last
                row and column are for the error to explain.
            counts: (series, depths): the number of examples.
            depths: How far into a gap each depth is, in steps.
            solve: `linalg.solve` of the arrays' library.
        """
        terms = sums.shape[-1] - 1  # without guides, the last few are absent
        mean, precision = self.mean[:, :terms, None], self.precision[:, :terms, :terms]
        gram, moment = sums[..., :-1, :-1], sums[..., :-1, -1:]
        moment_left = moment - gram @ mean
        errors = (sums[..., -1, -1] - (mean * (moment + moment_left))[..., 0].sum(-1)).clip(0)
        overall = (errors.sum(-1) / (counts.sum(-1) + 1e-9))[:, None]
        variance = (errors + BORROWED_EXAMPLES * overall) / (counts + BORROWED_EXAMPLES) + 1e-12
        # Deep in a gap, neighbouring errors are alike, so that each example tells less.
        noise = (variance * depths**0.5)[..., None, None]
        return (mean + solve(gram + noise * precision, moment_left))[..., 0]


@cache
def shipped_prior() -> Prior:
    """The prior that comes with finestep."""
    return Prior(**load_file(PRIOR_FILE))
