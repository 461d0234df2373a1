"""Which links to resample, and how."""

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from finestep.resamplers import InputError, Model
from finestep.resamplers.core import check_choice

from ..resampler.options import CARRY, DEFAULTS, Timing, make_series

# Those of `connect` that need no other wiring.
OPTIONS = ["start", *sorted(DEFAULTS.keys() - {"kind", "method", "horizon", "name"})]


@dataclass(frozen=True)
class Rule:
    """Resample the links with these names, in which * stands for any text.

    Args:
        source: The id of the simulator that sends, such as "CSV-0".
        source_attribute: What it sends.
        destination: The id of the simulator that receives.
        destination_attribute: Its input.
        from_step: The source's step, in mosaik time.
        to_step: The destination's step.
        kind: Without one, the attributes' names decide.
        method: As for `connect`, but "auto", the default, downsamples with "carry".
        options: Further ones of `connect`, such as start, seed, label and bounds.
        world: Only for this one of several worlds; 1 is the first that runs.
        leave_alone: Keep the links as they are, and from all later rules.

    Examples:
        >>> Rule("CSV-*", "P", "PyPower-0", from_step=60, to_step=900).kind is None
        True
    """

    source: str
    source_attribute: str = "*"
    destination: str = "*"
    destination_attribute: str = "*"
    _: KW_ONLY
    from_step: int | None = None
    to_step: int | None = None
    kind: str | None = None
    method: str | Model | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    world: int | None = None
    leave_alone: bool = False

    def __post_init__(self) -> None:
        if self.leave_alone:
            return
        try:
            for name in self.options:
                check_choice("option", name, OPTIONS)
            timing = Timing.of(self.from_step, self.to_step, 1, self.options.get("start"), False)
            # A model's step is checked once the world tells how long a tick is.
            make_series("", "", self.series_options("mean") | {"method": "hold"}, timing, 0, {})
        except InputError as error:
            raise InputError(f"{self}: {error}") from None

    def __str__(self) -> str:
        return (
            f"{self.source}.{self.source_attribute} -> "
            f"{self.destination}.{self.destination_attribute}"
        )

    def matches(self, names: tuple[str, str, str, str]) -> bool:
        """Whether it fits a link's source, its attribute, its destination and that one's."""
        patterns = (
            self.source,
            self.source_attribute,
            self.destination,
            self.destination_attribute,
        )
        # Not fnmatch: brackets are common in attributes, as in P[MW].
        return all(
            re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name, re.DOTALL)
            for pattern, name in zip(patterns, names, strict=True)
        )

    def series_options(self, kind_by_name: str) -> dict[str, Any]:
        """The parameters of a link's Series entity. At a gap, the link stays as it was."""
        down = (self.to_step or 0) > (self.from_step or 0)
        method = self.method or "auto"
        if method == "auto" and down and not self.options.get("ahead"):
            method = CARRY  # no loop needs closing here, which is why `connect` waits
        options = {name: value for name, value in self.options.items() if name != "start"}
        chosen = {"kind": self.kind or kind_by_name, "method": method}
        return {"gaps": "none"} | options | chosen
