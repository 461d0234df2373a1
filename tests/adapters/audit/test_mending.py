from contextlib import suppress

import mosaik
import numpy as np
import pytest
from numpy.testing import assert_allclose

from finestep.adapters import connect
from finestep.adapters.audit import Rule, mend, observe
from finestep.adapters.mosaik_internals import HAS_TRANSFORM
from finestep.resamplers import InputError

UP = {"from_step": 3600, "to_step": 900}
DOWN = {"from_step": 900, "to_step": 3600}
VALUES = np.random.default_rng(0).uniform(1, 9, 48).tolist()


def plain(bench, values, steps, until, **options):
    source, sink = bench.source(values, steps["from_step"]), bench.sink(steps["to_step"])
    bench.world.connect(source, sink, "a", **options)
    bench.run(until)
    assert bench.factories[sink.sid].sources() == {source.full_id}
    assert set(bench.world.entity_graph) == {source.full_id, sink.full_id}
    return bench.got(sink)


@pytest.mark.parametrize("cache", [True, False])
@pytest.mark.parametrize("kind", ["mean", "sum", "instant", "step"])
@pytest.mark.parametrize(
    ("steps", "method"),
    [(UP, "realistic"), (DOWN, "carry"), (DOWN, "previous"), (DOWN | {"to_step": 600}, "auto")],
)
def test_a_rule_gives_the_numbers_of_connect(make_bench, cache, kind, steps, method):
    until, bench = 24 * steps["from_step"], make_bench(cache=cache)
    source, sink = bench.source(VALUES, steps["from_step"]), bench.sink(steps["to_step"])
    connect(bench.world, source, sink, "a", kind=kind, method=method, **steps)
    bench.run(until)
    with mend([Rule("time-based1-*", "a", kind=kind, method=method, **steps)]):
        assert_allclose(plain(make_bench(cache=cache), VALUES, steps, until), bench.got(sink))


def test_the_first_rule_that_fits_decides_and_an_audit_sees_the_result(bench):
    rules = [Rule("*", "a", leave_alone=True), Rule("*", **UP)]
    with observe() as audit, mend(rules):
        source, sink = bench.source([2, 6], e_kwh=[2, 6]), bench.sink()
        bench.world.connect(source, sink, "a", "e_kwh")
        bench.run(7200)
    assert bench.got(sink) == [2] * 4 + [6] * 4
    assert sum(bench.got(sink, "e_kwh")) == pytest.approx(8)
    assert list(audit.links().energy_error_percent) == [0, 0]


def test_a_shifted_link_keeps_its_initial_data_and_its_energy(make_bench):
    bench = make_bench()
    with mend([Rule("*", kind="sum", **UP)]):
        got = plain(bench, [2, 6, 3], UP, 8100, time_shifted=True, initial_data={"a": 7})
    assert_allclose([got[0], sum(got[1:5]), sum(got[5:])], [7, 2, 6])


@pytest.mark.skipif(not HAS_TRANSFORM, reason="since mosaik 3.5")
def test_a_transform_is_kept(bench):
    with mend([Rule("*", kind="sum", **UP)]):
        assert sum(plain(bench, [2, 6], UP, 7200, transform=lambda v: 9 * v)) == pytest.approx(72)


def test_a_gap_arrives_as_it_did(bench):
    with mend([Rule("*", kind="sum", method="hold", **UP)]):
        got = plain(bench, [4, None, np.nan, 8], UP, 4 * 3600)
    np.testing.assert_equal(got[::4], [1, None, np.nan, 2])


@pytest.mark.skipif(not hasattr(mosaik.World, "group"), reason="since mosaik 3.3")
def test_a_loop_in_a_group_is_mended_both_ways(bench):
    rules = [Rule("*1-0", kind="sum", **UP), Rule("*2-0", kind="sum", method="previous", **DOWN)]
    with mend(rules):
        with bench.world.group():
            coarse, fine = bench.source([2, 6, 0, 0]), bench.source([1] * 4 + [0] * 12, 900)
        bench.world.connect(coarse, fine, ("a", "b"))
        bench.world.connect(fine, coarse, ("a", "b"), weak=True, initial_data={"a": 0})
        bench.run(4 * 3600)
    assert (sum(bench.got(fine, "b")), sum(bench.got(coarse, "b"))) == pytest.approx((8, 4))


def test_a_rule_that_fits_no_link_is_an_error_before_the_first_step(bench):
    source, sink = bench.source([1]), bench.sink()
    rule = Rule(source.sid, "b", sink.sid, "a", **UP)
    with pytest.raises(InputError, match=r"matches no link. Did you mean .*\.a -> "), mend([rule]):
        bench.world.connect(source, sink, "a")
        bench.run(3600)
    assert bench.log(sink) == {}


@pytest.mark.parametrize("wrong", [{"from_step": 1800}, {"from_step": 7200}, {"to_step": 1800}])
def test_a_wrong_step_is_an_error_even_if_the_script_swallows_it(bench, wrong):
    with (
        pytest.raises(InputError, match=next(iter(wrong))),
        mend([Rule("*", kind="sum", **UP | wrong)]),
        suppress(Exception),
    ):
        plain(bench, VALUES, UP, 6 * 3600)


def test_a_rule_for_a_world_that_never_runs_is_an_error(make_bench):
    with pytest.raises(InputError, match="for world 2"), mend([Rule("*", world=2, **UP)]):
        assert plain(make_bench(), [2, 6], UP, 7200) == [2] * 4 + [6] * 4
