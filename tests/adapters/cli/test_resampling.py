import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from finestep.resamplers import fit, upsample

UP = "upsample in.csv --to 15min --method spline -o out.csv"
MANUAL = Path(__file__).parents[3] / "docs" / "files.md"


def test_each_column_by_its_kind(finestep, save, load):
    save(load_kw=[8, 8], energy_kwh=[8, 8], price_eur_mwh=[30, 90], soc=[0, 4])
    said = finestep(UP).stderr
    assert load().iloc[:, :3].to_dict("list") == {
        "load_kw": [8] * 8,
        "energy_kwh": [2] * 8,
        "price_eur_mwh": [30] * 4 + [90] * 4,
    }
    assert load()["soc"].dropna().tolist() == [0, 1, 2, 3, 4]
    assert len(said.splitlines()) == 2
    for fact in ["'energy_kwh' as kind sum", "step 1h", "label start", "'load_kw' in 16, out 16"]:
        assert fact in said


def test_the_default_is_the_library_s_to_the_last_digit(finestep, save, load, wave):
    hours = save(load_kw=wave[::4])
    finestep("upsample in.csv --to 15min -o out.csv")
    assert_array_equal(load(), upsample(hours, "15min"))


def test_the_seed_and_the_bounds_reach_the_method(finestep, save, load, wave):
    hours = save(load_kw=wave[::4].clip(max=4.5))
    finestep("upsample in.csv --to 15min --method realistic --seed 3 --bounds ,4.5 -o out.csv")
    assert_array_equal(
        load(), upsample(hours, "15min", method="realistic", seed=3, bounds=(None, 4.5))
    )


def test_a_location_reaches_the_method(finestep, save, load):
    pv = np.tile(np.sin((np.arange(24) - 3.5) / 15 * np.pi).clip(0), 3)
    hours = save(start="2024-06-01", tz="UTC", pv_kw=pv)
    finestep("upsample in.csv --to 15min --location 52.5,13.4 -o out.csv")
    assert_array_equal(load(), upsample(hours, "15min", location=(52.5, 13.4)))


def test_guides_are_stamped_like_the_data(finestep, save, load, wave):
    quarters = save("guide.csv", "15min", ghi=wave)
    hours = save(pv_kw=2 * wave.reshape(-1, 4).mean(1))
    save("ends.csv", "15min", "2024-01-01 00:15", ghi=wave)
    for file in ("guide.csv", "ends.csv"):
        finestep(f"upsample in.csv --to 15min --guides {file} -o out.csv")
        assert_array_equal(load(), upsample(hours, "15min", guides=quarters))


def test_end_labels_and_gaps(finestep, save, load):
    save(start="2024-01-01 10:00", p_kw=[1, np.nan, 5])
    assert "1 value" in finestep(f"{UP} --label end").stderr
    out = load()["p_kw"]
    assert out.index[[0, -1]].strftime("%H:%M").tolist() == ["09:15", "12:00"]
    assert_allclose(out.to_numpy().reshape(3, 4).mean(1), [1, np.nan, 5])


def test_a_day_of_25_hours(finestep, save):
    save(step="1D", start="2024-10-26", tz="Europe/Berlin", p_kw=[1, 2, 3])
    said = finestep("upsample in.csv --to 1h --method spline -o out.csv").stderr
    assert "in 146, out 146" in said
    stamps = pd.read_csv("out.csv")["time"]
    assert stamps[26:28].tolist() == ["2024-10-27T02:00:00+02:00", "2024-10-27T02:00:00+01:00"]
    assert len(stamps) == 73


def test_an_unsettled_kind_is_asked_for_where_it_matters(finestep, save, load):
    save(value=[50, 50, -30, -20, 0])
    assert "--kind mean for a power (kW), or --kind sum" in finestep(UP, status=2).stderr
    assert "as kind mean (assumed)" in finestep("fill in.csv").stderr
    said = finestep(f"{UP} --kind mean").stderr
    assert "'value' is a schedule" in said
    assert load()["value"].abs().max() == 50


def test_the_pypsa_recipe_balances_in_every_quarter(finestep, save, load):
    def change(p, hours):
        return hours * (0.9 * np.maximum(-p, 0) - np.maximum(p, 0) / 0.95)

    p = np.array([-50, -50, 0, 50, -20, 50, 7.5])
    save("plan.csv", p=p, soc=20 + change(p, 1).cumsum())
    finestep("upsample plan.csv --to 15min -o unaided.csv")
    (recipe,) = re.findall(r"^finestep (upsample plan\.csv.*)", MANUAL.read_text("utf-8"), re.M)
    finestep(recipe)
    out = load("fine_plan.csv")
    assert_array_equal(out["p"], p.repeat(4))
    assert_array_equal(load("unaided.csv")[3:], out[3:])
    assert_allclose(np.diff(out["soc"], prepend=20), change(out["p"], 0.25), atol=1e-12)
    finestep("downsample fine_plan.csv --to 1h --kind p=step --kind soc=stored-end -o out.csv")
    pd.testing.assert_frame_equal(load(), load("plan.csv"), check_dtype=False)


@pytest.mark.parametrize(
    ("initial", "first"), [("--initial cyclic", [5, 6, 7]), ("", [np.nan] * 3)]
)
def test_the_charge_before_the_first_hour(finestep, save, load, initial, first):
    save(soc=[8, 4])
    finestep(f"{UP} --kind stored-end {initial}")
    assert_allclose(load()["soc"], [*first, 8, 7, 6, 5, 4])


@pytest.mark.parametrize(("shift", "kind"), [(0, "stored"), (1, "stored-end")])
def test_a_smooth_power_shows_where_its_charge_is_stamped(finestep, save, shift, kind):
    p = np.sin(np.arange(48) / 20)
    save(p_kw=p, soc=np.r_[0, p.cumsum()][shift:][:48])
    assert f"'soc' as kind {kind} (" in finestep(UP).stderr
    assert "'soc' as kind stored (as told)" in finestep(f"{UP} --kind soc=stored").stderr


def test_hours_up_to_a_midnight_are_asked_about(finestep, save, load):
    save(start="2024-01-01 01:00", p_kw=np.arange(24) % 5)
    assert "--label end or --label start" in finestep(UP, status=2).stderr
    for label, first in (("end", "00:15"), ("start", "01:00")):
        finestep(f"{UP} --label {label}")
        assert load().index[0] == pd.Timestamp(f"2024-01-01 {first}")
    save("days.csv", step="6h", p_kw=[1, 2, 3, 2])
    guided = "upsample days.csv --to 1h --guides in.csv -o out.csv"
    assert "--guide-label end" in finestep(guided, status=2).stderr
    finestep(f"{guided} --guide-label end")
    save(start="2024-01-01 01:00", temperature=np.arange(24) % 5)
    finestep(UP)  # samples have no interval to label


READINGS = [100, 100, 100.1, 109, 109.2, np.nan, 111, 112, 0.5, 2, 2.5, 4]


@pytest.mark.parametrize("label", ["start", "end"])
def test_a_meter_never_runs_backwards(finestep, save, load, label):
    given = save(counter=READINGS)
    finestep(f"{UP} --label {label}")
    out = load()["counter"]
    assert_array_equal(out[::4], given["counter"])
    assert (out.diff().dropna() >= 0).all()
    assert out.isna().sum() == 7 + 3  # around the missing reading, and in the hour of the reset


def test_a_meter_at_an_uneven_factor(finestep, save, load):
    save(step="15min", counter=[0, 3, 6, 12, 18])
    finestep("upsample in.csv --to 10min --method hold -o out.csv")
    assert_allclose(load()["counter"], [0, 2, 4, 6, 10, 14, 18])


def test_a_meter_s_use(finestep, save, load):
    save(counter=[100, 101, 103, 106, 110])
    finestep("downsample in.csv --differences --to 2h -o out.csv")
    assert load()["counter"].to_dict() == {
        pd.Timestamp("2024-01-01 00:00"): 3,
        pd.Timestamp("2024-01-01 02:00"): 7,
    }


def test_downsample_agrees_with_pandas(finestep, save, load, wave):
    hours = save(step="15min", p_kw=wave, e_kwh=wave).resample("1h")
    finestep("downsample in.csv --to 1h -o out.csv")
    assert_allclose(load(), hours.agg({"p_kw": "mean", "e_kwh": "sum"}))


def test_fill_goes_by_kind(finestep, save, load):
    gap = np.nan
    given = save(
        p_kw=[1, 2, gap, 4, 5],
        price=[1, 2, gap, 4, 5],
        wind_direction=[300, 340, gap, 40, 60],
        counter=[1, 2, gap, 8, 9],
        empty=[gap] * 5,
    )
    finestep("fill in.csv -o out.csv")
    out = load()
    assert_array_equal(out.drop(out.index[2]), given.drop(out.index[2]))
    assert 2 <= out.iloc[2, 0] <= 4
    assert_allclose(out.iloc[2, 1:], [2, 10, 5, gap])


def test_fill_invents_no_use_outside_a_meter_s_readings(finestep, save, load):
    save(counter=[np.nan, 1, np.nan, 3, 4, 5, 6, 7, np.nan, 0, 1, np.nan])
    finestep("fill in.csv -o out.csv")
    assert_allclose(load()["counter"], [np.nan, 1, 2, 3, 4, 5, 6, 7, np.nan, 0, 1, np.nan])


def test_fill_leaves_a_long_gap_on_request(finestep, save, load):
    values = [1, np.nan, 3, np.nan, np.nan, 6, 7]
    save(p_kw=values, price=values)
    finestep("fill in.csv --method linear --max-gap 1h -o out.csv")
    assert_allclose(load().T, [[1, 2, *values[2:]], [1, 1, *values[2:]]])


def test_a_fitted_model_serves_as_a_method(finestep, save, load, wave):
    fine = save("fine.csv", "15min", p_kw=np.tile(wave, 4))["p_kw"]
    hours = save(p_kw=fine.resample("1h").mean().to_numpy(), price=wave)["p_kw"]
    finestep("fit in.csv --to 15min --method auto --fine fine.csv -o model.safetensors")
    finestep("upsample in.csv --to 15min --method model.safetensors -o out.csv")
    model = fit("auto", hours, "15min", fine=fine)
    assert_allclose(load()["p_kw"], upsample(hours, "15min", method=model), rtol=1e-6)


def test_score_ranks_and_recommends(finestep, save, wave):
    save(step="15min", p_kw=wave, price=wave)
    result = finestep("score in.csv --from 1h -o ranks.csv")
    table = pd.read_csv("ranks.csv", index_col="method")
    held = wave.reshape(-1, 4).mean(1).repeat(4)
    peaks = held.reshape(4, -1).max(1).mean() / wave.reshape(4, -1).max(1).mean()
    assert table.loc["hold", "rmse"] == pytest.approx(np.sqrt(np.mean((held - wave) ** 2)))
    assert table.loc["hold", "peak_bias_percent"] == pytest.approx(100 * (peaks - 1))
    assert table["rmse"].is_monotonic_increasing
    assert {"hold", "spline", "auto", "realistic"} <= set(table.index)
    assert f"for control: {table.index[0]}." in result.stdout
    assert "for grid studies: hold" not in result.stdout
    assert "'price'" in result.stderr


@pytest.mark.parametrize(
    ("option", "columns"), [("", ["p_kw"]), ("--option synthesise=loss", ["p_kw", "loss"])]
)
def test_a_unet_synthesises_only_when_asked(finestep, save, load, wave, option, columns):
    save("fine.csv", step="15min", p_kw=wave, loss=wave**2)
    save(p_kw=wave.reshape(-1, 4).mean(1))
    finestep(f"fit in.csv --to 15min --method unet --fine fine.csv --option steps=2 {option} -o m")
    finestep("upsample in.csv --to 15min --method m -o out.csv --plot check.html")
    assert list(load()) == columns
    assert_allclose(load()["p_kw"].mean(), wave.mean())
