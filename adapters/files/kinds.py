"""Each column's kind: from the user, its format, its unit, its name, or how its values move."""

import re
from dataclasses import replace

import numpy as np

from finestep.resamplers import InputError
from finestep.resamplers.core import ADDITIVE, KINDS, Array, rests_on_limits
from finestep.resamplers.timeseries import DAY_NS, nanoseconds

from ..kind_names import STORAGE, kind_and_origin, words
from .names import by_column, listing, quote
from .reading import TOLD, Reading
from .values import Description

ASSUMED = "assumed"
_BY_UNIT, _BY_NAME, _BY_VALUES = "by its unit", "by its name", "by its values"
_EITHER = "mean or sum"
_COUNTER = (
    r"[ck]umul|accum|z(ä|ae)hlerst|meterstand|counter|odometer|lifetime|\b[12]\.8\.\d|meter read"
)
_MAYBE_COUNTER = r"total|gesamt|meter|reading|index|register|today"


def with_kinds(
    reading: Reading,
    about: dict[str, Description],
    given: dict[str, str],
    default: str | None,
    format_name: str,
) -> Reading:
    """The reading with each column's kind. `given` is the user's, by pattern of names."""
    names, stamps = list(reading.frame), nanoseconds(reading.frame.index)
    if reading.frame.isna().all(axis=None):
        raise InputError(f"There are no values in {listing(names)}, only gaps. Choose --column.")
    shown = {
        name: _shown(about[name], values, stamps, format_name)
        for name, values in zip(names, reading.frame.to_numpy().T, strict=True)
    }
    told = _for_all(shown, given["*"]) if "*" in given else {}
    told |= by_column(given, names)
    settled = shown | {name: (kind, TOLD) for name, kind in told.items()}
    for name in [name for name, (kind, _) in settled.items() if kind in (None, _EITHER)]:
        if default or reading.frame[name].isna().all():  # an empty column's kind changes nothing
            settled[name] = default or "mean", ASSUMED
    _check_settled({name: kind for name, (kind, _) in settled.items()})
    doubts = [
        f"{quote(name)} looks like kind {shown[name][0]}, and is taken as {kind} as told"
        for name, kind in told.items()
        if shown[name][0] in ("mean", "sum", "step", "cumulative") and kind != shown[name][0]
    ]
    return replace(
        reading,
        kinds={name: str(kind) for name, (kind, _) in settled.items()},
        origins={name: origin for name, (_, origin) in settled.items()},
        about={name: _text(about[name]) for name in names},
        notes=reading.notes + doubts[:3],
    )


def _text(about: Description) -> str:
    meaning = about.variable.meaning if about.variable else ""
    return f"{about.own} {meaning} {about.legend} {about.title}"


def _for_all(shown: dict[str, tuple[str | None, str]], kind: str) -> dict[str, str]:
    """One kind for all columns beats every guess. Beside those, a unit or a format still holds."""
    sure = {
        name
        for name, (own, origin) in shown.items()
        if own in KINDS and origin not in (_BY_NAME, _BY_VALUES)
    }
    energies = {name for name in sure if shown[name][0] in ADDITIVE}
    if len(sure) == len(shown) or kind not in ADDITIVE:
        sure -= energies
    return dict.fromkeys([name for name in shown if name not in sure] or shown, kind)


def _check_settled(kinds: dict[str, str | None]) -> None:
    unsettled = [name for name, kind in kinds.items() if kind not in KINDS]
    if not unsettled:
        return
    name = unsettled[0]
    if (either := kinds[name]) not in (None, _EITHER):
        flags = [f"--kind {quote(f'{name}={kind}')}" for kind in str(either).split(" or ")]
        raise InputError(
            f"The file does not settle whether {quote(name)} is {either}, and the wrong kind "
            f"would spoil it. Give {' or '.join(flags)}."
        )
    unnamed = [name for name in unsettled if kinds[name] in (None, _EITHER)]
    flags = [f"--kind {kind}" for kind in ADDITIVE]
    if len(unnamed) == 1 < len(kinds):
        flags = [f"--kind {quote(f'{name}={kind}')}" for kind in ADDITIVE]
    raise InputError(
        f"No unit or word says what {listing(unnamed, 5)} holds, and a guess could make its "
        f"energy several times too large. Give {flags[0]} for a power (kW), or {flags[1]} for an "
        "amount in each interval (kWh). --help lists the other kinds, and how to name a column."
    )


def _shown(
    about: Description, values: Array, stamps: Array, format_name: str
) -> tuple[str | None, str]:
    """The kind that the file shows, and what shows it. Two kinds leave it open."""
    if about.variable is not None:
        return about.variable.kind, f"by the {format_name} format"
    kind, origin = _named(about)
    known, plain = ~np.isnan(values), words(about.own)
    if kind in (None, "mean") and _is_schedule(plain, values[known]):
        return "step", _BY_VALUES
    if kind in (None, "sum") and known.any():
        counter = _counter(plain, values[known], np.ptp(stamps[known]), kind)
        if counter:
            return counter, _BY_NAME if re.search(_COUNTER, plain) else _BY_VALUES
    return kind, origin


def _named(about: Description) -> tuple[str | None, str]:
    """A word for a rate or an amount yields to the legend's unit, and to no title's."""
    kind, origin = kind_and_origin(about.own)
    vague = kind is None or (origin == "name" and kind in (*ADDITIVE, _EITHER))
    if vague and about.legend:
        kind, origin = kind_and_origin(f"{about.own} {about.legend}")
        vague = kind is None or (origin == "name" and kind in (*ADDITIVE, _EITHER))
    if vague and about.title:
        titled = kind_and_origin(f"{about.own} {about.title}")[0]
        # "Consumption" is often given in kW. A title's kWh above "Power" may be its total.
        return (_EITHER, "") if (kind, titled) == ADDITIVE else (titled, "by the unit in the title")
    return kind, _BY_UNIT if origin == "unit" else _BY_NAME


def _is_schedule(plain: str, known: Array) -> bool:
    if not rests_on_limits(known):
        return False
    # A converter that is driven to its rating in both directions follows a schedule.
    driven = known.max() == -known.min() and np.mean(np.abs(known) == known.max()) > 0.3
    return bool(re.search(STORAGE, plain) or (driven and (np.diff(known) == 0).any()))


def _counter(plain: str, known: Array, span_ns: int, kind: str | None) -> str | None:
    """Whether the values are a meter's readings: they rise, but for a rare reset."""
    changes = np.diff(known)
    rises, falls = changes[changes > 0], (changes < 0).sum()
    if re.search(_COUNTER, plain):
        return "cumulative" if falls * 5 <= len(rises) else None
    if len(rises) < 2 or falls * 10 > len(rises):
        return None
    named = re.search(_MAYBE_COUNTER, plain)
    lead = np.median(known) / np.median(rises)  # how many usual rises it stands above zero
    if lead > 1000 and (kind or named or len(rises) >= 20) and falls * 20 <= len(rises):
        return "cumulative"
    # The use in each interval rises for a morning or a spring, and not for longer.
    outlasts = span_ns > DAY_NS and len(rises) >= (12 if named else 20)
    even = np.ptp(rises) <= 1e-6 * rises.max()
    if outlasts and (named or not (falls or even)):
        return "cumulative"
    if named and lead > 50 and not falls:
        return "cumulative"
    suspect = len(rises) >= 20 or (len(rises) >= 5 and (lead > 50 or named))
    return "cumulative or sum" if suspect and not even and (kind or named) else None
