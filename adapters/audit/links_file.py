"""Reading `links.csv` back, also after a spreadsheet has saved it."""

import csv
import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from finestep.resamplers import InputError

from ..output.tables import as_text
from .findings import NAMES, STEPS
from .rules import Rule

_NEEDED = [*NAMES, *STEPS, "kind", "method"]


def read_rules(path: str | os.PathLike[str], **options: Any) -> list[Rule]:
    """The rules in a file that `finestep audit` wrote. A row without a method is left alone.

    Args:
        path: The file. Its columns beyond the names, steps, kind, method and world are not read.
        options: Those of every rule, such as `start` and `seed`.

    Returns:
        A `Rule` for each row, to give to `mend`.

    Examples:
        >>> header = "source,source_attribute,destination,destination_attribute,from_step,to_step"
        >>> row = "Gas-0,p_kw,Grid-0,p_kw,3600,900"
        >>> _ = Path("links.csv").write_text(f"{header},kind,method\\n{row},mean,auto\\n")
        >>> print(*read_rules("links.csv", seed=1))
        Gas-0.p_kw -> Grid-0.p_kw
    """
    text = _text(Path(path))
    header = text.partition("\n")[0]
    rows = csv.DictReader(io.StringIO(text), delimiter=max(",;\t", key=header.count))
    rules, faults = [], []
    try:
        rows.fieldnames = [name.strip() for name in rows.fieldnames or ()]
        if missing := [name for name in _NEEDED if name not in rows.fieldnames]:
            raise InputError(
                f"{path} lacks the columns {', '.join(missing)}. Write it with finestep audit."
            )
        for row in rows:
            cells = {name: _cell(row.get(name)) for name in (*_NEEDED, "world")}
            if not any(cells.values()):
                continue
            try:
                rules.append(_rule(cells, options))
            except InputError as error:
                faults.append(f"{path}, line {rows.line_num}: {error}")
    except csv.Error as error:
        raise InputError(
            f"{path} is no CSV file ({error}). Write it with finestep audit."
        ) from None
    if faults:
        raise InputError("\n".join(faults))
    return rules


def _text(path: Path) -> str:
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}). Write it with finestep audit."
        ) from None
    try:
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")  # Excel's plain CSV on Windows
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _cell(text: str | None) -> str:
    """Without the mark that keeps a spreadsheet from taking a name for a formula."""
    text = (text or "").strip()
    return text[1:] if as_text(text[1:]) == text else text


def _rule(cells: dict[str, str], options: Mapping[str, Any]) -> Rule:
    return Rule(
        *(cells[name] for name in NAMES),
        from_step=_whole(cells, "from_step"),
        to_step=_whole(cells, "to_step"),
        kind=cells["kind"] or None,
        method=cells["method"] or None,
        options=options,
        world=_whole(cells, "world"),
        leave_alone=not cells["method"],
    )


def _whole(cells: dict[str, str], name: str) -> int | None:
    digits = cells[name].removesuffix(".0")
    if digits and not (digits.isdecimal() and int(digits) > 0):
        raise InputError(f"{name} must be a whole number from 1 on, not {cells[name]!r}.")
    return int(digits) if digits else None
