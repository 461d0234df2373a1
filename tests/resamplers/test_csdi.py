import numpy as np
import pytest

from finestep.resamplers import InputError, downsample, draws, fit, upsample
from finestep.resamplers.core.scores import crps, mae


def test_it_learns_the_spread_of_a_house(house, tmp_path):
    known, later = house(0), house(1, days=7)
    fit("csdi", downsample(known, "1h"), "15min", fine=known, steps=250).save(tmp_path / "model")
    hours = downsample(later, "1h")
    drawn = np.array(draws(hours, "15min", 6, method=tmp_path / "model"))
    assert crps(drawn, later) < 0.85 * mae(np.repeat(hours, 4), later)
    assert np.abs(np.diff(drawn)).mean() == pytest.approx(later.diff().abs().mean(), rel=0.3)


def test_it_needs_fine_data(house):
    hours = downsample(house(0), "1h")
    with pytest.raises(InputError, match=r"Fit it with fit\('csdi', data, to, fine=fine\)"):
        upsample(hours, "15min", method="csdi")
    with pytest.raises(InputError, match="Give some as `fine`"):
        fit("csdi", hours, "15min")
    with pytest.raises(InputError, match="too short"):
        fit("csdi", hours, "15min", fine=house(0).iloc[:20])
