"""The kind that a name or a unit stands for: of a file's column, or of a simulator's attribute.

All patterns are matched against `words(name)`.
"""

import re
from functools import lru_cache

_CURRENCIES = "eur|euro|usd|gbp|chf|dkk|nok|sek|pln|czk|aud|ct|cents?|rp|pence|öre|øre"
_MONEY = rf"[€$£¢]|\b({_CURRENCIES})(\b|(?=[km]wh))"
_WATT_HOURS = r"(\b|(?<=\d))[kmgt]?(whr?|varh|vah)(m2)?\b|watt ?(hours?|stunden?)"
_AMOUNT = (
    rf"{_WATT_HOURS}|\b([kmg]?j(?=$| m|/| hourly)|[kmg]j|joules?|m[³3]|therms?|[kc]cf|k?btu)\b"
)
_AMOUNT += r"|\b(lit(re|er)s?|gallons?|mm)\b"
_PER_TIME = r" ?(/|per) ?(h|hr|hour|s|min|d|day)\b"
_POWER = rf"\b[kmg]?(w|va|var)(m2|p)?\b|watts?\b|(wh|m[³3]|\b(l|kg|t|mm|k?btu)){_PER_TIME}"
_SAMPLE_UNIT = (
    r"°|\bdeg(rees?)?( ?[cf])?\b|celsius|kelvin|\b(hpa|m?bar|pa|k?v|hz)\b|m/s|km/h|\bmph\b"
)
STORAGE = r"batter|\bbatt?\b|\bbess\b|stor(age|es?)\b|speicher|akku|reservoir|\btank"
_FLOW = (
    r"discharg|charged|charging|ladung|throughput|import|export|\b(in|out|loss(es)?)\b(?! [km]wh)"
)
_PRICE_WORD = r"price|preis|prix|prijs|precio|prezzo|preço|\bpris|\bcena\b|hinta|\b(lmp|lbmp|rrp)\b"
_RATE_WORD = (
    r"power|leistung|puissance|vermogen|poten[cz]i?a|potência|\beffekt|\bmoc\b|\bteho\b"
    r"|(?<!down)(?<!up)loads?\b|\blast(gang)?\b(?! \w)|(netz|residual|grund)last|courbe de charge"
    r"|irradiance|bestrahlungsst|\b(ghi|dni|dhi|poa|gti)\b|\b(in)?flow\b|\bspill\b|capacity factor"
    r"|^[pq](?: |\d|$)"
)
_AMOUNT_WORD = (
    r"energ(y|i[eaj]?|ía)|arbeit|irradiation|insolation|precipitation|\brain|yield|ertrag"
    r"|consum(ption|ed|o|i)|consommation|\bconso\b|\busage\b|\bused\b|verbrauch|verbruik|forbru[gk]"
    r"|förbrukning|kulutus|zużycie|spotřeba|\bvolume\b|\bmenge\b|niederschlag"
    r"|^e (el|th)$"
)
_SOLAR = (
    r"\bpv|photovolta|solar|irradia|insolation|strahlung|radiation|zonne|solaire|fotovolta"
    r"|\b(ghi|dni|dhi|bhi|bni|poa|gti|ssrd)\b"
)
_NOT_SOLAR = (
    r"infrared|long ?wave|thermal radiation|temp|\bwind|\brain|precip|\bload|consum|verbrauch"
    r"|verbruik|usage|demand|zenith|azimuth|elevation|angle|pri[cs]e|\bgrid\b|\bnet\b|batter"
)

# (patterns, kind, what the kind is taken from). The first line whose patterns all match decides.
# Two kinds mean that the name leaves it open.
_RULES = (
    (
        (_MONEY, rf"/|\bper\b|\bpro\b|{_WATT_HOURS}|[km]wh|tarif|\brate\b|spot|ahead"),
        "step",
        "unit",
    ),
    ((_MONEY, _PRICE_WORD), "step", "unit"),
    ((r"\bp/kwh|\bc/kwh|\bg\w* ?(/|per) ?kwh",), "step", "unit"),
    ((rf"{_PRICE_WORD}|marginal cost|unit rate",), "step", "name"),
    ((r"cost|kosten|revenue|erlös|betrag|amount", rf"{_MONEY}|\bcosts?\b|kosten"), "sum", "name"),
    ((_MONEY,), "step or sum", "unit"),
    ((r"\bso[ce]\b|state ?of ?(charge|energy)|stored",), "stored", "name"),
    ((r"(lade|f(ü|ue)ll|speicher)(zu)?stand",), "stored", "name"),
    ((rf"{STORAGE}|energy|charge", r"level|content|inhalt|remaining"), "stored", "name"),
    ((STORAGE, _FLOW, _AMOUNT), "sum", "unit"),
    ((STORAGE, _WATT_HOURS), "stored or sum", "unit"),
    ((r"(m[³3]|g) ?/ ?m[³3]|m 3 m 3|\bkg/kg",), "instant", "unit"),
    ((r"\b(depth|height|level)\b", r"\b[cm]?m\b(?![/²³2])", r"^(?!.*precip)"), "instant", "name"),
    ((rf"(?:{_AMOUNT})(?!{_PER_TIME})", rf"^(?!.*wh{_PER_TIME})"), "sum", "unit"),
    ((r"set ?point|\b[pq] set\b|schedul|dispatch|fahrplan|sollwert",), "step", "name"),
    ((r"\bva (deg|rad)|(voltage|phase) angle",), "angle", "name"),
    ((_POWER,), "mean", "unit"),
    ((r"wind ?(dir|richt)|\bwd(ir|\d+m?)?\b|direction|azimuth",), "angle", "name"),
    ((_SAMPLE_UNIT,), "instant", "unit"),
    ((r"temp(?!o)|^t (?!\d)\w|\bt2m\b|dry ?bulb|dew ?point|humid|feucht",), "instant", "name"),
    ((r"pressure|druck|speed|geschwind|sun height|zenith|cloud|albedo",), "instant", "name"),
    ((r"\bvm\b|voltage|spannung|frequen[cz]|\bloading\b|power factor|\bcop\b",), "instant", "name"),
    ((r"\b(id|flag|status|quality|code|mode)\b|\btap pos",), "step", "name"),
    ((_RATE_WORD, _AMOUNT_WORD), "mean or sum", "name"),
    ((_RATE_WORD,), "mean", "name"),
    ((_AMOUNT_WORD,), "sum", "name"),
    ((r"\b(ka|amps?|amperes?)\b|\bcurrent( l?\d)?( a)?$",), "mean", "unit"),
    ((r"%|\bpercent\b",), "instant", "unit"),
)


def kind_from_name(text: str) -> str | None:
    """The kind that a name or unit settles, two joined by "or" if it leaves them open, or None.

    Examples:
        >>> [kind_from_name(name) for name in ("p_mw", "Verbruik", "battery_kwh", "value")]
        ['mean', 'sum', 'stored or sum', None]
    """
    return kind_and_origin(text)[0]


@lru_cache(maxsize=4096)
def kind_and_origin(text: str) -> tuple[str | None, str]:
    """As `kind_from_name`, and whether the "unit" or a word of the "name" says so."""
    plain = words(text)
    for patterns, kind, origin in _RULES:
        if all(re.search(pattern, plain) for pattern in patterns):
            return kind, origin
    return None, ""


def is_power(name: str) -> bool:
    """Whether the name is that of a power, so that its values times hours are an energy."""
    plain = words(name)
    powerful = re.search(rf"{_POWER}|{STORAGE}|^p\b|power|leistung|dispatch", plain)
    return bool(powerful) and not re.search(f"{_MONEY}|{_PRICE_WORD}", plain)


def follows_sun(name: str) -> bool | None:
    """True for PV and irradiance, False for what is clearly something else, and else None."""
    plain = words(name)
    if re.search(_NOT_SOLAR, plain):
        return False
    return True if re.search(_SOLAR, plain) else None


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """A name as lower-case words: "activePower_kWh" gives "active power kwh"."""
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])(?!Wh?\b)|(?<=[a-z]{2})(?=kWh?\b)", " ", name)
    return " ".join(re.findall(r"[\w°%€$£¢/²³.]+", name.replace("_", " ").lower()))
