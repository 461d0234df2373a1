"""Enedis's load curves: the mean power in W over the interval up to each stamp."""

from ..table.sheet import Sheet
from .facts import Facts, columns_named, titles_say


def describe(sheet: Sheet) -> Facts | None:
    if not columns_named(sheet, "Horodate") or not titles_say(sheet, "Courbe de charge"):
        return None
    return Facts(label="end")
