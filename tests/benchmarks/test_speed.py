"""The `speed` table has every method. Nothing is timed."""

from finestep.benchmarks import speed
from finestep.benchmarks.manual.speed import markdown
from finestep.benchmarks.setting import Setting
from finestep.benchmarks.speed import grids
from finestep.benchmarks.speed.inputs import DAY, DECADE, THOUSAND, YEAR
from finestep.benchmarks.speed.timing import TENTH
from finestep.resamplers import GAP_METHODS, METHODS


def test_every_method_is_timed_through_every_interface(tmp_path):
    table = speed.run(Setting(None, "quick", tmp_path))["speed"]
    assert (table.seconds > 0).all()
    cases = table.groupby("interface").case.agg(set)
    assert {*METHODS, *(f"fill_gaps, {name}" for name in GAP_METHODS)} <= cases["library"]
    assert set(METHODS) <= cases["mosaik"]
    assert {f"upsample, {name}" for name in METHODS} <= cases["command line"]
    assert {"resample, irregular log", "auto, observed", grids.CASE} <= cases["library"]
    assert {"resample", "audit", "run", grids.CASE} <= cases["command line"]
    spline = table[(table.interface == "library") & (table.case == "spline")]
    sizes = spline.groupby("against")["size"].agg(set)
    assert {DAY, YEAR, DECADE, THOUSAND} <= sizes["pandas cubic"]
    assert sizes[TENTH] == {DECADE, THOUSAND}
    assert (spline.memory_mb > 0).all()
    assert "| spline | pandas cubic |" in markdown(table)
