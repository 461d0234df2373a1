"""What `connect` must not lose on its way into a whole world."""

import asyncio

import mosaik
import mosaik_api_v3
import pytest
from numpy.testing import assert_allclose

from finestep.adapters import connect
from finestep.resamplers import InputError

UP = {"from_step": 3600, "to_step": 900}
DOWN = {"from_step": 900, "to_step": 3600}
with_groups = pytest.mark.skipif(not hasattr(mosaik.World, "group"), reason="since mosaik 3.3")


@pytest.mark.parametrize("as_entities", [False, True])
@pytest.mark.parametrize(
    ("kind", "real_step"), [("sum", 60), ("sum", 3600), ("mean", 3600), ("mean", 600)]
)
def test_a_wrong_to_step_never_gives_wrong_energy(bench, as_entities, kind, real_step):
    source, sink = bench.source([2, 6, 3]), bench.sink(real_step)
    if as_entities:
        entity = bench.world.start("Resampler", **UP).Series(kind=kind)
        bench.world.connect(source, entity, ("a", "value"))
        bench.world.connect(entity, sink, ("value", "a"))
    else:
        connect(bench.world, source, sink, "a", kind=kind, **UP)
    with pytest.raises(InputError, match=f"steps after {real_step}.*to_step=900"):
        bench.run(3 * 3600)


def test_a_mean_may_be_read_more_often(bench):
    source, sink = bench.source([2, 6, 3]), bench.sink(60)
    connect(bench.world, source, sink, "a", **UP)
    bench.run(3 * 3600)
    assert sum(bench.got(sink)) / 60 == pytest.approx(11)


def test_names_decide_the_kind_and_each_choice_is_logged_once(bench, caplog):
    sends = {"soc": [0.2, 1, 1, 0.5], "price": [0.1, 0.4, 0.2, 0.3], "e_kwh": [2, 6, 3, 0]}
    source, sinks = bench.source([0], **sends), [bench.sink(), bench.sink()]
    for sink in sinks:
        connect(bench.world, source, sink, *sends, **UP)
    bench.run(4 * 3600)
    assert 0.2 <= min(bench.got(sink, "soc")) <= max(bench.got(sink, "soc")) <= 1
    assert bench.got(sink, "price") == [price for price in sends["price"] for _ in range(4)]
    assert sum(bench.got(sink, "e_kwh")) == pytest.approx(11)
    assert [record.args[:2] for record in caplog.records if record.name == "finestep"] == [
        ("soc", "stored"),
        ("price", "step"),
        ("e_kwh", "sum"),
    ]


def test_a_name_that_leaves_the_kind_open_asks_unless_the_other_settles_it(bench):
    source, sink = bench.source([0], battery_kwh=[8]), bench.sink()
    with pytest.raises(InputError, match='kind="stored" or kind="sum"'):
        connect(bench.world, source, sink, "battery_kwh", **UP)
    connect(bench.world, source, sink, ("battery_kwh", "soc"), **UP)
    bench.run(3600)
    assert bench.got(sink, "soc") == [8] * 4


@pytest.mark.parametrize(("attr", "value"), [("vm_pu", 1.02), ("t_celsius", 55), ("a", 55)])
def test_the_first_hour_gets_the_source_s_value(bench, attr, value):
    sink = bench.sink(3600)  # started first, so that it would also step first
    connect(bench.world, bench.source(**{"values": [value], attr: [value]}), sink, attr, **DOWN)
    bench.run(7200)
    assert bench.got(sink, attr) == [value, value]


@with_groups
@pytest.mark.parametrize(("steps", "expected"), [(UP, [2, 2, 2, 2, 6]), (DOWN, [2, 4])])
def test_a_group_with_a_weak_link_back(bench, steps, expected):
    with bench.world.group():
        source = bench.source([2.0, 6.0, 4.0, 4.0, 1.0], steps["from_step"])
        sink = bench.source(range(9), steps["to_step"])
    bench.world.connect(sink, source, ("a", "b"), weak=True, initial_data={"a": 0})
    connect(bench.world, source, sink, ("a", "b"), method="hold", **steps)
    bench.run(3601)
    assert bench.got(sink, "b") == expected


@pytest.mark.parametrize("shift", [1, 900, 1800])
def test_a_shift_starts_with_the_initial_data(bench, shift):
    source, sink = bench.source([2, 6]), bench.sink()
    options = {"time_shifted": shift, "initial_data": {"a": 9}, "method": "hold"}
    connect(bench.world, source, sink, "a", **UP, **options)
    bench.run(7200)
    assert bench.got(sink) == ([9] * -(-shift // 900) + [2] * 4 + [6] * 4)[:8]


@pytest.mark.parametrize("values", [[True, False, True, True, False], [3, 1, 3, 3, 1]])
@pytest.mark.parametrize("steps", [UP, DOWN, {"from_step": 900, "to_step": 600}])
def test_a_set_point_arrives_with_its_type(bench, values, steps):
    source, sink = bench.source(values, steps["from_step"]), bench.sink(steps["to_step"])
    connect(bench.world, source, sink, "a", kind="step", **steps)
    bench.run(5 * steps["from_step"])
    assert {type(value) for value in bench.got(sink)} == {type(values[0])}
    assert set(bench.got(sink)) == set(values)


def test_a_price_that_starts_with_a_whole_number_is_not_cut(bench):
    source, sink = bench.source([0, 0.5, 1]), bench.sink()
    connect(bench.world, source, sink, "a", kind="step", **UP)
    bench.run(3 * 3600)
    assert bench.got(sink)[::4] == [0, 0.5, 1]


@pytest.mark.parametrize("type", ["time-based", "event-based"])
def test_the_destination_sees_the_source_s_id(bench, type):
    source, sink = bench.source([2, 6]), bench.sink(900 if type == "time-based" else None, type)
    connect(bench.world, source, sink, "a", **UP)
    bench.run(7200)
    assert bench.factories[sink.sid].sources() == {source.full_id}
    assert bench.world.entity_graph.has_edge(source.full_id, sink.full_id)


@pytest.mark.parametrize("steps", [UP, DOWN])
def test_a_returned_series_can_be_connected_further(bench, steps):
    source = bench.source(range(99), steps["from_step"])
    sinks = [bench.sink(steps["to_step"]), bench.sink(steps["to_step"])]
    (series,) = connect(bench.world, source, sinks[0], "a", **steps)
    bench.world.connect(series, sinks[1], ("value", "a"))
    bench.run(5 * 3600)
    assert bench.got(sinks[1]) == bench.got(sinks[0])


def test_a_plain_link_into_the_same_input_stays_apart(bench):
    source, sink = bench.source([2, 6], b=[10]), bench.sink()
    connect(bench.world, source, sink, "a", method="hold", **UP)
    bench.world.connect(source, sink, ("b", "a"))
    bench.run(7200)
    assert bench.got(sink) == [12] * 4 + [16] * 4


@pytest.mark.skipif(not hasattr(mosaik, "AsyncWorld"), reason="since mosaik 3.4")
@pytest.mark.parametrize("awaited", [True, False])
def test_an_async_world(make_bench, awaited):
    async def run():
        world = mosaik.AsyncWorld({"Script": {"python": "scripted:Script"}})
        sources = await world.start("Script", type="time-based", step=3600)
        sinks = await world.start("Script", type="time-based", step=900)
        source, sink = await sources.Thing(sends={"a": {0: 2, 3600: 6}}), await sinks.Thing()
        try:
            wiring = connect(world, source, sink, "a", kind="sum", **UP)
            if awaited:
                await wiring
            await world.run(until=7200)
            return [seen[sink.eid]["a"][0] for _, seen in await sinks.call.log()]
        finally:
            await world.shutdown()

    if awaited:
        got = asyncio.run(run())
        assert_allclose([sum(got[:4]), sum(got[4:])], [2, 6])
    else:
        with pytest.raises(InputError, match="await connect"):
            asyncio.run(run())


class Iterating(mosaik_api_v3.Simulator):
    """Sends 4 at each hour. Whatever then wakes it at the same time makes that 8."""

    def __init__(self):
        model = {"public": True, "params": [], "attrs": ["a", "b"], "trigger": ["b"]}
        super().__init__({"api_version": "3.0", "type": "hybrid", "models": {"Thing": model}})
        self.time = None

    def create(self, num, model):
        return [{"eid": "thing", "type": model}]

    def step(self, time, inputs, max_advance):
        self.value, self.time = 8 if time == self.time else 4, time
        return time + 3600 - time % 3600

    def get_data(self, outputs):
        return {"thing": {"a": self.value}}


@with_groups
def test_a_same_time_loop_hands_on_its_last_value(bench, monkeypatch):
    monkeypatch.setattr("scripted.Iterating", Iterating, raising=False)
    bench.world.sim_config["Iterating"] = {"python": "scripted:Iterating"}
    with bench.world.group():
        source = bench.world.start("Iterating").Thing()
        waker, sink = bench.source([1, 1], type="event-based"), bench.sink(None, "event-based")
    bench.world.connect(waker, source, ("a", "b"), weak=True)
    connect(bench.world, source, sink, "a", kind="sum", method="hold", **UP)
    bench.run(7200)
    assert bench.got(sink) == [2] * 8
