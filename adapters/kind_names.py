"""The kind that a name or a unit stands for: of a file's column, or of a simulator's attribute."""

import re

_CURRENCIES = "eur|euro|usd|gbp|chf|dkk|nok|sek|pln|czk|aud|ct|cents?|rp|pence|öre|øre"
_MONEY = rf"[€$£¢]|\b({_CURRENCIES})(\b|(?=[km]wh))"
_WATT_HOURS = r"(\b|(?<=\d))[kmgt]?(wh|varh|vah)(m2)?\b|watt ?(hours?|stunden?)"
_AMOUNT = rf"{_WATT_HOURS}|\b([kmg]j|j/c?m[2²]|m[³3]|therms?|btu|lit(re|er)s?|mm)\b"
_POWER = r"\b[kmg]?(w|va|var)(m2|p)?\b|watts?\b|(wh|m[³3]|\bl|\bkg|\bt) ?/ ?[hs]\b"
STORAGE = r"batter|\bbatt?\b|\bbess\b|stor(age|es?)\b|speicher|akku|reservoir|\btank"
_FLOW = (
    r"discharg|charged|charging|ladung|throughput|import|export|\b(in|out|loss(es)?)\b(?! [km]wh)"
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
    ((rf"{STORAGE}|energy|charge", r"level|content|inhalt|remaining"), "stored"),
    ((STORAGE, _FLOW, _AMOUNT), "sum"),
    ((STORAGE, _WATT_HOURS), "stored or sum"),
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


def kind_from_name(text: str) -> str | None:
    """The kind that a name or unit settles, two joined by "or" if it leaves them open, or None."""
    plain = words(text)
    fitting = (kind for patterns, kind in _RULES if all(re.search(p, plain) for p in patterns))
    return next(fitting, None)


def is_power(name: str) -> bool:
    return bool(
        re.search(f"{_POWER}|{STORAGE}|^p\\b|power|leistung|dispatch", words(name))
    ) and not re.search(f"{_MONEY}|pri[cs]|preis", words(name))


def words(name: str) -> str:
    """A name as lower-case words: "activePower_kWh" gives "active power kwh"."""
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])(?!Wh?\b)|(?<=[a-z]{2})(?=kWh?\b)", " ", name)
    return " ".join(re.findall(r"[\w°%€$£¢/²³.]+", name.replace("_", " ").lower()))
