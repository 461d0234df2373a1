"""Station data of the Deutscher Wetterdienst. A stamp ends its interval, in UTC.

Ten-minute data before 2000 is in CET. A daily row names its day. Hourly solar data runs on true
solar time, so its stamps in UTC drift by seconds a day.
"""

from dataclasses import replace
from functools import partial

import pandas as pd
import pyarrow as pa

from ..table.sheet import Sheet
from ..table.spelling import as_strings, mostly, sample
from .facts import NO_SERIES, Facts, Variable, columns_named

_VARIABLES = (
    Variable(r"QN.*|QUALITAETS.*|STATIONS_ID|.*_IND(_\d+)?|WRTR|RSKF|eor", NO_SERIES),
    Variable(r"[GD]S_10|F[GD]_(LBERG|STRAHL)", "sum", "irradiation J/cm²"),
    Variable(r"LS_10|ATMO_(LBERG|STRAHL)", "sum", "longwave J/cm²"),
    Variable(r"SD_(10|LBERG|STRAHL|SO)|SDK|RWS_DAU_10", "sum"),
    Variable(r"RWS_10|R1|RSK?|RS_0[15]", "sum", "mm"),
    Variable(r"DD?|D[DX]_10", "angle"),
    Variable(r"FF?|FF_10|FM|TMK|UPM|PM|VPM|NM", "mean"),
    Variable(r".*", "instant"),
)


def describe(sheet: Sheet) -> Facts | None:
    if not (names := columns_named(sheet, "MESS_DATUM", "STATIONS_ID")):
        return None
    stamps, facts = sample(sheet.cells[names[0]]), Facts(_VARIABLES, "end", "UTC")
    if mostly(stamps, r"\d{8}"):
        return replace(facts, label="start")
    if mostly(stamps, r"\d{10}:\d\d"):
        return replace(facts, prepare=partial(_in_utc, names[0], "%Y%m%d%H:%M", 0))
    if mostly(stamps, r"\d{12}"):
        return replace(facts, prepare=partial(_in_utc, names[0], "%Y%m%d%H%M", 1))
    return facts


def _in_utc(name: str, form: str, early_lead_h: int, sheet: Sheet) -> Sheet:
    times = pd.to_datetime(as_strings(sheet.cells[name]).to_pandas(), format=form, errors="coerce")
    if times.isna().any():
        raise sheet.fault(name, int(times.isna().argmax()), "is no time. Correct or remove it.")
    times = times.where(times.dt.year >= 2000, times - pd.Timedelta(hours=early_lead_h))
    cells = {n: own for n, own in sheet.cells.items() if not n.upper().endswith("WOZ")}
    return replace(sheet, cells=cells | {name: pa.array(times)})
