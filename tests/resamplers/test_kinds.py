"""All eight kinds and three labels, through every function of the library."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from finestep.resamplers import KINDS, InputError, downsample, fill_gaps, fit, score, upsample

USES = st.lists(st.floats(0, 50).map(lambda use: round(use, 3)), min_size=1, max_size=40)


def test_a_north_wind_is_filled_with_north(series):
    wind_deg = series(np.random.default_rng(0).normal(0, 8, 240) % 360)
    wind_deg.iloc[100:112] = np.nan
    filled = fill_gaps(wind_deg, kind="angle")
    assert filled.between(0, 360).all()
    assert np.minimum(filled, 360 - filled).iloc[100:112].max() < 25


def test_a_set_point_is_held_through_a_gap(series):
    set_point_c = series(np.tile([17] * 6 + [21] * 16 + [17] * 2, 10))
    set_point_c.iloc[108:114] = np.nan
    assert fill_gaps(set_point_c, kind="step").iloc[108:114].tolist() == [21] * 6


@given(USES, st.sampled_from([None, 0, 1, 3]))
def test_a_meter_passes_through_its_readings_and_never_falls(series, method, uses, lookahead):
    readings = series(1e5 + np.r_[0, np.cumsum(uses)])
    fine = upsample(readings, "15min", method=method(), kind="cumulative", lookahead=lookahead)
    assert_array_equal(fine[::4], readings)
    assert (fine.diff()[1:] >= 0).all()


def test_a_meter_s_use_is_shaped_like_a_sum(series):
    use = series(2 + np.sin(np.arange(72) / 3))
    readings = series(np.r_[0, use.cumsum()])
    fine = upsample(readings, "15min", kind="cumulative")
    assert_allclose(np.diff(fine), upsample(use, "15min", kind="sum"), atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("lookahead", [0, 1, 2])
def test_no_kind_sees_past_its_look_ahead(series, kind, lookahead):
    values = np.random.default_rng(0).uniform(1, 3, 30).cumsum()
    changed = np.r_[values[:20], values[20:] + 7]
    one, other = (
        upsample(series(each), "15min", kind=kind, lookahead=lookahead)
        for each in (values, changed)
    )
    assert_array_equal(one[: 4 * (20 - lookahead)], other[: 4 * (20 - lookahead)])


@pytest.mark.parametrize("values", [[2, 6, 4, 5, 3], [9, 8, 7, 6], np.tile([0, 3, 5, 1], 30)])
@pytest.mark.parametrize(
    "call",
    [lambda d, **o: upsample(d, "15min", **o), lambda d, **o: downsample(d, "2h", **o), fill_gaps],
)
def test_what_is_no_meter_is_refused(series, values, call):
    with pytest.raises(InputError, match=r"'p' is no meter.*'sum'"):
        call(series(values, name="p"), kind="cumulative")


def test_a_counter_that_starts_again_each_day_is_a_meter(series):
    fine = upsample(series(np.tile(np.arange(24), 5)), "30min", kind="cumulative")
    assert fine.isna().sum() == 4


def test_an_unknown_kind_is_refused_everywhere(series):
    with pytest.raises(InputError, match=r"Unknown kind 'cumulativ'\. Did you mean 'cumulative'"):
        fill_gaps(series([1, np.nan, 3]), kind="cumulativ")


def test_charges_go_in_straight_lines(series):
    frame = pd.DataFrame({"at_stamp": series([0.2, 1, 1]), "at_end": series([0.2, 1, 0.5])})
    kinds = {"at_stamp": "stored", "at_end": "stored-end"}
    fine = upsample(frame, "30min", kind=kinds, initial={"at_end": 0})
    assert_allclose(fine["at_stamp"], [0.2, 0.6, 1, 1, 1, np.nan])
    assert_allclose(fine["at_end"], [0.1, 0.2, 0.6, 1, 0.75, 0.5])
    assert_allclose(downsample(fine, "1h", kind=kinds), frame)
    with pytest.raises(InputError, match="stored-end"):
        upsample(frame, "30min", kind=kinds, initial={"at_stamp": 0})


def test_a_charge_on_a_day_of_23_hours(series):
    days = series([23, 47], "2025-03-30", "D", "Europe/Berlin")
    assert_allclose(upsample(days, "1h", kind="stored-end", initial=0), np.arange(1, 48))


@pytest.mark.parametrize("kind", ["mean", "sum", "step", "stored-end"])
@pytest.mark.parametrize(("to", "half"), [("15min", "450s"), ("20min", "10min"), ("3h", "90min")])
def test_middle_labels_move_only_the_stamps(series, kind, to, half):
    hours = series(2 + np.sin(np.arange(48) / 3))
    call = downsample if to == "3h" else upsample
    centred = call(hours.shift(freq="30min"), to, kind=kind, label="middle")
    pd.testing.assert_series_equal(centred, call(hours, to, kind=kind).shift(freq=half))


def test_the_middle_of_a_local_day_is_noon(series):
    days = series([1, 2, 3], "2025-03-29 12:00", "D", "Europe/Berlin")
    hours = upsample(days, "1h", label="middle")
    assert (len(hours), f"{hours.index[0]:%d %H:%M}") == (71, "29 00:30")
    back = downsample(hours, "1D", label="middle")
    assert back.index.equals(days.index)
    assert_allclose(back, days)


def test_samples_beside_middle_labels_share_their_stamps(series):
    frame = pd.DataFrame({"ghi": series([4, 4], "2025-01-01 00:30")}).assign(temp=[0, 8])
    fine = upsample(frame, "30min", method="linear", kind={"temp": "instant"}, label="middle")
    assert fine.index.strftime("%H:%M").tolist() == ["00:15", "00:45", "01:15", "01:45"]
    assert_allclose(fine["temp"], [np.nan, 2, 6, np.nan])
    with pytest.raises(InputError, match="one label"):
        upsample(frame, "30min", label={"ghi": "middle"})


def test_power_that_rests_on_its_rating_stays_within_it(series):
    assert upsample(series([50, 50, -30, -20, 0]), "15min", method="spline").abs().max() == 50


def test_a_model_learns_from_a_meter_as_from_its_use(series):
    use = series(np.tile([1, 1, 3, 1], 200) + np.sin(np.arange(800) / 9) ** 2, freq="15min")
    readings = series(np.r_[0, use.cumsum()], freq="15min")
    model = fit("auto", readings[::4], "15min", kind="cumulative", fine=readings)
    fine = upsample(readings[::4], "15min", kind="cumulative", method=model)
    assert np.abs(np.diff(fine) - use).mean() < 0.3  # without the habit it is 0.75


def test_score_agrees_with_plain_pandas(series):
    quarters = series(2 + np.sin(np.arange(384) / 5), freq="15min")
    table = score(quarters, "1h").set_index("method")
    held = quarters.resample("1h").transform("mean")
    assert set(table.index) == {"hold", "linear", "spline", "gp", "auto", "realistic"}
    assert table.loc["hold", "rmse"] == pytest.approx(np.sqrt(((held - quarters) ** 2).mean()))
    readings = series(np.r_[0, quarters.cumsum()], freq="15min")
    by_meter = score(readings, "1h", methods=["hold"], kind="cumulative")
    assert by_meter["rmse"].item() == pytest.approx(table.loc["hold", "rmse"])
    with pytest.raises(InputError, match="not coarser"):
        score(quarters, "15min")
