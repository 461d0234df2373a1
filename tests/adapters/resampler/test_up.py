import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from finestep.adapters import connect
from finestep.adapters.mosaik_internals import HAS_TRANSFORM
from finestep.resamplers import METHODS, InputError, fit, upsample

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

UP = {"from_step": 3600, "to_step": 900}
START = "2024-06-03T05:00+02:00"
VALUES = (2 + np.sin(np.arange(60) / 3) + np.random.default_rng(0).random(60)).tolist()
HOURS = pd.Series(VALUES, pd.date_range(START, periods=60, freq="h"), name="x")


def through(bench, values, hours, sink=None, **options):
    sink = sink or bench.sink()
    source = values if hasattr(values, "eid") else bench.source(values)
    connect(bench.world, source, sink, "a", **{**UP, "start": START, "name": "x", **options})
    bench.run(hours * 3600)
    return bench.got(sink)


def hourly(quarters):
    return np.reshape(quarters, (-1, 4)).mean(1)


def test_two_hours_are_eight_steps_as_entities(bench):
    source, sink = bench.source([2, 6]), bench.sink()
    entity = bench.world.start("Resampler", **UP).Series(method="auto", kind="mean")
    bench.world.connect(source, entity, ("a", "value"))
    bench.world.connect(entity, sink, ("value", "a"))
    bench.run(7200)
    assert list(bench.log(sink)) == list(range(0, 7200, 900))
    assert_allclose(hourly(bench.got(sink)), [2, 6])
    assert {type(value) for value in bench.got(sink)} == {float}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("delay", [0, 2])
def test_every_method_gives_the_librarys_numbers(make_bench, tmp_path, method, delay):
    if method in ("gat", "csdi", "unet"):
        fine = None if method == "gat" else upsample(HOURS, "15min", method="realistic")
        fit(method, HOURS, "15min", fine=fine, steps=8).save(method := str(tmp_path / "model"))
    got = through(make_bench(), VALUES, 60, method=method, delay=delay, seed=5)
    expected = upsample(HOURS, "15min", method=method, lookahead=delay, seed=5)
    assert_allclose(got, [*np.repeat(VALUES[:delay], 4), *expected][:240], atol=1e-5)


@pytest.mark.parametrize("delay", [0, 2])
def test_a_unet_brings_what_it_has_learnt(make_bench, delay):
    fine = upsample(HOURS, "15min", method="hold") * np.tile([1.3, 0.7, 1, 1], 60)
    model = fit("unet", HOURS, "15min", fine=fine, steps=8, window=8)
    model.predictors["own"].trust[:] = 1  # however little it has learnt, its network must take part
    got = through(make_bench(), VALUES, 60, method=model, delay=delay)[4 * delay :]
    expected = upsample(HOURS, "15min", method=model, lookahead=delay)
    assert_allclose(got, expected.iloc[: len(got)], atol=1e-5)
    assert np.mean(got[::4]) > 1.2 * np.mean(got[1::4])


def test_a_unet_that_reads_channels_together_is_refused(bench):
    hours = pd.DataFrame({"x": HOURS, "y": HOURS**2})
    model = fit("unet", hours, "15min", fine=upsample(hours, "15min"), joint=True, steps=0)
    with pytest.raises(InputError, match=r"reads channels together.*joint=False"):
        through(bench, VALUES, 2, method=model)


@pytest.mark.parametrize("kind", ["sum", "instant", "angle", "step"])
def test_every_kind(bench, kind):
    expected = upsample(HOURS, "15min", kind=kind, lookahead=0)
    assert_allclose(through(bench, VALUES, 59, kind=kind), expected.iloc[:236], atol=1e-5)


def test_a_source_that_runs_ahead(bench):
    got = through(bench, VALUES[1:], 50, ahead=1, history=VALUES[:1])
    assert_allclose(got, upsample(HOURS, "15min", lookahead=1).iloc[:200], atol=1e-5)


@pytest.mark.parametrize(("ahead", "first"), [(0, 0), (1, 1)])
def test_end_labels_are_late_unless_the_source_runs_ahead(bench, ahead, first):
    got = through(bench, VALUES[first:], 50, label="end", ahead=ahead, method="spline")
    expected = upsample(HOURS.iloc[first:], "15min", label="end", method="spline", lookahead=0)
    assert_allclose(got, expected.iloc[:200])


def test_a_forecast_in_and_out(bench):
    source = bench.source(VALUES, later=[VALUES[i : i + 4] for i in range(60)])
    lists = through(bench, source, 50, forecast="later", horizon=8)
    expected = upsample(HOURS, "15min", lookahead=3)
    assert_allclose([each[0] for each in lists], expected.iloc[:200], atol=1e-5)
    assert {len(each) for each in lists} == {8}
    assert_allclose([np.mean(each[4:]) for each in lists[::4]], VALUES[1:51])


@pytest.mark.parametrize("as_list", [False, True])
@pytest.mark.parametrize("count", [1, 2])
def test_guides(bench, as_list, count):
    rng = np.random.default_rng(1)
    guides = pd.DataFrame(
        rng.uniform(1, 3, (240, count)), pd.date_range(START, periods=240, freq="15min")
    )
    hours = guides.sum(axis=1).resample("h").mean().rename("x")
    ports = []
    for _, column in guides.items():
        sent = [column.iloc[i : i + 4].tolist() for i in range(240)] if as_list else column.tolist()
        ports.append((bench.source(sent, 900), "a"))
    got = through(bench, hours.tolist(), 60, guides=ports, delay=0 if as_list else 1)
    expected = upsample(hours, "15min", guides=guides, lookahead=0)
    assert_allclose(
        got if as_list else got[4:], expected.iloc[: 240 if as_list else 236], atol=1e-4
    )


def test_a_location(bench):
    expected = upsample(HOURS, "15min", location=(48, 9), lookahead=0)
    assert_allclose(through(bench, VALUES, 60, location=(48, 9)), expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["mean", "sum"])
def test_uneven_steps_keep_each_common_block_without_a_delay(bench, kind):
    source, sink = bench.source(VALUES, 900), bench.sink(600)
    got = through(bench, source, 15, sink, from_step=900, to_step=600, kind=kind)
    assert_allclose(
        getattr(np.reshape(got, (-1, 3)), kind)(1), getattr(np.reshape(VALUES, (-1, 2)), kind)(1)
    )


def test_uneven_steps_never_turn_a_power_negative(bench):
    got = through(
        bench,
        bench.source([9, 0, 0, 0, 6, 6, 6, 6], 900),
        2,
        bench.sink(600),
        from_step=900,
        to_step=600,
    )
    assert min(got) >= 0
    assert sum(got) * 600 == pytest.approx(33 * 900)


def test_another_time_resolution(make_bench):
    bench = make_bench(time_resolution=900)
    source, sink = bench.source(VALUES, 4), bench.sink(1)
    connect(bench.world, source, sink, "a", from_step=4, to_step=1, start=START)
    bench.run(240)
    assert_allclose(bench.got(sink), upsample(HOURS, "15min", lookahead=0), atol=1e-5)


@pytest.mark.parametrize("type", ["time-based", "event-based", "hybrid"])
@pytest.mark.parametrize("start", [7200, 1800, 500])
@pytest.mark.parametrize("kind", ["mean", "sum"])
def test_a_source_that_starts_late_or_off_the_hour(bench, type, start, kind):
    got = through(bench, bench.source(VALUES, start=start, type=type), 12, kind=kind)
    idle = -(-start // 900)
    assert got[:idle] == [0] * idle
    assert_allclose(hourly(got[idle:][:32]) * (4 if kind == "sum" else 1), VALUES[:8])


def test_a_source_whose_first_interval_is_cut_short(bench):
    got = through(bench, bench.source({0: 3, 1800: 3, 5400: 7, 9000: 2}), 4)
    assert got[:6] == [3] * 6
    assert_allclose(hourly(got[6:14]), [7, 2])


def test_a_source_that_sends_only_changes(bench):
    got = through(bench, bench.source({0: 1, 10_800: 5, 14_400: 2}, type="event-based"), 6)
    assert_allclose(hourly(got), [1, 1, 1, 5, 2, 2])


@pytest.mark.parametrize("type", ["event-based", "hybrid"])
def test_a_receiver_that_inputs_wake_gets_one_value_a_step(bench, type):
    sink = bench.sink(None, type)
    got = through(bench, bench.source(VALUES, 900), 1, sink, from_step=900, to_step=600, kind="sum")
    assert list(bench.log(sink)) == list(range(0, 3600, 600))
    assert sum(got) == pytest.approx(sum(VALUES[:4]))


@pytest.mark.parametrize("missing", [None, float("nan")])
@pytest.mark.parametrize(("gaps", "sent"), [("hold", 1), ("none", None), ("nan", np.nan)])
def test_gaps_on_request(bench, missing, gaps, sent):
    got = through(bench, [1, missing, 3], 3, gaps=gaps, method="hold")
    np.testing.assert_equal(got, [1] * 4 + [sent] * 4 + [3] * 4)


@pytest.mark.parametrize(
    ("options", "first"),
    [({}, 7), ({"kind": "sum"}, 0), ({"kind": "instant"}, 7), ({"initial": 2}, 2)],
)
def test_what_is_sent_while_a_delay_warms_up(bench, options, first):
    assert through(bench, [7, 8], 2, delay=1, **options)[:4] == [first] * 4


def test_lists_attributes_and_many_sources_share_one_instance(bench):
    sources = bench.simulator()
    hours = {i * 3600: value for i, value in enumerate(VALUES)}
    things = [sources.Thing(sends={"a": hours, "b": hours}) for _ in range(3)]
    sink = bench.sink()
    entities = connect(bench.world, things, sink, "a", ("b", "a"), kind={"b": "sum"}, **UP)
    bench.run(10 * 3600)
    assert len({entity.sid for entity in entities}) == 1
    assert_allclose(hourly(bench.got(sink)), 3.75 * np.array(VALUES[:10]))


def test_entities_draw_apart_unless_grouped_and_a_seed_repeats(make_bench):
    def run(**options):
        bench = make_bench()
        sources, sinks = bench.simulator(), bench.simulator(step=900)
        hours = {i * 3600: value for i, value in enumerate(VALUES)}
        things, ends = (
            [sources.Thing(sends={"a": hours}) for _ in "ab"],
            [sinks.Thing() for _ in "ab"],
        )
        connect(bench.world, things, ends, "a", method="realistic", **UP, **options)
        bench.run(20 * 3600)
        return np.array([bench.got(end) for end in ends])

    plain = run()
    assert np.abs(plain[0] - plain[1]).max() > 0.05
    assert np.abs(plain - run(seed=1)).max() > 0.05
    assert_allclose(plain, run(), rtol=0)
    assert_allclose(*run(group="street"), atol=1e-5)


@pytest.mark.skipif(not HAS_TRANSFORM, reason="since mosaik 3.5")
def test_a_transform_and_a_shift_as_in_world_connect(bench):
    options = {"time_shifted": True, "initial_data": {"a": 9}, "transform": lambda kw: 1000 * kw}
    assert through(bench, [1, 2], 2, method="hold", **options) == [9000] + [1000] * 4 + [2000] * 3
