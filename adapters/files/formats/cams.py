"""The CAMS radiation service and McClear: irradiation over each row's own period."""

from ..table.sheet import Sheet
from .facts import Facts, Variable, columns_named, stated_place, titles_say

_VARIABLES = (
    Variable(r"TOA|(Clear sky )?(GHI|BHI|DHI|BNI)( no corr)?", "sum", "irradiation Wh/m²"),
    Variable(r".*", "mean"),  # the inputs of its model, over the same period
)


def describe(sheet: Sheet) -> Facts | None:
    if not columns_named(sheet, "Observation period", "TOA"):
        return None
    if titles_say(sheet, "Time reference: True solar time"):  # which no zone keeps
        return Facts(_VARIABLES, "start")
    return Facts(_VARIABLES, "start", "UTC", stated_place(sheet))
