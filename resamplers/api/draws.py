"""`draws` and `quantiles`: many plausible results instead of one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.errors import InputError, check_count
from ..core.progress import track
from ..timeseries.clock import StepLike, check_size
from ..timeseries.frames import Data
from .repeated import RepeatedRealistic
from .upsample import upsample

_LONG_JOB_VALUES = 10**7


def draws(data: Data, to: StepLike, n: int, **options: Any) -> list[Data]:
    """Return `n` independent results of `realistic`.

    Args:
        data: A Series or DataFrame with a DatetimeIndex.
        to: The new step, such as "15min".
        n: How many results.
        options: Those of `upsample`.

    Returns:
        A list of `n` results of `upsample`.

    Examples:
        >>> import pandas as pd
        >>> hours_kw = pd.Series([2, 6, 3], pd.date_range("2025", periods=3, freq="h"))
        >>> [len(quarters_kw) for quarters_kw in draws(hours_kw, "15min", 2)]
        [12, 12]
    """
    check_count("n", n, 1)
    seed = options.pop("seed", 0)
    if options.get("method", "realistic") == "realistic":
        options["method"] = RepeatedRealistic()
    results: list[Data] = [upsample(data, to, seed=seed, **options)]
    values = n * results[0].size
    check_size(values, f"{n} draws")
    for number in track(range(1, n), "Drawing", n - 1, values > _LONG_JOB_VALUES):
        # Far apart, so that the draws of neighbouring seeds have none in common.
        results.append(upsample(data, to, seed=int(seed) + (number << 32), **options))
    return results


def quantiles(
    data: Data, to: StepLike, levels: Sequence[float] = (0.1, 0.5, 0.9), n: int = 50, **options: Any
) -> dict[float, Data]:
    """Return a band for each level, from `n` draws. A band is no series: it keeps no energy.

    Args:
        data: A Series or DataFrame with a DatetimeIndex.
        to: The new step, such as "15min".
        levels: The shares of the draws that lie below each band, from 0 to 1.
        n: How many draws.
        options: Those of `upsample`.

    Returns:
        By level, values in the unit and on the stamps that `upsample` would give.

    Examples:
        >>> import pandas as pd
        >>> hours_kw = pd.Series([2, 6, 3], pd.date_range("2025", periods=3, freq="h"))
        >>> bands = quantiles(hours_kw, "15min", (0.1, 0.9))
        >>> bool((bands[0.1] <= bands[0.9]).all())
        True
    """
    if not all(0 <= level <= 1 for level in levels):
        raise InputError(f"Quantile levels lie between 0 and 1, unlike {list(levels)}.")
    results: list[Data] = draws(data, to, n, **options)
    # With this estimator, one more draw would fall below a band as often as its level says.
    values = np.quantile([result.to_numpy() for result in results], levels, 0, method="weibull")
    bands = {level: results[0].copy() for level in levels}
    for level, its_values in zip(levels, values, strict=True):
        bands[level].iloc[:] = its_values
    return bands
