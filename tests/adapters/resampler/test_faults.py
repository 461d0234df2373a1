import asyncio
import socket
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

from finestep.adapters import connect
from finestep.adapters.mosaik_internals import BEFORE_3_3, HAS_TRANSFORM
from finestep.resamplers import InputError

UP = {"from_step": 3600, "to_step": 900}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "splin"}, r"time-based1-0\.thing0\.a.*Did you mean 'spline'"),
        pytest.param({"method": "gat"}, r"thing0\.a.*Fit it on earlier data", id="gat"),
        ({"method": "lost.safetensors"}, r"thing0\.a.*no model file"),
        ({"kind": "kwh"}, r"thing0\.a.*Unknown kind"),
        ({"kind": {"c": "sum"}}, r"source attribute in `kind` 'c'"),
        ({"to_step": 0}, r"thing0\.a.*to_step"),
        ({"from_step": "1h"}, r"from_step, which is in mosaik time"),
        ({"start": "Easter"}, r"not a date"),
        ({"delay": -1}, r"delay must be"),
        ({"lookahead": 1}, r"Unknown option 'lookahead'.*delay"),
        ({"location": (48, 9)}, r"needs a `start` with a zone"),
        ({"weak": True}, r"weak ties simulators.*time_shifted"),
        ({"to_step": 7200, "delay": 1}, r"delay is for upsampling"),
    ],
)
def test_wrong_settings_fail_before_the_run(make_bench, options, message):
    bench = make_bench()
    with pytest.raises(InputError, match=message):
        connect(bench.world, bench.source([1]), bench.sink(), "a", **{**UP, **options})


def test_connect_names_a_wrong_argument(make_bench):
    bench = make_bench()
    source, sink = bench.source([1]), bench.sink()
    for arguments, message in (
        ((source, sink, "a"), "mosaik.World first, and got Entity"),
        ((bench.world, bench.simulator(), sink, "a"), "got ModelFactory"),
        ((bench.world, source, sink, ("a", "b", "c")), "Name each attribute"),
    ):
        with pytest.raises(InputError, match=message):
            connect(*arguments, **UP)


@pytest.mark.skipif(not HAS_TRANSFORM, reason="since mosaik 3.5")
def test_a_transform_reaches_the_forecast_and_the_initial_data(bench):
    hours, sinks = [1.0, 4.0, 2.0, 3.0], [bench.sink(), bench.sink()]
    for sink, unit in zip(sinks, (1, 1000), strict=True):
        later = [[value * unit for value in hours[at:]] for at in range(4)]
        source = bench.source([values[0] for values in later], later=later)
        options = {"forecast": "later", "time_shifted": True, "initial_data": {"a": 7 * unit}}
        connect(bench.world, source, sink, "a", transform=lambda v, u=unit: v / u, **UP, **options)
    bench.run(4 * 3600)
    assert bench.got(sinks[1]) == pytest.approx(bench.got(sinks[0]))
    assert bench.got(sinks[1])[0] == 7


def wire(bench, as_entities, source, to_step=900, from_step=3600, **options):
    steps = {"from_step": from_step, "to_step": to_step}
    if as_entities:
        entity = bench.world.start("Resampler", **steps).Series(**options)
        bench.world.connect(source, entity, ("a", "value"))
        bench.world.connect(entity, bench.sink(to_step), ("value", "a"))
    else:
        connect(bench.world, source, bench.sink(to_step), "a", **steps, **options)


@pytest.mark.parametrize("as_entities", [False, True])
@pytest.mark.parametrize(
    ("values", "real_step", "options"),
    [
        (range(99), 900, {}),
        (range(99), 1800, {}),
        ([1, 2, 1] * 99, 300, {}),  # it looks constant from quarter to quarter
        (range(99), 5400, {}),
        ([1] * 99, 900, {"kind": "sum"}),
        ([1] * 99, 7200, {"kind": "sum"}),
        ([1] * 99, 300, {"kind": "sum", "from_step": 900, "to_step": 3600}),
        ([1] * 99, 1800, {"kind": "sum", "from_step": 900, "to_step": 3600}),
    ],
)
def test_a_wrong_from_step_never_gives_wrong_energy(bench, as_entities, values, real_step, options):
    wire(bench, as_entities, bench.source(values, real_step), **options)
    with pytest.raises(InputError, match=r"time-based1-0\.thing0.*from_step.*real step"):
        bench.run(5 * 3600)


@pytest.mark.parametrize(("to_step", "expected"), [(1800, [2, 2, 4, 4, 4, 4, 1]), (7200, [0, 12])])
def test_a_source_that_works_ahead_is_not_taken_for_silent(bench, monkeypatch, to_step, expected):
    source, sink = bench.source([4, 8, 8, 2]), bench.sink(to_step)
    steps = {"from_step": 3600, "to_step": to_step}
    connect(bench.world, source, sink, "a", **steps, kind="sum", method="hold")

    method = "_send" if BEFORE_3_3 else "send"
    proxy = source.sim.proxy if BEFORE_3_3 else source.model_mock._factory._proxy

    async def slowly(*request, send=getattr(proxy, method)):  # noqa: B008
        await asyncio.sleep(0.02 * ("step" in (request[0], request[0][0])))
        return await send(*request)

    monkeypatch.setattr(proxy, method, slowly)
    bench.world.run(until=3 * 3600 + 1, print_progress=False, lazy_stepping=False)
    assert bench.got(sink) == expected


def test_a_total_that_does_not_come_is_not_counted_again(bench):
    wire(bench, False, bench.source({0: 4, 7200: 4}, type="event-based"), kind="sum")
    with pytest.raises(InputError, match=r'At time 3600.*gaps="hold"'):
        bench.run(3 * 3600)


@pytest.mark.parametrize(
    "value", ["7", float("inf"), float("nan"), None, [1], {}, pd.NA, np.ones(2)]
)
@pytest.mark.parametrize("to_step", [900, 7200])
def test_a_bad_value_names_the_source_and_the_time(bench, value, to_step):
    wire(bench, False, bench.source([1, 2, value]), to_step)
    with pytest.raises(InputError, match=r"At time 7200.*from time-based1-0\.thing0"):
        bench.run(3 * 3600)


def test_a_value_outside_the_bounds(bench):
    wire(bench, False, bench.source([1, 9]), bounds=(0, 5))
    with pytest.raises(InputError, match=r"At time 3600.*got 9.*outside the bounds"):
        bench.run(7200)


def test_temperatures_are_not_added_up(bench):
    entity = bench.world.start("Resampler", **UP).Series(kind="instant")
    for _ in range(2):
        bench.world.connect(bench.source([20]), entity, ("a", "value"))
    with pytest.raises(InputError, match="do not add up"):
        bench.run(3600)


@pytest.mark.parametrize(
    ("options", "message"), [({}, "Set delay=1"), ({"method": "hold"}, "cannot use")]
)
def test_a_guide_that_cannot_be_used(bench, options, message):
    wire(bench, False, bench.source([1, 2]), guides=(bench.source(range(8), 900), "a"), **options)
    with pytest.raises(InputError, match=message):
        bench.run(7200)


WORLD = """
import json, sys, mosaik
from finestep.adapters import connect
homes = "finestep.adapters.simulators"
config = {
    "Source": {"python": f"{homes}.source:ProfileSource"},
    "Collector": {"python": f"{homes}.collector:Collector"},
    "Far": json.loads(sys.argv[1]),
}
quiet = {"skip_greetings": True} if hasattr(mosaik.World, "group") else {}
world = mosaik.World(config, {"start_timeout": 60}, **quiet)
source = world.start("Source", step_size=3600).Profile(values=json.loads(sys.argv[2]))
collector = world.start("Collector")
connect(world, source, collector.Table(), "value", from_step=3600, to_step=900, simulator="Far")
world.shutdown, shutdown = lambda: None, world.shutdown
try:
    world.run(until=7200, print_progress=False)
    print(round(sum(collector.results()["value"]), 6))
finally:
    shutdown()
"""


@pytest.fixture(params=["cmd", "connect"])
def far(request):
    if request.param == "cmd":
        yield '{"cmd": "%(python)s -m finestep.adapters.resampler %(addr)s"}'
        return
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [
        sys.executable,
        "-m",
        "finestep.adapters.resampler",
        "--remote",
        address,
        "-l",
        "info",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        server.stderr.readline()  # it logs once it is about to listen
        time.sleep(0.3)
        yield f'{{"connect": "{address}"}}'
        server.kill()


def run_world(far, values):
    command = [sys.executable, "-c", WORLD, far, values]
    return subprocess.run(command, capture_output=True, text=True, timeout=90)


def test_in_another_process(far):
    done = run_world(far, "[2, 6]")
    assert (done.returncode, done.stdout.strip()) == (0, "32.0"), done.stderr


def test_a_fault_in_another_process_ends_the_run(far):
    done = run_world(far, '[2, "broken"]')
    assert done.returncode != 0
    if "cmd" in far or not BEFORE_3_3:  # mosaik 3.2 cannot be told the message
        assert "At time 3600" in done.stderr
        assert "'broken'" in done.stderr
    assert not done.stdout
