import tracemalloc

import numpy as np
import pytest

from finestep.adapters import connect
from finestep.adapters.audit import observe
from finestep.adapters.audit.tally import Tally
from finestep.adapters.mosaik_internals import HAS_TRANSFORM

MINUTES = np.random.default_rng(0).uniform(0, 10, 1200)


@pytest.fixture
def audit():
    with observe() as seen:
        yield seen


def one_row(audit, bench, source, sink, attr, until, **options):
    bench.world.connect(source, sink, attr, **options)
    bench.run(until)
    (row,) = audit.links().itertuples()
    return row


def test_sampling_loses_energy_and_peak(audit, bench):
    source, sink = bench.source([0], 60, p_mw=MINUTES.tolist()), bench.sink(900)
    row = one_row(audit, bench, source, sink, "p_mw", 1200 * 60)
    sampled = MINUTES[::15]
    assert bench.got(sink, "p_mw") == sampled.tolist()
    assert (row.from_step, row.to_step, row.kind, row.method) == (60, 900, "mean", "carry")
    assert (row.energy_sent, row.peak_sent) == pytest.approx((MINUTES.sum() / 60, MINUTES.max()))
    assert row.energy_error_percent == pytest.approx(100 * (sampled.mean() / MINUTES.mean() - 1))
    assert row.peak_error_percent == pytest.approx(100 * (sampled.max() / MINUTES.max() - 1))


@pytest.mark.parametrize("until", [10_800, 9000])
@pytest.mark.parametrize(("attr", "error"), [("p_mw", 0), ("e_kwh", 300)])
def test_holding_keeps_a_power_and_multiplies_a_total(audit, bench, attr, error, until):
    source = bench.source([0], **{attr: [2, 6, 3]})
    row = one_row(audit, bench, source, bench.sink(), attr, until)
    assert (row.energy_error_percent, row.peak_error_percent) == (error, error)
    assert (row.energy_sent, row.method) == (11 if until == 10_800 else 9.5, "auto")


def test_the_worst_comes_first_and_equal_steps_not_at_all(audit, bench):
    source = bench.source([1, 2], p_mw=[1, 2], e_kwh=[1, 2], soc=[0.1, 0.2])
    bench.world.connect(source, bench.sink(), "p_mw", "e_kwh", "soc")
    bench.world.connect(source, bench.sink(3600), "a")
    connect(bench.world, source, bench.sink(), "a", from_step=3600, to_step=900)
    bench.run(7200)
    links = audit.links()
    assert links.source_attribute[0] == "e_kwh"
    assert sorted(links.kind) == ["mean", "stored", "sum"]


def test_the_connect_line_mends_its_link(audit, make_bench):
    def wired():
        bench = make_bench()
        return bench, bench.source([0], e_kwh=[2, 6]), bench.sink()

    line = one_row(audit, *wired(), ("e_kwh", "a"), 7200).connect
    bench, source, sink = wired()
    exec(line, {"connect": connect, "world": bench.world, "source": source, "destination": sink})
    bench.run(7200)
    assert sum(bench.got(sink)) == pytest.approx(8)


@pytest.mark.parametrize(
    ("values", "note"),
    [(["on", "1.5"], "text"), ([{"p": 1}, {"p": 2}], "dicts"), ([1, [2]], "lists")],
)
def test_other_payloads_are_listed_and_left_alone(audit, bench, values, note):
    sink = bench.sink()
    row = one_row(audit, bench, bench.source(values), sink, "a", 7200)
    assert (row.from_step, row.method, row.note) == (3600, "", f"left alone: {note}")
    assert bench.got(sink)[-1] == values[-1]


@pytest.mark.filterwarnings("ignore:A connection between")
def test_events_that_overwrite_each_other_show(audit, bench):
    source = bench.source([], type="event-based", e_kwh={10: 1, 20: 2, 1000: 5})
    row = one_row(audit, bench, source, bench.sink(), "e_kwh", 2700)
    assert (row.energy_sent, row.energy_received, row.note) == (8, 7, "left alone: events")


@pytest.mark.parametrize(
    ("values", "advice"),
    [([True, False] * 4, "samples it too: make the kind mean"), ([1.5, 2] * 4, "is a guess")],
)
def test_a_row_that_run_may_not_put_right_says_what_to_change(audit, bench, values, advice):
    row = one_row(audit, bench, bench.source(values, 900), bench.sink(3600), "a", 7200)
    assert advice in row.note


def test_a_switch_is_a_step(audit, bench):
    assert (
        one_row(audit, bench, bench.source([True, False]), bench.sink(), "a", 7200).kind == "step"
    )


@pytest.mark.skipif(not HAS_TRANSFORM, reason="since mosaik 3.5")
def test_a_transform_is_no_loss_and_is_called_no_more_often(audit, make_bench):
    bench, calls = make_bench(), []
    source, sink = bench.source([2, 6]), bench.sink()
    row = one_row(
        audit, bench, source, sink, "a", 7200, transform=lambda v: calls.append(v) or 9 * v
    )
    assert (row.energy_sent, row.energy_error_percent, len(calls)) == (8, 0, 8)
    assert bench.got(sink) == [18] * 4 + [54] * 4


def test_many_entities_are_one_row(audit, bench):
    sources, sink = bench.simulator(step=900), bench.sink(3600)
    for size in range(50):
        bench.world.connect(sources.Thing(sends={"a": {0: size, 900: 3 * size}}), sink, "a")
    bench.run(3600)
    (row,) = audit.links().itertuples()
    assert (row.links, row.energy_error_percent) == (50, pytest.approx(100 * (1 / 2.5 - 1)))


def test_memory_does_not_grow_with_time():
    def peak_bytes(steps):
        tracemalloc.start()
        tally = Tally(2000, events=False)
        for time in range(steps):
            tally.add(time, [float(time)] * 2000)
        assert tally.totals(steps, 1).held == 2000 * sum(range(steps))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(500) < 1.1 * peak_bytes(50) < 2e6
