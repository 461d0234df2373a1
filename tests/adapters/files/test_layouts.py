"""One small series, saved in the ways that people save it."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

from finestep.adapters.files import read_series
from finestep.adapters.files.table import containers
from finestep.resamplers import InputError

TIMES = pd.date_range("2024-01-31 22:00", periods=4, freq="h")
VALUES = [1234.5, -2.25, 0.0, 17.0]
POINTS = ["1234.5", "-2.25", "0", "17"]
COMMAS = ["1234,5", "-2,25", "0", "17"]


def rows(form="%Y-%m-%d %H:%M,{}", cells=POINTS, end="\n"):
    return "".join(t.strftime(form).format(c) + end for t, c in zip(TIMES, cells, strict=True))


BODY = rows()
CLEAN = "time,load\n" + BODY
LINES = CLEAN.splitlines(keepends=True)

SAME = {
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "doubled carriage return": CLEAN.replace("\n", "\r\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": "time   load\n" + rows("%Y-%m-%d %H:%M   {}"),
    "spaces, three names": "date time load\n" + rows("%Y-%m-%d %H:%M {}"),
    "padding": CLEAN.replace(",", " ,   "),
    "quotes": '"time","load"\n' + rows('"%Y-%m-%d %H:%M", "{}"'),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the rows": "time,load\n" + rows(end=",\n"),
    "blank lines": CLEAN.replace("\n", "\n\n  \n,\n"),
    "titles": "Report\nMeter:,4711\nExported,2024-03-01 10:00\n\n" + CLEAN,
    "a title that is a date": "2024-01-31,\n" + CLEAN,
    "a long title": "# note, of no use\n" * 150 + CLEAN,
    "footers": CLEAN + "Total,1249.25\n\nSource: a meter, in a cellar\n(c) 2024\n",
    "comments": "# time,load\n" + LINES[1] + "# restart\n" + "".join(LINES[2:]),
    "units row": "time,load\n,kW\n" + BODY,
    "group row": "when,what\n" + CLEAN,
    "two files in one": "".join(LINES[:3] + LINES[:1] + LINES[3:]),
    "an overlap": "".join(LINES[:3] + LINES[2:]),
    "newest first": LINES[0] + "".join(LINES[:0:-1]),
    "shuffled": "".join(LINES[n] for n in (0, 3, 1, 4, 2)),
    "time last": "load,time\n" + rows("{},%Y-%m-%d %H:%M"),
    "row numbers": ",time,load\n" + "".join(f"{n},{line}" for n, line in enumerate(LINES[1:])),
    "remarks": "time,load,remark\n" + rows(end=',"fine, thanks"\n'),
    "remarks left off": "time,load,remark\n" + LINES[1].strip() + ",ok\n" + "".join(LINES[2:]),
    "a remark of two lines": "time,load,note\n" + rows(end=',"read\nby hand"\n'),
    "a header of two lines": '"time\n(local)",load\n' + BODY,
    "markdown": "| time | load |\n|---|---|\n" + rows("| %Y-%m-%d %H:%M | {} |"),
    "decimal comma": "time;load\n" + rows("%d.%m.%Y %H:%M;{}", COMMAS),
    "quoted decimal comma": "time,load\n" + rows('%Y-%m-%d %H:%M,"{}"', COMMAS),
    "from and to": "time,load\n"
    + "".join(
        f"{t:%d.%m.%Y %H:%M} - {t + pd.Timedelta('1h'):%d.%m.%Y %H:%M},{c}\n"
        for t, c in zip(TIMES, POINTS, strict=True)
    ),
    "end before start": "end,start,load\n"
    + "".join(f"{t + pd.Timedelta('1h')},{t},{c}\n" for t, c in zip(TIMES, POINTS, strict=True)),
    "a serial number like a date": "meter,time,load\n" + rows("1ABC0000000000,%Y-%m-%d %H:%M,{}"),
    "time of export": "created,time,load\n" + rows("2024-05-05 10:00,%Y-%m-%d %H:%M,{}"),
    "midnight without a time": CLEAN.replace(" 00:00", ""),
    "jitter": CLEAN.replace("22:00", "22:00:04").replace("23:00", "22:59:58"),
    "spreadsheet days": "time,load\n"
    + "".join(f"{45322 + (22 + n) / 24:.8f},{c}\n" for n, c in enumerate(POINTS)),
    "year, month, day": "Year,Month,Day,Hour,load\n" + rows("%Y,%m,%d,%H,{}"),
    "date and hour": "date,hour,load\n" + rows("%Y%m%d,%H,{}"),
    "date and hhmm": "date,time,load\n" + rows("%Y-%m-%d,%H%M,{}"),
    "date and time": "Datum;Uhrzeit;load\n" + rows("%d.%m.%Y;%H:%M:%S;{}"),
    "date and a dotted time": "Datum;Zeit;load\n" + rows("%d.%m.%Y;%H.%M;{}"),
    "stamps kept as text": "time;load\n" + rows('="%d.%m.%Y %H:%M";{}'),
    "time and date": "time,date,load\n" + rows("%I:%M %p,%m/%d/%Y,{}"),
    "date and span": "date;span;load\n"
    + "".join(
        f"{t:%d-%m-%Y;%H:%M}-{(t.hour + 1) % 24:02}:00;{c}\n"
        for t, c in zip(TIMES, POINTS, strict=True)
    ),
    "date and hours": ";Hours;load\n"
    + "".join(
        f"{t:%d-%m-%Y;%H} - {(t.hour + 1) % 24:02};{c}\n"
        for t, c in zip(TIMES, COMMAS, strict=True)
    ),
}
SPELLINGS = [
    "%Y-%m-%dT%H:%M:%S.000",
    "%Y/%m/%d %H:%M",
    "%Y.%m.%d %H:%M",
    "%Y%m%d%H%M",
    "%Y%m%d%H",
    "%Y%m%d:%H%M",
    "%Y%m%dT%H%M%S",
    "%d/%m/%Y %H:%M",
    "%m/%d/%Y %I:%M:%S %p",
    "%m/%d/%y %H:%M",
    "%d.%m.%y %H.%M",
    "%d.%m.%Y, %H:%M Uhr",
    "%d-%b-%Y %H:%M",
    "%d%b%Y:%H:%M:%S",
    "%d %B %Y %Hh%M",
    "%b %d, %Y %I %p",
    "%a, %d %b %Y %H:%M",
]
SAME |= {form: "time;load\n" + rows(form + ";{}") for form in SPELLINGS}
NUMBERS = [
    ["1,234.5", "-2.25", "0", "17"],
    ["1.234,5", "-2,25", "0", "17"],
    ["1\xa0234,5", "−2,25", "0,0", "+17"],
    ["1 234,500", "-2,250", "0", "17"],
    ["1'234.5", "2.25-", ".0", "17."],
    ["1.2345E+03", "(2.25)", "0e0", "１７"],
    ["$1,234.5", "-$2.25", "$0", "$17"],
    ["1234,5 kW", "-2,25 kW", "0 kW", "17 kW"],
]
SAME |= {cells[0]: "time;load\n" + rows("%Y-%m-%d %H:%M;{}", cells) for cells in NUMBERS}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_variant_reads_as_the_clean_file(read, text):
    reading = read(text)
    assert reading.frame.to_dict("list") == {"load": VALUES}
    assert list(reading.frame.index) == list(TIMES)
    assert (reading.labels, str(reading.step)) == ({"load": "start"}, "1h")


@pytest.mark.parametrize("top", ["", "A title\n"])
def test_without_a_header_the_first_row_is_data(read, top):
    assert read(top + BODY).frame.to_dict("list") == {"column_2": VALUES}


def test_equal_names_take_their_group(read):
    text = ",north,,south\ntime,P,Q,P\n" + rows("%Y-%m-%d %H:%M,{},1,2")
    assert list(read(text).frame) == ["north P", "north Q", "south P"]


@pytest.mark.parametrize("top", ["", "Result,of,a run\n"])
def test_numbers_may_be_names(read, top):
    assert list(read(top + "snapshot,1,2\n" + rows(end=",5\n")).frame) == ["1", "2"]


@pytest.mark.parametrize("mark", ["", "-", "n/a", "NaN", "#N/A", "null", "n/e", "-999", "-9999.0"])
def test_marks_for_a_gap(read, mark):
    values = read(CLEAN.replace(",0\n", f",{mark}\n")).frame["load"]
    np.testing.assert_array_equal(values, [1234.5, -2.25, np.nan, 17])


def test_a_feed_in_of_999_is_no_gap(read):
    cells = ["-1020", "-999", "-870", "0"]
    assert read(rows(cells=cells)).frame.iloc[:, 0].tolist() == list(map(float, cells))


def test_a_named_mark_for_a_gap(read):
    assert read(CLEAN, missing=["17"]).frame["load"].isna().tolist() == [False] * 3 + [True]


@pytest.mark.parametrize(("decimal", "value"), [(".", 1.234), (",", 1234)])
def test_1_234_is_asked_about(read, decimal, value):
    text = "time;load\n" + rows("%d.%m.%Y %H:%M;{}", ["1.234", "987", "1.100", "5"])
    with pytest.raises(InputError, match=r"Line 2: '1\.234'.*--decimal"):
        read(text)
    assert read(text, decimal=decimal).frame["load"].iloc[0] == value


@pytest.mark.parametrize(("other", "value"), [("0,5", 1234), ("0.5", 1.234)])
@pytest.mark.parametrize("separator", ";,")
def test_another_column_settles_1_234(read, separator, other, value):
    text = "time;load;other\n" + rows(f'%d.%m.%Y %H:%M;1.234;"{other}"')
    text = text.replace(";", separator)
    assert read(text, columns="load").frame["load"].tolist() == [value] * 4


@pytest.mark.parametrize(
    ("form", "cell", "settled"),
    [
        ("%d.%m.%Y %H:%M,{}", "1.234", True),
        ("%Y-%m-%d %H:%M\t{}", "1.234", True),
        ("%d.%m.%Y %H:%M;{}", "1,234", True),
        ("%b %d, %Y %H:%M;{}", "1,234", False),
        ("%d/%m/%Y %H:%M\t{}", "1.234", False),
        ('%Y-%m-%d %H:%M,"{}"', "1,234", False),
    ],
)
def test_a_file_s_habits_settle_a_decimal_mark_only_if_they_agree(read, form, cell, settled):
    text = rows(form, [cell] * 3 + ["-"])
    if settled:
        assert read(text).frame.iloc[0, 0] == 1.234
    else:
        with pytest.raises(InputError, match="--decimal"):
            read(text)


@pytest.mark.parametrize("other", ["", ";0,5"])
@pytest.mark.parametrize("cells", [["980", "1,120", "12", "1,375"], ["980", "1,121", "870", "0"]])
def test_thousands_among_decimal_commas_are_asked_about(read, cells, other):
    text = f"time;load{';other' * bool(other)}\n" + rows("%d.%m.%Y %H:%M;{}" + other, cells)
    with pytest.raises(InputError, match=r"Line 3: '1,12.*--decimal"):
        read(text)
    meant = [float(cell.replace(",", "")) for cell in cells]
    assert read(text, columns="load", decimal=".").frame["load"].tolist() == meant


def test_decimals_beside_small_whole_numbers_stay_decimals(read):
    text = rows("%d.%m.%Y %H:%M;{}", ["2", "1,125", "3", "0"])
    assert read(text).frame.iloc[:, 0].tolist() == [2, 1.125, 3, 0]


OPEN_METEO = """latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation
52.5,13.4,38.0,0,GMT,GMT

time,direct_radiation (W/m²),direct_radiation_instant (W/m²),cloud_cover (%),snowfall (cm)
""" + rows("%Y-%m-%dT%H:%M,{},2,3,4")


def test_open_meteo_stamps_the_end_of_each_interval(read):
    reading = read(OPEN_METEO)
    assert list(reading.kinds.values()) == ["mean", "instant", "instant", "sum"]
    assert list(reading.labels.values()) == ["end", "start", "start", "end"]
    assert set(read(OPEN_METEO, label="start").labels.values()) == {"start"}


def test_every_digit_is_kept(read):
    values = np.random.default_rng(0).lognormal(0, 9, 4).tolist()
    for separator, mark in (",."), (";,"):
        cells = [repr(value).replace(".", mark) for value in values]
        text = rows(f"%Y-%m-%d %H:%M{separator}{{}}", cells)
        assert read(text).frame.iloc[:, 0].tolist() == values


REFUSED = {
    "empty": ("\n", "empty"),
    "only a header": (LINES[0], "no rows"),
    "no times": ("a,b\n1,2\n3,4\n", "None of its columns holds dates"),
    "loads that look like days": ("a,b\n45000,2\n45310,4\n44800,1\n", "None of its columns"),
    "no values": ("time,load\n" + rows(cells=[""] * 4), "no values"),
    "only text": ("time,load\n" + rows(cells=["on"] * 4), "Line 2: 'on'"),
    "a bad cell": ("Title\n\n" + CLEAN.replace("-2.25", "oops"), "Line 5: 'oops' in column 'load'"),
    "infinity": (CLEAN.replace("-2.25", "inf"), "Line 3: 'inf'"),
    "two decimal marks": (CLEAN.replace(",", ";").replace(";17", ";1,7"), "Line 5: '1,7'"),
    "a bad first stamp": (CLEAN.replace("2024-01-31 22:00", "oops"), "Line 2: 'oops'"),
    "a bad first stamp, no header": (BODY.replace("2024-01-31 22", "2024-01-3x 22"), "Line 1"),
    "a bad stamp": (CLEAN.replace("2024-01-31 23:00", "oops"), "Line 3: 'oops'"),
    "a bad last stamp": (CLEAN.replace("2024-02-01 01:00", "oops"), "Line 5: 'oops'"),
    "no stamp": (CLEAN.replace("2024-01-31 23:00", ""), "Line 3: ''"),
    "no such day": (CLEAN.replace("01-31 23", "02-31 23"), "Line 3: '2024-02-31 23:00'"),
    "no such hour": (CLEAN.replace("23:00", "25:00"), "Line 3: '2024-01-31 25:00'"),
    "a stray year": (CLEAN.replace("2024-02-01 01", "2204-02-01 01"), "Line 5: .* far from"),
    "bare decimal commas": ("time,load\n" + rows(cells=COMMAS), "Line 2 has more cells"),
    "cut off": ("time,load,b\n" + rows(end=",1\n")[:-4], "Line 5 stops after 2 of 3"),
    "an open quote": (CLEAN.replace("-2.25", '"-2.25'), "Line 3.* quote"),
    "two values for a time": (CLEAN + LINES[2].replace("25", "5"), "Line 6 .* as line 3"),
    "one row": (LINES[0] + LINES[1], "--step"),
    "not UTF-8": (CLEAN.replace("load", "°C").encode("cp1252"), "--encoding"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], "Cannot read"),
    "bad Parquet": (b"PAR1 and no more", "Parquet"),
    "bad workbook": (b"PK\x03\x04 and no more", "workbook"),
}


@pytest.mark.parametrize(("text", "message"), REFUSED.values(), ids=REFUSED)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_other_encodings_on_request(read):
    text = CLEAN.replace("load", "Zähler €")
    for encoding in ("cp1252", "utf-16"):
        assert list(read(text.encode(encoding), encoding=encoding, kind="sum").frame) == [
            "Zähler €"
        ]


def test_gzip_is_known_by_its_content(read):
    assert read(gzip.compress(CLEAN.encode())).frame["load"].tolist() == VALUES


def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(containers, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="limit"):
        read(gzip.compress(CLEAN.encode() + b"\n" * 20_000))


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("as_index", [True, False])
def test_parquet(read, zone, as_index):
    frame = pd.DataFrame({"load": VALUES, "site": "a"}, TIMES.tz_localize(zone))
    got = read((frame if as_index else frame.reset_index()).to_parquet()).frame
    assert got.to_dict("list") == {"load": VALUES}
    assert list(got.index) == list(frame.index)
    assert str(got.index.tz) == str(zone)


def test_excel_with_a_cover_and_a_title(tmp_path):
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        pd.DataFrame([["Cover"]]).to_excel(writer, sheet_name="about", header=False, index=False)
        for name in ("north", "south"):
            table = pd.DataFrame({"day": TIMES.date, "time": TIMES.time, name: VALUES})
            table.to_excel(writer, sheet_name=name, startrow=2, index=False)
            writer.sheets[name]["A1"] = "A title"
    (path := tmp_path / "in.xlsx").write_bytes(book.getvalue())
    with pytest.raises(InputError, match=r"north.*south.*--sheet"):
        read_series(path)
    got = read_series(path, sheet="South", kind="mean").frame
    assert got.to_dict("list") == {"south": VALUES}
    assert list(got.index) == list(TIMES)


WIDE = "time,Load [kW],PV east,PV west\n" + rows(end=",1,2\n")


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ("load", ["Load [kW]"]),
        ("LOAD [kw]", ["Load [kW]"]),
        ("pv*", ["PV east", "PV west"]),
        (["PV west", "Load"], ["PV west", "Load [kW]"]),
        ("PV west,PV east", ["PV west", "PV east"]),
    ],
)
def test_choosing_columns(read, columns, names):
    assert list(read(WIDE, columns=columns).frame) == names


def test_a_wrong_column_lists_the_right_ones(read):
    with pytest.raises(InputError, match=r"no column 'PV'.*'Load \[kW\]', 'PV east', 'PV west'"):
        read(WIDE, columns="PV")


def test_a_bad_cell_in_another_column_does_no_harm(read):
    assert read(WIDE.replace(",1,", ",oops,", 1), columns="load").frame.shape == (4, 1)


LONG = "time;register;value;unit;status\n" + "".join(
    f"{time};{register};{value};{unit};read\n"
    for n, time in enumerate(TIMES)
    for register, value, unit in [
        (f"in {'day' if n < 2 else 'night'}", n, "kWh"),
        ("peak", 9, "kW"),
    ]
)


def test_a_long_table_gives_a_column_for_each_series(read):
    reading = read(LONG)
    assert reading.kinds == {"in day": "sum", "peak": "mean", "in night": "sum"}
    np.testing.assert_array_equal(reading.frame["in night"], [np.nan, np.nan, 2, 3])
    assert list(read(LONG, columns="peak").frame) == ["peak"]


def test_a_row_filter_joins_registers_that_take_turns(read):
    reading = read(LONG, where={"Register": "in *"})
    assert (reading.frame["value"].tolist(), reading.kinds) == ([0, 1, 2, 3], {"value": "sum"})
    with pytest.raises(InputError, match=r"'out'.*'in day', 'peak', 'in night'"):
        read(LONG, where={"register": "out"})


def test_one_series_in_two_spellings_is_one(read):
    text = LONG.replace("in day", "In\xa0Day", 1).replace("kWh", "KWH", 1)
    assert read(text).frame.count().tolist() == [2, 4, 2]
    assert read(text, where={"register": "in day"}).frame["value"].tolist() == [0, 1]


def test_numbered_series_in_a_long_table(read):
    text = "meter_id,time,kw\n" + rows("7,%Y-%m-%d %H:%M,{}") + rows("8,%Y-%m-%d %H:%M,1")
    assert read(text).frame.to_dict("list") == {"7": VALUES, "8": [1] * 4}


def test_two_units_in_one_series_are_refused(read):
    with pytest.raises(InputError, match="several units: 'Wh', 'kWh'"):
        read("time,value,unit\n" + rows(end=",kWh\n").replace("kWh", "Wh", 1))


def test_a_row_for_each_day(read):
    text = "date,06:00,12:00,18:00,00:00,total\n2024-01-01,1,2,3,4,10\n2024-01-02,5,6,7,8,26\n"
    reading = read(text)
    assert reading.frame["value"].tolist() == [1, 2, 3, 4, 5, 6, 7, 8]
    assert (reading.frame.index[-1], reading.labels) == (
        pd.Timestamp("2024-01-03"),
        {"value": "end"},
    )
