import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from finestep.resamplers import InputError, Model, downsample, draws, fit, upsample

HOURS = pd.date_range("2025-01-01", periods=30, freq="h")
GOOD = pd.Series(np.arange(30.0), HOURS, name="load")
QUARTERS = GOOD.resample("15min").ffill()


def moved(row, by):
    return GOOD.set_axis([t + pd.Timedelta(by) * int(i == row) for i, t in enumerate(HOURS)])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (GOOD.iloc[[0, 2, 1, 3]], r"not sorted: 2025-01-01 01:00.*sort_index"),
        (GOOD.iloc[[0, 1, 1, 2]], r"01:00:00 is duplicated.*tz_localize"),
        (moved(5, "7min"), r"off the step"),
        (moved(5, "30min"), r"05:30:00 is off the step|06:00:00 is off the step"),
        (moved(2, "7min").iloc[:4], r"off the step"),
        (
            GOOD.astype(object).mask(GOOD == 3, "n/a"),
            r"'load' has the text 'n/a' at 2025-01-01 03:00",
        ),
        (GOOD.mask(GOOD == 4, np.inf), r"'load' is inf at 2025-01-01 04:00"),
        (GOOD.reset_index(drop=True), r"not a DatetimeIndex.*to_datetime"),
        (GOOD.to_frame().assign(when=HOURS), r"'when' has the text"),
        (GOOD.to_numpy(), r"ndarray.*Series or DataFrame"),
        (GOOD.iloc[:0], r"no rows"),
        (GOOD.iloc[[0]].set_axis([HOURS[0]]), r'step="1h"'),
        (GOOD.set_axis([*HOURS[:-1], pd.NaT]), r"empty stamp"),
    ],
)
def test_bad_data(data, message):
    with pytest.raises(InputError, match=message):
        upsample(data, "15min")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "splin"}, r"Did you mean 'spline'\? Choose from: hold"),
        ({"method": "nowhere.safetensors"}, r"no model file"),
        ({"kind": "power"}, r"Unknown kind.*mean, sum"),
        ({"kind": {"lod": "sum"}}, r"'lod', which is not a column.*'load'"),
        ({"label": "left"}, r"start, end"),
        ({"bounds": (0, 20)}, r"is 21 at 2025-01-01 21:00:00, outside the bounds"),
        ({"bounds": (5, 1)}, r"low <= high"),
        ({"bounds": 5}, r"not bounds"),
        ({"lookahead": -1}, r"lookahead must be a whole number"),
        ({"lookahead": 1, "method": "gat"}, r"would train on the future.*fit\("),
        ({"guides": QUARTERS, "method": "spline"}, r"cannot use guides"),
        ({"guides": GOOD}, r"step of 1h, and must be as fine as 15min"),
        ({"guides": QUARTERS.shift(9, "D")}, r"shares no stamp"),
        ({"guides": QUARTERS.tz_localize("UTC")}, r"time zone"),
        ({"location": (50, 8)}, r"needs stamps with a time zone"),
        ({"groups": [["lod", "pv"]]}, r"'lod', which is not a column"),
        ({"to": "2h"}, r"Use downsample"),
        ({"to": "soon"}, r"not a step"),
        ({"to": 15}, r"not a step"),
        ({"to": "0min"}, r"not a step"),
        ({"to": "1us"}, r"limit is 600,000,000"),
        ({"to": "1ms"}, r"limit is 100,000"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        upsample(GOOD, **{"to": "15min", **options})


def test_other_calls():
    with pytest.raises(InputError, match="Use upsample"):
        downsample(GOOD, "15min")
    with pytest.raises(InputError, match="at least 1"):
        draws(GOOD, "15min", 0)
    with pytest.raises(InputError, match="nothing to learn"):
        fit("spline", GOOD, "15min")


def test_numbers_in_any_dress_are_read():
    expected = upsample(GOOD, "15min")
    for dtype in ("int64", "Int64", "float32", "object", "str"):
        pd.testing.assert_series_equal(upsample(GOOD.astype(dtype), "15min"), expected)


def test_the_default_method_loads_no_heavy_library():
    script = """
import sys, pandas as pd
from finestep.resamplers import upsample
upsample(pd.Series([1.0, 2], pd.date_range("2025", periods=2, freq="h")), "15min")
print(sorted({"torch", "mosaik", "scipy", "pvlib"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


class Own(Model):
    name = "own"

    def __init__(self, answer):
        self.answer = answer

    def __call__(self, task):
        return self.answer(task)


@pytest.mark.parametrize("kind", ["mean", "instant"])
@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda task: np.repeat(task.present, 2, axis=1), r"'own'.*\(1, 6\).*\(1, 3, 2\)"),
        (lambda task: np.diff(task.around(1, 0))[..., None] * [-1, 1], "'own' gave no finite"),
        (lambda task: np.full((1, 3, 2), np.inf), "'own' gave no finite"),
    ],
)
def test_a_method_that_does_not_answer_in_full(answer, message, kind):
    hours = pd.Series([1.0, 3.0, 2.0], pd.date_range("2025", periods=3, freq="h"))
    with pytest.raises(InputError, match=message):
        upsample(hours, "30min", method=Own(answer), kind=kind)


@pytest.mark.parametrize(
    "answer",
    [lambda task: np.broadcast_to(task.present[..., None], (1, 2, 2)), lambda _: [[[0, 0]] * 2]],
)
def test_a_method_may_answer_with_a_view_or_with_whole_numbers(answer):
    hours = pd.Series([1.5, 3.0], pd.date_range("2025", periods=2, freq="h"))
    assert upsample(hours, "30min", method=Own(answer)).tolist() == [1.5, 1.5, 3, 3]
