"""How long each row lasts, where stamps are not one regular step.

Rows either keep a step, which may change, and then a longer spacing is a gap. Or they are a log,
and each lasts until the next.
"""

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.task import Array
from .clock import DAY_NS, Step, nanoseconds

IRREGULAR = "irregular"  # as `step`: each row lasts until the next
ALIKE = 1.15  # spacings within this factor are one step, as days and months of any length are
GAP = 1.5  # steps, from which on a spacing is a gap and not a late row
RUN = 8  # so many equal, longer spacings in a row are another step, and no gaps
EDGE_RUN = 3  # the same at either end of a series
FEW = 0.1  # the share of gaps up to which set-points keep a step, and are no log of their changes
_SHORTEST_DAY_NS = DAY_NS * 23 // 24


def steps_in_force(index: pd.DatetimeIndex) -> Array | None:
    """For each spacing of a sorted index, the step in ns that holds there; None for a log.

    Raises:
        InputError: The stamps cannot tell gaps from a longer step.
    """
    spacings = np.diff(nanoseconds(index))
    smallest = int(spacings.min())
    if smallest == spacings.max():
        return spacings
    ratios = spacings[1:] / spacings[:-1]
    alike = (ratios < ALIKE) & (ratios > 1 / ALIKE)
    if 2 * np.count_nonzero(alike) < len(alike):
        share = np.count_nonzero(spacings < ALIKE * smallest) / len(spacings)
        if share <= FEW or not _are_multiples(spacings, smallest):
            return None
        if share < 0.5 and not _in_runs(alike):
            raise _unclear(f"Only {share:.0%} of the rows are {Step(smallest)} apart", smallest)

    starts = np.flatnonzero(np.append(True, ~alike))
    counts, steps = np.diff(starts, append=len(spacings)), spacings[starts]
    lasting = steps[counts >= EDGE_RUN]
    finest = min(lasting.min(), np.median(spacings)) if len(lasting) else smallest
    if _are_multiples(spacings, smallest) and np.mean(spacings == smallest) > FEW:
        finest = smallest
    # Among many gaps, some follow each other by chance.
    lone = (counts[1:-1] == 1) & (steps[1:-1] > np.maximum(steps[:-2], steps[2:]))
    chance = (
        np.log(0.01 / len(spacings)) / np.log(lone.sum() / len(spacings)) if lone.sum() > 1 else 0
    )
    at_edge = (starts == 0) | (starts == starts[-1])
    sure = counts >= np.maximum(np.where(at_edge, EDGE_RUN, RUN), chance)
    sure |= (steps < ALIKE * finest) & (steps > finest / ALIKE)
    if not sure.any():
        return None
    in_force = pd.Series(steps).where(sure).ffill().bfill().to_numpy().round().astype(np.int64)
    suspect = (steps >= GAP * in_force) & (counts >= np.maximum(EDGE_RUN - at_edge, chance))
    if suspect.any():
        run = int(suspect.argmax())
        raise _unclear(
            f"From {index[starts[run]]} on, {counts[run] + 1} rows are {Step(int(steps[run]))} "
            f"apart, and others {Step(int(in_force[run]))}",
            int(in_force[run]),
        )
    return np.repeat(in_force, counts)


def keeps_one_step(index: pd.DatetimeIndex, steps: Array | None) -> bool:
    """Whether the rows lie on one step, with or without gaps. `steps` are those in force."""
    if steps is None or steps.max() >= ALIKE * steps.min():
        return False
    spacings = np.diff(nanoseconds(index))
    if not (spacings % steps[0]).any():
        return True
    wall = index.tz_localize(None)
    days, rest = np.divmod(np.diff(nanoseconds(wall)), DAY_NS)
    return not rest.any() and bool((wall.day == 1).all() or not (days % days.min()).any())


def row_intervals(
    index: pd.DatetimeIndex, steps: Array | None, label: str, longest_ns: int | None = None
) -> tuple[Array, Array]:
    """The start and the end of each row's interval. In a log, none lasts over `longest_ns`."""
    stamps = nanoseconds(index)
    spacings, direction = np.diff(stamps), -1 if label == "end" else 1
    if label == "middle":
        raise InputError(
            "Stamps in the middle of intervals of several lengths do not show where those end. "
            "Give the intervals' starts or ends."
        )
    own = np.zeros(len(stamps), np.int64)  # each row's step, where it does not reach its neighbour
    neighboured = slice(1, None) if label == "end" else slice(None, -1)
    outermost = 0 if label == "end" else -1
    if steps is None:
        own[outermost] = np.median(spacings[:: len(spacings) // 1000 + 1])
        if longest_ns is not None:
            own[neighboured] = np.where(spacings > longest_ns, longest_ns, 0)
            own[outermost] = min(own[outermost], longest_ns)
    else:
        own[outermost] = steps[outermost]
        own[neighboured] = np.where(spacings >= GAP * steps, steps, 0)
    others = np.roll(stamps, -direction)
    rows = np.flatnonzero(own)
    others[rows] = stamps[rows] + direction * own[rows]
    for row in rows[own[rows] >= _SHORTEST_DAY_NS] if steps is not None else ():
        step = calendar_step(index[row], own[row])
        others[row] = step.stamps(int(stamps[row]), direction, direction + 1, index.tz)[0]
    return (others, stamps) if label == "end" else (stamps, others)


def calendar_step(start: pd.Timestamp, length_ns: int) -> Step:
    """A length as whole local days or as months, if it is that from `start` on."""
    days = round(length_ns / DAY_NS)
    if not days or abs(length_ns - days * DAY_NS) > DAY_NS // 24:
        return Step(int(length_ns))
    months = round(days / 30.4)
    if months and start.day == 1 and abs(days - 30.4 * months) < 3:
        return Step.parse(f"{months}MS")
    return Step.parse(f"{days}D")


def _are_multiples(spacings: Array, step_ns: int) -> bool:
    slack = DAY_NS // 24 if step_ns >= _SHORTEST_DAY_NS else 0
    step_ns = round(step_ns / DAY_NS) * DAY_NS if slack else step_ns
    return bool(((spacings + slack) % step_ns <= 2 * slack).all())


def _in_runs(alike: Array) -> bool:
    return bool(3 * np.count_nonzero(alike) >= len(alike))


def _unclear(finding: str, step_ns: int) -> InputError:
    step = calendar_step(pd.Timestamp("2001-01-02"), step_ns)
    return InputError(
        f"{finding}. The stamps cannot tell whether rows are missing, or last longer. Give "
        f'step="{step}" for the first, or step="{IRREGULAR}" if each lasts until the next.'
    )


def check_one_step(index: pd.DatetimeIndex) -> None:
    """Refuse an index whose step changes, as its longer intervals would be taken for gaps."""
    try:
        steps = steps_in_force(index)
    except InputError:  # gaps are the cautious reading
        return
    if steps is None or steps.max() < GAP * steps.min():
        return
    rows = np.flatnonzero(steps >= GAP * steps.min())
    if len(rows) >= RUN:
        finest = Step(int(steps.min()))
        raise InputError(
            f"The step changes: from {index[rows[0]]} on, rows are {Step(int(steps[rows[0]]))} "
            f"apart, and others {finest}. Use resample or, if rows are missing there, give "
            f'step="{finest}".'
        )
