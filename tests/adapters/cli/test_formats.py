"""Known formats, each as a small file in its source's layout, through the command."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pvlib
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from finestep.adapters.files import read_series

HOURS = pd.date_range("2023-06-10", periods=48, freq="h")
ENDS = HOURS + pd.Timedelta("1h")
# Each hour's mean in W/m², with the sun up on every clock that is used here.
SUN = np.tile([0] * 7 + [40, 180, 390, 560, 650, 670, 600, 470, 280, 90] + [0] * 7, 2)
WARMTH = 14 + np.arange(48) % 24 / 4
UP = "upsample in.csv --to 15min -o out.csv"


def rows(form, *columns):
    return "".join(form.format(*cells) + "\n" for cells in zip(*columns, strict=True))


def clock_24(form):
    return [f"{hour:{form}}{hour.hour + 1:02}:00" for hour in HOURS]


EPW = (
    "LOCATION,Town,-,BEL,own,1,51.0,4.0,1.0,12\nDESIGN CONDITIONS,0\nTYPICAL/EXTREME PERIODS,0\n"
    "GROUND TEMPERATURES,0\nHOLIDAYS/DAYLIGHT SAVINGS,No,0,0,0\nCOMMENTS 1,\nCOMMENTS 2,\n"
    "DATA PERIODS,1,1,Data,Saturday,6/10,6/11\n"
) + rows(
    "2023,6,{},{},60,?9?9,{},99.9,60,100000,9999,9999,310,{},9999,9999" + ",0" * 19,
    HOURS.day,
    HOURS.hour + 1,
    WARMTH,
    SUN,
)
CAMS = (
    "# Coding: utf-8\n# Latitude (positive North, ISO 19115): 51.0\n"
    "# Longitude (positive East, ISO 19115): 4.0\n# Time reference: Universal time (UT)\n"
    "# Summarization (integration) period: 0 year 0 month 0 day 1 h 0 min 0 s\n"
    "# Observation period;TOA;GHI\n"
) + rows("{:%Y-%m-%dT%H:%M:%S}.0/{:%Y-%m-%dT%H:%M:%S}.0;1.5;{}", HOURS, ENDS, SUN)
TMY3 = (
    '700001,"A FIELD",XX,1.0,51.0,4.0,12\n'
    "Date (MM/DD/YYYY),Time (HH:MM),GHI (W/m^2),GHI source,Dry-bulb (C)\n"
) + rows("{},{},1,{}", clock_24("%m/%d/%Y,"), SUN, WARMTH)
NSRDB = (
    "Source,Location ID,Latitude,Longitude,Time Zone,Elevation,Local Time Zone\n"
    "NSRDB,7,51.0,4.0,0,12,1\nYear,Month,Day,Hour,Minute,GHI,Temperature\n"
) + rows("{:%Y,%m,%d,%H},30,{},{}", HOURS, SUN, WARMTH)
PVGIS_TITLE = "Latitude (decimal degrees):\t51.000\nLongitude (decimal degrees):\t4.000\n"
ERA5 = "valid_time,t2m,ssrd,latitude,longitude\n"

# text, the column of sunshine, its kind, its label in the result, hours ahead of UTC, has a place
SOLAR = {
    "EPW": (EPW, "ghi", "mean", "end", 1, True),
    "TMY3": (TMY3, "GHI (W/m^2)", "mean", "end", 1, True),
    "NSRDB": (NSRDB, "GHI", "mean", "start", 0, True),
    "CAMS": (CAMS, "GHI", "sum", "start", 0, True),
    "PVGIS": (
        f"{PVGIS_TITLE}Irradiance Time Offset (h): 0.5\nmonth,year\n6,2023\ntime(UTC),T2m,G(h)\n"
        + rows("{:%Y%m%d:%H%M},{},{}", HOURS, WARMTH, SUN),
        *("G(h)", "mean", "start", 0, True),
    ),
    "NASA POWER": (
        "-BEGIN HEADER-\nNASA/POWER Hourly Data\nDates: 06/10/2023 through 06/11/2023 in UTC\n"
        "Location: Latitude  51.0   Longitude 4.0\nALLSKY_SFC_SW_DWN   Irradiance (Wh/m^2)\n"
        "T2M   Temperature (C)\n-END HEADER-\nYEAR,MO,DY,HR,ALLSKY_SFC_SW_DWN,T2M\n"
        + rows("{:%Y,%m,%d,%H},{},{}", HOURS, SUN, WARMTH),
        *("ALLSKY_SFC_SW_DWN", "sum", "start", 0, True),
    ),
    "ERA5": (ERA5 + rows("{},{},{},51.0,4.0", ENDS, WARMTH, SUN), "ssrd", "sum", "end", 0, True),
    "ERA5-Land": (
        "valid_time,ssrd (J m**-2)\n" + rows("{},{}", ENDS, SUN.reshape(2, 24).cumsum(1).ravel()),
        *("ssrd (J m**-2)", "sum", "end", 0, False),
    ),
    "DWD": (
        "STATIONS_ID;MESS_DATUM;  QN;GS_10;eor\n"
        + rows("  44;{:%Y%m%d%H%M};  3;  {};eor", ENDS, SUN),
        *("GS_10", "sum", "end", 0, False),
    ),
    "Open-Meteo": (
        "latitude,longitude,utc_offset_seconds,timezone\n51.0,4.0,3600,CET\n\n"
        "time,shortwave_radiation (W/m²),soil_moisture_0_to_1cm (m³/m³),snowfall_height (m)\n"
        + rows("{:%Y-%m-%dT%H:%M},{},{},{}", ENDS, SUN, WARMTH, WARMTH),
        *("shortwave_radiation (W/m²)", "mean", "end", 1, True),
    ),
}


@pytest.mark.parametrize("name", SOLAR)
def test_sunshine_keeps_its_hour_and_its_energy(finestep, load, name):
    text, column, kind, label, ahead_h, placed = SOLAR[name]
    Path("in.csv").write_text(text, "utf-8")
    said = finestep(UP).stderr
    out = load()
    first = pd.Timestamp(f"2023-06-10 00:{15 if label == 'end' else 0:02}+0{ahead_h}:00")
    assert out[column].first_valid_index() == first
    assert_allclose(out[column].dropna().groupby(np.arange(192) // 4).agg(kind), SUN, atol=1e-9)
    assert ("the sun at 51,4, from the header" in said) == placed
    assert f"(by the {name.removesuffix('-Land')} format)" in said
    assert not {"latitude", "QN", "STATIONS_ID", "GHI source", "temp_dew"} & set(out)
    # The other columns are samples, and the sun does not put them to zero at night.
    for other in out.columns[out.max().between(19.7, 20.5)]:
        assert f"{other!r}" in said.partition("as kind instant")[0].rpartition(";")[2]
        assert out[other].min() > 12


@pytest.mark.parametrize(
    ("text", "reader"),
    [
        (TMY3, lambda file: pvlib.iotools.read_tmy3(file)[0]["ghi"]),
        (CAMS, lambda file: pvlib.iotools.read_cams(file, integrated=True)[0]["ghi"]),
        (NSRDB, lambda file: pvlib.iotools.read_nsrdb_psm4(file)[0]["ghi"]),
    ],
    ids=["TMY3", "CAMS", "NSRDB"],
)
def test_pvlib_reads_the_same_also_from_a_spreadsheet_s_copy(tmp_path, text, reader):
    (path := tmp_path / "in.csv").write_text(text)
    expected = reader(path)
    cells = [line.split(";" if ";" in text else ",") for line in text.splitlines()]
    for copy in (text, pd.DataFrame(cells).to_csv(sep=";", index=False, header=False)):
        path.write_text(copy)
        got = read_series(path, columns="GHI").frame.squeeze()
        assert list(got.index) == list(expected.index)
        assert_array_equal(got, expected)


@pytest.mark.parametrize("name", ["EPW", "NSRDB", "DWD", "ERA5"])
def test_a_format_is_known_in_a_european_spreadsheet_s_copy(tmp_path, name):
    (path := tmp_path / "in.csv").write_text(text := SOLAR[name][0])
    expected = read_series(path).frame
    cells = pd.DataFrame([line.replace(";", ",").split(",") for line in text.upper().splitlines()])
    path.write_text(cells.to_csv(sep=";", index=False, header=False).replace(".", ","))
    got = read_series(path).frame
    assert list(got.index) == list(expected.index)
    assert_array_equal(got, expected)


def test_pvgis_keeps_the_centre_of_its_day_on_round_stamps(finestep, load):
    body = rows("{:%Y%m%d:%H}11,{},30.0,0.0", HOURS, SUN)
    Path("in.csv").write_text(f"{PVGIS_TITLE}time,P,H_sun,Int\n{body}\nP: PV system power (W)\n")
    finestep(f"{UP} --column P")
    out = load()["P"]
    assert (str(out.index.tz), set(out.index.minute)) == ("UTC", {0, 15, 30, 45})
    assert out.sum() / 4 == pytest.approx(SUN.sum())
    centre_h = np.average(out.index.hour + (out.index.minute + 7.5) / 60, weights=out)
    assert centre_h == pytest.approx(np.average(HOURS.hour + 11 / 60, weights=SUN), abs=0.03)


def test_a_typical_year_whose_months_end_at_24_00(finestep, load):
    lasts = [pd.Timestamp(1976 + 4 * (m % 5), m, 28 if m == 2 else 1) for m in range(1, 13)]
    lasts = [day if day.month == 2 else day + pd.offsets.MonthEnd() for day in lasts]
    body = "".join(f"{day:%m/%d/%Y},{h}:00,0,1,5\n" for day in lasts for h in (22, 23, 24))
    Path("in.csv").write_text("".join(TMY3.splitlines(True)[:2]) + body)
    finestep("upsample in.csv --to 30min --method hold -o out.csv")
    ends = load().index[[0, -1]].strftime("%Y-%m-%d %H:%M").tolist()
    assert ends == ["1990-01-31 21:30", "1991-01-01 00:00"]
    assert load()["GHI (W/m^2)"].count() == 12 * 6


def test_dwd_s_early_years_are_in_cet(tmp_path):
    (path := tmp_path / "in.txt").write_text(
        "STATIONS_ID;MESS_DATUM;GS_10;eor\n44;199906011210;3.1;eor\n44;199906011220;3.4;eor\n"
    )
    assert read_series(path).frame.index[0] == pd.Timestamp("1999-06-01 11:10Z")


def test_era5_with_hours_left_out_holds_rates(tmp_path):
    (path := tmp_path / "in.csv").write_text(ERA5 + rows("{},1,{},51,4", ENDS[::3], SUN[::3]))
    assert read_series(path).kinds["ssrd"] == "mean"


def test_netcdf(finestep, load):
    xarray = pytest.importorskip("xarray")
    values = SUN[:, None, None] * np.array([[1.0, 2.0]])
    axes = {"valid_time": ENDS, "latitude": [51.0], "longitude": [4.0, 4.25]}
    data = xarray.Dataset({"ssrd": (list(axes), values, {"units": "J m**-2"})}, axes)
    for engine in ("scipy", "h5netcdf"):
        data.to_netcdf("in.csv", engine=engine)
        assert "label end" in finestep(UP).stderr
        assert_allclose(load().sum(), [SUN.sum(), 2 * SUN.sum()])
    data.isel(longitude=0).to_netcdf("in.csv")
    assert "the sun at 51,4" in finestep(UP).stderr


def test_energyplus_without_its_design_days(finestep, load):
    header = "Date/Time,Site Temperature [C](Hourly),Gas:Facility [J](Hourly),Gas [J](Daily) \n"
    stamps = [f" 07/21  {h:02}:00:00" for h in range(1, 25)] + clock_24(" 01/%d  ")
    body = rows("{},{},{},", stamps, [1] * 24 + list(WARMTH), [7] * 24 + list(3600 * SUN))
    Path("in.csv").write_text(header + body)
    assert "design days" in finestep(UP).stderr
    assert load().index[[0, -1]].strftime("%y-%m-%d %H:%M").tolist() == [
        "90-01-10 00:15",
        "90-01-12 00:00",
    ]
    assert load()["Gas:Facility [J](Hourly)"].sum() == pytest.approx(3600 * SUN.sum())


def nem12(*channels):
    lines = ["100,NEM12,202306120900,FROM,TO"]
    for suffix, minutes, day in channels:
        values = ",".join(["0.25"] * (1440 // minutes))
        lines += [
            f"200,NMI1,E1B1,{suffix},{suffix},N1,M1,kWh,{minutes},",
            f"300,{day},{values},A,,,,",
        ]
    return "\n".join([*lines, "900\n"])


def test_nem12(finestep, load):
    Path("in.csv").write_text(
        nem12(("E1", 30, 20230610), ("E1", 5, 20230611), ("B1", 30, 20230610))
    )
    finestep(UP)
    assert load().sum().to_dict() == pytest.approx({"NMI1 E1": 12 + 72, "NMI1 B1": 12})
    assert (len(load()), load().index[0]) == (192, pd.Timestamp("2023-06-10 00:00+10:00"))
    Path("in.csv").write_text(nem12(("E1", 30, 20230610)).replace("0.25,", "", 1))
    assert "20230610 does not have the 48 numbers" in finestep(UP, status=2).stderr


def test_home_assistant(finestep, load):
    states = {
        "sensor.house_energy": {
            "07:10": 900.0,
            "20:10": 901.3,
            "30:00": "unavailable",
            "50:10": 904.3,
        },
        "sensor.oven_power": {"00:00": 0, "20:00": 3000, "25:00": 0, "45:00": 10},
        "switch.oven": {"20:00": "on", "25:00": "off"},
    }
    lines = [
        f"{e},{v},2023-06-10T08:{t}.000Z\n" for e, own in states.items() for t, v in own.items()
    ]
    Path("in.csv").write_text("entity_id,state,last_changed\n" + "".join(lines))
    finestep(f"{UP} --method hold")
    expected = [[np.nan, 900.783333, 902.283333, 903.783333], [0, 1000, 0, 10]]
    assert_allclose(load().T, expected)


def test_enedis_changes_its_step(finestep, load):
    ends = ENDS[:12].append(pd.date_range(ENDS[11], periods=13, freq="30min")[1:])
    Path("in.csv").write_text(
        "Identifiant PRM;Type de donnees;Date de debut;Unite\n0001;Courbe de charge;10/06/2023;W\n"
        "Horodate;Valeur\n" + rows("{:%Y-%m-%dT%H:%M:%S}+02:00;{}", ends, range(100, 124))
    )
    finestep(UP)
    assert (len(load()), f"{load().index[0]:%H:%M}") == (72, "00:15")
    assert load()["Valeur"].sum() / 4 == pytest.approx(
        sum(range(100, 112)) + sum(range(112, 124)) / 2
    )


@pytest.mark.parametrize("names", ["snapshot,p,inflow,state_of_charge", "time,p,inflow,soc"])
def test_a_pypsa_unit_with_an_inflow(finestep, names):
    p, inflow = np.random.default_rng(0).uniform(0, 9, (2, 48))
    text = rows("{},{},{},{}", HOURS, p, inflow, 200 + (inflow - p).cumsum())
    out = pd.read_csv(
        io.StringIO(finestep("upsample - --to 15min", stdin=f"{names}\n{text}").stdout)
    )
    assert_allclose(out.iloc[:, 3].diff()[4:], (out["inflow"] - out["p"])[4:] / 4, atol=1e-9)
