"""The `converter` table: 30 and 180 points in a period of a resonant converter, from five."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, cast

import numpy as np
import pandas as pd

from finestep.adapters.output.page import Section, write_page
from finestep.adapters.output.plots import lines
from finestep.resamplers import fit, upsample
from finestep.resamplers.core import Array, Task
from finestep.resamplers.upsamplers.unet import Unet, fit_ridge, predict_ridge

from ..parallel import Row, rows_of
from ..setting import Setting
from . import comparison, sizes
from .circuit import SIGNALS, Converter
from .comparison import NETWORKS
from .records import INTERPOLATIONS, SAMPLES, STEP, Adc, Records, coprime

LOADS_A = np.linspace(31, 1, 13)
NOISE = 0.002  # of the range: 8 steps of the ADC
SEED = 0


@dataclass(frozen=True)
class Protocol:
    factor: int
    unseen: bool = False  # scored on the loads halfway between those of training, with ADC noise
    locked: bool = True
    all_networks: bool = False


PROTOCOLS = {
    "paper, 36x": Protocol(36, all_networks=True),
    "paper, 6x": Protocol(6),
    "unseen loads, 36x": Protocol(36, unseen=True, all_networks=True),
    "unseen loads, 6x": Protocol(6, unseen=True),
    "unseen loads, free ADC, 36x": Protocol(36, unseen=True, locked=False),
}


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    seen_a = setting.pick(LOADS_A[::6], LOADS_A, LOADS_A)
    loads_a = [*seen_a, *(seen_a[1:] + seen_a[:-1]) / 2]
    waves = {float(load_a): Converter(float(load_a)).signals() for load_a in loads_a}
    options: dict[str, Any] = setting.pick(
        {"steps": 5, "width": 4, "layers": 1},
        {},
        {"preset": "paper", "steps": 30_000, "learning_rate": 6e-4},
    )
    protocols = setting.pick(["unseen loads, 36x"], list(PROTOCOLS), list(PROTOCOLS))
    cases = [
        (name, method, waves, options)
        for name in protocols
        for method in [*(NETWORKS if PROTOCOLS[name].all_networks else ["unet"]), None]
    ]
    rows = rows_of(_rows, cases, "Training")
    signals, curves = (comparison.of_table(rows, name) for name in ("scores", "losses"))
    loads = comparison.by_case(signals)
    table = comparison.summary(loads, list(INTERPOLATIONS), "interpolation", "converter")
    models = sizes.table(setting)
    sections = [
        Section("Scores", "In per cent of each signal's range over all loads.", table.iloc[:, :7]),
        *_wave_sections(comparison.of_table(rows, "waves")),
        *comparison.loss_sections(curves),
        Section("Sizes and speeds", table=models),
    ]
    finding = f"A simulated CLLC half-bridge at 250 kHz, restored from {SAMPLES} samples a period."
    write_page(setting.out / "converter.html", "The resonant converter", finding, sections)
    return {
        "converter": table,
        "converter_loads": loads.rename(columns={"case": "load_a"}),
        "converter_signals": signals[signals.method == "unet"].rename(columns={"case": "load_a"}),
        "converter_losses": curves,
        "converter_sizes": models,
    }


def _rows(
    name: str, network: str | None, waves: dict[float, Array], options: dict[str, Any]
) -> Iterator[Row]:
    """One network in one protocol or, for None, all that is no network."""
    protocol, rng = PROTOCOLS[name], np.random.default_rng(SEED)
    seen_a, between_a = np.split(list(waves), [len(waves) // 2 + 1])
    scored_a = between_a if protocol.unseen else seen_a
    seen = np.array([waves[load_a] for load_a in seen_a])
    low, high = (side(seen, axis=(0, 2))[:, None] for side in (np.min, np.max))
    adc = Adc(low, high, NOISE * protocol.unseen)

    def record(loads_a: Array, times: int) -> Records:
        chosen = np.array([waves[load_a] for load_a in loads_a] * times)
        return Records.of(chosen, protocol.factor, adc, protocol.locked, rng)

    training, test = record(seen_a, 10 if protocol.locked else 40), record(scored_a, 4)
    if network is None:
        results = {method: restore(test) for method, restore in INTERPOLATIONS.items()}
        results |= {"ridge": _ridge(training, test), "coprime sampling": coprime(test, adc, rng)}
    else:
        job: dict[str, Any] = {"to": STEP / protocol.factor, "kind": "instant"}
        coarse, fine = training.frame(training.coarse), training.frame(training.fine)
        model = fit("unet", coarse, fine=fine, architecture=NETWORKS[network], **job, **options)
        restored = upsample(test.frame(test.coarse), method=model, **job)
        results = {network: test.unframed(restored.to_numpy().T)}
        labels = {"table": "losses", "protocol": name, "method": network}
        yield from (labels | row for row in comparison.losses(cast(Unet, model).predictors["own"]))

    ranges = pd.Series((high - low).ravel(), SIGNALS)
    for (method, result), (i, load_a) in product(results.items(), enumerate(scored_a)):
        ours, truth = (test.pieces(each[i :: len(scored_a)]) for each in (result, test.fine))
        labels = {"protocol": name, "method": method, "case": load_a}
        yield from (
            {"table": "scores"} | labels | row for row in comparison.scored(ours, truth, ranges)
        )
        if protocol.all_networks and i in (0, len(scored_a) - 1):
            period = slice(SAMPLES * protocol.factor)
            yield {
                "table": "waves",
                **labels,
                "ours": ours[:, 0, period],
                "truth": truth[:, 0, period],
            }


def _ridge(training: Records, test: Records) -> Array:
    """Fitted away from the records' ends, where its window is whole."""
    inner = np.full_like(training.fine, np.nan)
    inner[..., training.scored] = training.fine[..., training.scored]
    known, given = (each.frame(each.coarse).to_numpy().T for each in (training, test))
    weights = fit_ridge(known, training.frame(inner).to_numpy().T.reshape(*known.shape, -1))
    fine = predict_ridge(weights, Task(given, test.factor, 1.0, range(given.shape[1])))
    return test.unframed(fine.reshape(len(fine), -1))


def _wave_sections(waves: pd.DataFrame) -> Iterator[Section]:
    for (protocol, load_a), own in waves.groupby(["protocol", "case"], sort=False):
        periods = {"truth": own.truth.iloc[0], **dict(zip(own.method, own.ours, strict=True))}
        figures = [
            lines(
                {method: pd.Series(period[i]) for method, period in periods.items()},
                signal,
                x_title="point of the period",
                shown=["truth", "unet", "Fourier"],
            )
            for i, signal in enumerate(SIGNALS)
        ]
        yield Section(f"One period at {load_a:g} A: {protocol}", figures=figures)
