"""Meters, charges and middle labels in a world."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from finestep.adapters import connect
from finestep.resamplers import InputError, upsample

UP = {"from_step": 3600, "to_step": 900}
DOWN = {"from_step": 900, "to_step": 3600}


def received(bench, values, steps, until, **options):
    source, sink = bench.source(values, steps["from_step"]), bench.sink(steps["to_step"])
    connect(bench.world, source, sink, "a", **steps, **options)
    bench.run(until)
    return bench.got(sink)


def test_a_delayed_meter_gives_the_library_s_readings(bench):
    readings = 100 + (2 + np.sin(np.arange(12))).cumsum()
    got = received(bench, list(readings), UP, 12 * 3600, kind="cumulative", delay=1, start="2025")
    hours = pd.Series(readings, pd.date_range("2025", periods=12, freq="h"))
    assert_allclose(got[4:], upsample(hours, "15min", kind="cumulative", lookahead=1)[:-1])


@pytest.mark.parametrize(
    ("options", "values", "expected"),
    [
        ({"kind": "cumulative"}, [1, 9], [1] * 4 + [9] * 4),
        ({"kind": "cumulative", "delay": 1}, [9, 1], [9] * 4 + [9] * 4),
        ({"kind": "stored"}, [0.2, 1], [0.2] * 4 + [1] * 4),
        ({"kind": "stored", "delay": 1}, [0, 4], [0] * 4 + [0, 1, 2, 3]),
        ({"kind": "stored-end"}, [4, 8], [4] * 4 + [5, 6, 7, 8]),
        ({"kind": "stored-end", "initial": 0}, [4, 8], [1, 2, 3, 4, 5, 6, 7, 8]),
        ({"label": "middle", "method": "hold"}, [4, 8], [4] * 4 + [8] * 4),
        ({"label": "middle", "method": "hold", "ahead": 1}, [4, 8], [4, 4, 4, 4, 4, 4, 8, 8]),
        (
            {"label": "middle", "method": "hold", "ahead": 1, "history": [2]},
            [4, 8],
            [2, 2, 4, 4, 4, 4, 8, 8],
        ),
    ],
)
def test_upsampling(bench, options, values, expected):
    assert_allclose(received(bench, values, UP, 7200, **options), expected)


def test_intervals_around_their_time_keep_their_energy(bench):
    values = [3, 9, 1, 7, 4]
    got = received(bench, values, UP, 5 * 3600, label="middle", ahead=1)
    assert_allclose(np.reshape(got[2:18], (4, 4)).mean(1), values[:4])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"kind": "cumulative"}, [1, 5, 9]),
        ({"kind": "stored"}, [1, 5, 9]),
        ({"kind": "stored-end"}, [1, 4, 8]),
        ({"kind": "stored-end", "label": "end"}, [1, 5, 9]),
        ({"label": "middle"}, [1, 3, 7]),
        ({"label": "middle", "kind": "sum"}, [0, 12, 28]),
    ],
)
def test_downsampling(bench, options, expected):
    assert received(bench, list(range(1, 10)), DOWN, 7201, **options) == expected


def test_a_wallbox_is_never_above_its_rating(bench):
    assert max(received(bench, [0, 11, 11, 11, 0], UP, 5 * 3600)) == 11


@pytest.mark.parametrize(("group", "together"), [(None, True), (False, False)])
def test_entities_learn_from_their_past_how_much_they_share(bench, group, together):
    hours = np.random.default_rng(0).uniform(1, 5, 120)
    source, sink = bench.source(list(hours), b=list(2 * hours)), bench.sink(900)
    connect(bench.world, source, sink, "a", "b", **UP, method="realistic", group=group)
    bench.run(120 * 3600)
    one, other = (bench.got(sink, attr) - n * hours.repeat(4) for n, attr in ((1, "a"), (2, "b")))
    assert (np.corrcoef(one[192:], other[192:])[0, 1] > 0.8) == together


def test_a_source_that_is_no_meter_is_refused(bench):
    with pytest.raises(InputError, match="is no meter"):
        received(bench, [5, 4, 6, 5, 6, 4, 5], UP, 7 * 3600, kind="cumulative")
