"""The user's profiles, from a file or a DataFrame, on a regular clock."""

import os
from dataclasses import replace

import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.timeseries import Step

from ..files import Reading, read_series
from ..grid.times import only_numbered, regular_times
from .options import Options, duration

type Profiles = str | os.PathLike[str] | pd.DataFrame | Reading


def as_reading(profiles: Profiles, options: Options) -> Reading:
    """What the user gave as `profiles`. A DataFrame holds means, with start labels."""
    if isinstance(profiles, Reading):
        return profiles
    if not isinstance(profiles, pd.DataFrame):
        return read_series(profiles, step=options.step, default_kind="mean")
    if only_numbered(profiles.index):
        if options.step is None:
            raise InputError('The rows of `profiles` are only numbered. Give step="1h" for hours.')
        step = duration(options.step, "`step`")
        profiles = profiles.set_axis(regular_times(profiles.index, step))
    index, names = profiles.index, [str(name) for name in profiles]
    if not (isinstance(index, pd.DatetimeIndex) and index.is_unique and len(index) > 1):
        raise InputError("`profiles` needs a DatetimeIndex without repeats. Give it one.")
    if len(set(names)) < len(names):
        raise InputError("`profiles` has two columns of one name. Keep one.")
    frame = profiles.set_axis(names, axis=1).sort_index().apply(pd.to_numeric, errors="coerce")
    spacing = Step.parse(options.step or frame.index.to_series().diff().min())
    return Reading(frame, spacing, dict.fromkeys(names, "mean"), dict.fromkeys(names, "start"))


def on_start_stamps(reading: Reading) -> pd.DataFrame:
    """A row for each interval, stamped at its start."""
    # All columns hold intervals, whatever names such as "Storage 1" or "Wind 2" made them seem.
    intervals = reading.differences()
    intervals = replace(intervals, kinds=dict.fromkeys(intervals.kinds, "mean"))
    step = duration(str(reading.step), "The step of `profiles`")
    return intervals.relabelled("start").frame.asfreq(step).astype(float)
