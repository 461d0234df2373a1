from copy import deepcopy

import numpy as np
import pandapower
import pandas as pd
import pytest

from finestep.resamplers import downsample


@pytest.fixture(scope="session")
def _street():
    net = pandapower.create_empty_network()
    buses = [pandapower.create_bus(net, kv) for kv in (20, 0.4, 0.4, 0.4, 0.4)]
    pandapower.create_ext_grid(net, buses[0])
    pandapower.create_transformer(net, 0, 1, "0.25 MVA 20/0.4 kV")
    for first, second in ((1, 2), (2, 3), (1, 4)):
        pandapower.create_line(net, first, second, 0.1, "NAYY 4x50 SE")
    pandapower.create_load(net, 2, 0.03, 0.01, name="House 1")
    pandapower.create_load(net, 3, 0.011, name="Wallbox 1", sn_mva=0.011)
    pandapower.create_sgen(net, 4, 0.02, name="PV 1")
    pandapower.create_storage(net, 4, 0, 0.01, name="Storage 1")
    return net


@pytest.fixture
def net(_street):
    """Line 0 feeds a house and, through line 1, a wallbox. Line 2 has PV and its storage."""
    return deepcopy(_street)


@pytest.fixture
def quarters():
    """Six days in MW, with a column for each element of `net`."""
    index = pd.date_range("2025-06-02", periods=6 * 96, freq="15min", tz="UTC", name="time")
    rng, hour = np.random.default_rng(0), (index.hour + index.minute / 60).to_numpy()
    sun = np.sin((hour - 6) * np.pi / 12).clip(0) * rng.uniform(0.4, 1, len(index))
    # It charges for three quarters each evening, and never for a whole hour.
    start_h = np.repeat([18.5, 19.75, 17.25, 18.5, 20.5, 17.5], 96)
    columns = {
        "House 1": 0.01 * rng.lognormal(0, 0.5, len(index)),
        "Wallbox 1": 0.011 * ((hour >= start_h) & (hour < start_h + 0.75)),
        "PV 1": 0.02 * sun,
        "Storage 1": 0.004 * np.sin((hour - 6) * np.pi / 12),
    }
    return pd.DataFrame(columns, index)


@pytest.fixture
def hours(quarters):
    return downsample(quarters, "1h")
