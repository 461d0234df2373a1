"""Station data of the Deutscher Wetterdienst. A stamp ends its interval, in UTC.

Ten-minute data before 2000 is in CET. A daily row names its day. Hourly solar data runs on true
solar time, so its stamps in UTC drift by seconds a day, and are rounded to the minute.
"""

from dataclasses import replace

import pandas as pd
import pyarrow as pa

from ..table.sheet import Sheet
from ..table.spelling import as_strings, mostly, sample
from .facts import NO_SERIES, Facts, Variable

_TIME = "MESS_DATUM"
_VARIABLES = (
    Variable(r"QN.*|QUALITAETS.*|STATIONS_ID|.*_IND(_\d+)?|WRTR|RSKF|eor|.*_WOZ", NO_SERIES),
    Variable(r"[GD]S_10|F[GD]_(LBERG|STRAHL)", "sum", "irradiation J/cm²"),
    Variable(r"LS_10|ATMO_(LBERG|STRAHL)", "sum", "longwave J/cm²"),
    Variable(r"SD_(10|LBERG|STRAHL|SO)|SDK|RWS_DAU_10", "sum"),
    Variable(r"RWS_10|R1|RSK?|RS_0[15]", "sum", "mm"),
    Variable(r"DD?|D[DX]_10", "angle"),
    Variable(r"FF?|FF_10|FM|TMK|UPM|PM|VPM|NM", "mean"),
    Variable(r".*", "instant"),
)


def describe(sheet: Sheet) -> Facts | None:
    if not {"STATIONS_ID", _TIME} <= set(sheet.cells):
        return None
    stamps = sample(sheet.cells[_TIME])
    if mostly(stamps, r"\d{8}"):
        return Facts(_VARIABLES, "start", "UTC")
    if mostly(stamps, r"\d{10}:\d\d"):
        return Facts(_VARIABLES, "end", "UTC", prepare=_solar_hours)
    return Facts(_VARIABLES, "end", "UTC", prepare=_in_utc if mostly(stamps, r"\d{12}") else None)


def _with_times(sheet: Sheet, form: str, early_lead_h: int) -> Sheet:
    times = pd.to_datetime(as_strings(sheet.cells[_TIME]).to_pandas(), format=form, errors="coerce")
    if times.isna().any():
        raise sheet.fault(_TIME, int(times.isna().argmax()), "is no time. Correct or remove it.")
    times = times.where(times.dt.year >= 2000, times - pd.Timedelta(hours=early_lead_h))
    cells = {name: own for name, own in sheet.cells.items() if name != f"{_TIME}_WOZ"}
    return replace(sheet, cells=cells | {_TIME: pa.array(times)})


def _in_utc(sheet: Sheet) -> Sheet:
    return _with_times(sheet, "%Y%m%d%H%M", 1)


def _solar_hours(sheet: Sheet) -> Sheet:
    return _with_times(sheet, "%Y%m%d%H:%M", 0)
