"""Publishers' own files, from the folder of measured data."""

import os
from pathlib import Path

import pytest

from finestep.adapters.files import read_series

DATA = os.environ.get("FINESTEP_DATA")
pytestmark = pytest.mark.skipif(not DATA, reason="FINESTEP_DATA is not set")

# file: column, kind, label, number of values, first and last stamp, total
EXPORTS = {
    "dwd_10min_solar_05705.txt": (
        "GS_10",
        "sum",
        "end",
        4686,
        "01-01 00:00",
        "02-02 12:50",
        9084.1,
    ),
    "entsoe_load_autumn_2022.csv": (
        "Actual*",
        "mean",
        "start",
        1444,
        "10-23 00:00",
        "11-06 23:45",
        75201111,
    ),
    "entsoe_load_spring_2022.csv": (
        "Actual*",
        "mean",
        "start",
        1436,
        "03-20 00:00",
        "04-03 23:45",
        83421218,
    ),
    "fluvius_en.csv": ("Volume", "sum", "start", 1227, "10-22 00:15", "11-03 17:45", 253.299),
    "homewizard_gas.csv": (
        "Total gas used",
        "cumulative",
        "start",
        10625,
        "03-14 17:30",
        "07-03 10:30",
        94.738,
    ),
    "lastgang_header_2022.csv": (
        "Stromverbrauch",
        "mean",
        "end",
        8894,
        "01-01 00:15",
        "04-03 16:30",
        9993275,
    ),
    "mosaik_pv_10kw_1week.csv": (
        "P",
        "mean",
        "start",
        10080,
        "01-01 00:00",
        "01-07 23:59",
        -5272035.33,
    ),
    "open_meteo_hourly.csv": (
        "temperature_2m",
        "instant",
        "start",
        360,
        "05-16 00:00",
        "05-30 23:00",
        4984.3,
    ),
    "pvgis_hourly_2023.csv": (
        "P",
        "mean",
        "middle",
        4344,
        "01-01 00:11",
        "06-30 23:11",
        1890100.04,
    ),
    "smard_dayahead_2022.csv": (
        "Deutschland/*",
        "step",
        "start",
        2321,
        "01-01 00:00",
        "04-07 17:00",
        421045.25,
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export(name):
    column, kind, label, count, first, last, total = EXPORTS[name]
    where = {"Register": "Offtake*"} if "fluvius" in name else None
    reading = read_series(Path(DATA, "exports", name), columns=column, where=where)
    assert (*reading.kinds.values(), *reading.labels.values()) == (kind, label)
    known = reading.frame.squeeze().dropna()
    assert (len(known), *known.index[[0, -1]].strftime("%m-%d %H:%M")) == (count, first, last)
    assert len(reading.gapless().loc[known.index[0] :]) == count  # no hour is taken for a gap
    assert reading.differences().frame.squeeze().sum() == pytest.approx(total, abs=0.005)
