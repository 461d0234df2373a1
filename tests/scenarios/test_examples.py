import pytest
from numpy.testing import assert_allclose

from finestep.scenarios.examples import csv_to_grid, heat_and_grid


def test_other_peoples_simulators_get_each_hours_energy(tmp_path):
    hours = csv_to_grid.made_up_hours()
    hours.to_csv(tmp_path / "hours.csv")
    quarters = csv_to_grid.run(tmp_path / "hours.csv")
    on_bus_mw = (quarters.bus_mw + quarters.pv_mw).to_numpy().reshape(-1, 4)
    assert_allclose(on_bus_mw.mean(1), hours.load_mw, rtol=1e-9)
    assert on_bus_mw[41, 3] > 1.05 * on_bus_mw[41, 0]  # it rises towards the second evening
    assert quarters.pv_mw.max() > 0.01


@pytest.mark.filterwarnings("error::UserWarning:mosaik")
def test_heat_and_grid_count_the_same_energy():
    energy = heat_and_grid.run()
    for part in ("pump", "boiler"):
        assert energy[f"{part}, heat side"].sum() > 0.1
        assert_allclose(energy[f"{part}, heat side"], energy[f"{part}, grid side"], atol=1e-12)
