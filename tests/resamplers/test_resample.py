"""`resample`. The oracle is a series by the minute, from which the input is made."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from finestep.resamplers import InputError, downsample, resample, upsample

START = pd.Timestamp("2025-03-29", tz="Europe/Berlin")
METHODS = st.sampled_from(["hold", "spline", "auto", "realistic"])
LENGTHS = st.lists(st.integers(1, 300), min_size=3, max_size=40)
NAN = np.nan


def at(minutes):
    return START + pd.to_timedelta(np.asarray(minutes), "min")


def log(**values_by_minute):
    minutes = [int(key[1:]) for key in values_by_minute]
    return pd.Series(values_by_minute.values(), at(minutes), float)


def random(count, seed):
    return np.random.default_rng(seed).normal(1, 2, count).clip(0)


@given(
    LENGTHS, METHODS, st.sampled_from(["mean", "sum"]), st.sampled_from([1, 5]), st.integers(0, 9)
)
def test_every_interval_keeps_its_total(lengths, method, kind, minutes, seed):
    index = pd.IntervalIndex.from_breaks(at(np.cumsum([0, *lengths]) * minutes), "left")
    data = pd.Series(random(len(index), seed), index)
    result = resample(
        data.sample(frac=1, random_state=0), f"{minutes}min", kind=kind, method=method
    )
    joined = result.groupby(np.repeat(range(len(lengths)), lengths)).agg(kind)
    assert_allclose(joined, data, rtol=1e-9)
    assert (result >= 0).all()
    same = np.array(lengths) == 1
    assert_array_equal(result[index.left[same]], data[same])


@given(LENGTHS, st.sampled_from(["mean", "sum", "step"]), st.sampled_from(["start", "end"]))
def test_held_intervals_agree_with_pandas(lengths, kind, label):
    edges, values = at(np.cumsum([0, *lengths])), random(len(lengths), 0)
    levels = values / lengths if kind == "sum" else values
    minutes = pd.Series(levels.repeat(lengths), at(range(sum(lengths)))).resample("15min")
    expected = minutes.agg("sum" if kind == "sum" else "mean").where(minutes.count() == 15)
    data = pd.Series(values, pd.IntervalIndex.from_breaks(edges))
    result = resample(data, "15min", kind=kind, label=label, method="hold")
    assert_allclose(result, expected, rtol=1e-9)
    assert result.index[0] == START + pd.Timedelta(minutes=15 if label == "end" else 0)


@given(METHODS, st.sampled_from(["mean", "sum"]), st.sampled_from(["start", "end"]), st.booleans())
def test_a_step_that_changes(method, kind, label, hours_first):
    lengths = np.repeat([60, 15], [30, 40])[:: 1 if hours_first else -1]
    edges = at(np.cumsum([0, *lengths]))
    data = pd.Series(random(70, 1), edges[1:] if label == "end" else edges[:-1])
    result = resample(
        data.drop(data.index[[9, 55]]), "15min", kind=kind, label=label, method=method
    )
    joined = result.groupby(np.repeat(range(70), lengths // 15)).apply(getattr(np, kind))
    missing = result.isna().groupby(np.repeat(range(70), lengths // 15)).all()
    assert np.flatnonzero(missing).tolist() == [9, 55]
    assert_allclose(joined[~missing], data[~missing.to_numpy()], rtol=1e-9)
    quarters = data[(lengths == 15) & ~missing.to_numpy()]
    assert_array_equal(result[quarters.index], quarters)


@pytest.mark.parametrize(("to", "verb"), [("15min", upsample), ("3h", downsample)])
def test_one_step_with_gaps_gives_what_the_strict_functions_give(to, verb):
    hours = pd.Series(random(200, 0), at(60 * np.arange(200))).sample(170, random_state=0)
    pd.testing.assert_series_equal(resample(hours.sort_index(), to), verb(hours.sort_index(), to))


@pytest.mark.parametrize("minutes", [[0, 7, 31, 50], [*range(0, 600, 60), *range(600, 700, 15)]])
@pytest.mark.parametrize("verb", [upsample, downsample])
def test_the_strict_functions_name_resample(verb, minutes):
    with pytest.raises(InputError, match=r"[uU]se resample"):
        verb(pd.Series(1.0, at(minutes)), "15min")


def test_where_the_stamps_cannot_tell_both_remedies_work():
    data = pd.Series(1.0, at(np.cumsum([0] + [15] * 20 + [60] * 4 + [15] * 20)))
    with pytest.raises(InputError, match=r'cannot tell.*step="15min".*step="irregular"'):
        resample(data, "15min")
    assert resample(data, "15min", step="15min").isna().sum() == 12
    assert resample(data, "15min", step="irregular").notna().all()


def test_a_logger_s_jitter_leaves_no_gap_and_its_outage_does():
    seconds = 60 * np.arange(300) + np.random.default_rng(0).integers(0, 4, 300)
    data = pd.Series(2.0, at(seconds / 60)).drop(at(seconds[130:150] / 60))
    assert_allclose(resample(data, "1h").iloc[1:4], [2, NAN, 2])


def test_a_set_point_holds_until_its_next_change_or_for_max_gap():
    data = log(m0=20, m10=23, m30=18, m135=21)
    assert_allclose(resample(data, "15min", kind="step")[:10], [21, 23, *[18] * 7, 21])
    limited = resample(data, "15min", kind="step", max_gap="30min")
    assert_allclose(limited[:10], [21, 23, 18, 18, *[NAN] * 5, 21])


def test_months_then_days():
    index = pd.date_range("2024-01", "2024-05", freq="MS", tz=START.tz)[:-1]
    index = index.append(pd.date_range("2024-05-01", "2024-05-31", tz=START.tz))
    data = pd.Series(1 + random(len(index), 0), index)
    days = resample(data, "1D", kind="sum")
    assert_array_equal(days["2024-05"], data["2024-05"])
    assert_allclose(days.resample("MS").sum(), data.resample("MS").sum())
    assert_allclose(resample(data, "MS", kind="sum"), data.resample("MS").sum())


def test_a_bill_takes_the_daily_pattern_of_the_metered_weeks():
    hours = pd.date_range("2025-06-01", periods=24 * 40, freq="h")
    sun = pd.Series(np.sin((hours.hour - 6) * np.pi / 12), hours).clip(lower=0).round(6)
    edges = hours[: 24 * 20 + 1].append(hours[-1:] + pd.Timedelta("1h"))
    data = pd.Series(
        [*sun.iloc[:480], 1.2 * sun.iloc[480:].sum()], pd.IntervalIndex.from_breaks(edges)
    )
    assert_allclose(resample(data, "1h", kind="sum").iloc[480:], 1.2 * sun.iloc[480:], atol=0.02)


@given(LENGTHS, METHODS, st.sampled_from(["instant", "cumulative", "stored"]), st.integers(0, 9))
def test_paths_pass_through_their_samples(lengths, method, kind, seed):
    data = pd.Series(100 + random(len(lengths), seed).cumsum(), at(np.cumsum(lengths)))
    result = resample(data, "1min", kind=kind, method=method, step="irregular")
    assert_array_equal(result[data.index], data)
    assert result.index[[0, -1]].equals(data.index[[0, -1]])
    assert (result.diff().iloc[1:] >= (0 if kind == "cumulative" else -1e-12)).all()


def test_samples_of_a_log():
    data = log(m3=350, m23=10, m50=40, m200=60)
    assert resample(data, "15min", kind="angle", method="linear").iloc[0] == pytest.approx(2)
    assert resample(data, "15min", kind="instant", max_gap="1h").count() == 3


def test_a_meter_s_dropout_and_reset():
    data = log(m0=100, m17=101.7, m21=0, m30=103, m52=0.5, m75=2.8)
    result = resample(data, "15min", kind="cumulative", method="hold")
    assert_allclose(result, [100, 101.5, 103, NAN, 1.3, 2.8])


def spans(*rows):
    starts, ends, values = zip(*rows, strict=True)
    return pd.Series(values, pd.IntervalIndex.from_arrays(at(starts), at(ends)), float)


def test_an_interval_within_another_leaves_it_the_rest():
    data = spans((0, 60, 10), (15, 30, 4), (15, 30, 4), (75, 90, 1))
    assert_allclose(resample(data, "15min", kind="sum", method="hold"), [2, 4, 2, 2, NAN, 1])


@pytest.mark.parametrize(
    ("rows", "numbers"),
    [
        ([(0, 60, 10), (0, 60, 12)], "is 12, .* 10"),
        ([(0, 60, 10), (0, 30, 11)], "is 10, .* 11"),
        ([(0, 60, 10), (0, 30, 3), (30, 60, 3)], "is 10, .* 6"),
        ([(30, 70, 3), (0, 60, 10)], "is 10, .* 3"),
    ],
)
def test_intervals_that_disagree_are_named(rows, numbers):
    with pytest.raises(InputError, match=f"from 2025-03-29 00:00.*{numbers}"):
        resample(spans(*rows), "15min", kind="sum")


def test_intervals_that_are_off_the_clock_come_onto_it():
    data = pd.Series([0, 0, 4, 8, 4, 0, 0], at(11 + 60 * np.arange(7)), float)
    result = resample(data, "15min", label="middle")
    assert set(result.index.minute) == {7, 22, 37, 52}
    assert result.sum() / 4 == pytest.approx(16)
    centre = np.average((result.dropna().index - START).total_seconds(), weights=result.dropna())
    assert centre / 60 == pytest.approx(191, abs=3)


def test_each_column_by_its_kind_and_within_its_bounds():
    data = pd.DataFrame({"p": [1, 5, 5, 0.0], "price": [1, 2, 3, 4.0]}, at([0, 45, 150, 180]))
    result = resample(data, "15min", kind={"price": "step"}, bounds={"p": (0, 5)})
    assert result["price"].tolist()[:13] == [1] * 3 + [2] * 7 + [3] * 2 + [4]
    assert result["p"].tolist()[3:12] == [5] * 9
    with pytest.raises(InputError, match=r"'p' comes to 5 .*00:45.*\(0, 4\)"):
        resample(data, "15min", bounds=(0, 4))
