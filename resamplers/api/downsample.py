"""`downsample`."""

from ..core.blocks import refine_all
from ..core.contract import Rules
from ..core.errors import InputError
from ..core.kinds import INTERPOLATED
from ..timeseries.clock import Step, StepLike
from ..timeseries.columns import ByColumn, batches_of
from ..timeseries.frames import Data, Table
from ..timeseries.result import to_pandas
from ..timeseries.split import Split
from ..upsamplers.classical import Hold, Linear


def downsample(
    data: Data,
    to: StepLike,
    *,
    kind: ByColumn = "mean",
    label: ByColumn = "start",
    step: StepLike | None = None,
) -> Data:
    """Return `data` at the coarser step `to`. An interval that is not wholly known is NaN.

    Args:
        data: A Series or DataFrame with a DatetimeIndex.
        to: The new step, such as "1h". Its intervals count from local midnight.
        kind: What a value is, as for `upsample`. Means are averaged and totals added up. Samples,
            readings and charges are those at the new stamps.
        label: Whether a stamp marks the "start", the "end" or the "middle" of its interval.
        step: The data's own step, where its index does not show it.

    Returns:
        The coarse values, in the type, names, unit and time zone of `data`.

    Examples:
        >>> import pandas as pd
        >>> halves_kwh = pd.Series([1, 2, 3, 4], pd.date_range("2025", periods=4, freq="30min"))
        >>> downsample(halves_kwh, "1h", kind="sum").tolist()
        [3.0, 7.0]
    """
    table, target = Table.of(data, step), Step.parse(to, "`to`")
    if target.ns < table.step.ns:
        raise InputError(f"{target} is finer than the data's step of {table.step}. Use upsample.")
    results = []
    for columns in batches_of(table.names, kind, label):
        split = Split.of(table, columns, target)
        task = split.task()
        if split.factor == 1:
            results.append((split, task.values[..., None]))
            continue
        # An uneven factor goes through the common step, and assumes the least about it.
        model = Linear() if columns.kind in INTERPOLATED else Hold()
        rules = Rules.unbounded(columns.kind, len(columns.rows))
        results.append((split, refine_all(model, task, rules)))
    return to_pandas(data, results, target)
