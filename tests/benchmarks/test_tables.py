"""The tables run, and their protocol is the paper's. Made-up files stand in for data."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from finestep.benchmarks import peers
from finestep.benchmarks.__main__ import main
from finestep.benchmarks.accuracy.series import FAMILIES
from finestep.benchmarks.gat.profiles import profile_days
from finestep.benchmarks.gat.protocol import STATIC, beside_published, scored
from finestep.benchmarks.pretrain import __main__ as pretrain
from finestep.benchmarks.pretrain.corpus import FILES
from finestep.resamplers import upsample

COLUMNS = {"pv_aew": ["plant_a_kw", "plant_b_kw"], "irradiance": ["ghi_wm2", "tilted_south_wm2"]}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    for part, families, days in (("test", FAMILIES, 16), ("train", FILES, 20)):
        (folder / part).mkdir()
        for name in (Path(name).name for names in families.values() for name in names):
            step = pd.Timedelta(name.rsplit("_", 1)[1])
            index = pd.date_range(
                "2022-07-01", periods=pd.Timedelta(days=days) // step, freq=step, tz="UTC"
            )
            columns = next(
                (c for key, c in COLUMNS.items() if name.startswith(key)), ["a_kw", "b_kw"]
            )
            wave = 2 - np.cos((index.hour + index.minute / 60).to_numpy() * np.pi / 12)
            values = (wave * rng.lognormal(0, 0.1, len(index)))[:, None] * [1, 2]
            frame = pd.DataFrame(values.round(3), index.astype("str").rename("time"), columns)
            frame.to_csv(
                folder / part / f"{name}.csv.gz", compression={"method": "gzip", "compresslevel": 1}
            )
    return folder


def table(name, data, out):
    main(name, data, "quick", out)
    return pd.read_csv(out / f"{name}.csv")


def test_linear_interpolation_gives_the_papers_gauss_row():
    rows = [
        {"data": name} | row
        for name, parts in profile_days().items()
        for row in scored(parts, "Gauss", **STATIC["Linear"])
    ]
    both = beside_published(pd.DataFrame(rows), "table2")
    same = (
        both[["rmse", "pcc"]].round(4).to_numpy()
        == both[["published_rmse", "published_pcc"]].to_numpy()
    )
    assert (same.sum(), same.size) == (54, 56)


def test_accuracy(data, tmp_path):
    result = table("accuracy", data, tmp_path).set_index(["job", "method"]).loc["1 h to 15 min"]
    assert result.rmse_over_linear["linear"] == result.crps_over_classical_mae["classical"] == 1
    assert result.crps_over_classical_mae["realistic"] < 1
    guided = pd.read_csv(tmp_path / "accuracy_guides.csv").set_index(["case", "method"])
    assert (
        guided.rmse_over_linear["tilted by horizontal"][["chow-lin", "auto, guided"]].max() < 0.15
    )


@pytest.mark.parametrize(("name", "published"), [("gat3", 3), ("gat4", 12)])
def test_a_papers_table_has_its_published_rows(tmp_path, name, published):
    result = table(name, None, tmp_path).filter(like="rmse")
    assert result.iloc[:, 0].gt(0).all()
    assert len(result.filter(like="published").dropna().drop_duplicates()) == published


def test_tables_1_5_and_6(data, tmp_path):
    for name, column, rows in (("gat1", "rmse", 120), ("gat5", "p", 192), ("gat6", "p", 320)):
        result = table(name, data, tmp_path)
        assert np.isfinite(result[column]).all()
        assert result[f"published_{column}"].count() == rows


def test_pretraining_gives_a_usable_model_without_the_test_data(data, tmp_path):
    (tmp_path / "train").symlink_to(data / "train")
    pretrain.main(tmp_path, "quick", tmp_path)
    hours = pd.Series([1.0, 3, 2], pd.date_range("2025", periods=3, freq="h"))
    fine = upsample(hours, "15min", method=tmp_path / "weights.safetensors")
    assert_allclose(fine.to_numpy().reshape(3, 4).mean(1), hours)


def test_a_table_covers_every_family_and_records_its_origin(data, tmp_path):
    table("downsampling", data, tmp_path)
    assert set(pd.read_csv(tmp_path / "downsampling_families.csv").family) == set(FAMILIES)
    record = json.loads((tmp_path / "downsampling.origin.json").read_bytes())
    assert sorted(record["files"]) == sorted(path.name for path in tmp_path.glob("*.csv"))
    assert (record["size"], record["software"]["numpy"]) == ("quick", np.__version__)


def test_missing_data_is_named(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        table("accuracy", tmp_path, tmp_path)
    assert "heatpump_sined_15min.csv.gz is missing" in capsys.readouterr().err


def test_the_peers_keep_energy_and_gaps():
    values = np.r_[np.random.default_rng(0).uniform(1, 2, 150), np.nan, 1.0]
    for fine in (
        peers.through_energy(values, 4),
        peers.pchip(values, 4),
        peers.disaggregate(values, 4, "denton"),
    ):
        assert_allclose(fine.mean(1), values)
