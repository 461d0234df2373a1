"""A world leaves the garbage collector as it found it."""

import gc

from finestep.adapters.resampler.garbage import collecting_less_often
from finestep.benchmarks.speed import worlds


def test_the_collector_waits_longer_only_while_the_world_runs(monkeypatch):
    before, during = gc.get_threshold(), []
    monkeypatch.setattr(worlds.Sink, "advance", lambda *_: during.append(gc.get_threshold()[0]))
    for between in ("Resampler", "connect"):
        worlds.run_world(between, entities=5, hours=1, method="hold")
        assert gc.get_threshold() == before
    assert min(during) > before[0]


def test_simulators_may_end_in_any_order():
    before = gc.get_threshold()
    first, second = collecting_less_often(10), collecting_less_often(700)
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert gc.get_threshold() == before


def test_a_collector_that_is_off_stays_off():
    before = gc.get_threshold()
    gc.set_threshold(0)
    try:
        with collecting_less_often(10):
            assert gc.get_threshold()[0] == 0
    finally:
        gc.set_threshold(*before)
