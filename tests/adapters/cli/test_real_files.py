"""Files as meters, loggers and people write them, and advice that is then followed."""

import re
import shlex
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from finestep.adapters.files.table import containers

UP, DOWN = "upsample in.csv --to 15min -o out.csv", "downsample in.csv --to 1h -o out.csv"
HOURS = pd.date_range("2024-02-13", periods=48, freq="h")
USE = np.tile(1 + np.sin(np.arange(24) * np.pi / 12) ** 2, 2).round(2) + np.arange(48) / 100
READINGS = 7300 + np.append(0, USE.cumsum())
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and limits")


def write(header, form, *columns):
    lines = (form.format(*cells) for cells in zip(*columns, strict=True))
    Path("in.csv").write_text("\n".join([header, *lines, ""]), "utf-8")


def test_a_tariff_s_column_is_no_price(finestep, load):
    write("Hour Start,Electricity 1 (Low Tariff),Gas", "{},{},{}", HOURS, USE, USE / 2)
    assert "--kind sum" in finestep(UP, status=2).stderr
    finestep(f"{UP} --kind sum")
    assert_allclose(load().sum(), [USE.sum(), USE.sum() / 2])


def test_a_long_table_with_a_word_for_use_and_an_ean(finestep, load):
    eans, types = (
        np.repeat([871 * 10**15 + 1, 871 * 10**15 + 2], 48),
        np.repeat(["Stroom", "Gas"], 48),
    )
    write(
        "Datum,EAN,Verbruik,Type",
        '{},"{}",{},{}',
        HOURS.append(HOURS),
        eans,
        np.tile(USE, 2),
        types,
    )
    assert "'EAN'" in finestep(UP).stderr
    assert load().sum().to_dict() == pytest.approx({"Stroom": USE.sum(), "Gas": USE.sum()})


def test_a_row_for_each_day_without_a_unit(finestep, load):
    spans = ";".join(f"{h:02}:00-{(h + 1) % 24:02}:00" for h in range(24))
    write(f"Giorno;{spans}", "{:%d/%m/%Y};{}", HOURS[::24], [";".join(["0,5"] * 24)] * 2)
    assert "--kind sum" in finestep(UP, status=2).stderr
    finestep(f"{UP} --kind sum")
    assert (len(load()), load()["value"].sum()) == (192, pytest.approx(24))


def test_two_columns_at_two_steps_each_with_its_units(finestep, load):
    quarters = pd.date_range("2024-02-13", periods=24, freq="15min")
    hourly = ["2,kwh" if stamp.minute == 0 else "-,-" for stamp in quarters]
    header = "Start Date,02/13/2024,,,,\n\nStart Time,Meter Id,Usage,Units,Usage,Units"
    write(header, "{:%m/%d/%Y %H:%M},4000001,{},0.5,kwh", quarters, hourly)
    finestep(DOWN)
    assert load().to_dict("list") == {"Usage": [2] * 6, "Usage_5": [2] * 6}


@pytest.mark.parametrize(
    ("header", "stamps", "first"),
    [
        ("date,time", [f"{45335 + h // 24},{h % 24:02}:00" for h in range(48)], "2024-02-13"),
        ("time", HOURS.strftime("%m/%d %H:%M"), "1990-02-13"),
        ("time", HOURS.strftime("%d.%m. %H:%M"), "1990-02-13"),
        ("time", HOURS.strftime("%b %d %H:%M"), "1990-02-13"),
        ("Month,Day,Hour", HOURS.strftime("%m,%d,%H"), "1990-02-13"),
        ("YEAR,DOY,HR", HOURS.strftime("%Y,%j,%H"), "2024-02-13"),
        ("time", HOURS.strftime("%Y-%m-%d %H:30"), "2024-02-13"),
        ("Hourly use in UTC\ntime", HOURS, "2024-02-13 00:00Z"),
        ("Stamps: end of period\ntime", HOURS, "2024-02-12 23:15"),
    ],
)
def test_ways_to_tell_the_time(finestep, load, header, stamps, first):
    write(f"{header},kWh", "{},{}", stamps, USE)
    finestep(UP)
    assert load().index[0] == pd.Timestamp(first)
    assert_allclose(load().to_numpy().reshape(48, 4).sum(1), USE)


def test_several_tables_in_one_file(finestep, load):
    def table(title, scale, hours=HOURS):
        body = "".join(f"{hour},{scale * use}\n" for hour, use in zip(hours, USE, strict=True))
        return f"{title}\nTime,Wh\n{body}\n"

    Path("in.csv").write_text(table("Phase A", 1) + table("Phase B", 2))
    finestep(UP)
    assert load().sum().to_dict() == pytest.approx(
        {"Phase A Wh": USE.sum(), "Phase B Wh": 2 * USE.sum()}
    )
    finestep(f"{UP} --sheet 'phase b'")
    assert load().sum().to_dict() == pytest.approx({"Wh": 2 * USE.sum()})
    Path("in.csv").write_text(table("First", 1) + table("Later", 2, HOURS + pd.Timedelta("2D")))
    finestep(UP)
    assert load().sum().to_dict() == pytest.approx({"Wh": 3 * USE.sum()})


def test_a_zip_archive(finestep, load):
    write("time,kWh", "{},{}", HOURS, USE)
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.write("in.csv", "data/one.csv")
        archive.writestr("readme.txt", "A meter.")
    finestep(UP.replace("in.csv", "in.zip"))
    assert load()["kWh"].sum() == pytest.approx(USE.sum())
    with zipfile.ZipFile("in.zip", "a") as archive:
        archive.write("in.csv", "two.csv")
    assert "--sheet" in finestep(UP.replace("in.csv", "in.zip"), status=2).stderr
    finestep(UP.replace("in.csv", "in.zip --sheet two.csv"))


def test_an_opendocument_spreadsheet(finestep, load):
    def cell(value):
        if isinstance(value, str):
            text = f"<text:p>{value}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = [("time", "kWh"), *zip(HOURS.astype(str), USE, strict=True)]
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile("in.csv", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="use">{body}</table:table>')
    finestep(UP)
    assert load()["kWh"].sum() == pytest.approx(USE.sum())


@pytest.mark.parametrize("cell", ["XFD1048576", "Z500000"])
def test_a_workbook_with_a_stray_cell_is_refused(finestep, cell):
    book = openpyxl.Workbook()
    for row in [("time", "kWh"), *zip(HOURS, USE, strict=True)]:
        book.active.append(row)
    book.active[cell] = "x"
    book.save("in.csv")
    assert "stray cells" in finestep(UP, status=2).stderr


def test_prices_that_go_from_hours_to_quarters(finestep, load):
    edges = HOURS[:24].append(pd.date_range(HOURS[24], periods=25, freq="15min"))
    form = "{:%d/%m/%Y %H:%M} - {:%d/%m/%Y %H:%M},{}"
    write("MTU (CET/CEST),Price (EUR/MWh)", form, edges[:-1], edges[1:], USE)
    for command in ("upsample", "resample"):
        said = finestep(f"{command} in.csv --to 15min -o out.csv --plot check.html").stderr
        assert "steps 1h and 15min" in said
        assert_array_equal(load().squeeze(), USE.repeat([4] * 24 + [1] * 24))
    assert "finestep resample" in finestep("fill in.csv", status=2).stderr
    finestep("fill out.csv")


def test_a_logger_that_goes_from_ten_minutes_to_one(finestep, load):
    minutes = [*range(0, 180, 10), *range(180, 210)]
    write(
        "time,Energy Wh", "{},{}", HOURS[0] + pd.to_timedelta(minutes, "min"), [30] * 18 + [3] * 30
    )
    said = finestep(DOWN).stderr
    assert "in 630, out 540 Wh; the difference comes from intervals that are only partly" in said
    assert_allclose(load().squeeze(), [180] * 3)


@pytest.mark.parametrize(("to", "rows"), [("15min", 4 * 96 - 2), ("1h", 4 * 24 - 1)])
def test_a_gap_and_a_change_of_step_take_one_command(finestep, load, to, rows):
    """All days are alike, so the other days show what is missing."""
    quarters = pd.date_range(HOURS[0], periods=4 * 96 - 2, freq="15min")
    true_kw = pd.Series(USE[quarters.hour], quarters)
    kept_kw = true_kw[(quarters >= HOURS[24]) | (quarters.minute == 0)].drop(quarters[230:237])
    write("time,Load [kW]", "{},{}", kept_kw.index, kept_kw)
    assert "gaps: " in finestep(f"resample in.csv --to {to} -o out.csv").stderr.splitlines()[1]
    said = finestep(f"resample in.csv --to {to} --fill -o out.csv").stderr
    assert "the difference comes from" in said and "no gaps" in said.splitlines()[1]
    result_kw, expected_kw = load().squeeze(), true_kw.resample(to).mean()[:rows]
    assert_array_equal(result_kw.index, expected_kw.index)
    assert_allclose(result_kw[HOURS[24] :], expected_kw[HOURS[24] :], atol=0.2)
    assert_allclose(result_kw[HOURS[24:47]], USE[:23])


def test_a_result_with_end_labels_says_how_to_read_it(finestep):
    write("time,Load [kW]", "{},{}", HOURS[1:8], USE[:7])
    assert "so read it with --label end" in finestep(f"{UP} --label end").stderr
    assert "if its stamps mark ends, give --label end" in finestep("fill out.csv").stderr
    assert "--label end" not in finestep(f"{UP} --label end --format mosaik").stderr


def test_registers_that_take_turns_are_pointed_out(finestep, load):
    tariffs = np.where((HOURS.hour > 6) & (HOURS.hour < 22), "day", "night")
    form = "{0},Use {1},{2},kWh\n{0},Feed-in {1},0,kWh"
    write("time,Register,Volume,Unit", form, HOURS, tariffs, USE)
    said = finestep(UP).stderr
    assert "'Use night', 'Use day' take turns" in said and "left out" not in said
    assert "take turns" not in finestep(f"{UP} --where 'Register=Use*'").stderr
    assert_allclose(load()["Volume"].sum(), USE.sum())


def test_bills_that_name_their_first_and_last_day(finestep, load):
    Path("in.csv").write_text(
        "From,To,kWh\n2024-01-01,2024-01-31,310\n2024-02-01,2024-03-31,120\n2024-04-01,2024-04-30,30\n"
    )
    finestep("resample in.csv --to MS --method hold -o out.csv")
    assert_allclose(load()["kWh"], [310, 58, 62, 30])


def test_a_meter_s_outage_keeps_its_total_in_every_command(finestep, load):
    stamps = pd.date_range(HOURS[0], periods=49, freq="h").delete(range(27, 44))
    write("time,Import total (kWh)", "{},{}", stamps, np.delete(READINGS, range(27, 44)))
    for command in ("fill", "upsample --to 15min", "downsample --to 1D", "resample --to 2h"):
        finestep(f"{command} in.csv --differences -o out.csv")
        assert_allclose(load().squeeze().resample("1D").sum(), USE.reshape(2, 24).sum(1))
    for command in ("fill", "resample --to 1h"):
        finestep(f"{command} in.csv --differences --max-gap 6h -o out.csv")
        assert load().squeeze().isna().sum() == 18


@pytest.mark.parametrize(
    ("readings", "finding"),
    [
        (np.where(np.arange(49) == 20, 0, READINGS), "drops to 0 and returns at 2024-02-13 20:00"),
        (np.where(abs(np.arange(49) - 35) < 9, READINGS[26], READINGS), "freezes .* 17 rows"),
        ((READINGS + 2670) % 10_000, "rolls over"),
    ],
)
def test_a_meter_s_fault_is_named_and_costs_no_energy(finestep, save, load, readings, finding):
    save(start=HOURS[0], **{"Import total (kWh)": readings})
    assert re.search(finding, finestep(f"{UP} --differences").stderr)
    assert load().squeeze().sum() == pytest.approx(USE.sum())
    assert load().squeeze().max() < USE.max() / 2


def test_values_that_are_stuck_are_named_and_filled_on_request(finestep, save, load):
    pv = np.tile(np.sin((np.arange(24) - 5.3) / 4.2).clip(0), 2) * np.repeat([900, 800], 24)
    stuck = np.where(abs(np.arange(48) - 35.5) < 3, pv[32], pv)
    save(pv_w=stuck)
    assert re.search("repeats .* in 6 rows .*--repeats-as-gaps", finestep("fill in.csv").stderr)
    finestep("fill in.csv --repeats-as-gaps -o out.csv")
    assert_allclose(load()["pv_w"], pv, rtol=0.15)
    save(pv_w=pv.clip(max=500), load_kw=USE.round())
    assert "repeats" not in finestep("fill in.csv").stderr


def test_the_summary_shows_a_total_and_what_it_rests_on(finestep, save):
    save(step="30min", tz="UTC", load_kw=[2, 4, 6, 4])
    said = finestep(UP).stderr
    assert (
        "'load_kw' as kind mean (by its unit); 'load_kw' has 8 kWh in 2 hours, at most 6 kW" in said
    )
    assert "zone UTC (by its stamps), label start (assumed)" in said


@pytest.mark.parametrize(("step", "count"), [("1D", 20), ("MS", 3)])
def test_days_of_pv_need_a_place(finestep, save, load, step, count):
    given = save(step=step, start="2024-04-01", pv_kwh=20 + USE[:count], load_kwh=USE[:count])
    line = "upsample in.csv --to 1h -o out.csv"
    (advice,) = re.findall(r"as in (--location .*), or", finestep(line, status=2).stderr)
    finestep(f"{line} {advice}")
    out = pd.read_csv("out.csv", index_col="time")
    assert_allclose(out.sum(), given.sum())
    midnight = out[out.index.str.contains("T00:00")]
    assert midnight["pv_kwh"].max() == 0 < midnight["load_kwh"].min()
    finestep(f"{line} --method hold")


def test_a_meter_s_number_sign_survives_mosaik_csv(finestep, save):
    save(**{"Meter #1": USE, "Meter #2": USE, "P # [W]": USE})
    header = finestep("upsample in.csv --to 15min --kind mean --format mosaik").stdout.splitlines()[
        1
    ]
    assert [name.partition("#")[0].strip() for name in header.split(",")] == [
        "Date",
        "Meter 1",
        "Meter 2",
        "P",
    ]


def _stamped(minutes):
    return "time,kW\n" + "".join(f"{HOURS[0] + pd.Timedelta(minutes=m)},2\n" for m in minutes)


ADVISED = {
    "a kind": "time,value,p_kw\n2024-02-13 00:00,1,1\n2024-02-13 01:00,2,1\n",
    "a store": "time,battery_kwh\n2024-02-13 00:00,1\n2024-02-13 01:00,2\n",
    "a date": "time,kW\n01/02/2024 00:00,1\n01/02/2024 01:00,2\n",
    "a decimal mark": "time;kW\n13.02.2024 00:00;1.234\n13.02.2024 01:00;987\n",
    "one row": _stamped([0]),
    "a label": _stamped(range(60, 1441, 60)),
    "a stray stamp": _stamped([*range(0, 600, 60), 620, *range(660, 900, 60)]),
    "gaps or a step": _stamped([*range(0, 300, 15), *range(300, 540, 60), *range(540, 800, 15)]),
    "a sparse log": _stamped(np.cumsum([1, 4, 1, 7, 2, 9, 1, 5, 3, 8, 1, 6] * 2)),
    "an encoding": _stamped([0, 60]).replace("kW", "Wärme kW"),
}


@pytest.mark.parametrize("fault", ADVISED)
def test_every_flag_that_a_message_advises_works(finestep, fault):
    Path("in.csv").write_text(ADVISED[fault], "cp1252")
    line = "upsample in.csv --to 1min --method hold -o out.csv"
    message = finestep(line, status=2).stderr.replace(" or --encoding utf-16", "")
    flags = re.findall(
        r"--(?:day-first|month-first|(?!help)[a-z]+ (?:'[^']+'|[\w-]+|[.,]))", message
    )
    assert flags
    for flag in flags:
        finestep(f"{line} {flag}")


def test_running_out_of_memory_gets_a_message(finestep, save, monkeypatch):
    def fail(stream):
        raise MemoryError

    save(p_kw=[1, 2])
    monkeypatch.setattr(containers, "_read", fail)
    assert finestep(UP, status=2).stderr.startswith("Error: Out of memory")


def _start(line, **options):
    words = [sys.executable, "-m", "finestep.adapters.cli", *shlex.split(line)]
    return subprocess.Popen(words, stderr=subprocess.PIPE, text=True, **options)


@posix
def test_a_full_disk_under_a_workbook_gets_one_message(finestep, save):
    import resource

    save(p_kw=USE)
    line = "upsample in.csv --to 1min --method hold -o out.xlsx"
    process = _start(
        line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    assert re.fullmatch("Error: Cannot write .*\n", process.communicate()[1])
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


@posix
def test_sigterm_leaves_no_partial_file(finestep, save):
    save(p_kw=USE)
    process = _start("upsample in.csv --to 1s --method hold -o out.xlsx")
    while len(list(Path().iterdir())) < 2 and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGTERM)
    assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, [path.name for path in Path().iterdir()]) == (-15, ["in.csv"])
