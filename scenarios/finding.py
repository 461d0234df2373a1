"""What the runs of a case show, in sentences that claim no more than their days support."""

from collections.abc import Iterable, Mapping

import numpy as np

from finestep.resamplers.core import Array

from .bootstrap import FEWEST_DAYS, least

Samples = Mapping[str, Mapping[str, Array]]  # by method, what `bootstrapped` gives
# What a grid study is judged by: the figure, its name, and how it is written.
_GRID_FIGURES = (
    ("transformer_percent", "the highest transformer loading", "{:.1f} %"),
    ("vm_max_pu", "the highest voltage", "{:.4f} pu"),
    ("daily_transformer_percent", "the mean daily peak of loading", "{:.1f} %"),
)
TOO_FEW_DAYS = f"Fewer than {FEWEST_DAYS} days cannot tell the methods apart, so none is named."


def has_resamples(samples: Samples) -> bool:
    return all(len(figures["battery_rmse_kw"]) > 1 for figures in samples.values())


def control_finding(samples: Samples) -> str:
    """Which of these methods serve a controller best."""
    errors_kw = {name: figures["battery_rmse_kw"] for name, figures in samples.items()}
    best, *alike = least(errors_kw)
    low_kw, high_kw = errors_kw[best][0], max(errors_kw[name][0] for name in [best, *alike])
    others = [
        f"{errors_kw[name][0]:.2f} kW with {name}"
        for name in ("linear", "hold")
        if name in errors_kw and name not in [best, *alike]
    ]
    beside = f", against {in_words(others)}" if others else ""
    if alike:
        return (
            f"For control, {in_words([best, *alike])} are alike on these days: the batteries' "
            f"power is {low_kw:.2f} to {high_kw:.2f} kW off{beside}."
        )
    advice = f"For control, use {best}" if len(samples) > 1 else f"With {best}"
    return f"{advice}: the batteries' power is {low_kw:.2f} kW off{beside}."


def cost_of_hours(samples: Samples, forecast: str) -> str:
    """The regret of hourly data at all, beside the differences between the best upsamplers."""
    regrets = {name: figures["regret_percent"][0] for name, figures in samples.items()}
    plain = min((regrets[name] for name in ("hold", "linear") if name in regrets), default=np.inf)
    good = sorted((name for name in regrets if regrets[name] < plain), key=regrets.__getitem__)
    cause = "hourly data" if forecast == "perfect" else "hourly data with this forecast"
    sentence = (
        f"Regret is how much worse the controller does than on the true quarters: {cause} "
        f"costs {min(regrets.values()):.2f} % even with the best method"
    )
    if len(good) < 2:
        return f"{sentence}."
    spread = regrets[good[-1]] - regrets[good[0]]
    only = "only " if spread < regrets[good[0]] / 4 else ""
    return f"{sentence}, and the good ones ({in_words(good)}) differ by {only}{spread:.2f} points."


def grid_finding(samples: Samples, truth: Mapping[str, Array]) -> str:
    """Which methods let a study conclude what the run on the true quarters shows."""
    closest, facts = [], []
    for figure, name, pattern in _GRID_FIGURES:
        true = truth[f"real_{figure}"]
        studied = {method: figures[f"study_{figure}"] for method, figures in samples.items()}
        closest.append(least({method: np.abs(each - true) for method, each in studied.items()}))
        shown = dict.fromkeys(method for method in (closest[-1][0], "hold") if method in studied)
        found = [f"{pattern.format(studied[method][0])} with {method}" for method in shown]
        facts.append(f"{name} is {pattern.format(true[0])} ({', '.join(found)})")
    everywhere = [method for method in closest[0] if all(method in each for each in closest)]
    if len(samples) == 1:
        verdict = "For a grid study"
    elif len(everywhere) == 1 and all(each[0] == everywhere[0] for each in closest):
        verdict = f"For a grid study, use {everywhere[0]}"
    elif len(everywhere) == 1:
        verdict = f"For a grid study, only {everywhere[0]} is among the closest on every figure"
    elif everywhere:
        verdict = f"For a grid study, {in_words(everywhere)} are alike on these days"
    else:
        verdict = "For a grid study, no method is the closest on every figure"
    return f"{verdict}: on the true quarters, {in_words(facts)}."


def in_words(items: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last
