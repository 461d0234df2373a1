"""The tables of worlds. `.ci/versions` installs the simulators that the real ones need."""

from importlib.util import find_spec

import numpy as np
import pytest

from finestep.benchmarks import audit, downsampling
from finestep.benchmarks.audit import overhead
from finestep.benchmarks.setting import Setting


@pytest.mark.skipif(find_spec("midas") is None, reason="needs the extra `worlds`")
@pytest.mark.parametrize(("name", "rows"), list(zip(audit.WORLDS, (10, 8, 8), strict=True)))
def test_a_real_world_is_audited_and_mended_unedited(tmp_path, name, rows):
    found = audit.measure(audit.WORLDS[name], tmp_path, days=1, repeats=1)
    assert found["rows"] == found["mended_rows"] == rows
    assert found["audit_changes"] == 0 < found["mending_changes"]
    assert found["same_keys"]
    assert found["mended_energy_error_percent"] < found["energy_error_percent"]


def test_each_way_of_downsampling_is_scored_against_the_time_of_arrival():
    fine = np.random.default_rng(0).uniform(1, 2, (1, 50, 4))
    truth = fine[0].mean(1)
    late, sampled = np.r_[fine[0, 0, 0], truth[:-1]], fine[0, :, 0]
    ratios = {row["way"]: row["rmse_ratio"] for row in downsampling.scores(fine)}
    assert ratios["previous"] == pytest.approx(
        np.linalg.norm(late - truth) / np.linalg.norm(sampled - truth)
    )
    assert ratios["ahead"] == pytest.approx(0)


def test_the_overhead_table_times_every_case(tmp_path):
    table = overhead.run(Setting(None, "quick", tmp_path))["overhead"]
    assert {"audit", "run", "connect, auto", "connect, carry"} <= set(table.case)
    assert (table.time_ratio > 0).all()
