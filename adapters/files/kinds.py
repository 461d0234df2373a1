"""What a column's values are, from its header and from how they move."""

import re

import numpy as np

from finestep.resamplers.task import Array

from .spelling import words

# The library's kinds, and those that only files have, with the kind that the library takes them as.
KINDS = {
    **{kind: kind for kind in ("mean", "sum", "instant", "angle", "step")},
    "cumulative": "instant",
    "stored": "instant",
    "stored-end": "instant",
}

_CURRENCIES = "eur|euro|usd|gbp|chf|dkk|nok|sek|pln|czk|aud|ct|cents?|rp|pence|öre|øre"
_MONEY = rf"[€$£¢]|\b({_CURRENCIES})(\b|(?=[km]wh))"
_WATT_HOURS = r"(\b|(?<=\d))[kmgt]?(wh|varh|vah)(m2)?\b|watt ?(hours?|stunden?)"
_AMOUNT = rf"{_WATT_HOURS}|\b([kmg]j|j/c?m[2²]|m[³3]|therms?|btu|lit(re|er)s?|mm)\b"
_POWER = r"\b[kmg]?(w|va|var)(m2|p)?\b|watts?\b|(wh|m[³3]|\bl|\bkg|\bt) ?/ ?[hs]\b"
_STORAGE = r"batter|\bbatt?\b|\bbess\b|stor(age|es?)\b|speicher|akku|reservoir|\btank"
_FLOW = (
    r"discharg|charged|charging|ladung|throughput|import|export|\b(in|out|loss(es)?)\b(?! [km]wh)"
)
_COUNTER = (
    r"[ck]umul|accum|z(ä|ae)hlerst|meterstand|counter|odometer|lifetime|\b[12]\.8\.\d|meter read"
)

# The first line whose patterns all match decides. Two kinds mean that the header leaves it open.
_RULES = (
    ((r"price|preis|prix|prijs|precio|prezzo|\bpris|\b(lmp|lbmp|rrp)\b",), "step"),
    ((_MONEY, rf"/|\bper\b|\bpro\b|{_WATT_HOURS}|[km]wh|tarif|\brate\b|spot|ahead"), "step"),
    ((r"\bp/kwh|\bc/kwh|\bg\w* ?(/|per) ?kwh|marginal cost|unit rate",), "step"),
    ((r"cost|kosten|revenue|erlös|betrag|amount", rf"{_MONEY}|\bcosts?\b|kosten"), "sum"),
    ((_MONEY,), "step or sum"),
    (
        (r"\bso[ce]\b|state ?of ?(charge|energy)|stored|(lade|f(ü|ue)ll|speicher)(zu)?stand",),
        "stored",
    ),
    ((rf"{_STORAGE}|energy|charge", r"level|content|inhalt|remaining"), "stored"),
    ((_STORAGE, _FLOW, _AMOUNT), "sum"),
    ((_STORAGE, _WATT_HOURS), "stored or sum"),
    ((rf"(?:{_AMOUNT})(?! ?/ ?[hs]\b)",), "sum"),
    (
        (r"set ?point|\b[pq] set\b|schedul|dispatch|fahrplan|sollwert|tarif|spot|day ?ahead$",),
        "step",
    ),
    ((_POWER,), "mean"),
    ((r"wind ?(dir|richt)|\bwd(ir|\d+m?)?\b|direction|azimuth",), "angle"),
    (
        (r"°|\bdeg|temp(?!o)|humid|feucht|pressure|druck|\bhpa\b|sun height",),
        "instant",
    ),
    ((r"speed|geschwind|m/s|km/h",), "instant"),
    ((r"\b(id|flag|status|quality|code|mode)\b",), "step"),
    ((r"power|leistung|irradiance|puissance|vermogen",), "mean"),
    ((r"energ(y|ie|ia|ía)|arbeit|irradiation|precipitation|\brain|yield|ertrag",), "sum"),
)


def header_kind(text: str) -> str | None:
    """The kind that a header settles, two joined by "or" if it leaves them open, or None."""
    plain = words(text)
    fitting = (kind for patterns, kind in _RULES if all(re.search(p, plain) for p in patterns))
    return next(fitting, None)


def is_power(name: str) -> bool:
    return bool(
        re.search(f"{_POWER}|{_STORAGE}|^p\\b|power|leistung|dispatch", words(name))
    ) and not re.search(f"{_MONEY}|pri[cs]|preis", words(name))


def infer_kind(text: str, values: Array) -> str | None:
    """As `header_kind`, where the values too have their say."""
    kind, plain = header_kind(text), words(text)
    known = values[~np.isnan(values)]
    if kind in (None, "mean") and rests_on_limits(known):
        stores = re.search(_STORAGE, plain)
        # A converter that is driven to its rating in both directions follows a schedule.
        driven = known.max() == -known.min() and np.mean(np.abs(known) == known.max()) > 0.3
        if stores or (driven and (np.diff(known) == 0).any()):
            return "step"
    return (_counter(plain, known, kind) or kind) if kind in (None, "sum") else kind


def _counter(plain: str, known: Array, kind: str | None) -> str | None:
    """Whether the values are a meter's readings: they rise, but for a rare reset."""
    changes = np.diff(known)
    rises, falls = changes[changes > 0], (changes < 0).sum()
    if re.search(_COUNTER, plain):
        return "cumulative" if falls * 5 <= len(rises) else None
    if len(rises) < 2 or falls * 10 > len(rises):
        return None
    far_from_zero = known[0] > 50 * np.median(rises)
    named = re.search(r"total|gesamt|meter|reading|index|register|today", plain)
    if named and not falls and (far_from_zero or len(rises) >= 6):
        return "cumulative"
    # An even ramp, or a short one from near zero, may well be a morning's yield.
    uneven = np.ptp(rises) > 1e-6 * rises.max()
    if not falls and kind and known[0] > 1000 * np.median(rises):
        return "cumulative"
    if not uneven or len(rises) < (5 if far_from_zero and kind else 20):
        return None
    if not falls:
        return "cumulative"
    return "cumulative" if named else "cumulative or sum" if kind else None


def rests_on_limits(known: Array) -> bool:
    """Whether power swings both ways and keeps returning to its extreme, as a schedule does."""
    size = np.abs(known)
    both_ways = len(known) > 0 and known.min() < 0 < known.max()
    return bool(both_ways and (size == size.max()).sum() >= max(2, len(known) / 50))
