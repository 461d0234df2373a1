"""A file's series, and what is known about them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from finestep.resamplers.clock import Step, nanoseconds, place, to_index

from .kinds import KINDS


@dataclass(frozen=True)
class Reading:
    frame: pd.DataFrame  # floats on a sorted DatetimeIndex
    step: Step
    natures: dict[str, str]  # each column's kind, including those that only files have
    labels: dict[str, str]
    assumed: Sequence[str] = ()  # the columns whose kind nothing settled
    told: Collection[str] = ()  # those whose kind the user gave
    notes: list[str] = field(default_factory=list)  # what was left out or worked out

    @property
    def kinds(self) -> dict[str, str]:
        """The columns' kinds as the library takes them."""
        return {name: KINDS[nature] for name, nature in self.natures.items()}

    def having(self, *natures: str) -> list[str]:
        return [name for name, nature in self.natures.items() if nature in natures]

    def only(self, names: Sequence[str]) -> "Reading":
        natures = {name: self.natures[name] for name in names}
        labels = {name: self.labels[name] for name in names}
        return replace(self, frame=self.frame[list(names)], natures=natures, labels=labels)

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
        use = frame[meters].diff()
        for name in meters:
            lag = 0 if self.labels[name] == "end" else -1
            frame[name] = use[name].where(use[name] >= 0).shift(lag)
        if len(meters) == frame.shape[1] and len(frame) > 1:
            frame = frame.iloc[1:] if set(self.labels.values()) == {"end"} else frame.iloc[:-1]
        return replace(self, frame=frame, natures=self.natures | dict.fromkeys(meters, "sum"))

    def relabelled(self, label: str) -> "Reading":
        """With every interval stamped at its `label`, "start" or "end". Samples stay in place."""
        timed = self.having("mean", "sum", "step")
        moving = [name for name in timed if self.labels[name] != label]
        frame = self.frame
        if moving:
            frame = self.gapless()
            moved = frame[moving].set_axis(
                shifted(frame.index, self.step, 1 if label == "end" else -1)
            )
            rest = [frame.drop(columns=moving)] if len(moving) < frame.shape[1] else []
            frame = pd.concat([moved, *rest], axis=1, sort=True)[frame.columns]
        return replace(self, frame=frame, labels=dict.fromkeys(self.labels, label))


def shifted(index: pd.DatetimeIndex, step: Step, count: int) -> pd.DatetimeIndex:
    """A gapless index, `count` steps later."""
    stamps = step.stamps(int(nanoseconds(index[:1])[0]), count, count + len(index), index.tz)
    return to_index(stamps, index.tz).rename(index.name)
