"""Gaps whose total is known, a meter's faults, and nights that are none."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from finestep.resamplers import InputError, fill_gaps
from finestep.resamplers.core import dropouts, freezes, restarts


def counted(use):
    return 5000 + use.cumsum().shift(fill_value=0)


@settings(max_examples=8)
@given(
    shape=st.sampled_from(["pv", "office"]),
    gaps=st.lists(st.tuples(st.integers(1, 150), st.integers(1, 85)), min_size=1, max_size=3),
    boost=st.sampled_from([0, 1, 30]),
)
def test_a_filled_meter_meets_its_readings_and_never_falls(make, name, shape, gaps, boost):
    use = getattr(make, shape)(10)
    holed = make.holed(use, *gaps)
    data = counted(use.mask(holed.isna(), boost * use)).where(holed.notna())
    filled = fill_gaps(data, kind="cumulative", method=make.method(name))
    assert filled.where(data.notna()).equals(data)
    assert filled.is_monotonic_increasing


def test_three_days_of_a_pv_meter_have_no_sun_at_night(make):
    use = make.pv(30)
    data = make.holed(counted(use), (24 * 12 + 1, 71))
    got = fill_gaps(data, kind="cumulative").diff().shift(-1).fillna(0)
    assert got[use == 0].max() < 1e-9
    assert (got - use).std() < 0.5 * (data.interpolate().diff().shift(-1) - use).std()


@pytest.mark.parametrize("label", ["start", "end"])
def test_a_guide_shapes_a_meter_s_gap(make, label):
    use = make.pv(30, clouds=0.9)
    data = make.holed(counted(use), (24 * 12 + 1, 71))
    guide = use.shift(freq="1h") if label == "end" else use
    errors = [
        (fill_gaps(data, kind="cumulative", label=label, guides=guides) - counted(use)).std()
        for guides in (None, guide)
    ]
    assert errors[1] < 0.3 * errors[0]


def test_no_meter_is_filled_before_every_column_is_checked(make, monkeypatch):
    monkeypatch.setattr("finestep.resamplers.gaps.regression.AutoFiller.fill", pytest.fail)
    meter = make.holed(counted(make.pv()), (100, 5))
    frame = pd.DataFrame({"meter": meter, "load": make.holed(make.office(), (72, 24 * 14))})
    with pytest.raises(InputError, match="'load' has a gap of 336 values"):
        fill_gaps(frame, kind={"meter": "cumulative"})
    with pytest.raises(InputError, match="'load' is no meter"):
        fill_gaps(frame, kind="cumulative")


def test_a_meter_s_faults():
    rising = 5200 + np.random.default_rng(0).uniform(0.2, 1, 60).cumsum()
    assert not (dropouts(rising) | freezes(rising)).any()
    dropped, frozen, reset = rising.copy(), rising.copy(), rising.copy()
    dropped[[0, 20, 21]], frozen[20:38], reset[30:] = 0, rising[19], rising[30:] - rising[30]
    assert np.flatnonzero(dropouts(dropped)).tolist() == [0, 20, 21]
    assert np.flatnonzero(freezes(frozen)).tolist() == list(range(20, 38))
    assert not dropouts(reset).any()
    assert_array_equal(restarts(reset), [[30], [np.nan]])
    assert_array_equal(restarts((rising - rising[30] + 10_000.1) % 10_000), [[30], [10_000]])


def test_a_meter_that_rests_is_not_frozen(make):
    charger = np.tile([0] * 20 + [11, 11, 11, 4], 10)
    for use in (make.pv().to_numpy(), charger):
        assert not freezes(use.cumsum()).any()


def test_a_load_that_falls_on_some_evenings_has_no_night(make):
    index = make.index(90)
    hump = np.sin((index.hour.to_numpy() - 5) * np.pi / 18).clip(0)
    load = pd.Series(np.where(np.arange(len(index)) < 24 * 25, 1 + 9 * hump, 6 + hump), index)
    data = load.between_time("06:00", "22:00")
    assert fill_gaps(data).min() >= data.min()


def test_a_load_with_a_base_has_no_night_however_it_falls(make):
    index = make.index(30)
    hump = np.sin((index.hour.to_numpy() - 5.5) * np.pi / 17).clip(0) * (index.day_of_week < 5)
    data = pd.Series(1 + 9 * hump, index).between_time("06:00", "22:00")
    assert fill_gaps(data).min() >= 1


def test_the_night_moves_with_the_season(make):
    index = make.index(110, "15min", "2025-02-01")
    hours, day = index.hour + index.minute / 60, np.arange(len(index)) // 96
    sun = pd.Series(
        (np.cos((hours - 12) * np.pi / 12) - 0.35 + day / 140).to_numpy().clip(0), index
    )
    filled = fill_gaps(make.holed(sun, (96 * 30, 96 * 49)))
    dark = sun.rolling(3, center=True).max() == 0
    assert filled[dark].max() < 1e-3 * sun.max()
    assert filled[sun > 0.2].min() > 0
