import numpy as np
import pandas as pd
import pytest

from finestep.adapters.kind_names import kind_from_name
from finestep.resamplers import InputError

HEADERS = {
    "mean": [
        "load_kw",
        "P # [W]",
        "activePowerKW",
        "Globalstrahlung [W/m²]",
        "ghi_wm2",
        "Day-ahead Total Load Forecast [MW]",
        "Energy demand (kW)",
        "Wirkleistung",
        "flow (m³/h)",
        "MWh/h",
        "battery_kw",
    ],
    "sum": [
        "energy_kwh",
        "Verbrauch (kWh)",
        "consumptionKWh",
        "Netzlast [MWh] Originalauflösungen",
        "Import tariff 1 kWh",
        "Battery discharge (Wh)",
        "rain (mm)",
        "gas m³",
        "irradiation (Wh/m2)",
        "cost_eur",
        "energy",
    ],
    "step": [
        "price",
        "price_eur_per_mwh",
        "Belgien [€/MWh]",
        "Arbeitspreis ct/kWh",
        "eur_mwh",
        "Unit rate (p/kWh)",
        "SpotPriceDKK",
        "LMP ($/MWh)",
        "dispatch_mw",
        "Fahrplan [kW]",
        "p_set",
        "carbon intensity gCO2eq/kWh",
    ],
    "instant": ["temperature_2m (°C)", "Luftfeuchtigkeit [%]", "wind speed (m/s)", "wind (km/h)"],
    "angle": ["wind_direction_10m (°)", "Windrichtung"],
    "stored": ["soc_mwh", "state_of_charge", "Stored energy [MWh]", "battery level kWh"],
    "stored or sum": ["battery_kwh", "Speicher [MWh]", "store_e_mwh"],
    "step or sum": ["EUR"],
    "mean or sum": ["Power consumption"],
    None: ["value", "GS_10", "column_2", "west", "Electricity 1 (Low Tariff)", "spot", "Gas"],
}
MORE_HEADERS = {
    "mean": [
        "p_mw",
        "q_mvar",
        "P[MW]",
        "P",
        "Q_in",
        "p_max_pu",
        "load",
        "GHI",
        "Stromverbrauch [kW]",
    ],
    "sum": [
        "e_kwh",
        "E_el",
        "Verbruik",
        "Consommation",
        "Usage",
        "Facility [J](Hourly)",
        "ssrd (J m**-2)",
    ],
    "instant": ["vm_pu", "Vm", "T_amb", "temp_c", "loading_percent", "moisture (m³/m³)", "U [V]"],
    "angle": ["va_degree"],
    "stored": ["soc", "soc_percent"],
    "step": ["price", "Tariff (EUR)", "p_set_mw"],
}


@pytest.mark.parametrize(("kind", "headers"), [*HEADERS.items(), *MORE_HEADERS.items()])
def test_what_a_header_settles(kind, headers):
    assert {header: kind_from_name(header) for header in headers} == dict.fromkeys(headers, kind)


def table(**columns):
    frame = pd.DataFrame(columns)
    return frame.set_axis(pd.date_range("2024-01-01", periods=len(frame), freq="h")).to_csv()


@pytest.mark.parametrize(
    "text",
    [
        "time,a\n,kWh\n{}",
        "time,a\n[UTC],[kWh]\n{}",
        "Consumption in kWh\ntime,a\n{}",
        "Unit: kWh\ntime,a\n{}",
        "time,a\n{}\na: what was used (kWh)\n",
    ],
)
def test_a_unit_beside_the_header(read, text):
    assert read(text.format("2024-01-01 00:00,3\n2024-01-01 01:00,2\n")).kinds == {"a": "sum"}


def test_a_title_may_make_prices_of_the_columns(read):
    assert read("Spot in EUR/MWh\n" + table(NO1=[3, 1, 2])).kinds == {"NO1": "step"}


def test_an_open_header_is_asked_about(read):
    text = table(battery_kwh=[3, 1, 2], load_kw=[1, 2, 1])
    with pytest.raises(InputError, match="--kind 'battery_kwh=stored' or --kind 'battery_kwh=sum'"):
        read(text)
    assert read(text, kind={"battery*": "stored"}).kinds == {
        "battery_kwh": "stored",
        "load_kw": "mean",
    }


def test_one_kind_for_all_beats_every_word_and_spares_the_units_beside_them(read):
    text = table(**dict.fromkeys(["load", "dispatch", "eur_mwh", "p_kw", "t_°C"], (3, 1, 2)))
    assert list(read(text, kind="sum").kinds.values()) == ["sum", "sum", "step", "mean", "instant"]
    assert read(text, kind={"eur_mwh": "mean"}).kinds["eur_mwh"] == "mean"
    assert read(text, kind="mean", columns="eur_mwh").kinds == {"eur_mwh": "mean"}
    assert read(text, kind="sum", columns="p_kw,eur_mwh").kinds == {
        "p_kw": "sum",
        "eur_mwh": "step",
    }


def test_a_title_s_unit_beats_a_word_for_use_and_questions_one_for_power(read):
    assert read("Werte in kW\n" + table(Verbrauch=[3, 1, 2])).kinds == {"Verbrauch": "mean"}
    with pytest.raises(InputError, match="--kind mean"):
        read("Total (kWh)\n" + table(power=[3, 1, 2]), default_kind=None)


@pytest.mark.parametrize("name", ["total_kwh", "Energy (MWh)"])
def test_a_rising_morning_is_not_taken_for_a_meter(read, name):
    with pytest.raises(InputError, match="cumulative or sum"):
        read(
            table(
                **{
                    name: [1, 2, 4, 7, 9, 12, 13]
                    if "total" in name
                    else 4e4 + USE[:9].cumsum() * 90
                }
            )
        )


def test_identifiers_and_coordinates_are_left_out(read):
    numbers = {"EAN": 871000000000000011, "Meter No": 12, "lat": 52.5, "site": 10000001}
    reading = read(table(kwh=[3, 1, 2], **{"Meter 1": [5, 5, 5]}, **numbers))
    assert list(reading.frame) == ["kwh", "Meter 1"]
    assert "'EAN', 'Meter No', 'lat', 'site'" in " ".join(reading.notes)


USE = np.random.default_rng(0).uniform(0, 2, 72).round(3)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("energy_kwh", USE.cumsum(), "cumulative"),
        ("gas", 1500 + USE.cumsum(), "cumulative"),
        ("Zählerstand [kWh]", [5, 6, 8], "cumulative"),
        ("import_kwh", [41200, 41201, 41202, 41203], "cumulative"),
        ("yield today kWh", USE.reshape(3, 24).cumsum(1).ravel(), "cumulative"),
        ("energy_kwh", USE, "sum"),
        ("energy_kwh", range(72), "sum"),
        ("total_kwh", [1, 2, 4, 7], "sum"),
        ("meter reading kWh", USE, "sum"),
        ("load_kw", USE.cumsum(), "mean"),
        ("battery_kw", [50, 50, 0, -50, -20, 50], "step"),
        ("battery", [50, 50, 0, -30, -20, 10], "step"),
        ("p_kw", [50, 50, 0, -50, -20, 10], "step"),
        ("p_kw", np.sin(np.arange(48) * np.pi / 12).round(3), "mean"),
        ("battery_kw", USE - 1.1, "mean"),
    ],
)
def test_what_the_values_show(read, name, values, kind):
    assert read(table(**{name: values})).kinds == {name: kind}
