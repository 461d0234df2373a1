import numpy as np
import pytest
from numpy.testing import assert_allclose

from finestep.adapters import connect

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

DOWN = {"from_step": 900, "to_step": 3600}
VALUES = [float(value) for value in range(1, 14)]


@pytest.mark.parametrize("as_entities", [False, True])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0, 2.5, 6.5, 10.5]),
        ({"kind": "sum"}, [0, 10, 26, 42]),
        ({"kind": "instant"}, [1, 5, 9, 13]),
        ({"kind": "step"}, [1, 2.5, 6.5, 10.5]),
        ({"label": "end"}, [0, 3.5, 7.5, 11.5]),
        ({"label": "end", "kind": "sum"}, [0, 14, 30, 46]),
    ],
)
def test_each_interval_is_delivered_at_its_end(bench, as_entities, options, expected):
    source, sink = bench.source(VALUES, 900), bench.sink(3600)
    if as_entities:
        entity = bench.world.start("Resampler", **DOWN).Series(**options)
        bench.world.connect(source, entity, ("a", "value"))
        bench.world.connect(entity, sink, ("value", "a"))
    else:
        connect(bench.world, source, sink, "a", **DOWN, **options)
    bench.run(10_801)
    assert bench.got(sink) == expected


def test_a_receiver_of_any_step_always_gets_a_value(bench):
    source, sink = bench.source(VALUES, 900), bench.sink(300)
    connect(bench.world, source, sink, "a", **DOWN)
    bench.run(10_800)
    assert bench.got(sink) == [0] * 12 + [2.5] * 12 + [6.5] * 12


def test_a_receiver_that_inputs_wake_gets_each_total_once(bench):
    source, sink = bench.source(VALUES, 900), bench.sink(None, "event-based")
    connect(bench.world, source, sink, "a", kind="sum", **DOWN)
    bench.run(10_801)
    assert bench.log(sink) == {3600: [10], 7200: [26], 10_800: [42]}


@pytest.mark.parametrize("type", ["time-based", "event-based"])
def test_a_power_that_changes_at_any_time_keeps_its_energy(bench, type):
    source, sink = bench.source({600: 6, 1000: 0, 3599: 3600, 3601: 1}, type=type), bench.sink(3600)
    connect(bench.world, source, sink, "a", **DOWN)
    bench.run(7201)
    assert_allclose(bench.got(sink), [0, (2400 + 3600) / 3600, (3600 + 3599) / 3600])


def test_uneven_steps(bench):
    source, sink = bench.source([3, 6, 9, 1], 600), bench.sink(900)
    connect(bench.world, source, sink, "a", from_step=600, to_step=900, kind="sum")
    bench.run(1801)
    assert_allclose(bench.got(sink), [0, 6, 12])


def test_a_gap_blanks_its_interval_only(bench):
    source, sink = bench.source([1, None, 1, 1, 2, 2, 2, 2], 900), bench.sink(3600)
    connect(bench.world, source, sink, "a", gaps="none", **DOWN)
    bench.run(7201)
    assert bench.got(sink) == [0, None, 2]


@pytest.mark.parametrize("shift", [{}, {"time_shifted": True, "initial_data": {"a": 0}}])
@pytest.mark.parametrize("tick_s", [1, 900])
def test_a_loop_up_and_down(make_bench, shift, tick_s):
    bench = make_bench(time_resolution=tick_s)
    hour, quarter = 3600 // tick_s, 900 // tick_s
    coarse, fine = bench.source(VALUES, hour), bench.source(VALUES, quarter)
    connect(bench.world, coarse, fine, ("a", "b"), from_step=hour, to_step=quarter)
    connect(bench.world, fine, coarse, ("a", "b"), from_step=quarter, to_step=hour, **shift)
    bench.run(3 * hour)
    assert_allclose(np.reshape(bench.got(fine, "b"), (3, 4)).mean(1), [1, 2, 3])
    assert bench.got(coarse, "b") == [0, 2.5, 6.5]
