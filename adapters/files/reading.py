"""A file's series, and what is known about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import fill_gaps
from finestep.resamplers.timeseries import Rows, Step, nanoseconds, place, to_index

from . import meters, relabelling

type Location = tuple[float, float]  # degrees north and east

TOLD = "as told"
EITHER_LABEL = "start or end"  # in place of a label that the user has to give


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
        >>> from finestep.resamplers import upsample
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

    def with_intervals(self) -> Reading:
        """With `parts`, whose intervals state both of their ends."""
        parts, zone = self.as_log().parts, self.frame.index.tz
        for name in self.having("mean", "sum", "step"):
            starts, ends = (to_index(edges, zone) for edges in self.intervals(name))
            parts[name] = parts[name].set_axis(pd.IntervalIndex.from_arrays(starts, ends, "left"))
        return replace(self, parts=parts, centre_ns=None)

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

    @property
    def arguments(self) -> dict[str, Any]:
        """What the library's functions need to know beside the frame."""
        return {"kind": self.kinds, "label": self.labels, "step": str(self.step)}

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
        return meters.as_use(self, fill)

    def relabelled(self, label: str) -> Reading:
        """With every interval stamped as `label` says. Samples stay in place."""
        return relabelling.relabelled(self, label)
