"""The download, against a server on this machine that holds made-up files in the real layout."""

import os
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from finestep.benchmarks import download
from finestep.benchmarks.setting import PRICE_FILE, PV_FILE, Setting

QUARTERS = pd.date_range("2018-12-31T23:00Z", periods=35040, freq="15min")
HOURS = pd.date_range("2015-12-31T23:00Z", periods=8784, freq="h")


def price_at(local):
    return local.dayofyear + local.hour / 100


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Its address, and the tables that a download must give."""
    pv_kw = np.random.default_rng(0).uniform(0, 50, (len(QUARTERS), 2)).round(3)
    expected = {
        PV_FILE: pd.DataFrame(pv_kw, QUARTERS, ["plant_a_kw", "plant_b_kw"]),
        PRICE_FILE: pd.DataFrame(
            {"price_eur_per_mwh": price_at(HOURS.tz_convert("Europe/Berlin"))}, HOURS
        ),
    }
    local = QUARTERS.tz_convert("Europe/Zurich").tz_localize(None)
    wall = pd.date_range("2015-12-01", "2017-02-01", freq="h")
    raw = {
        "A.csv": {"Timestamp": local, "Generation_kW": pv_kw[:, 0], "Grid_Supply_kW": 1},
        "B.csv": {"Timestamp": local, "Generation_kW": pv_kw[:, 1], "Grid_Supply_kW": 1},
        "DE.csv": {"date": wall, "Price": price_at(wall), "PV+Wind Forecast": 1},
    }
    for name, source in download.SOURCES.items():
        (folder := tmp_path / "served" / source.folder).mkdir(parents=True)
        for file in source.files:
            pd.DataFrame(raw[file]).to_csv(folder / file, index=False)
        known = replace(source, sha256=download.digest(expected[name]))
        monkeypatch.setitem(download.SOURCES, name, known)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", expected
        server.shutdown()


def test_it_writes_what_the_study_reads_and_keeps_what_is_there(mirror, tmp_path):
    address, expected = mirror
    download.main(data := tmp_path / "data", address)
    for name, table in expected.items():
        read = Setting(data, "quick", tmp_path).measured(name)
        pd.testing.assert_frame_equal(read, table, check_names=False, check_freq=False)
    (mine := data / f"{PV_FILE}.csv.gz").write_bytes(b"mine")
    download.main(data, address)
    assert mine.read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (Path.unlink, "404"),
        (lambda path: path.write_bytes(path.read_bytes()[:-5000]), "checksum"),
        (lambda path: path.write_text("<html>Sign in</html>"), "not those of the published"),
    ],
)
def test_a_wrong_file_is_refused_and_nothing_is_written(mirror, tmp_path, capsys, damage, cause):
    damage(next(tmp_path.rglob("B.csv")))
    with pytest.raises(SystemExit, match="2"):
        download.main(tmp_path / "data", mirror[0])
    assert cause in capsys.readouterr().err
    assert not [path for path in (tmp_path / "data").rglob("*") if path.is_file()]


@pytest.mark.skipif("FINESTEP_DATA" not in os.environ, reason="needs measured data")
def test_the_checksums_are_those_of_the_published_tables_data(tmp_path):
    setting = Setting(Path(os.environ["FINESTEP_DATA"]), "quick", tmp_path)
    for name, source in download.SOURCES.items():
        assert download.digest(setting.measured(name)) == source.sha256
