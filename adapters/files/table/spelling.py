"""How files spell times and numbers, as patterns for Arrow's regular expressions."""

import re
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from finestep.resamplers.core import Array

_MONTH = (
    r"(?:j[aä]n|ene|f[eé][bv]|m[aä][ariy]|mr[tz]|mei|a[bpv]r|ju[iln]|aug|aoû|ago|sep|o[ck]t|nov"
    r"|d[eéi][cz])[a-zà-ÿ]{0,7}"
)
_DATES = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)",
    rf"\d\d?\.?[-/ ]?{_MONTH}\.?[-/, ]*(?:\d{{4}}|\d\d)",
    rf"{_MONTH}\.?[-/ ]\d\d?[-/, ]+\d{{4}}",
    r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d",
    r"(?:19|20)\d\d[-/][01]\d|[01]\d/(?:19|20)\d\d",
    rf"{_MONTH}[- ]\d{{4}}",
)
DATE = "|".join(_DATES)
CLOCK = r"\d\d?[AB]?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?|\d\d? ?[ap]m"
OFFSET = r"(?:UTC|GMT)? ?[+-]\d\d?(?::?\d\d)?|Z|UTC|GMT|[A-Z]{1,3}[TZ]"
UNTIL = r"(?:\s*[-–/]\s*|\s+(?:to|bis)\s+)"


def _stamp(group: str) -> str:
    """A date, a time of day and an offset. `group` opens each part, and may name it."""
    date, clock, offset = (group.format(name) for name in ("date", "clock", "offset"))
    return (
        rf"(?:[a-zà-ÿ]{{2,10}}\.?,? )??{date}{DATE})"
        rf"(?:[T_ ,:-]*{clock}{CLOCK}|\d\d?[.h]\d\d(?:\.\d\d)?|(?:\d\d){{1,3}})(?: Uhr| h|\.0)?)?"
        rf"(?: ?\(?{offset}{OFFSET})\)?)?"
    )


_REMARK = r"(?: ?\([^()]{2,40}\)|\[[^\[\]]{2,40}\])?"  # such as a zone's name
STAMP = (
    rf"""(?:=")?{_stamp("(?P<{}>")}(?P<until>{UNTIL}(?:{_stamp("(?:")}|{CLOCK}))?{_REMARK}["]?"""
)
_DAY_AND_MONTH = rf"\d\d?[-/.]\d\d?|\d\d?\.?[- ]?{_MONTH}|{_MONTH}\.? \d\d?"
YEARLESS = rf"(?:{_DAY_AND_MONTH})\.?,? +(?:{CLOCK})|\d\d/\d\d|\d\d\.\d\d\."
DOTTED_CLOCK = r"(?P<clock>\d\d?\.[0-5]\d)(?P<offset>)(?P<until>)"
CLOCK_CELL = (
    rf"(?P<clock>{CLOCK})(?: Uhr| h)?(?: ?(?P<offset>{OFFSET}))?(?P<until>{UNTIL}(?:{CLOCK}))?"
)
HOUR_RANGE = r"(?P<clock>\d\d)(?P<offset>)(?P<until>[\s\x{a0}]*[-–][\s\x{a0}]*\d\d)"
FIGURE = r"[-+−]?[\d.,]*\d[\d.,]*(?:e[-+]?\d+)?"

TIME_NAME = re.compile(
    r"time|dat[eu]|zeit|tijd|fecha|hora|heure|stamp|snapshot|epoch|unix|period|interval|utc"
    r"|^(ts?|dt|data|day|tag|from|start|von)$",
    re.IGNORECASE,
)


def matches(cells: pa.Array, pattern: str) -> Array:
    """Which cells are wholly of this pattern, in any letter case."""
    found = pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$")
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def iso_times(cells: pa.Array) -> Array | None:
    """The commonest spelling of stamps as ns, by a parser that is twenty times faster."""
    try:
        return cells.cast(pa.timestamp("ns")).to_numpy().view(np.int64)
    except pa.ArrowInvalid:
        return None


def filled(cells: pa.Array) -> Array:
    if pa.types.is_string(cells.type):
        return pc.binary_length(cells).to_numpy(zero_copy_only=False) > 0
    return cells.is_valid().to_numpy(zero_copy_only=False)


def as_strings(cells: pa.Array | list[str]) -> pa.Array:
    if isinstance(cells, list):
        return pa.array(cells, pa.string())
    if getattr(cells.type, "tz", None):  # on Windows, Arrow comes without the zones' database
        utc = cells.view(pa.timestamp(cells.type.unit)).cast(pa.string())
        cells = pc.binary_join_element_wise(utc, "Z", "")
    return cells.cast(pa.string()).fill_null("")


def distinct(cells: pa.Array) -> tuple[list[str], Array]:
    """The different texts in a column, and each cell's position among them."""
    coded = as_strings(cells).dictionary_encode()
    return coded.dictionary.to_pylist(), coded.indices.to_numpy()


def categories(cells: pa.Array) -> tuple[list[str], Array]:
    """As `distinct`, where texts that only look different count as the first of them."""
    texts, codes = distinct(cells)
    keys = [" ".join(normalize("NFKC", text).casefold().split()).rstrip(".") for text in texts]
    merged = pd.factorize(np.array(keys, object))[0]
    return [texts[n] for n in np.unique(merged, return_index=True)[1]], merged[codes]


def sample(cells: pa.Array, count: int = 200) -> pa.Array:
    """Filled cells from all over a column, as text."""
    spread = cells.take(np.arange(0, len(cells), len(cells) // count + 1))
    if filled(spread).all():
        return as_strings(spread)
    rows = np.flatnonzero(filled(cells))
    return as_strings(cells.take(rows[:: len(rows) // count + 1]))


def mostly(cells: pa.Array, pattern: str) -> bool:
    return 0 < len(cells) <= 2 * matches(cells, pattern).sum()
