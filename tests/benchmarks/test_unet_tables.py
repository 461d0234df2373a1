"""The circuit against physics, the networks against Table 7, and both tables on made-up data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ttest_rel

from finestep.benchmarks.__main__ import main
from finestep.benchmarks.unet import records, sizes, vehicle
from finestep.benchmarks.unet.circuit import POINTS, Converter
from finestep.benchmarks.unet.records import Adc, Records

IDEAL = Adc(np.zeros((4, 1)), np.ones((4, 1)), 0)


@pytest.mark.parametrize("load_a", [31, 16, 1])
def test_the_circuit_keeps_energy_and_charge(load_a):
    circuit = Converter(load_a)
    states = circuit.steady()
    assert_allclose(states[-1], states[0], atol=1e-4)
    i1, i2, _, _, vout = states[:-1].T
    bridge_v = np.array([circuit.bridge_v(time_s) for time_s in circuit.period_s[:-1]])
    lost_w = circuit.tank_ohm * (i1**2 + i2**2) + circuit.diode_v * np.abs(i2)
    assert (bridge_v * i1).mean() == pytest.approx((vout * load_a + lost_w).mean(), rel=1e-3)
    assert circuit.signals()[2].mean() == pytest.approx(load_a, rel=1e-3)


def test_the_tank_rings_at_its_resonant_frequency():
    # With a silent bridge and a shorted output, the two tanks ring in series.
    circuit = Converter(0, input_v=0, diode_v=0, tank_ohm=0, output_f=1e3)
    times_s = np.linspace(0, 80e-6, 8000)
    current_a = circuit.run(np.array([0, 0, 10, -10, 0.0]), times_s)[:, 0]
    rising_s = times_s[1:][np.diff(np.sign(current_a)) > 0]
    assert 1 / np.diff(rising_s).mean() == pytest.approx(248_558, rel=1e-3)  # 1.64 µH and 250 nF


@pytest.mark.parametrize(("load_a", "published_v"), [(31, (-200, 300)), (1, (29, 72))])
def test_the_primary_capacitor_swings_as_in_the_paper(load_a, published_v):
    vc1_v = Converter(load_a).signals()[3]
    assert_allclose([vc1_v.min(), vc1_v.max()], published_v, atol=4)


def test_the_presets_have_the_sizes_of_table_7():
    assert sizes.parameters("plain") == 10_825_544
    assert sizes.parameters("dual") == pytest.approx(37_984_700, rel=2e-4)


@pytest.mark.parametrize("factor", [6, 36])
def test_coprime_sampling_restores_any_wave_and_fourier_a_slow_one(factor):
    rng = np.random.default_rng(0)
    rough = Records.of(rng.normal(size=(2, 4, POINTS)), factor, IDEAL, False, rng)
    assert_allclose(records.coprime(rough, IDEAL, rng), rough.fine)
    waves = np.tile(np.sin(4 * np.pi * np.arange(POINTS) / POINTS), (2, 4, 1))
    slow = Records.of(waves, factor, IDEAL, False, rng)
    assert_allclose(records.fourier(slow), slow.fine, atol=1e-9)
    assert_allclose(slow.unframed(slow.frame(slow.fine).to_numpy().T), slow.fine)


def test_the_converter_table(tmp_path):
    main("converter", None, "quick", tmp_path)
    table = pd.read_csv(tmp_path / "converter.csv").set_index(["protocol", "method"])
    ours = table.loc["unseen loads, 36x"]
    assert ours.mae_over_interpolation[["linear", "cubic", "Fourier"]].min() == 1
    # It samples every point, so the ADC's noise is all of its error.
    assert ours.rmse_percent["coprime sampling"] == pytest.approx(0.2, rel=0.1)
    assert table.worst_mae_percent["as published", "unet"] == 0.4
    assert set(pd.read_csv(tmp_path / "converter_loads.csv").load_a) == {23.5, 8.5}
    assert "One period at 8.5 A" in (tmp_path / "converter.html").read_text("utf-8")


def test_the_vehicle_table(tmp_path, monkeypatch):
    rng, time_s, trips = np.random.default_rng(0), np.arange(1080) / 2, []
    for number in range(4):
        speed, amps = 50 + 20 * np.sin(time_s / (9 + number)), rng.normal(0, 30, len(time_s))
        columns = {
            "trip": f"A{number}",
            "time_s": time_s,
            "speed_kmh": speed,
            "elevation_m": 500 + rng.normal(0, 1, len(time_s)).cumsum(),
            "battery_a": amps,
            "battery_v": 380 + amps / 10,
            "torque_nm": -amps * 50 / speed,
            "soc_pct": rng.uniform(40, 90) - time_s / 100,
        }
        trips.append(pd.DataFrame(columns))
    (tmp_path / "other").mkdir()
    pd.concat(trips).to_csv(tmp_path / "other" / "ev_bmwi3_100ms.csv.gz", index=False)
    main("vehicle", tmp_path, "quick", tmp_path)

    table = pd.read_csv(tmp_path / "vehicle.csv").set_index(["protocol", "method"])
    assert table.mae_percent_battery_v[vehicle.HELD_OUT, "ridge"] < 0.01
    assert table.mae_percent["as published", "TS-p2pGAN"] == pytest.approx(1.045, abs=1e-3)
    by_trip = pd.read_csv(tmp_path / "vehicle_trips.csv").query("protocol == @vehicle.PAPER")
    pairs = by_trip.pivot_table("mae_percent", "trip", "method")
    assert len(pairs) == 4
    p = ttest_rel(pairs.unet, pairs.ridge).pvalue
    assert table.p_mae[vehicle.PAPER, "ridge"] == pytest.approx(p)
    assert "violin" in (tmp_path / "vehicle.html").read_text("utf-8")

    # No fold learns from a trip that it is scored on.
    seen, fit = [], vehicle.fit
    monkeypatch.setattr(vehicle, "fit", lambda *a, **o: seen.append(o["fine"]) or fit(*a, **o))
    read = vehicle.read_trips(vehicle.Setting(tmp_path, "quick", tmp_path))
    scored = {row["case"] for row in vehicle._rows(read, "ridge", 1, {})}
    assert scored == {"A1"}
    assert seen[0].soc_pct.count() == 3 * 540
    assert not seen[0].soc_pct.isin(read["A1"].soc_pct).any()


def test_missing_trips_are_named(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main("vehicle", tmp_path, "quick", tmp_path)
    assert "ev_bmwi3_100ms.csv.gz is missing" in capsys.readouterr().err
