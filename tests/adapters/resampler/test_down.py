import numpy as np
import pytest
from numpy.testing import assert_allclose

from finestep.adapters import Resampler, connect
from finestep.resamplers import InputError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

DOWN = {"from_step": 900, "to_step": 3600}
VALUES = [float(value) for value in range(1, 14)]


@pytest.mark.parametrize("as_entities", [False, True])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [1, 2.5, 6.5, 10.5]),
        ({"kind": "sum"}, [0, 10, 26, 42]),
        ({"kind": "instant"}, [1, 5, 9, 13]),
        ({"kind": "step"}, [1, 2.5, 6.5, 10.5]),
        ({"label": "end"}, [1, 3.5, 7.5, 11.5]),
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
    assert bench.got(sink) == [1] * 4 + [2] * 3 + [3] * 3 + [4] * 2 + [2.5] * 12 + [6.5] * 12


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
    assert bench.got(sink) == [1, None, 2]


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


def received(bench, values, until, steps=DOWN, **options):
    source, sink = bench.source(values, steps["from_step"]), bench.sink(steps["to_step"])
    connect(bench.world, source, sink, "a", **steps, **options)
    bench.run(until)
    return np.array(bench.got(sink), float)


@pytest.mark.parametrize("kind", ["mean", "sum"])
@pytest.mark.parametrize("steps", [DOWN, {"from_step": 600, "to_step": 900}])
def test_carrying_keeps_the_energy_that_sampling_misses(bench, kind, steps):
    busy = np.tile([0, 11, 11, 0], 30).tolist()  # a sample on the hour is always 0
    values = busy + [4] * 120
    got = received(bench, values, 240 * steps["from_step"], steps, kind=kind, method="carry")
    parts = steps["to_step"] / steps["from_step"]
    per_value = got / parts if kind == "sum" else got
    assert per_value.sum() * parts == pytest.approx(sum(values))
    assert 0 <= per_value.min() <= per_value.max() <= 11 + 1e-9
    assert per_value[20:30].mean() == pytest.approx(5.5, rel=0.1)


def test_what_carrying_has_sent_too_much_waits_while_the_source_is_off(make_bench):
    day = [0, 11, 11, 11, 11, 11, 11, 11, 11] + [0] * 15
    got = received(make_bench(), day * 60, 60 * 6 * 3600, method="carry")
    excess = got.reshape(60, 6).sum(1).cumsum() - 22 * np.arange(1, 61)
    assert got.min() == 0
    assert np.abs(excess).max() < 22  # it does not grow from day to day


def test_carrying_has_no_delay_and_sees_no_future(make_bench):
    assert_allclose(
        received(make_bench(), [0] * 8 + [5] * 8, 4 * 3600, method="carry"), [0, 0, 5, 5]
    )
    noise = np.random.default_rng(0).random(80).tolist()
    whole = received(make_bench(), noise, 20 * 3600, method="carry")
    changed = received(make_bench(), noise[:41] + [9] * 39, 20 * 3600, method="carry")
    assert_allclose(changed[:11], whole[:11], rtol=0)


def test_carrying_beats_sampling_on_a_noisy_load(make_bench):
    load = 5 + np.random.default_rng(0).normal(size=(200, 4))
    got = received(make_bench(), load.ravel().tolist(), 200 * 3600, method="carry")
    assert np.std(got - load.mean(1)) < 0.8 * np.std(load[:, 0] - load.mean(1))


def test_carrying_goes_on_after_a_gap(bench):
    got = received(bench, [1] * 4 + [None] * 2 + [1] * 10, 4 * 3600, method="carry", gaps="nan")
    assert_allclose(got, [1, np.nan, 1, 1])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"ahead": 3, "history": VALUES[:3]}, [2.5, 6.5, 10.5]),
        ({"ahead": 4, "history": VALUES[:4], "kind": "sum"}, [10, 26, 42]),
        ({"ahead": 3}, [4, 6.5, 10.5]),
        ({"ahead": 4, "history": VALUES[:4], "label": "end"}, [3.5, 7.5, 11.5]),
    ],
)
def test_a_source_that_runs_ahead_gives_each_interval_at_its_start(bench, options, expected):
    assert_allclose(received(bench, VALUES[options["ahead"] :], 7201, **options), expected)


def test_running_ahead_with_uneven_steps(bench):
    steps = {"from_step": 600, "to_step": 900}
    got = received(bench, [6, 9, 1], 1800, steps, ahead=1, history=[3], kind="sum")
    assert_allclose(got, [6, 12])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ahead": 2}, "run ahead=3"),
        ({"ahead": 3, "kind": "instant"}, "'mean' or a 'sum'"),
        ({"method": "carry", "to_step": 300}, "is for downsampling"),
    ],
)
def test_downsampling_that_cannot_work_is_refused(make_bench, options, message):
    bench = make_bench()
    with pytest.raises(InputError, match=message):
        connect(bench.world, bench.source([1]), bench.sink(), "a", **DOWN | options)


@pytest.mark.parametrize(
    ("steps", "options"),
    [
        (DOWN, {"method": "carry"}),
        (DOWN, {"label": "end"}),
        (DOWN, {"ahead": 3}),
        ({"from_step": 900, "to_step": 600}, {}),
        ({"from_step": 900, "to_step": 300}, {"label": "middle", "ahead": 1}),
    ],
)
def test_in_a_same_time_loop_only_the_last_try_counts(steps, options):
    def sent(wrong_tries):
        resampler = Resampler()
        resampler.init("r", **steps)
        resampler.create(1, "Series", "x", **options)
        time, got = 0, []
        while time < 10_800:
            value = VALUES[time // 900]
            for each in [value - 0.5] * (wrong_tries * (time % 900 == 0)) + [value]:
                due = resampler.advance(time, {"x": {"value": {"s.e": each}}}, None)
            got.append(resampler.bundle()[0][1][0])
            time = due
        return got

    assert_allclose(sent(2), sent(0))
