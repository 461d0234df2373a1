"""A file's series, and what is known about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import InputError, fill_gaps, resample, upsample
from finestep.resamplers.core import SAMPLED, meter_use, restarts
from finestep.resamplers.timeseries import Rows, Step, nanoseconds, place, to_index

Location = tuple[float, float]  # degrees north and east

TOLD = "as told"
_HALF_STEPS_IN = {"start": 0, "middle": 1, "end": 2}  # how far into its interval a stamp lies


@dataclass(frozen=True)
class Reading:
    """What `read_series` gives. Mappings are by column.

    Attributes:
        frame: The values, on a sorted DatetimeIndex.
        kinds: What each column's values are, as `upsample` takes it.
        labels: Whether each column's stamps mark the "start", the "end" or the "middle".
        arguments: The kinds, labels and step together, to pass on to the library.
        notes: What was left out or worked out, in sentences.

    Examples:
        >>> from pathlib import Path
        >>> text = "time,Use [kWh]\\n2025-01-01 00:00,2\\n2025-01-01 01:00,6\\n"
        >>> _ = Path("meter.csv").write_text(text)
        >>> from finestep.adapters.files import read_series
        >>> reading = read_series("meter.csv")
        >>> halves = upsample(reading.frame, "30min", method="hold", **reading.arguments)
        >>> halves["Use [kWh]"].tolist()
        [1.0, 1.0, 3.0, 3.0]
    """

    frame: pd.DataFrame  # floats on a sorted DatetimeIndex
    step: Step  # with `parts`, only the usual one
    kinds: dict[str, str]  # as the library takes them
    labels: dict[str, str]
    about: dict[str, str] = field(default_factory=dict)  # the name, unit and legend
    origins: dict[str, str] = field(default_factory=dict)  # what each kind was taken from
    label_origin: str = ""
    zone_origin: str = ""
    location: Location | None = None  # from the file's header
    # Where the file keeps no single step: each column on its own stamps or intervals.
    parts: dict[str, pd.Series] = field(default_factory=dict)
    given_step: str | None = None  # by the user or the format; may be "irregular"
    # Where intervals lie off the clock: how long after its stamp each has its middle.
    centre_ns: int | None = None
    notes: list[str] = field(default_factory=list)  # what was left out or worked out

    @property
    def told(self) -> set[str]:
        """The columns whose kind the user gave."""
        return {name for name, origin in self.origins.items() if origin == TOLD}

    def having(self, *kinds: str) -> list[str]:
        """The columns of these kinds."""
        return [name for name, kind in self.kinds.items() if kind in kinds]

    def only(self, names: Sequence[str]) -> Reading:
        """With these columns alone."""
        parts = {name: self.parts[name] for name in names if self.parts}
        kinds = {name: self.kinds[name] for name in names}
        labels = {name: self.labels[name] for name in names}
        return replace(self, frame=self.frame[list(names)], kinds=kinds, labels=labels, parts=parts)

    def series(self, name: str) -> pd.Series:
        """One column, on its own rows."""
        return self.parts[name] if self.parts else self.frame[name]

    def with_series(self, changed: Mapping[str, pd.Series]) -> Reading:
        """With other values for some columns, each on its own rows."""
        if not changed:
            return self
        frame = self.frame.copy()
        for name, own in changed.items():
            frame[name] = own.set_axis(getattr(own.index, "left", own.index))
        return replace(self, frame=frame, parts=self.parts and self.parts | dict(changed))

    def as_log(self) -> Reading:
        """With `parts`, so that rows count as they are, whatever their spacing."""
        return replace(self, parts={name: self.series(name) for name in self.kinds})

    def with_labels(self, label: str) -> Reading:
        """With the same stamps, which are now said to have this label."""
        return replace(self, labels=dict.fromkeys(self.labels, label))

    def intervals(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The start and the end of each of a column's own rows, in ns."""
        index, kind, label = self.series(name).index, self.kinds[name], self.labels[name]
        if self.centre_ns and not self.parts:
            starts = nanoseconds(index) + self.centre_ns - self.step.ns // 2
            return starts, starts + self.step.ns
        step = self.given_step if self.parts else str(self.step)
        return Rows.of(index, step, {kind}, None).intervals(label, kind)

    @property
    def on_clock(self) -> bool:
        """Whether `upsample` and `downsample` can take the frame, and give round stamps."""
        return not self.parts and self.centre_ns is None

    def at_step(self, to: str, bounds: Mapping[str, Any] | None = None, **options: Any) -> Reading:
        """Through `resample`, with these options. Intervals off the clock get start labels."""
        own = self if self.centre_ns is None else self._as_intervals().with_labels("start")
        groups: list[list[str]] = []  # columns on the same rows go together, as they may interact
        for name in own.kinds:
            if groups and own.series(groups[-1][0]).index.equals(own.series(name).index):
                groups[-1].append(name)
            else:
                groups.append([name])
        results = []
        for names in groups:
            part = own.only(names)
            limits = {name: pair for name, pair in (bounds or {}).items() if name in names}
            data = part.frame
            if part.parts:
                columns = {name: each.to_numpy() for name, each in part.parts.items()}
                data = pd.DataFrame(columns, part.parts[names[0]].index)
            arguments: dict[str, Any] = part.arguments | {"step": own.given_step, "bounds": limits}
            if not part.parts and not part.having("step"):  # a set-point may be a log
                arguments["step"] = str(own.step)
            results.append(resample(data, to, **arguments, **options))
        frame = pd.concat(results, axis=1, sort=True).rename_axis("time")
        if not self.on_clock:  # its first and last interval are seldom whole
            frame = frame.loc[frame.first_valid_index() : frame.last_valid_index()]
        return own.resampled(frame, to)

    def _as_intervals(self) -> Reading:
        """With `parts`, whose intervals state both of their ends."""
        parts, zone = self.as_log().parts, self.frame.index.tz
        for name in self.having("mean", "sum", "step"):
            starts, ends = (to_index(edges, zone) for edges in self.intervals(name))
            parts[name] = parts[name].set_axis(pd.IntervalIndex.from_arrays(starts, ends, "left"))
        return replace(self, parts=parts, centre_ns=None)

    @property
    def arguments(self) -> dict[str, Any]:
        """What the library's functions need to know beside the frame."""
        return {"kind": self.kinds, "label": self.labels, "step": str(self.step)}

    def resampled(self, frame: pd.DataFrame, to: str) -> Reading:
        """The reading that holds the library's result. A model may have added columns to it."""
        like = "instant" if self.having("instant") and not self.having("mean", "sum") else "mean"
        kinds = {name: self.kinds.get(name, like) for name in frame}
        labels = {name: self.labels.get(name, min(self.labels.values())) for name in frame}
        step = Step.parse(to)
        return replace(
            self,
            frame=frame,
            step=step,
            kinds=kinds,
            labels=labels,
            parts={},
            centre_ns=None,
            given_step=to,
        )

    def filled(self, bounds: Mapping[str, Any] | None = None, **options: Any) -> Reading:
        """Through `fill_gaps`, with these options. A column without any value stays empty."""
        known = self.only(self.frame.columns[self.frame.notna().any()])
        bounds = {name: pair for name, pair in (bounds or {}).items() if name in known.kinds}
        frame = fill_gaps(known.frame, bounds=bounds, **known.arguments, **options)
        return replace(self, frame=frame.reindex(columns=self.frame.columns))

    def gapless(self) -> pd.DataFrame:
        """The frame with a row for every step."""
        index = self.frame.index
        stamps = place(index, self.step)[1]
        if len(stamps) == len(index):
            return self.frame
        return self.frame.reindex(to_index(stamps, index.tz).rename(index.name))

    def differences(self, fill: bool = True) -> Reading:
        """With a meter's readings replaced by the use in each interval. A reset leaves a gap.

        Unless `fill` is False, the use between two readings is shared out over a gap between them.
        """
        meters = self.having("cumulative")
        if not meters:
            return self
        kinds = self.kinds | dict.fromkeys(meters, "sum")
        origins = self.origins | dict.fromkeys(meters, "from a meter's readings")
        counting = replace(self, origins=origins).with_series(
            {name: _unrolled(self.series(name)) for name in meters}
        )
        if self.parts:
            return replace(
                counting.with_series({n: _use(counting.parts[n]) for n in meters}), kinds=kinds
            )
        frame = counting.gapless().copy()
        if fill and frame[meters].isna().any(axis=None) and frame[meters].notna().any(axis=None):
            filled = counting.only(meters).filled().frame
            if bridged := filled.count().sum() - frame[meters].count().sum():
                note = f"{bridged:,} missing readings estimated between their neighbours"
                counting = replace(counting, notes=[*self.notes, note])
            frame[meters] = filled
        for name in meters:
            frame[name] = meter_use(frame[name].to_numpy())
            if self.labels[name] == "end":
                frame[name] = frame[name].shift(1)
        # The use lies between two readings, so no reading marks its middle.
        labels = self.labels | {name: "start" for name in meters if self.labels[name] != "end"}
        if len(meters) == frame.shape[1] and len(frame) > 1:
            frame = frame.iloc[1:] if set(self.labels.values()) == {"end"} else frame.iloc[:-1]
        return replace(counting, frame=frame, kinds=kinds, labels=labels, centre_ns=None)

    def relabelled(self, label: str) -> Reading:
        """With every interval stamped as `label` says. Samples stay in place."""
        if self.parts:
            return self._as_intervals().with_labels(label)
        # A charge at the end of its interval keeps its row, as its power does.
        moving = [n for n in self.kinds if self.kinds[n] not in SAMPLED and self.labels[n] != label]
        frame = self.frame
        if moving:
            frame = self.gapless()
            parts = []
            for old in sorted({self.labels[name] for name in moving}):
                names = [name for name in moving if self.labels[name] == old]
                parts.append(frame[names].set_axis(self._moved(frame.index, old, label)))
            if staying := [name for name in frame if name not in moving]:
                halfway = "middle" in (label, *(self.labels[name] for name in moving))
                parts.append(self._at(staying, parts[0].index) if halfway else frame[staying])
            frame = pd.concat(parts, axis=1, sort=True)[frame.columns]
        return replace(self, frame=frame, centre_ns=None).with_labels(label)

    def _at(self, names: list[str], stamps: pd.DatetimeIndex) -> pd.DataFrame:
        """Samples at stamps that lie half a step from their own, so that all columns share them."""
        if not self.step.fixed or set(names) - set(self.having(*SAMPLED)):
            raise InputError(
                "Columns with the label 'middle' share no stamps with the others here. "
                "Give all one label, or choose them with --column."
            )
        samples = self.only(names)
        half = str(Step(self.step.ns // 2))
        return upsample(samples.frame, half, method="linear", **samples.arguments).reindex(stamps)

    def _moved(self, index: pd.DatetimeIndex, old: str, new: str) -> pd.DatetimeIndex:
        """A gapless index of stamps with the label `old`, as those with the label `new`."""
        whole, half = divmod(_HALF_STEPS_IN[new] - _HALF_STEPS_IN[old], 2)
        if half:
            first = self.step.half_step_from(int(nanoseconds(index[:1])[0]), 1, index.tz)
            stamps = self.step.stamps(first, 0, len(index), index.tz)
            index = to_index(stamps, index.tz).rename(index.name)
        return shifted(index, self.step, whole)


def _unrolled(readings: pd.Series) -> pd.Series:
    """A meter's readings, counted on past each rollover."""
    rows, tops = restarts(readings.to_numpy())
    return readings + np.bincount(rows, np.nan_to_num(tops), len(readings)).cumsum()


def _use(readings: pd.Series) -> pd.Series:
    known = readings.dropna()
    spans = pd.IntervalIndex.from_breaks(known.index, "left")
    return pd.Series(meter_use(known.to_numpy())[:-1], spans, name=readings.name)


def shifted(index: pd.DatetimeIndex, step: Step, count: int) -> pd.DatetimeIndex:
    """A gapless index, `count` steps later."""
    stamps = step.stamps(int(nanoseconds(index[:1])[0]), count, count + len(index), index.tz)
    return to_index(stamps, index.tz).rename(index.name)
