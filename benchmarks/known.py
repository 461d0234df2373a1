"""The `known` table: what finer values and totals that are known add to a result."""

from collections.abc import Callable, Iterator
from functools import partial
from time import process_time

import numpy as np
import pandas as pd

from finestep.resamplers import downsample, fill_gaps, resample, upsample
from finestep.resamplers.core import rmse, track

from .accuracy import series
from .gaps.hiding import cut_gaps
from .setting import Setting

# One file of each of the accuracy table's families.
FAMILIES = {family: files[0] for family, files in series.FAMILIES.items()}
FAMILIES["house load"] = "test/load_ucihousehold_1min"
METERED = ("site PV", "site load")
MOST_SERIES = 3  # of a family: its first columns
GAP_STEPS = 288  # three days of quarter hours
Row = dict[str, object]


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    """Each ratio is the mean over a family's series."""
    trials = [
        (family, fine) for family, name in FAMILIES.items() for fine in fine_series(setting, name)
    ]
    rows = [
        {"family": family} | row
        for family, fine in track(trials, "Scoring", len(trials))
        for row in scores(fine, family in METERED, setting.pick(1, 3, 10))
    ]
    by_family = pd.DataFrame(rows).groupby(["case", "family"], sort=False)
    families = by_family.agg(ratio=("ratio", "mean"), total_error=("total_error", "max"))
    by_case = families.groupby("case", sort=False)
    table = by_case.agg(
        ratio=("ratio", "mean"), worst_family=("ratio", "max"), total_error=("total_error", "max")
    )
    return {
        "known": pd.concat([table.reset_index(), _times(setting)], ignore_index=True),
        "known_families": families.reset_index(),
    }


def fine_series(setting: Setting, name: str) -> Iterator[pd.Series]:
    """Whole hours of up to a year, in quarters or as fine as the file is."""
    frame = setting.measured(name).iloc[:, :MOST_SERIES]
    if "_aew_" in name:  # it stamps the ends of its quarters
        frame = frame.shift(-1, "15min")
    frame = downsample(frame, "10min" if name.endswith("10min") else "15min")
    first = frame.index[0].ceil("h")
    last = min(frame.index[-1].floor("h"), first + pd.Timedelta(days=setting.pick(14, 365, 3650)))
    return (column[first:last].iloc[:-1] for _, column in frame.items())


def scores(fine: pd.Series, metered: bool, masks: int) -> Iterator[Row]:
    """The rows for one measured series."""
    hours = downsample(fine, "1h")
    to = pd.Timedelta(fine.index.freq)
    auto = upsample(hours, to)
    yield _earlier_parts(fine, hours, auto)

    cut = hours.index[len(hours) // 2]
    mixed = resample(pd.concat([fine[fine.index < cut], hours[cut:]]), to)
    yield {
        "case": "the hourly half of a series, over auto alone",
        "ratio": rmse(mixed[cut:], fine[cut:]) / rmse(auto[cut:], fine[cut:]),
        "total_error": _total_error(mixed, hours),
    }
    if metered:
        yield from (_meter(fine, seed) for seed in range(masks))


def _earlier_parts(fine: pd.Series, hours: pd.Series, auto: pd.Series) -> Row:
    """Each part of every fourth hour, with its hour's earlier parts and two hours before known."""
    factor = len(fine) // len(hours)
    hour, part = np.divmod(np.arange(len(fine)), factor)
    guesses, total_error = pd.Series(np.nan, fine.index), 0.0
    for wanted in range(factor):
        seen = (hour % 4 < 2) | ((hour % 4 == 2) & (part < wanted))
        result = upsample(hours, fine.index.freq, observed=fine.where(seen))
        guesses = guesses.mask((hour % 4 == 2) & (part == wanted), result)
        total_error = max(total_error, _total_error(result, hours))
    return {
        "case": "the hour's earlier parts observed, over auto",
        "ratio": rmse(guesses, fine) / rmse(auto.where(guesses.notna()), fine),
        "total_error": total_error,
    }


def _meter(fine: pd.Series, seed: int) -> Row:
    gaps = cut_gaps(len(fine), [GAP_STEPS], seed).mask()
    readings = fine.clip(lower=0).fillna(0).cumsum().shift(fill_value=0)
    use = readings.diff().shift(-1).where(gaps)
    filled = fill_gaps(readings.mask(gaps), kind="cumulative")
    line = readings.mask(gaps).interpolate()
    errors = [rmse(each.diff().shift(-1), use) for each in (filled, line)]
    return {
        "case": "a meter's three-day gaps, over a straight line",
        "ratio": errors[0] / errors[1],
        "total_error": float((filled - readings)[~gaps].abs().max() / readings.max()),
    }


def _total_error(result: pd.Series, hours: pd.Series) -> float:
    return float(((result.resample("1h").mean() - hours) / hours.where(hours != 0)).abs().max())


def _times(setting: Setting) -> pd.DataFrame:
    """A year of stamps at random times, to quarter hours."""
    count, rng = setting.pick(10**4, 10**6, 10**6), np.random.default_rng(0)
    seconds = rng.exponential(31.5, count).cumsum() + np.arange(count) / 1000
    log = pd.Series(rng.random(count), pd.Timestamp("2025") + pd.to_timedelta(seconds, "s"))
    logs = {"mean": log, "instant": log, "cumulative": log.cumsum()}
    pandas_s = _least_seconds(lambda: log.resample("15min").mean())
    return pd.DataFrame(
        {
            "case": f"the time for {count:,} irregular rows of kind {kind}, over pandas'",
            "ratio": _least_seconds(partial(resample, data, "15min", kind=kind)) / pandas_s,
        }
        for kind, data in logs.items()
    )


def _least_seconds(job: Callable[[], object]) -> float:
    seconds = []
    for _ in range(3):
        start = process_time()
        job()
        seconds.append(process_time() - start)
    return max(min(seconds), 1e-6)
