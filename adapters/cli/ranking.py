"""`finestep score`: which method brings a user's own fine data back best."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from finestep.resamplers import METHODS, InputError, scores
from finestep.resamplers.clock import Step
from finestep.resamplers.methods import method_class, resolve
from finestep.resamplers.progress import track

from ..files import Reading
from ..files.resample import coarsen, refine

_ON_TORCH = ("gat", "unet", "csdi")  # known to need training, and slow to import


@dataclass(frozen=True)
class Trial:
    title: str
    table: pd.DataFrame  # a row for each method, the least error first
    advice: list[str]
    results: dict[str, Reading]  # the truth, and what the recommended methods gave


def untrained() -> list[str]:
    classes = {name: method_class(name) for name in METHODS if name not in _ON_TORCH}
    return [name for name, each in classes.items() if not (each.needs_fine or each.trains_itself)]


def compare(data: Reading, start: str, to: str | None, methods: Sequence[str], seed: int) -> Trial:
    truth, step = coarsen(data, to) if to else data, Step.parse(start, "--from")
    if step.ns <= truth.step.ns:
        raise InputError(
            f"--from {start} is not coarser than the step of {truth.step} to score at. "
            "Give fine data, and the coarse step that you want to start from."
        )
    coarse = coarsen(truth, start)
    models = {name: resolve(name) for name in methods}  # loading is no part of a method's time
    rows, results = [], {}
    for name in track(models, "Scoring", len(models)):
        began = time.perf_counter()
        method = name if isinstance(models[name], type) else models[name]
        result = refine(coarse, str(truth.step), method=method, seed=seed)
        seconds = time.perf_counter() - began
        results[name] = replace(result, frame=result.frame.reindex_like(truth.gapless()))
        rows.append({"method": name, **_scores(results[name].frame, truth), "seconds": seconds})
    table = pd.DataFrame(rows).sort_values("error_percent", kind="stable", ignore_index=True)
    control = table.iloc[0]
    realism = table["peak_bias_percent"].abs().fillna(0) + table["ramp_error_percent"]
    grid = table.iloc[realism.argmin()]
    advice = [
        f"Recommended for control: {control.method}. It has the least error.",
        f"Recommended for grid studies: {grid.method}. Its peaks and ramps are the closest.",
    ]
    shown = {"truth": truth} | {name: results[name] for name in (control.method, grid.method)}
    return Trial(f"From {step} to {truth.step}", table, advice, shown)


def _scores(result: pd.DataFrame, truth: Reading) -> dict[str, float]:
    """The mean over the columns of scores that have no unit, so that kW and °C count alike."""
    frame, rows = truth.gapless(), []
    days = frame.index.tz_localize(None).normalize().asi8
    for name in frame:
        ours, theirs = result[name].to_numpy(), frame[name].to_numpy()
        theirs = np.where(np.isnan(ours), np.nan, theirs)
        ramps = np.abs(np.diff(theirs))
        if not (ramps > 0).any():
            continue
        scored = {"rmse": scores.rmse(ours, theirs), "mae": scores.mae(ours, theirs)}
        rows.append(
            scored
            | {
                "error_percent": 100 * scored["rmse"] / np.nanstd(theirs),
                # A grid feels feed-in as it feels load.
                "peak_bias_percent": 100 * scores.peak_bias(np.abs(ours), np.abs(theirs), days),
                "ramp_error_percent": 100 * scores.ramp_distance(ours, theirs) / np.nanmean(ramps),
            }
        )
    if not rows:
        raise InputError("No whole coarse interval has values that vary. Give more data.")
    means = pd.DataFrame(rows).mean()
    return dict(means if len(rows) == 1 else means.drop(["rmse", "mae"]))
