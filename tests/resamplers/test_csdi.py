import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from finestep.resamplers import InputError, downsample, draws, fit, upsample
from finestep.resamplers.core.scores import crps, mae, rmse
from finestep.resamplers.upsamplers.csdi.sizes import Gain


@pytest.fixture(scope="module")
def site(house):
    """A house, whose detail is large, and a smooth plant, whose detail is small."""

    def make(seed, days):
        load_kw, hours = house(seed, days), np.arange(96 * days) / 4
        noise = np.random.default_rng(seed).normal(0, 1, len(hours))
        haze = 1 + 0.05 * np.convolve(noise, np.hanning(12), "same")
        return pd.DataFrame(
            {"load_kw": load_kw, "pv_kw": np.sin(hours * np.pi / 12).clip(0) * haze}
        )

    return make


@pytest.fixture(scope="module")
def model(site, tmp_path_factory):
    known, path = site(0, 28), tmp_path_factory.mktemp("csdi") / "model"
    fit("csdi", downsample(known, "1h"), "15min", fine=known, steps=200).save(path)
    return path


def test_it_learns_the_spread_of_a_house(site, model):
    later = site(1, 7).load_kw
    hours = downsample(later, "1h")
    drawn = np.array(draws(hours, "15min", 6, method=model))
    assert crps(drawn, later) < 0.85 * mae(np.repeat(hours, 4), later)
    assert np.abs(np.diff(drawn)).mean() == pytest.approx(later.diff().abs().mean(), rel=0.3)


def test_unlike_series_each_get_their_own_detail(site, model):
    later = site(1, 14)
    hours = downsample(later, "1h")
    drawn, spline = (upsample(hours, "15min", method=each) for each in (model, "spline"))
    for name in later:
        true_detail = rmse(later[name], spline[name])
        assert rmse(drawn[name], spline[name]) == pytest.approx(true_detail, rel=0.25)


def test_columns_that_move_together_are_drawn_together(site, model):
    hours = downsample(site(1, 14).load_kw, "1h")
    twins = pd.DataFrame({"a": hours, "b": hours})

    def gap(**options):
        drawn = upsample(twins, "15min", method=model, **options)
        return rmse(drawn.a, drawn.b)

    assert gap() < 0.5 * gap(groups=False)


def test_the_gain_is_a_poisson_regression():
    rng = np.random.default_rng(0)
    features, exposure = rng.normal(size=(20_000, 2)), rng.uniform(1, 2, 20_000)
    sizes = 0.7 * np.exp(features @ [0.3, -0.1])
    gain = Gain.fit(features, exposure * (sizes * rng.normal(size=20_000)) ** 2, exposure)
    assert_allclose([gain.size, *gain.slopes], [0.7, 0.3, -0.1], atol=0.02)
    assert gain(np.array([100, 0])) == gain(np.array([features[:, 0].max(), 0]))


def test_it_needs_fine_data(house):
    hours = downsample(house(0), "1h")
    with pytest.raises(InputError, match=r"Fit it with fit\('csdi', data, to, fine=fine\)"):
        upsample(hours, "15min", method="csdi")
    with pytest.raises(InputError, match="Give some as `fine`"):
        fit("csdi", hours, "15min")
    with pytest.raises(InputError, match="too short"):
        fit("csdi", hours, "15min", fine=house(0).iloc[:20])
