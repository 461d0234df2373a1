"""What `finestep score` shows: the library's table, its advice, and a plot."""

from pathlib import Path

import pandas as pd

from finestep.resamplers import downsample, upsample
from finestep.resamplers.timeseries import Step

from ..files import Reading
from ..files.resampling import with_result
from ..output.tables import print_table, write_table


def deliver(
    table: pd.DataFrame,
    data: Reading,
    coarse: str,
    to: str,
    seed: int,
    output: Path | None,
    plot: Path | None,
) -> None:
    """Print the `table` of `score`, which went from the step `coarse` to the step `to`."""
    title = f"From {Step.parse(coarse)} to {Step.parse(to)}"
    realism = table["peak_bias_percent"].abs().fillna(0) + table["ramp_error_percent"]
    for_control, for_grids = table["method"].iloc[[0, realism.argmin()]]
    advice = [
        f"Recommended for control: {for_control}. It has the least error.",
        f"Recommended for grid studies: {for_grids}. Its peaks and ramps are the closest.",
    ]
    if output is not None:
        write_table(table, output)
    if plot is not None:
        from .plotting import plot_versions

        truth = with_result(data, downsample(data.frame, to, **data.arguments), to)
        start = with_result(truth, downsample(truth.frame, coarse, **truth.arguments), coarse)
        versions = {"truth": truth}
        for method in dict.fromkeys([for_control, for_grids]):
            frame = upsample(start.frame, to, method=method, seed=seed, **start.arguments)
            versions[method] = with_result(start, frame.reindex(truth.frame.index), to)
        plot_versions(plot, versions, title, advice, table)
    print_table(table, title)
    print(*advice, sep="\n")
