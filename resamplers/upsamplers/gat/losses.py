"""The paper's losses. They judge a fine window by the coarse one alone.

Coarse windows are (batch, length), and fine ones (batch, length, factor). `known` is 1 where a
fine value counts, and 0 in gaps and past the last sample.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Reading:
    """How fine values are compared with samples, which the paper and its code leave open."""

    centred: bool  # the window lies around its sample; else it starts there
    standardised: bool  # both sides get a mean of 0 and a spread of 1 first, as in the code
    window_gradient: bool  # changes of the window means, as in the text; else of the samples


READINGS = {
    "code": Reading(centred=True, standardised=True, window_gradient=False),
    "text": Reading(centred=True, standardised=False, window_gradient=True),
    "code, trailing": Reading(centred=False, standardised=True, window_gradient=False),
    "text, trailing": Reading(centred=False, standardised=False, window_gradient=True),
}
# An interval's mean is its window's mean, and nothing else holds the size of the output.
OF_MEANS = READINGS["text, trailing"]


def input_losses(fine: Tensor, coarse: Tensor, known: Tensor, reading: Reading) -> list[Tensor]:
    """The window loss, the smoothness loss and the gradient loss (equations 15 to 18)."""
    flat, counts, has_value = fine.flatten(1), known.flatten(1), known[..., 0]
    means = window_means(fine, known, reading.centred)
    if reading.standardised:
        centre, spread = _centre_and_spread(flat, counts)
        coarse_centre, coarse_spread = _centre_and_spread(coarse, has_value)
        missed = (means - centre) / spread - (coarse - coarse_centre) / coarse_spread
    else:
        missed = means - coarse
    changes = ((means if reading.window_gradient else fine[..., 0]) - coarse).diff()
    return [
        mean_square(missed, has_value),
        mean_square(flat.diff(n=2), counts[:, 2:] * counts[:, 1:-1] * counts[:, :-2]),
        mean_square(changes, has_value[:, 1:] * has_value[:, :-1]),
    ]


def window_means(fine: Tensor, known: Tensor, centred: bool) -> Tensor:
    """(batch, length): the mean of the known fine values over one coarse step."""
    factor = fine.shape[2]
    totals = torch.stack([fine * known, known])
    if not centred:
        total, count = totals.sum(-1)
    else:  # a value halfway between two samples gives half of itself to each
        to_next = (torch.arange(factor) - factor / 2 + 0.5).clamp(0, 1)
        total, count = totals @ (1 - to_next) + functional.pad(totals @ to_next, (1, -1))
    return total / count.clamp(min=0.5)


def feature_matching(real: Tensor, made: Tensor) -> Tensor:
    """Equation 3 on (batch, features): the gaps in each feature's mean and spread over a batch."""
    real_spread, made_spread = ((f.var(0, correction=0) + 1e-8).sqrt() for f in (real, made))
    return ((real.mean(0) - made.mean(0)).square() + (real_spread - made_spread).square()).mean()


def mean_square(values: Tensor, known: Tensor) -> Tensor:
    """Of the values where `known` is 1."""
    return (values * known).square().sum() / known.sum().clamp(min=1)


def _centre_and_spread(windows: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    count = known.sum(1, keepdim=True).clamp(min=1)
    centre = (windows * known).sum(1, keepdim=True) / count
    variance = ((windows - centre) * known).square().sum(1, keepdim=True) / count
    return centre, (variance + 1e-6).sqrt()
