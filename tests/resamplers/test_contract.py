"""One property-based suite over all methods."""

import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from finestep.resamplers import KINDS, downsample, upsample
from finestep.resamplers.core import blocks
from finestep.resamplers.core.contract import Rules
from finestep.resamplers.core.methods import resolve_fitted
from finestep.resamplers.core.noise import Noise
from finestep.resamplers.core.stream import Stream
from finestep.resamplers.core.task import Task

SHAPES = {
    "noise": lambda rng, n: rng.lognormal(0, 1, n),
    "both signs": lambda rng, n: rng.normal(0, 5, n),
    "sun": lambda rng, n: np.sin(np.arange(n) * np.pi / 12).clip(0) * rng.uniform(1, 5, n),
    "negative": lambda rng, n: -rng.exponential(1, n) * (rng.random(n) < 0.7),
    "whole numbers": lambda rng, n: rng.integers(0, 3, n).astype(float),
    "constant": lambda rng, n: np.full(n, rng.normal()),
    "many decades": lambda rng, n: 10 ** rng.uniform(-9, 6, n),
}


@st.composite
def hours(draw, longest=80):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    length = draw(st.integers(1, longest))
    values = SHAPES[draw(st.sampled_from(list(SHAPES)))](rng, length)
    values[rng.random(length) < draw(st.sampled_from([0, 0, 0.1, 0.5]))] = np.nan
    start = pd.Timestamp("2025-03-29", tz="Europe/Berlin") + pd.Timedelta(hours=rng.integers(24))
    return pd.Series(values, pd.date_range(start, periods=length, freq="h"), name="x")


lookaheads = st.sampled_from([None, None, 0, 1, 3, 30])
steps = st.sampled_from(["30min", "15min", "15min", "10min", "1min"])
kinds = st.sampled_from(KINDS)


def by_interval(fine, data):
    return fine.to_numpy().reshape(len(data), -1)


def as_kind(data, kind):
    """Only values that rise are a meter's readings."""
    return data.abs().cumsum() if kind == "cumulative" else data


def peak(data):
    return np.nan_to_num(data.abs().max())


@given(
    hours(), steps, st.sampled_from(["mean", "sum"]), st.sampled_from(["start", "end"]), lookaheads
)
def test_energy_and_gaps_stay_in_their_interval(method, data, to, kind, label, lookahead):
    fine = upsample(data, to, method=method(to=to), kind=kind, label=label, lookahead=lookahead)
    parts = by_interval(fine, data)
    assert_allclose(getattr(parts, kind)(axis=1), data, rtol=1e-9)
    assert_array_equal(
        np.isnan(parts), np.repeat(data.isna().to_numpy()[:, None], parts.shape[1], 1)
    )
    assert fine.index[0 if label == "start" else -1] == data.index[0 if label == "start" else -1]
    assert (fine.name, fine.index.tz) == (data.name, data.index.tz)
    assert_allclose(downsample(fine, "1h", kind=kind, label=label), data, rtol=1e-9)


@given(hours(), steps, st.sampled_from(["instant", "angle"]), lookaheads)
def test_samples_are_passed_through(method, data, to, kind, lookahead):
    fine = upsample(data, to, method=method(kind, to), kind=kind, lookahead=lookahead)
    factor = pd.Timedelta("1h") // pd.Timedelta(to)
    assert len(fine) == (len(data) - 1) * factor + 1
    assert_array_equal(fine.iloc[::factor], data)
    between = fine.isna().to_numpy()[:-1].reshape(-1, factor)[:, 1:]
    missing = data.isna() if lookahead == 0 else data.isna() | data.shift(-1).isna()
    assert_array_equal(between, np.repeat(missing.to_numpy()[:-1, None], factor - 1, 1))


@given(hours(), st.sampled_from(["mean", "instant"]), lookaheads, st.booleans())
def test_bounds_hold_together_with_energy(method, data, kind, lookahead, conserve):
    low, high = np.nan_to_num([data.min(), data.max()])
    options = {"kind": kind, "lookahead": lookahead, "conserve": conserve}
    fine = upsample(data, "10min", method=method(kind, "10min"), bounds=(low, high), **options)
    assert fine.dropna().between(low, high).all()
    if conserve and kind == "mean":
        assert_allclose(by_interval(fine, data).mean(1), data, rtol=1e-9)


@given(hours(), lookaheads)
def test_values_of_one_sign_keep_it(method, data, lookahead):
    for signed in (data.abs(), -data.abs()):
        parts = by_interval(upsample(signed, "15min", method=method(), lookahead=lookahead), data)
        assert not (parts * signed.to_numpy()[:, None] < 0).any()
        assert not parts[signed == 0].any()


@given(hours(longest=400), kinds, st.sampled_from([0, 1, 2, 7]), st.integers(0, 399))
def test_the_future_past_the_lookahead_changes_nothing(method, data, kind, lookahead, cut):
    cut %= len(data)
    rows = np.arange(len(data))
    other = data.where(rows <= cut + lookahead, -1e4 * rows)
    data, other = as_kind(data, kind), as_kind(other, kind)
    first, second = (
        upsample(each, "15min", method=method(kind), kind=kind, lookahead=lookahead)[: 4 * cut + 4]
        for each in (data, other)
    )
    assert_allclose(first, second, rtol=0, atol=1e-12 * peak(data))


@given(
    hours(longest=300),
    st.sampled_from(["mean", "sum", "instant"]),
    lookaheads,
    st.sampled_from([1e-6, 1e-3, 3.7, 1e6]),
)
def test_units_do_not_matter(method, data, kind, lookahead, scale):
    options = {"method": method(kind), "kind": kind, "lookahead": lookahead}
    scaled = upsample(data * scale, "15min", **options) / scale
    assert_allclose(scaled, upsample(data, "15min", **options), rtol=0, atol=1e-5 * peak(data))


@given(hours(), kinds)
def test_a_call_repeats_and_leaves_no_trace(method, data, kind):
    data = as_kind(data, kind)
    model, before = method(kind), data.copy()
    states = random.getstate(), np.random.get_state()[1].copy()  # noqa: NPY002
    first = upsample(data, "15min", method=model, kind=kind, seed=3)
    pd.testing.assert_series_equal(first, upsample(data, "15min", method=model, kind=kind, seed=3))
    first.iloc[:] = -1
    pd.testing.assert_series_equal(data, before)
    assert states[0] == random.getstate()
    assert_array_equal(states[1], np.random.get_state()[1])  # noqa: NPY002


@given(hours(), kinds, lookaheads)
def test_a_missing_row_is_a_gap(method, data, kind, lookahead):
    data.iloc[[0, -1]] = 1.0
    data = as_kind(data, kind)
    options = {"method": method(kind), "kind": kind, "lookahead": lookahead, "step": "1h"}
    assert_array_equal(
        upsample(data.dropna(), "15min", **options), upsample(data, "15min", **options)
    )


@given(hours(), lookaheads)
def test_a_column_is_as_it_would_be_alone(method, data, lookahead):
    frame = pd.DataFrame({"other": np.arange(len(data)) ** 2.0, "x": data})
    together = upsample(frame, "15min", method=method(), lookahead=lookahead, groups=False)
    alone = upsample(data, "15min", method=method(), lookahead=lookahead)
    assert_allclose(together.x, alone, rtol=0, atol=1e-5 * peak(data))


@given(hours())
def test_a_step_is_held(method, data):
    assert_array_equal(upsample(data, "15min", method=method(), kind="step"), np.repeat(data, 4))


@pytest.mark.parametrize(
    ("kind", "lookahead"), [("mean", 0), ("sum", 2), ("instant", 1), ("angle", 0)]
)
def test_a_stream_gives_the_numbers_of_a_batch(method, series, kind, lookahead):
    rng, length = np.random.default_rng(1), 900  # longer than any method remembers
    values = SHAPES["sun"](rng, length) + (rng.uniform(0, 360, length) if kind == "angle" else 0)
    values[[3, 200, 201]] = -1.5, np.nan, np.nan
    data = series(values, "1970-01-05 07:00", name="x")
    whole = upsample(data, "15min", method=method(kind), kind=kind, lookahead=lookahead)

    template = Task(
        np.empty(0), 4, 3600.0, range(0), first=103, noise=Noise.keyed([0], ["x"], [None])
    )
    stream = Stream(
        resolve_fitted(method(kind)), template, Rules(kind, np.array([[-np.inf, np.inf]]))
    )
    parts = []
    for position, value in enumerate(values):
        stream.put(position, np.array([[value]]))
        if position >= lookahead:
            parts.append(stream.get(position - lookahead).ravel())
    streamed = np.concatenate(parts)[: len(whole)]
    assert_allclose(streamed, whole.iloc[: len(streamed)], rtol=0, atol=1e-5 * peak(data))


def test_a_stream_of_related_series_gives_the_draws_of_a_batch(series):
    rng, length = np.random.default_rng(3), 1000
    values = SHAPES["sun"](rng, length) * rng.uniform(0.7, 1, (3, length))
    frame = pd.concat([series(row, "1970-01-05 07:00") for row in values], axis=1)
    whole = upsample(frame, "15min", method="realistic", lookahead=0)
    noise = Noise.keyed([0] * 3, range(3), [None] * 3)
    template = Task(np.empty(0), 4, 3600.0, range(0), first=103, noise=noise)
    stream = Stream(resolve_fitted("realistic"), template, Rules.unbounded("mean", 3))
    parts = []
    for position in range(length):
        stream.put(position, values[:, position, None])
        parts.append(stream.get(position)[:, 0])
    assert_allclose(np.hstack(parts).T, whole, rtol=0, atol=1e-4)


@pytest.mark.parametrize("lookahead", [None, 1])
def test_blocks_give_the_numbers_of_the_whole(method, series, monkeypatch, lookahead):
    rng = np.random.default_rng(2)
    frame = pd.concat({name: series(shape(rng, 900)) for name, shape in SHAPES.items()}, axis=1)
    whole = upsample(frame, "15min", method=method(), lookahead=lookahead)
    monkeypatch.setattr(blocks, "BLOCK_INTERVALS", 211)
    in_blocks = upsample(frame, "15min", method=method(), lookahead=lookahead)
    assert ((in_blocks - whole).abs().max() <= 1e-5 * frame.abs().max()).all()
