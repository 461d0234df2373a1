"""The gap benchmark: its masks, its baselines and scores, and one small run on synthetic files."""

import numpy as np
import pandas as pd
import pytest

from finestep.benchmarks import gaps
from finestep.benchmarks.gaps import baselines, hidden, likeness, prior
from finestep.benchmarks.gaps.hiding import USUAL, cut_gaps
from finestep.benchmarks.setting import MissingDataError, Setting
from finestep.resamplers.gaps.runs import Runs


def sunny(days, seed=0):
    index = pd.date_range("2025", periods=96 * days, freq="15min", name="time")
    sun = (-np.cos(np.arange(len(index)) * np.pi / 48)).clip(0)
    return pd.Series(sun * np.random.default_rng(seed).uniform(0.3, 1, days).repeat(96), index)


def test_a_mask_hides_equally_many_gaps_of_each_length():
    found = Runs.of(cut_gaps(35_040, USUAL, 0).mask())
    assert pd.Series(found.length).value_counts().to_dict() == dict.fromkeys(USUAL, 12)
    assert found.length.sum() / 35_040 == pytest.approx(0.14, abs=0.005)


def test_the_baselines_are_what_their_names_say():
    data = sunny(30)
    data.iloc[96 * 10 : 96 * 12] = np.nan
    noons = data.at_time("12:00").to_numpy()
    assert baselines.day_before(data)["2025-01-12 12:00"] == noons[9]
    mean = baselines.fortnight_mean(data)["2025-01-12 12:00"]
    assert mean == pytest.approx(np.nanmean(noons[4:19]))


def test_the_spectrum_of_a_halved_series_is_half_wrong():
    table, _ = likeness.spectra({"truth": sunny(9), "half": sunny(9) / 2})
    assert table.error_all_percent.tolist() == pytest.approx([0, 50])


def test_the_embedding_tells_alike_days_from_unlike_ones():
    truth = sunny(40)
    fills = {"alike": sunny(40, 1), "unlike": truth + 5}
    alike, unlike = likeness.embed(truth, fills, truth.notna())[0].own_kind
    assert alike < 0.7
    assert unlike == 1


def test_the_prior_is_fitted_without_the_plant_that_is_scored(tmp_path, monkeypatch):
    (tmp_path / "train").mkdir()
    (tmp_path / f"{gaps.PLANT[0]}.csv.gz").write_text("never read")
    pd.DataFrame({"a": sunny(21), "b": 1 + sunny(21, 1)}).to_csv(tmp_path / "train/pv.csv.gz")
    monkeypatch.setattr(prior, "WINDOWS", {3: 4})
    monkeypatch.setattr(prior, "GUIDED_WINDOWS", {3: 1})
    fitted = prior.fit_prior(prior.gather(Setting(tmp_path, "quick", tmp_path)), updates=2)
    assert fitted["mean"].any()
    assert (np.linalg.eigvalsh(fitted["precision"]) > 0).all()


def test_missing_data_is_named(tmp_path):
    with pytest.raises(MissingDataError, match="pv_mpvbench_15min"):
        gaps.run(Setting(tmp_path, "quick", tmp_path))


def test_a_quick_run_gives_every_table(tmp_path, monkeypatch):
    pv, load = sunny(90), 1 + sunny(90, 1)
    files = {
        hidden.PLANTS: {"plant_a": pv, "plant_b": 2 * pv},
        hidden.LOADS[0]: {"site": load},
        hidden.LOADS[1]: {"pump": load**2},
        gaps.PLANT[0]: {gaps.PLANT[1]: pv.mask(pv.index.day_of_year == 3)},
    }
    for name, columns in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pd.DataFrame(columns).to_csv(tmp_path / f"{name}.csv.gz")
    monkeypatch.setattr(hidden, "find_spec", lambda name: None)

    tables = gaps.run(Setting(tmp_path, "quick", tmp_path))

    scores = tables["gaps"].set_index(["method", "series"])
    mask = cut_gaps(len(pv), USUAL, 0).mask()
    errors = (pv.mask(mask).interpolate() - pv)[mask]
    assert scores.rmse_kw[hidden.LINE, "plant_a"] == pytest.approx((errors**2).mean() ** 0.5)
    ratios = scores.over_day_before
    assert ratios["auto", "all"] == pytest.approx(ratios["auto"].drop(["all", "plants"]).mean())
    assert ratios["auto, guided", "plants"] < 0.3 * ratios["auto", "plants"]
    assert ("PyPOTS SAITS (skipped)", "all") in scores.index
    assert list(tables["gaps_lengths"])[2:] == ["1", "4", "16", "96", "288", "672", "1797"]
    assert tables["gaps_dct"].set_index("fill").error_all_percent.idxmax() == "maximum"
    assert len(tables["gaps_forecasts"].dropna()) == 6 * 3
    assert "critic" in (tmp_path / "gaps.html").read_text(encoding="utf-8")
