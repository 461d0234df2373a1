"""What holds for every gap method."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from finestep.resamplers import InputError, fill_gaps, gap_mask

CASES = st.fixed_dictionaries(
    {
        "shape": st.sampled_from(["pv", "office"]),
        "sign": st.sampled_from([1, -1]),
        "offset": st.sampled_from([0, 0, -3]),
        "days": st.integers(4, 12),
        "step": st.sampled_from(["1h", "15min"]),
        "start": st.sampled_from(["2025-03-28", "2025-10-24", "1969-12-30"]),
        "tz": st.sampled_from([None, "UTC", "Europe/Berlin", "Asia/Kolkata"]),
        "gaps": st.lists(st.tuples(st.floats(0, 1), st.floats(0, 0.1)), min_size=1, max_size=3),
        "seed": st.integers(0, 9),
    }
)


def random_states():
    legacy = np.random.get_state()  # noqa: NPY002
    return pickle.dumps((random.getstate(), legacy, torch.get_rng_state().numpy()))


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(case=CASES, unit=st.sampled_from([1e-6, 0.37, 1000.0]))
def test_the_contract(make, name, case, unit):
    clock = {key: case[key] for key in ("step", "start", "tz")}
    truth = case["sign"] * getattr(make, case["shape"])(case["days"], **clock) + case["offset"]
    size = len(truth)
    data = make.holed(truth, *((int(a * (size - 1)), int(b * size) + 1) for a, b in case["gaps"]))
    options = {"method": make.method(name, case["step"]), "seed": case["seed"]}
    given_data, states = data.copy(), random_states()

    filled = fill_gaps(data, **options)

    pd.testing.assert_series_equal(data, given_data, check_exact=True)
    assert random_states() == states
    pd.testing.assert_series_equal(filled.where(data.notna()), data, check_exact=True)
    assert filled.between(data.min(), data.max()).all()
    assert gap_mask(data).equals(data.isna())
    # Missing rows are gaps like any other, and a second run gives the same.
    rows = data.notna() | data.index.isin(data.index[[0, -1]])
    assert fill_gaps(data[rows], **options).equals(filled)
    scaled = fill_gaps(data * unit, **options) / unit
    np.testing.assert_allclose(scaled, filled, rtol=0, atol=1e-5 * data.abs().max())


def test_a_frame_is_filled_like_its_columns(make, name):
    frame = pd.concat([make.holed(make.pv(), (100, 30)), make.holed(make.office(), (7, 3))], axis=1)
    frame["whole"] = 1
    filled = fill_gaps(frame, method=make.method(name))
    for column in frame:
        assert filled[column].equals(fill_gaps(frame[column], method=make.method(name)))


@pytest.mark.parametrize("days", [3, 40])
def test_no_column_depends_on_the_others_in_its_batch(make, name, days):
    clock = {"start": "2025-03-29", "tz": "Europe/Berlin"}  # people and the sun part ways
    pv, office = make.pv(days, **clock), make.office(days, **clock)
    columns = {
        "first rows": make.holed(pv, (0, 9), (35, 1)),
        "last rows": make.holed(office, (len(office) - 5, 5)),
        "one value": make.holed(-office, (30, 1)),
        "asleep": make.holed(pv.where(pv > 0), (33, 4)),
        "rising": make.holed(office.cumsum(), (0, 3), (40, 9)),
        "constant": make.holed(0 * pv + 7, (4, 4)),
        "sparse": office.where(np.arange(len(office)) % 7 < 2),
        "long gap": make.holed(1e6 * pv, (7 * days, 7 * days)),
    }
    frame, options = pd.DataFrame(columns), {"method": make.method(name), "max_gap": "20D"}
    filled = fill_gaps(frame, **options)
    assert filled.notna().all(axis=None)
    for column in frame:
        assert filled[column].equals(fill_gaps(frame[column], **options)), column


@pytest.mark.parametrize("kind", ["cumulative", "step", "angle", "stored"])
def test_columns_of_other_kinds_are_independent_too(make, kind):
    meters = {
        "pv": make.holed(50 + make.pv(9).cumsum(), (0, 2), (100, 30)),
        "idle": make.holed(0 * make.pv(9) + 3, (20, 5)),
        "office": make.holed(make.office(9).cumsum(), (7, 3), (212, 4)),
    }
    filled = fill_gaps(pd.DataFrame(meters), kind=kind)
    for column, readings in meters.items():
        np.testing.assert_allclose(filled[column], fill_gaps(readings, kind=kind), rtol=1e-13)


@pytest.mark.parametrize("night", [0, -0.002])
def test_nights_keep_their_level_and_days_their_sign(make, name, night):
    truth = make.pv().replace(0, night)
    data = make.holed(truth, (0, 14), (108, 72), (467, 13))
    filled = fill_gaps(data, method=make.method(name))
    np.testing.assert_allclose(filled[truth == night], night, rtol=1e-9)
    assert (filled[truth > 0] >= 0).all()


@pytest.mark.parametrize("step", ["1h", "15min"])
def test_a_logger_that_sleeps_gets_no_sunshine(make, name, step):
    truth = make.pv(step=step)
    data = truth.where(truth > 0)
    data["2025-03-25 11:00":"2025-03-27 13:00"] = np.nan
    filled = fill_gaps(data.dropna(), method=make.method(name, step))
    assert (filled[truth == 0] == 0).all()
    assert filled["2025-03-25 11:00"] > 1


def test_the_measured_logger_that_sleeps_gets_no_sunshine(make, name, silent_logger):
    filled = fill_gaps(silent_logger, method=make.method(name, "5min"))
    assert (filled.between_time("19:30", "04:00") == 0).all()


def test_a_meter_that_is_read_by_day_has_no_night(make, name):
    data = (20 + make.office()).between_time("06:00", "20:00")
    data["2025-03-21 12:00"] = np.nan
    assert fill_gaps(data, method=make.method(name)).min() > 21


def test_a_machine_that_runs_on_one_night_is_not_switched_off(make, name):
    data = make.pv(step="15min")
    data["2025-03-29 21:00":"2025-03-30 03:00"] = 4.0
    data["2025-03-30 00:00":"2025-03-30 00:15"] = np.nan
    filled = fill_gaps(data, method=make.method(name, "15min"))
    assert (filled[data.isna()] > 3).all()


def test_a_fill_joins_both_ends_when_the_level_has_changed(make, name):
    index = make.index(20, "15min")
    data = pd.Series(10 + np.sin(np.arange(len(index)) * np.pi / 48), index)
    data.iloc[1000:] += 4
    data = make.holed(data, (980, 96))
    steps = fill_gaps(data, method=make.method(name, "15min")).diff().abs()
    assert steps.iloc[[980, 1076]].max() <= 1.001 * data.diff().abs().max()


def test_bounds_hold_and_known_values_outside_them_are_an_error(make, name):
    data = make.holed(make.pv().clip(1, 3), (100, 50)).to_frame()
    assert fill_gaps(data, method=make.method(name), bounds={"pv": (1, 3)}).pv.between(1, 3).all()
    asleep = make.pv().where(make.pv() > 0.2)
    assert fill_gaps(asleep, method=make.method(name), bounds=(0.1, None)).min() == 0.1
    with pytest.raises(InputError, match=r"'pv' is .* outside the bounds"):
        fill_gaps(data, method=make.method(name), bounds=(0, 2))


def test_a_register_never_runs_backwards(make, name):
    data = make.holed(1e6 + make.pv().cumsum(), (0, 5), (100, 50), (300, 2), (470, 10))
    assert fill_gaps(data, method=make.method(name)).is_monotonic_increasing


@pytest.mark.parametrize("level", [0.0, -7.3])
def test_a_constant_stays_constant(make, name, level):
    data = make.holed(pd.Series(level, make.index(10)), (50, 30))
    assert (fill_gaps(data, method=make.method(name)) == level).all()


def test_a_gap_longer_than_its_evidence_is_refused_by_name(make, name):
    data = make.holed(make.pv(20), (24, 2), (72, 24 * 14))
    with pytest.raises(InputError, match=r"'pv' has a gap of 336 values from 2025-03-23 00:00"):
        fill_gaps(data, method=make.method(name))
    assert fill_gaps(data, method=make.method(name), max_gap="336h").notna().all()
    for max_gap in ("2h", 2, pd.Timedelta(days=13)):
        assert fill_gaps(data, method=make.method(name), max_gap=max_gap).isna().sum() == 336


def test_an_empty_column_is_named(make, name):
    with pytest.raises(InputError, match=r"'dead' has no values.*'linear'"):
        fill_gaps(make.pv().to_frame().assign(dead=np.nan), method=make.method(name))
