"""A file's series, and what is known about them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from finestep.resamplers import InputError, fill_gaps, upsample
from finestep.resamplers.core import SAMPLED, meter_use
from finestep.resamplers.timeseries import Step, nanoseconds, place, to_index

_HALF_STEPS_IN = {"start": 0, "middle": 1, "end": 2}  # how far into its interval a stamp lies


@dataclass(frozen=True)
class Reading:
    frame: pd.DataFrame  # floats on a sorted DatetimeIndex
    step: Step
    kinds: dict[str, str]  # each column's, as the library takes them
    labels: dict[str, str]
    assumed: Sequence[str] = ()  # the columns whose kind nothing settled
    told: Collection[str] = ()  # those whose kind the user gave
    notes: list[str] = field(default_factory=list)  # what was left out or worked out

    def having(self, *kinds: str) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]

    def only(self, names: Sequence[str]) -> "Reading":
        kinds = {name: self.kinds[name] for name in names}
        labels = {name: self.labels[name] for name in names}
        return replace(self, frame=self.frame[list(names)], kinds=kinds, labels=labels)

    @property
    def arguments(self) -> dict[str, Any]:
        """What the library's functions need to know beside the frame."""
        return {"kind": self.kinds, "label": self.labels, "step": str(self.step)}

    def resampled(self, frame: pd.DataFrame, to: str) -> "Reading":
        """The reading that holds the library's result. A model may have added columns to it."""
        like = "instant" if self.having("instant") and not self.having("mean", "sum") else "mean"
        kinds = {name: self.kinds.get(name, like) for name in frame}
        labels = {name: self.labels.get(name, min(self.labels.values())) for name in frame}
        return replace(self, frame=frame, step=Step.parse(to), kinds=kinds, labels=labels)

    def filled(self, bounds: Mapping[str, Any] | None = None, **options: Any) -> "Reading":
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

    def differences(self) -> "Reading":
        """With a meter's readings replaced by the use in each interval. A reset leaves a gap."""
        meters = self.having("cumulative")
        if not meters:
            return self
        frame = self.gapless().copy()
        for name in meters:
            frame[name] = meter_use(frame[name].to_numpy())
            if self.labels[name] == "end":
                frame[name] = frame[name].shift(1)
        # The use lies between two readings, so no reading marks its middle.
        labels = self.labels | {name: "start" for name in meters if self.labels[name] != "end"}
        if len(meters) == frame.shape[1] and len(frame) > 1:
            frame = frame.iloc[1:] if set(self.labels.values()) == {"end"} else frame.iloc[:-1]
        kinds = self.kinds | dict.fromkeys(meters, "sum")
        return replace(self, frame=frame, kinds=kinds, labels=labels)

    def relabelled(self, label: str) -> "Reading":
        """With every interval stamped as `label` says. Samples stay in place."""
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
        return replace(self, frame=frame, labels=dict.fromkeys(self.labels, label))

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


def shifted(index: pd.DatetimeIndex, step: Step, count: int) -> pd.DatetimeIndex:
    """A gapless index, `count` steps later."""
    stamps = step.stamps(int(nanoseconds(index[:1])[0]), count, count + len(index), index.tz)
    return to_index(stamps, index.tz).rename(index.name)
