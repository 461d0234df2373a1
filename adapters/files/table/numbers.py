"""Cells as numbers: decimal and thousands marks, and the marks for a missing value."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from finestep.resamplers.core import Array
from finestep.resamplers.timeseries import LARGEST

from .sheet import Sheet
from .spelling import as_strings, filled, matches, mostly, sample

MISSING = (
    r"[-–—?*.]*|n/?[ade]|n\.[adv]\.|no data|k\.a\.|"
    r"#n/?[av]|<na>|-?nan|null|none|missing|unknown|unavailable"
)
CODES = (-999.0, -999.9, -999.99, -9900.0, -9999.0, -9999.9, -99999.0, -999999.0)

_SPACES = r" '’\x{a0}\x{202f}\x{2009}"
_THOUSANDS = {".": ",", ",": "."}  # by decimal mark
_STYLES = {
    mark: rf"[-+]?(?:(?:\d+|[1-9]\d?\d?(?:(?:[{group}]\d{{3}})+|(?:[{_SPACES}]\d{{3}})+))"
    rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?"
    for mark, group in _THOUSANDS.items()
}
_EITHER = "|".join(_STYLES.values())
_TWO_WAYS = r"[-+]?[1-9]\d?\d?[.,]\d{3}"
_OPEN = "may have a decimal mark or a thousands mark"
_NAME_MARK = "Name the decimal mark: --decimal . or --decimal ,"
_SUFFIX = r"(?i)[\s\x{a0}]*((?:[kMG]?Wh?|°C|%|€|m³|EUR|ct)(?:/\S+)?)$"
# Excel's ="12" and $12, the typographic minus, a minus behind, and accountants' brackets.
_RESPELT = (
    (r'^="(.*)"$|^(-?)[$€£] ?(.*)', r"\1\2\3"),
    (r"^[−–](.+)", r"-\1"),
    (r"^(?:(\d.*)-|\((\d.*)\))$", r"-\1\2"),
)


@dataclass(frozen=True)
class Numbers:
    values: Array
    unit: str = ""  # where every cell carries one
    code: float | None = None  # the number that stood for "missing"


def is_numeric(cells: pa.Array, missing: Sequence[str]) -> bool:
    """Whether a column is meant to hold numbers. An empty one is."""
    if not pa.types.is_string(cells.type):
        return not pa.types.is_timestamp(cells.type)
    few = sample(cells)
    if _plain(few) is not None:
        return True
    known = tidy(few, missing)[0].drop_null()
    return not len(known) or (mostly(known, _EITHER) and not mostly(few, '=".*"'))


def read_numbers(
    sheet: Sheet, names: Sequence[str], decimal: str | None, missing: Sequence[str]
) -> dict[str, Numbers]:
    """The named columns. One that does not show its decimal mark takes that of the others."""
    # Between commas a point is a decimal point. Elsewhere 1.234 may be a thousand and more.
    points = decimal == "." or (not decimal and sheet.separator == "," and not _has_commas(sheet))
    shared: list[str | None] = []
    result = {}
    for name in names:
        typed = not pa.types.is_string(sheet.cells[name].type)
        values, unit = _plain(sheet.cells[name]), ""
        if (
            values is None
            or missing
            or not (typed or points or (not decimal and _has_decimals(sheet.cells[name])))
        ):
            cells, unit = tidy(as_strings(sheet.cells[name]), missing)
            mark = "." if typed else decimal or _shown_mark(cells)
            mark = mark or ("." if points and not matches(cells, ".*,.*").any() else None)
            if mark is None and (open_rows := np.flatnonzero(matches(cells, _TWO_WAYS))).size:
                shared = shared or [_shared_mark(sheet, missing)]
                mark = shared[0] or _usual_mark(sheet, name, open_rows[0])
                _check_no_thousands(sheet, name, cells, open_rows, mark)
            values = _convert(sheet, name, cells, mark or ".")
        unreal = np.abs(values) > LARGEST
        if unreal.any():
            row = int(unreal.argmax())
            raise sheet.fault(name, row, "is no real reading. Correct it, or leave it empty.")
        code = _missing_code(values)
        values = values if code is None else np.where(values == code, np.nan, values)
        result[name] = Numbers(values, unit, code)
    return result


def _plain(cells: pa.Array) -> Array | None:
    """The column as it stands, if that is all numbers with decimal points."""
    if not (known := filled(cells)).all():
        cells = pc.if_else(known, cells, None)
    try:
        return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return None


def _has_commas(sheet: Sheet) -> bool:
    rows = np.arange(0, len(sheet.lines), len(sheet.lines) // 40 + 1)
    few = pa.concat_arrays([as_strings(cells.take(rows)) for cells in sheet.cells.values()])
    return bool((matches(few, _STYLES[","]) & ~matches(few, _STYLES["."])).any())


def _has_decimals(cells: pa.Array) -> bool:
    return _shown_mark(sample(cells)) == "."


def tidy(cells: pa.Array, missing: Sequence[str]) -> tuple[pa.Array, str]:
    """Cells with a plain sign and no unit, null where missing; and the unit that they shared."""
    cells = pc.if_else(matches(cells, "|".join([MISSING, *map(re.escape, missing)])), None, cells)
    known = cells.drop_null()
    if matches(known, _EITHER).all():
        return cells, ""
    units = pc.extract_regex(known, _SUFFIX.replace("((", "(?P<unit>(")).field("unit").unique()
    unit = units[0].as_py() if len(units) == 1 else ""
    if unit:
        cells = pc.replace_substring_regex(cells, _SUFFIX, "")
    cells = pc.if_else(matches(cells, "[０-９．，－]+"), pc.utf8_normalize(cells, "NFKC"), cells)
    for pattern, replacement in _RESPELT:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells, unit


def _shown_mark(cells: pa.Array) -> str | None:
    points, commas = (matches(cells, style).sum() for style in _STYLES.values())
    return None if points == commas else ".,"[int(commas > points)]


def _shared_mark(sheet: Sheet, missing: Sequence[str]) -> str | None:
    texts = [cells for cells in sheet.cells.values() if pa.types.is_string(cells.type)]
    marks = {_shown_mark(tidy(cells, missing)[0]) for cells in texts if is_numeric(cells, missing)}
    marks.discard(None)
    return marks.pop() if len(marks) == 1 else None


def _usual_mark(sheet: Sheet, name: str, row: int) -> str:
    """The mark of a cell like 1.234, where the file's other habits leave no doubt."""
    mark = "." if "." in sheet.cells[name][row].as_py() else ","
    first_row = pa.concat_arrays([as_strings(cells[:1]) for cells in sheet.cells.values()])
    dates = {".": r"\d{4}-\d\d-\d\d.*", ",": r"\d\d?\.\d\d?\.\d\d.*"}[mark]
    separators = {".": ",\t| ", ",": ";\t| "}[mark]
    if sheet.separator in separators and matches(first_row, dates).any():
        return mark
    raise sheet.fault(name, row, f"{_OPEN}, and no other number settles it. {_NAME_MARK}")


def _check_no_thousands(sheet: Sheet, name: str, cells: pa.Array, rows: Array, mark: str) -> None:
    """The file's habits would make 1,120 a fraction. Beside 980, the column itself says no."""
    marked = cells.take(rows)
    whole = np.abs(_convert(sheet, name, cells.filter(matches(cells, r"[-+]?[1-9]\d?\d?")), mark))
    if mark not in marked[0].as_py() or not len(whole):
        return
    fractions = np.abs(_convert(sheet, name, marked, mark))
    # Whoever writes 980 without decimals does not write 1,12 with a zero behind it.
    if matches(marked, ".*0").any() or np.median(whole) > 1000**0.5 * np.median(fractions):
        raise sheet.fault(
            name,
            rows[0],
            f"{_OPEN}: the file's habits speak for the first, and this column's whole numbers "
            f"for the second. {_NAME_MARK} (with --column, if the columns differ).",
        )


def _convert(sheet: Sheet, name: str, cells: pa.Array, mark: str) -> Array:
    valid = matches(cells, _STYLES[mark]) | cells.is_null().to_numpy(zero_copy_only=False)
    invalid = ~valid
    if invalid.any():
        row = int(invalid.argmax())
        raise sheet.fault(
            name,
            row,
            f"is not a number with the decimal mark {mark!r}. Correct it, leave it empty, "
            "or name it as a mark for a gap with --missing.",
        )
    if matches(cells, f".*[{_THOUSANDS[mark]}{_SPACES}].*").any():
        cells = pc.replace_substring_regex(cells, f"[{_THOUSANDS[mark]}{_SPACES}]", "")
    numbers = pc.replace_substring(cells, ",", ".").cast(pa.float64())
    return numbers.to_numpy(zero_copy_only=False)


def _missing_code(values: Array) -> float | None:
    """-999 and its like, unless the real values come near it: a feed-in of 999 W is no gap."""
    low = values[values <= CODES[0] / 2]
    if not low.size:
        return None
    for code in CODES:
        ratios = low[low != code] / code
        count = low.size - ratios.size
        reach = 2.0 if count < 3 else 1.1
        if count and not ((ratios > 1 / reach) & (ratios < reach)).any():
            return code
    return None
