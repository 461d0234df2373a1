"""The `vehicle` table: charge, voltage, torque and acceleration of a car from its other signals."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, cast

import numpy as np
import pandas as pd

from finestep.adapters.output.page import Section, write_page
from finestep.adapters.output.violins import violins
from finestep.resamplers import fit, upsample
from finestep.resamplers.core import Array, Task
from finestep.resamplers.upsamplers.unet import PAPER_LENGTH, Unet, UnetSettings

from ..parallel import Row, rows_of
from ..setting import Setting
from . import comparison
from .comparison import NETWORKS

# The file's battery power is left out: over the current, it is the voltage.
INPUTS = ["speed_kmh", "elevation_m", "battery_a"]
TARGETS = ["soc_pct", "battery_v", "torque_nm", "acceleration_ms2"]
PAPER, HELD_OUT = "paper's split", "trips held out"
FOLDS = 4
_PAPERS_WINDOWS = {"split": "windows", "window": PAPER_LENGTH}
# The paper's split rewards learning by heart, and these sizes were chosen by the training loss.
_BY_HEART: dict[str, Any] = {"steps": 5000, "batch": 8, "ripples": 5, "learning_rate": 1e-2}
# The default sizes for synthesis were chosen on most of these trips. Those for a device's channels
# were chosen on the converter, and have seen none.
UNTUNED = asdict(UnetSettings.of("signals", factor=1))

Trips = dict[str, pd.DataFrame]
Pairs = dict[str, tuple[Array, Array]]  # by trip: estimate and truth (targets, pieces, steps)


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    trips = read_trips(setting)
    quick: dict[str, Any] = {"steps": 2, "width": 4, "layers": 1, "batch": 2}
    by_windows = setting.pick(quick, _BY_HEART, {"preset": "paper"})
    by_trips = setting.pick(quick, UNTUNED, {"preset": "paper"})
    methods = [*list(NETWORKS)[: setting.pick(2, None, None)], "ridge"]
    cases: list[tuple[Any, ...]] = [(trips, m, None, _PAPERS_WINDOWS | by_windows) for m in methods]
    cases += [(trips, method, fold, by_trips) for method in methods for fold in range(FOLDS)]
    rows = rows_of(_rows, cases, "Training")
    scores, curves = (comparison.of_table(rows, name) for name in ("scores", "losses"))
    by_trip = comparison.by_case(scores.drop(columns="errors"))
    table = comparison.summary(by_trip, ["ridge"], "ridge", "vehicle")
    curves = curves.groupby([*comparison.KEYS, "step"], sort=False).mean().reset_index()
    sections = [
        Section("Scores", "In per cent of each signal's range over all trips.", table.iloc[:, :7]),
        *_error_sections(scores[scores.method == "unet"]),
        *comparison.loss_sections(curves),
    ]
    finding = f"{len(trips)} trips of a BMW i3, measured at the TU Munich by Steinstraeter et al."
    write_page(setting.out / "vehicle.html", "The electric vehicle", finding, sections)
    return {
        "vehicle": table,
        "vehicle_trips": by_trip.rename(columns={"case": "trip"}),
        "vehicle_losses": curves,
    }


def read_trips(setting: Setting) -> Trips:
    """Each trip as means over whole seconds. The acceleration is worked out from the speed."""
    path = setting.path("other/ev_bmwi3_100ms")
    trips = {}
    for name, trip in pd.read_csv(path, index_col="trip").groupby("trip"):
        trip = trip.interpolate(limit_direction="both")
        trip["acceleration_ms2"] = np.gradient(trip.speed_kmh / 3.6, trip.time_s)
        trips[str(name)] = trip[INPUTS + TARGETS].groupby(trip.time_s.to_numpy() // 1).mean()
    return trips


def _in_a_row(trips: Trips) -> pd.DataFrame:
    """The trips on one clock, so far apart that no window holds two. "trip" has their names."""
    parts = [
        trip.reset_index(drop=True).assign(trip=name).reindex(range(len(trip) + PAPER_LENGTH))
        for name, trip in trips.items()
    ]
    frame = pd.concat(parts)
    return frame.set_axis(pd.date_range("2000", periods=len(frame), freq="s"))


def _rows(trips: Trips, method: str, fold: int | None, options: dict[str, Any]) -> Iterator[Row]:
    """One method on the paper's split or, with a `fold`, on every fourth trip from that one on."""
    labels = {"protocol": PAPER if fold is None else HELD_OUT, "method": method}
    scored = [] if fold is None else list(trips)[fold::FOLDS]
    known = _in_a_row({name: trip for name, trip in trips.items() if name not in scored})
    if method == "ridge":  # the model's own, on the same windows; it needs no training
        options = options | {"steps": 0}
    options = options | {"architecture": NETWORKS.get(method, "plain")}
    model = cast(Unet, fit("unet", known[INPUTS], "1s", fine=known[TARGETS], **options))
    yield from (
        {"table": "losses"} | labels | row for row in comparison.losses(model.predictors["other"])
    )

    pairs = _on_trips(model, trips, scored) if scored else _on_windows(model, known)
    every = pd.concat(trips.values())[TARGETS]
    ranges = every.max() - every.min()
    for trip, (ours, truth) in pairs.items():
        errors = 100 * (ours - truth) / ranges.to_numpy()[:, None, None]
        for row, own in zip(comparison.scored(ours, truth, ranges), errors, strict=True):
            yield {"table": "scores", **labels, "case": trip, **row, "errors": own.ravel()[::7]}


def _on_trips(model: Unet, trips: Trips, names: list[str]) -> Pairs:
    frame = _in_a_row({name: trips[name] for name in names})
    made = upsample(frame[INPUTS], "1s", method=model)
    return {
        str(name): (made.loc[trip.index].to_numpy().T[:, None], trip[TARGETS].to_numpy().T[:, None])
        for name, trip in frame.groupby("trip")
    }


def _on_windows(model: Unet, frame: pd.DataFrame) -> Pairs:
    """On each of the windows that were held out, alone, as the paper scores them."""
    predictor, pairs = model.predictors["other"], {}
    starts, length = predictor.held_out.starts, predictor.held_out.length
    for name, own in pd.Series(starts).groupby(frame.trip.to_numpy()[starts]):
        positions = own.to_numpy()[:, None] + np.arange(length)
        inputs, truth = (frame[names].to_numpy()[positions] for names in (INPUTS, TARGETS))
        if predictor.trust.any():
            ours = predictor.answer(inputs)[..., 0].transpose(2, 0, 1)
        else:
            tasks = (Task(window.T, 1, 1.0, range(length)) for window in inputs)
            ours = np.stack([predictor.mode.baseline(task)[..., 0] for task in tasks], 1)
        pairs[str(name)] = ours, truth.transpose(2, 0, 1)
    return pairs


def _error_sections(scores: pd.DataFrame) -> Iterator[Section]:
    for protocol, own in scores.groupby("protocol", sort=False):
        figures = [
            violins(dict(sorted(zip(each.case, each.errors, strict=True))), f"{signal}: error, %")
            for signal, each in own.groupby("signal", sort=False)
        ]
        yield Section(f"The errors of unet by trip: {protocol}", figures=figures)
