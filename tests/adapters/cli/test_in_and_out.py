import io
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from finestep.adapters.files import read_series
from finestep.adapters.output import series

UP = "upsample in.csv --to 15min --method spline"
NAMES = ["=1+1", "+A [kWh]", 'a, "b"', "<script>alert(1)</script> $\\bad{$", "Zähler"]


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet", "OUT.XLSX"])
@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_what_is_written_reads_back_exactly(tmp_path, name, zone):
    index = pd.date_range("2024-10-27", periods=24, freq="15min", tz=zone)
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(0, 9, (24, 5)), index, NAMES)
    frame.iloc[3, 1] = np.nan
    series.write_series(frame, tmp_path / name)
    back = read_series(tmp_path / name, kind="mean").frame
    assert (list(back), list(back.index)) == (NAMES, list(index))
    assert_array_equal(back, frame)


def test_rows_run_on_from_one_block_to_the_next(tmp_path, monkeypatch, load):
    monkeypatch.setattr(series, "BLOCK_VALUES", 4)
    index = pd.date_range("2024-01-01", periods=10, freq="500ms")
    frame = pd.DataFrame({"a": np.arange(10) / 7, "b": [np.nan, 1e-30] * 5}, index)
    series.write_series(frame, tmp_path / "out.csv")
    assert list(load().index) == list(index)
    assert_array_equal(load(), frame)


def test_names_stay_text(finestep, save):
    save(**{name: [1, 3, 2] for name in NAMES})
    finestep(f"{UP} --kind mean -o out.xlsx --plot plot.html")
    header = next(openpyxl.load_workbook("out.xlsx").active.rows)
    assert [(cell.value, cell.data_type) for cell in header[1:]] == [(n, "s") for n in NAMES]
    page = Path("plot.html").read_text("utf-8")
    assert "<script>alert" not in page
    assert "&lt;script&gt;alert" in page
    assert finestep(f"{UP} --kind mean --plot plot.png").stdout.startswith("time,'=1+1,'+A [kWh],")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "command", ["fill", "downsample --to 1h", "score --from 1h --methods hold"]
)
def test_every_command_plots(finestep, save, wave, command):
    wave[50:53] = np.nan
    save(step="15min", e_kwh=wave)
    finestep(f"{command} in.csv --plot plot.html")
    assert "e_kwh, per 15min" in Path("plot.html").read_text("utf-8")


def test_a_pipe(finestep):
    text = "Zeit;kWh\n31.01.2024 00:00;2,0\n31.01.2024 01:00;6,0\n"
    result = finestep("upsample - --to 30min --method hold", stdin=text)
    assert result.stdout.splitlines() == [
        "time,kWh",
        "2024-01-31T00:00:00,1.0",
        "2024-01-31T00:30:00,1.0",
        "2024-01-31T01:00:00,3.0",
        "2024-01-31T01:30:00,3.0",
    ]


def test_the_format_of_mosaik_csv(finestep, save):
    save(start="2024-10-27 01:00", tz="Europe/Berlin", p_kw=[1, 2, 3], temp=[0, 4, 8])
    text = finestep("upsample in.csv --to 15min --method hold --label end --format mosaik").stdout
    assert text.startswith("Data\nDate,p_kw,temp\n2024-10-27 00:00:00,1.0,0.0\n")
    table = pd.read_csv(io.StringIO(text), index_col=0, parse_dates=True, header=1)
    assert list(table.index) == list(pd.date_range("2024-10-27", periods=12, freq="15min"))
    assert table["p_kw"].tolist() == [1] * 4 + [2] * 4 + [3] * 4
    assert table.notna().all(axis=None)


FAULTS = {
    "upsample nowhere.csv --to 15min -o out.csv": "nowhere.csv: .*No such file",
    "upsample . --to 15min -o out.csv": "directory",
    f"{UP} --column lod -o out.csv": "no column 'lod'.*'load_kw'",
    f"{UP} --kind average -o out.csv": "Unknown kind 'average'",
    f"{UP} --kind lod=sum -o out.csv": "no column 'lod'",
    f"{UP} --where load_kw -o out.csv": "NAME=VALUE",
    f"{UP} --bounds 5 -o out.csv": "two numbers",
    f"{UP} --bounds 0,2 -o out.csv": "outside the bounds",
    f"{UP} --initial 3 -o out.csv": "stored-end",
    f"{UP} --differences -o out.csv": "--kind cumulative",
    f"{UP} --location 52,13 -o out.csv": "--tz",
    f"{UP} --format mosaik -o out.csv": "finestep fill",
    f"{UP} --plot plot.pdf -o out.csv": r"\.html or \.png",
    f"{UP} --plot out.html -o out.html": "two results",
    f"{UP} -o out.xls": r"\.xlsx",
    f"{UP} -o no/out.csv": "does not exist",
    f"{UP} -o .": "no file",
    f"{UP} -o in.csv": "never overwritten",
    f"{UP} -o link.csv": "never overwritten",
    f"{UP} --guides out.csv -o out.csv": "never overwritten",
    "upsample in.csv --to soon -o out.csv": "not a step.*--to",
    "upsample in.csv --to 2h -o out.csv": "downsample",
    "upsample in.csv --to 100us -o out.csv": "limit",
    "upsample in.csv --to 15min --method splin -o out.csv": "Did you mean 'spline'",
    "downsample in.csv --to 1D -o out.csv": "No interval of 1D.*finestep fill",
    "fit in.csv --method gat -o out.csv": "--to 15min",
    "fit in.csv --to 15min --method auto --option nonsense=1 -o out.csv": "nonsense",
    "score in.csv --from 15min -o out.csv": "not coarser",
    "score in.csv --from 2h --kind step -o out.csv": "No column",
}


@pytest.mark.parametrize(("line", "message"), FAULTS.items())
def test_a_fault_gets_one_message_and_changes_nothing(finestep, save, line, message):
    save(load_kw=[1, 3, np.nan, 2])
    Path("link.csv").symlink_to("in.csv")
    Path("out.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = finestep(line, status=2)
    assert re.fullmatch(f"Error: .*{message}.*\n", result.stderr)
    assert not result.stdout
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_full_disk_leaves_nothing(finestep, save, monkeypatch):
    def fail(frame, stream):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    save(load_kw=[1, 3])
    monkeypatch.setitem(series.FORMATS, "csv", fail)
    assert "No space" in finestep(f"{UP} -o out.csv", status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_written_and_not_replaced(finestep, save):
    save(load_kw=[1, 3])
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        finestep(f"{UP} -o pipe")
        assert len(pipe.readlines()) == 9
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize(
    "command", ["", "upsample", "downsample", "resample", "fill", "fit", "score"]
)
def test_help_shows_examples(finestep, command):
    assert re.search(rf"Examples:\n +finestep {command}", finestep(f"{command} --help").stdout)


def test_help_loads_no_large_library():
    line = [sys.executable, "-X", "importtime", "-m", "finestep.adapters.cli", "--help"]
    loaded = subprocess.run(line, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in loaded
    assert not {"numpy", "pandas", "mosaik_api_v3"} & set(loaded)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_private_file_stays_private(finestep, save, tmp_path):
    save(p_kw=[1, 2])
    (tmp_path / "out.csv").touch(0o600)
    finestep("upsample in.csv --to 15min -o out.csv")
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o600


def test_the_version(finestep):
    assert re.fullmatch(r"finestep \d+\.\d+\S*\n", finestep("--version").stdout)
