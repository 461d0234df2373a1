"""The `speed` table has every method, and the manual shows the published run. Nothing is timed."""

from pathlib import Path

import pandas as pd

from finestep.benchmarks import speed
from finestep.benchmarks.setting import Setting
from finestep.benchmarks.speed.__main__ import markdown
from finestep.benchmarks.speed.inputs import DAY, DECADE, THOUSAND, YEAR
from finestep.benchmarks.speed.timing import TENTH
from finestep.resamplers import GAP_METHODS, METHODS

DOCS = Path(__file__).parents[2] / "docs"


def test_every_method_is_timed_through_every_interface(tmp_path):
    table = speed.run(Setting(None, "quick", tmp_path))["speed"]
    assert (table.seconds > 0).all()
    cases = table.groupby("interface").case.agg(set)
    assert {*METHODS, *(f"fill_gaps, {name}" for name in GAP_METHODS)} <= cases["library"]
    assert set(METHODS) <= cases["mosaik"]
    assert {f"upsample, {name}" for name in METHODS} <= cases["command line"]
    spline = table[(table.interface == "library") & (table.case == "spline")]
    sizes = spline.groupby("against")["size"].agg(set)
    assert {DAY, YEAR, DECADE, THOUSAND} <= sizes["pandas cubic"]
    assert sizes[TENTH] == {DECADE, THOUSAND}
    assert (spline.memory_mb > 0).all()
    assert "| spline | pandas cubic |" in markdown(table)


def test_the_manual_shows_the_published_run():
    figures = markdown(pd.read_csv(DOCS / "results" / "speed.csv"))
    assert figures in (DOCS / "speed.md").read_text("utf-8")
