"""EnergyPlus weather files. A row ends its hour of local standard time."""

import io

import numpy as np
import pandas as pd

from finestep.resamplers import InputError

from ..table.sheet import Sheet
from .facts import Facts, Variable, as_written, numbers_in, place_of, standard_time

_HEADER_LINES = 8
_TIME_FIELDS = ["year", "month", "day", "hour", "minute"]
# By pvlib's names: the value from which on a field is missing.
_MISSING = {
    "temp_.*": 99.9,
    "relative_humidity|wind_.*|precipitable_water|snow_depth|albedo|.*_depth": 999,
    "etrn?|ghi.*|d[nh]i|zenith_luminance|visibility": 9999,
    "atmospheric_pressure|.*_illum": 999_999,
    ".*_sky_cover|days_since.*|.*_quantity": 99,
    "ceiling_height": 99_999,
    "aerosol_optical_depth": 0.999,
}
_VARIABLES = (
    # Given as Wh/m² in the hour, which is the hour's mean in W/m².
    Variable("ghi_infrared", "mean", "W/m²"),
    Variable("etrn?|ghi|d[nh]i", "mean", "irradiance W/m²"),
    Variable(".*_illum|zenith_luminance", "mean", "solar"),
    Variable("liquid_precipitation_depth", "sum", "mm"),
    Variable("wind_direction", "angle"),
    Variable(".*", "instant"),
)


def parse(text: str) -> Sheet | None:
    lines = as_written(text, "LOCATION")
    if not any(line.startswith("DATA PERIODS") for line in lines[:_HEADER_LINES]):
        return None
    from pvlib.iotools import read_epw

    try:
        frame = read_epw(io.StringIO("\n".join(lines)))[0]
        # pvlib stamps each row with the start of its hour, also where an hour has several.
        minutes = frame["minute"].replace(0, 60) if frame.index.has_duplicates else 60
        ends = frame.index.tz_localize(None) + pd.to_timedelta(np.array(minutes), "min")
        frame = frame.drop(columns=_TIME_FIELDS).filter(regex="^(?!data_source|present|.*quantity)")
        frame = frame.astype(float).set_axis(ends.rename("time"))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"It is no whole EPW file ({error}). Fetch it again.") from error
    for pattern, least in _MISSING.items():
        fields = frame.filter(regex=f"^({pattern})$")
        frame[fields.columns] = fields.mask(fields >= least)
    title = lines[0].split(",")
    return Sheet.of_frame(frame.dropna(axis=1, how="all").reset_index(), _HEADER_LINES + 1, [title])


def describe(sheet: Sheet) -> Facts | None:
    title = sheet.titles[0] if sheet.titles else []
    if title[:1] != ["LOCATION"] or not (site := numbers_in(title[6:], 3)):
        return None
    return Facts(_VARIABLES, "end", standard_time(site[2]), place_of(site[0], site[1]))
