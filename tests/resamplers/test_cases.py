"""Small inputs that other tools got wrong."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from finestep.resamplers import METHODS, downsample, upsample

every_method = pytest.mark.parametrize(
    "name", [name for name in METHODS if name not in ("csdi", "unet")]
)


@every_method
def test_the_last_interval_is_kept(series, name):
    fine = upsample(series([2, 6]), "15min", method=name)
    assert (len(fine), f"{fine.index[-1]:%H:%M}") == (8, "01:45")
    assert fine.sum() / 4 == pytest.approx(8)


@every_method
def test_a_hole_stays_a_hole(series, name):
    fine = upsample(series([2, 3, np.nan, 6, 5]).dropna(), "15min", method=name)
    assert len(fine) == 20
    assert list(fine.index[fine.isna()].strftime("%H:%M")) == ["02:00", "02:15", "02:30", "02:45"]


@every_method
def test_end_labels_mark_ends(series, name):
    fine = upsample(series([1, 5], "2025-01-01 10:00"), "15min", method=name, label="end")
    assert list(fine.index[[0, -1]].strftime("%H:%M")) == ["09:15", "11:00"]
    assert fine.iloc[:4].mean() == pytest.approx(1)


@pytest.mark.parametrize(("start", "quarters"), [("2025-03-24", 668), ("2025-10-20", 676)])
def test_a_week_with_a_clock_change(series, method, start, quarters):
    data = series(np.arange(quarters // 4) % 7, start, tz="Europe/Berlin")
    fine = upsample(data, "15min", method=method())
    assert (len(fine), f"{fine.index[-1]:%a %H:%M}") == (quarters, "Sun 23:45")
    assert fine.sum() / 4 == pytest.approx(data.sum())


@every_method
def test_energy_does_not_leak_into_a_neighbour(series, name):
    fine = upsample(series([0, 4]), "15min", method=name)
    assert_array_equal(fine.iloc[:4], 0)
    assert fine.iloc[4:].mean() == pytest.approx(4)


@pytest.mark.parametrize("name", ["linear", "spline", "auto"])
def test_two_samples_give_a_line(series, name):
    assert_allclose(
        upsample(series([0, 4]), "15min", method=name, kind="instant"), range(5), atol=1e-9
    )


@every_method
def test_power_and_energy_are_not_mixed_up(series, name):
    assert_array_equal(upsample(series([8, 8]), "15min", method=name), [8] * 8)
    assert_array_equal(upsample(series([8, 8]), "15min", method=name, kind="sum"), [2] * 8)


@every_method
def test_nothing_overshoots(series, name):
    fine = upsample(series([0, 0, 1, 1, 0, 0]), "15min", method=name, bounds=(0, 1))
    assert_array_equal(fine, np.repeat([0, 1, 0], 8))


@pytest.mark.parametrize("lookahead", [None, 0])
def test_night_gets_no_noise(series, method, lookahead):
    sun = 5 * np.sin((np.arange(96) - 6) * np.pi / 12)
    data = series(np.where(sun > 0.01, sun, -0.002))
    fine = upsample(data, "15min", method=method(), lookahead=lookahead)
    assert fine[np.repeat(data.to_numpy() < 0, 4)].between(-0.008, 0).all()


def test_a_series_that_swings_may_cross_zero_within_an_interval(series):
    assert_allclose(upsample(series([-2, 0, 2]), "30min", method="linear").iloc[2:4], [-0.5, 0.5])


def test_a_ceiling_alone_keeps_the_sign_rule(series):
    assert upsample(series([0, 0.1, 5, 0]), "15min", method="spline", bounds=(None, 5)).min() == 0


def test_angles_go_the_short_way(series, method):
    fine = upsample(series([330, 350, 10, 30]), "15min", method=method("angle"), kind="angle")
    assert ((fine > 310) | (fine < 50)).all()
    assert fine.between(0, 360, inclusive="left").all()


def test_angles_keep_their_convention(series):
    assert_allclose(
        upsample(series([350, 10]), "15min", method="linear", kind="angle"), [350, 355, 0, 5, 10]
    )
    assert_allclose(
        upsample(series([-170, 170]), "15min", method="linear", kind="angle"),
        [-170, -175, -180, 175, 170],
    )


def test_samples_are_extrapolated_without_lookahead(series):
    fine = upsample(series([1, 2, 9]), "30min", method="linear", kind="instant", lookahead=0)
    assert_allclose(fine, [1, 1, 2, 2.5, 9])


def test_mixed_kinds_share_one_index(series):
    frame = pd.concat({name: series([4, 8]) for name in ("kw", "kwh", "soc", "price")}, axis=1)
    kinds = {"kwh": "sum", "soc": "instant", "price": "step"}
    fine = upsample(frame, "30min", method="linear", kind=kinds)
    assert_allclose(
        fine.T, [[3.5, 4.5, 7.5, 8.5], [1.75, 2.25, 3.75, 4.25], [4, 6, 8, np.nan], [4, 4, 8, 8]]
    )


def test_an_uneven_factor_keeps_each_common_block(series):
    data = series([1, 5, 2, 8, 3, 3], freq="15min")
    fine = upsample(data, "10min")
    assert len(fine) == 9
    assert_allclose(fine.to_numpy().reshape(3, 3).mean(1), [3, 5, 3])
    assert_allclose(downsample(series([3, 6, 9], freq="10min"), "15min", kind="sum"), [6, 12])


@pytest.mark.parametrize(("start", "hours"), [("2025-03-29", 23), ("2025-10-25", 25)])
@pytest.mark.parametrize("kind", ["mean", "sum"])
@pytest.mark.parametrize("label", ["start", "end"])
def test_days_of_23_and_25_hours(series, start, hours, kind, label):
    days = series([30, 10, 50, 20], start, "D", "Europe/Berlin")
    fine = upsample(days.set_axis(list(days.index)), "1h", kind=kind, label=label)
    assert len(fine) == 72 + hours
    oracle = fine.groupby((fine.index - pd.Timedelta(hours=int(label == "end"))).date).agg(kind)
    assert_allclose(oracle, days)
    pd.testing.assert_series_equal(downsample(fine, "1D", kind=kind, label=label), days)


def test_months_have_their_own_lengths(series):
    days = upsample(series([31, 29, 31], "2024-01-01", "MS"), "1D", kind="sum")
    assert_allclose(days, np.ones(91))
    assert_allclose(downsample(days, "MS", kind="sum"), [31, 29, 31])


def test_downsampling_follows_the_clock_and_blanks_what_is_incomplete(series):
    fine = series([9, 1, 2, 3, 6, 1, np.nan, 1, 1, 7], "2025-01-01 00:45", "15min")
    hours = downsample(fine, "1h")
    assert list(hours.index.hour) == [0, 1, 2, 3]
    assert_array_equal(hours, [np.nan, 3, np.nan, np.nan])
    assert_array_equal(downsample(fine, "1h", kind="instant"), [1, 1, 7])
    assert_array_equal(downsample(fine, "1h", label="end"), [np.nan, 3, np.nan])


def test_stamps_off_the_hour_keep_their_offset(series):
    fine = upsample(series([1, 2], "2025-01-01 00:11"), "30min")
    assert list(fine.index.strftime("%H:%M")) == ["00:11", "00:41", "01:11", "01:41"]


def test_microseconds(series):
    assert_allclose(
        upsample(series([1, 3], freq="4us"), "500ns").to_numpy().reshape(2, 8).mean(1), [1, 3]
    )
