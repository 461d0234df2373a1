"""`upsample(observed=...)`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from finestep.resamplers import InputError, downsample, draws, upsample
from finestep.resamplers.core.totals import carry_over


def quarters(values, start="2025-03-29", tz=None, step="15min"):
    return pd.Series(values, pd.date_range(start, periods=len(values), freq=step, tz=tz), float)


def walk(count, seed=0):
    return np.abs(np.random.default_rng(seed).normal(size=count).cumsum())


@given(
    kind=st.sampled_from(["mean", "sum"]),
    label=st.sampled_from(["start", "end"]),
    method=st.sampled_from(["hold", "spline", "auto", "realistic"]),
    step=st.sampled_from(["1h", "1D"]),
    lookahead=st.sampled_from([None, 0]),
    sign=st.sampled_from([1, -1e-6, 1e9]),
    bounded=st.booleans(),
    share=st.floats(0, 1),
    seed=st.integers(0, 99),
)
def test_observed_values_stay_and_totals_hold(
    kind, label, method, step, lookahead, sign, bounded, share, seed
):
    truth = quarters(sign * (walk(284, seed) - 2).clip(0), tz="Europe/Berlin")  # a short day too
    truth = truth.shift(freq="15min") if label == "end" else truth
    how = {"kind": kind, "label": label}
    coarse = downsample(truth, step, **how)
    observed = truth.where(np.random.default_rng(seed).random(len(truth)) < share)
    bounds = (truth.min(), truth.max()) if bounded else None
    options = {"method": method, "lookahead": lookahead, "bounds": bounds}
    result = upsample(coarse, "15min", observed=observed, **how, **options)
    assert_array_equal(result.where(observed.notna()), observed)
    assert_allclose(downsample(result, step, **how), coarse, rtol=1e-9)
    assert (result * sign >= 0).all()
    assert not bounded or result.abs().max() <= truth.abs().max() * (1 + 1e-12)


@given(seed=st.integers(0, 99))
def test_carrying_over_is_kriging(seed):
    rng = np.random.default_rng(seed)
    guess, truth, interval = rng.normal(size=20), rng.normal(size=20), np.arange(20) // 5
    free = (rng.random(20) < 0.7) | (interval == 0)
    totals = np.bincount(interval, truth * free)
    sums = [(interval == each) & free for each in np.unique(interval[free])]
    told = np.vstack([np.eye(20)[~free], sums])
    covariance = 0.6 ** np.abs(np.arange(20) - np.arange(20)[:, None])
    weights = np.linalg.solve(told @ covariance @ told.T, told @ (truth - guess))
    known, owner = np.where(free, np.nan, truth), np.where(free, interval, -1)
    found = carry_over(guess, known, owner, totals, np.full(19, 0.6))
    assert_allclose(found, (guess + covariance @ told.T @ weights)[free], atol=1e-10)


def test_the_shape_carries_on_from_what_is_known():
    result = upsample(quarters([4, 4], step="h"), "15min", method="hold", observed=quarters([1, 9]))
    assert result.iloc[2] > result.iloc[3]
    assert result.iloc[2:4].sum() == pytest.approx(6)


def test_later_observations_stay_out_of_a_causal_result():
    truth = quarters(walk(400))
    hours, observed = downsample(truth, "1h"), truth.iloc[::3]
    whole = upsample(hours, "15min", observed=observed, lookahead=0)
    early = upsample(hours, "15min", observed=observed[: truth.index[199]], lookahead=0)
    assert_allclose(early.iloc[:200], whole.iloc[:200], rtol=1e-9)


def test_observed_days_teach_a_habit():
    truth = quarters(5 + np.sin(np.arange(96 * 20) / 40))
    truth[(truth.index.hour == 7) & (truth.index.minute == 15)] += 8
    hours = downsample(truth, "1h")
    errors = [
        (upsample(hours, "15min", observed=seen) - truth).iloc[960:].std()
        for seen in (None, truth.iloc[:960])
    ]
    assert errors[1] < 0.3 * errors[0]


def test_draws_differ_only_where_nothing_was_observed():
    truth = quarters(1 + walk(96))
    one, other = draws(downsample(truth, "1h"), "15min", 2, observed=truth.iloc[::4])
    assert_array_equal(one.iloc[::4], other.iloc[::4])
    assert (one != other).mean() > 0.5


@given(kind=st.sampled_from(["instant", "cumulative"]), seed=st.integers(0, 99))
def test_samples_and_readings_pass_through_the_observed_ones(kind, seed):
    truth = quarters((walk(97, seed) - 1).clip(0).cumsum())
    observed = truth.sample(30, random_state=seed).sort_index()
    result = upsample(truth.iloc[::4], "15min", kind=kind, observed=observed)
    assert_array_equal(result[observed.index], observed)
    assert_array_equal(result.iloc[::4], truth.iloc[::4])
    assert result.notna().all()
    assert kind == "instant" or result.is_monotonic_increasing


def test_columns_go_by_name_and_a_gap_keeps_its_observed_values():
    hours = pd.DataFrame({name: quarters([2, None, 2], step="h") for name in "ab"})
    observed = pd.DataFrame({"b": quarters([3, None, 1], step="30min")})
    result = upsample(hours, "30min", method="hold", observed=observed)
    assert_allclose(result.T, [[2, 2, np.nan, np.nan, 2, 2], [3, 1, 1, np.nan, 2, 2]])


@pytest.mark.parametrize(
    ("observed", "options", "message"),
    [
        ([3, 2], {"kind": "sum"}, r"is 4 at 2025-03-29 00:00.* come to 5"),
        ([1, 1, 1, 2], {}, r"is 4 at 2025-03-29 00:00.* come to 1.25"),
        ([0, 0], {"bounds": (0, 5)}, r"cannot make up for within \(0, 5\)"),
        ([1, 7], {"bounds": (0, 5)}, r"is 7 in `observed` at 2025-03-29 00:15.*\(0, 5\)"),
        ([5], {"kind": "instant"}, r"is 4 at .* and 5 in"),
        ([4, 5, 4.5], {"kind": "cumulative"}, "falls from 5 to 4.5"),
        ([4], {"kind": "step"}, "resample"),
    ],
)
def test_a_contradiction_is_named(observed, options, message):
    with pytest.raises(InputError, match=message):
        upsample(quarters([4, 5], step="h"), "15min", observed=quarters(observed), **options)
