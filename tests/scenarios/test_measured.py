"""Measured data in the place of a grid's profiles."""

import numpy as np
import pandas as pd
import pvlib
import pytest
from numpy.testing import assert_allclose

from finestep.resamplers import InputError
from finestep.scenarios.case import rural_case
from finestep.scenarios.measured import pvdaq_plant, with_measured
from finestep.scenarios.options import CaseOptions, read_case


def peaks_kw(case):
    elements = case.feeder.elements
    return (elements.p_kw * elements.profile.map(case.feeder.profiles.abs().max())).to_numpy()


def test_the_default_plant_is_whole_and_has_germanys_solar_noon_in_every_month():
    power = pvdaq_plant().iloc[:, 0]
    assert power.notna().all()
    lit = (power.index[power > 20] + pd.Timedelta("7.5min")).to_series()
    ends = lit.groupby(lit.dt.floor("D")).agg(["min", "max"])
    middle = ends["min"] + (ends["max"] - ends["min"]) / 2
    noon = pvlib.solarposition.sun_rise_set_transit_spa(ends.index, 53, 11).transit
    late_h = ((middle - noon).dt.total_seconds() / 3600).groupby(ends.index.month).median()
    assert late_h.abs().max() < 0.4


def test_measured_pv_changes_the_detail_and_not_the_size():
    own, measured = rural_case(), read_case(CaseOptions(pv="pvdaq"))
    assert measured.has_measured_pv and not own.has_measured_pv
    assert "PVDAQ" in measured.notes[0]
    assert_allclose(peaks_kw(measured), peaks_kw(own))
    halved = read_case(CaseOptions(pv="pvdaq", pv_scale=0.5))
    assert_allclose(peaks_kw(halved), peaks_kw(own) * np.where(own.feeder.elements.is_pv, 0.5, 1))


@pytest.mark.parametrize("target", ["heat pump", "Soil_Alternative_2_pload"])
def test_a_measured_load_keeps_its_weekdays_and_its_local_time(target):
    index = pd.date_range("2019", "2020", freq="15min", tz="Europe/Berlin", inclusive="left")
    measured = pd.DataFrame({"kw": 1.0 + 24 * index.dayofweek + index.hour}, index)
    own = rural_case("2016-03-20", 14)  # the clock changes in another week than in 2019
    case = with_measured(own, target, measured, "a file")
    share = case.feeder.profiles.filter(like="measured").iloc[:, 0][case.index]
    assert_allclose(168 * share, 1 + 24 * case.index.dayofweek + case.index.hour)
    assert_allclose(peaks_kw(case), peaks_kw(own))


def test_what_the_grid_lacks_is_named_with_what_it_has():
    with pytest.raises(InputError, match=r"no 'charger'.*heat pump.*H0-A_pload"):
        with_measured(rural_case(), "charger", pvdaq_plant(), "a file")
