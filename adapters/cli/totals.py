"""A column's total in a physical unit, so that a wrong kind shows in the summary."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..files import Reading
from ..kind_names import is_power, kind_from_name, words

_UNIT = re.compile(
    r"(?:\b|(?<=\d))([kmg]?)(wh?|vah?|varh?|j)( ?/? ?c?m ?[2²])?\b(?!/)|\b(m[³3]|mm)\b(?!/)"
)
_SPELLING = {"w": "W", "wh": "Wh", "va": "VA", "vah": "VAh", "var": "var", "varh": "varh", "j": "J"}
_PREFIXES = {"": "", "k": "k", "m": "M", "g": "G"}


@dataclass(frozen=True)
class Total:
    amount: float
    hours: float  # that have a value
    peak: float  # of the amount per hour
    unit: str  # of the amount
    rate_unit: str

    def __str__(self) -> str:
        count, name = (self.hours / 24, "day") if self.hours >= 48 else (self.hours, "hour")
        span = f"{count:,.{1 if count >= 1 else 3}f}".rstrip("0").rstrip(".")
        amount = f"{figure(self.amount)} {self.unit}".strip()
        peak = f"{figure(self.peak, 3)} {self.rate_unit}".strip()
        return f"{amount} in {span} {name}{'' if span == '1' else 's'}, at most {peak}"


def figure(number: float, digits: int = 7) -> str:
    """With thousands marks, and no exponent for a usual size."""
    return f"{number:,.0f}" if 10**digits - 1 <= abs(number) < 1e15 else f"{number:,.{digits}g}"


def totals(data: Reading, names: Sequence[str]) -> dict[str, Total]:
    """For those of `names` with an energy: sums as they are, means times hours, a meter's count."""
    found, hours_by_rows = {}, {}
    for name in names:
        about, kind = data.about.get(name, name), data.kinds[name]
        rated = (
            is_power(about)
            if kind == "step"
            else kind == "mean" and kind_from_name(about) != "instant"
        )
        if kind == "cumulative":
            own = data.only([name]).as_log().differences().series(name)
            hours = own.index.length.total_seconds().to_numpy() / 3600
        elif rated or kind == "sum":
            own, rows = data.series(name), name if data.parts else data.labels[name]
            if rows not in hours_by_rows:
                starts, ends = data.intervals(name)
                hours_by_rows[rows] = (ends - starts) / 3.6e12
            hours = hours_by_rows[rows]
        else:
            continue
        values = own.to_numpy()
        if np.isnan(values.sum()):
            values, hours = values[~np.isnan(values)], hours[~np.isnan(values)]
        if len(values):
            rates = values if rated else values / hours
            peak = max(rates.min(), rates.max(), key=abs)
            amount = values @ hours if rated else values.sum()
            found[name] = Total(amount, hours.sum(), peak, *_units(about, rated))
    return found


def _units(about: str, rated: bool) -> tuple[str, str]:
    """That of the total, and that of the total per hour."""
    found = _UNIT.search(words(about))
    if found is None:
        return ("(value x hours)", "") if rated else ("", "an hour")
    if found[4]:
        unit, area = found[4].replace("3", "³"), ""
    else:
        unit = _PREFIXES[found[1]] + _SPELLING[found[2]]
        area = "" if not found[3] else "/cm²" if "c" in found[3] else "/m²"
    if rated:
        is_rate = found[2] in ("w", "va", "var")
        return f"{unit}h{area}" if is_rate else f"{unit}{area} times hours", unit + area
    return unit + area, unit[:-1] + area if unit.endswith("h") else f"{unit}{area} an hour"
