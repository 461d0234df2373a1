"""Whether fine data is the coarse data in more detail and, if it is not, why."""

from collections.abc import Hashable

import numpy as np

from ..core.errors import InputError
from ..core.model import TrainingData
from ..core.task import Array, cut
from .clock import Step
from .frames import title

AGREEMENT = 0.1  # how far fine data may be from the coarse data, relative to its variation
_FARTHEST = 14  # intervals that a clock is searched for on each side; hours span all zones
_SAMPLE = 2000  # intervals that the search reads
_CLEARLY = 5  # times closer, before a shift is believed where the data roughly agrees without it


def check_agreement(name: Hashable, coarse: Array, fine: Array, instant: bool, step: Step) -> None:
    """Refuse `fine` (intervals, factor) at the `step`, unless it gives the `coarse` values."""
    implied = _implied(fine, instant)
    both = np.flatnonzero(~np.isnan(coarse + implied))
    if not both.size:
        raise InputError(
            f"{title(name)} has no interval that `fine` covers whole. Check its span and gaps."
        )
    own, other = coarse[both], implied[both]
    distance = _distance(own, other)
    if distance < 1e-4:
        return
    # On a smooth series, a clock that is a step off hides within the tolerance.
    middle = both[len(both) // 2]
    span = slice(max(middle - _SAMPLE // 2, 0), middle + _SAMPLE // 2)
    shift = _shift(coarse[span], fine[span], instant)
    if distance <= AGREEMENT and not shift:
        return
    ratio = own @ other / max(own @ own, 1e-300)
    if shift:
        side = "later" if shift > 0 else "earlier"
        cause = f"Its stamps are {Step(abs(shift) * step.ns)} {side}. Check their clock and label."
    elif ratio and _distance(own, other / ratio) <= AGREEMENT:
        cause = f"It is {ratio:.4g} times the data. Check their unit, sign and kind."
    else:
        cause = "Check their unit, kind, label and clock."
    raise InputError(
        f"{title(name)} does not agree with `fine`: where both exist they average "
        f"{own.mean():.4g} and {other.mean():.4g}, and differ by "
        f"{np.abs(own - other).mean():.4g}. {cause}"
    )


def check_distinct(training_data: TrainingData) -> None:
    """Refuse to synthesise a column that is one of the data's under another name."""
    task = training_data.task
    for other, fine in training_data.others.items():
        implied = _implied(fine, task.instant)
        for name, own in zip(training_data.names, task.values, strict=True):
            if any(_distance(own * unit, implied) < AGREEMENT / 10 for unit in (1, 1e3, 1e-3)):
                raise InputError(
                    f"{title(other)} of `fine` repeats the data's {name!r}. Give both one name "
                    f"and unit or, to learn it as another channel, add synthesise=[{other!r}]."
                )


def _implied(fine: Array, instant: bool) -> Array:
    return fine[:, 0] if instant else fine.mean(1)


def _distance(own: Array, other: Array) -> float:
    both = ~np.isnan(own + other)
    if not both.any():
        return np.inf
    own, other = own[both], other[both]
    return np.abs(own - other).mean() / (own.std() + 1e-5 * np.abs(own).mean() + 1e-300)


def _shift(coarse: Array, fine: Array, instant: bool) -> int:
    """By how many fine steps `fine` is stamped too late; 0 unless that is clearly so."""
    factor = fine.shape[1]

    def distance(shift: int) -> float:
        moved = _implied(
            cut(fine.reshape(1, -1), shift, shift + fine.size).reshape(fine.shape), instant
        )
        enough = np.count_nonzero(~np.isnan(coarse + moved)) >= _FARTHEST
        return _distance(coarse, moved) if enough else np.inf

    near = min(factor, 60)
    shifts = {*range(-near, near + 1), *range(-_FARTHEST * factor, _FARTHEST * factor + 1, factor)}
    best = min(sorted(shifts, key=abs), key=lambda shift: round(distance(shift), 9))
    return best if distance(best) < min(AGREEMENT, distance(0) / _CLEARLY) else 0
