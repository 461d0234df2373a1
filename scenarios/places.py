"""The buses and lines at which an hourly study is furthest from the truth."""

import numpy as np
import pandas as pd

from finestep.adapters.grid.network import Network
from finestep.resamplers.core import Array

from .comparison import run_method
from .figures import battery_kw
from .loop import grid_of
from .results import Results
from .runs import Run
from .upsampling import upsampled_profiles

MOST_PLACES = 16  # that a plot can show


def by_place(results: Results) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The highest voltage of buses in pu, and the highest loading of branches in per cent.

    There is a column for the run on the truth, for a study on held hours, and for what really
    happens under that study's plan. The places that the study misses most come first.

    A run keeps only the extremes over its grid, so these three are solved again.
    """
    case, runs = results.case, results.runs
    held = runs["hold"] if "hold" in runs else run_method(case, "hold", results.choices)
    compared = {
        "truth": (case.feeder.profiles, runs["truth"]),
        "hourly study": (upsampled_profiles(case, Run(method="hold"), "hold", {}), held),
        "really, on its plan": (case.feeder.profiles, held),
    }
    grid = grid_of(case)
    voltages: dict[str, Array] = {}
    loadings: dict[str, Array] = {}
    for name, (profiles, run) in compared.items():
        factors = profiles.to_numpy()[case.quarters]
        tops = [
            (np.fmax.reduce(each.vm_pu), np.fmax.reduce(each.loading_percent))
            for each in grid.flows(factors, battery_kw(run).to_numpy())
        ]
        voltages[name], loadings[name] = (np.fmax.reduce(each) for each in zip(*tops, strict=True))
    network, flow = case.feeder.network, grid.power_flow
    return (
        _most_missed(pd.DataFrame(voltages, network.buses)[~flow.fed]),
        _most_missed(pd.DataFrame(loadings, _branch_names(network, flow.is_transformer))),
    )


def _branch_names(network: object, is_transformer: Array) -> list[str]:
    """By their buses where those are known, and else by their order."""
    words = np.where(is_transformer, "transformer", "line")
    if not isinstance(network, Network):
        return [f"{word} {(words[:number] == word).sum()}" for number, word in enumerate(words)]
    bus_of = dict(zip(network.nodes[::-1], network.buses[::-1], strict=True))
    ends = [[str(bus_of.get(node, "open")) for node in pair] for pair in network.ends]
    return [f"{word} {'–'.join(pair)}" for word, pair in zip(words, ends, strict=True)]


def _most_missed(table: pd.DataFrame) -> pd.DataFrame:
    table = table.dropna().groupby(level=0).max()  # parallel lines have one name
    missed = table.sub(table["hourly study"], axis=0).abs().max(axis=1)
    return table.loc[missed.nlargest(MOST_PLACES).index]
