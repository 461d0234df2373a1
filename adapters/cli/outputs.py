"""Where results go, checked before the work begins."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from finestep.resamplers import InputError
from finestep.resamplers.core import SAMPLED, check_choice
from finestep.resamplers.timeseries import Step

from ..files import Reading
from ..files.resampling import at_step
from ..output.series import FORMATS, write_series
from . import summary

MAX_ROWS = 40_000_000  # a year by the second is 32 million
MAX_VALUES = 250_000_000  # a year of 400 columns by the minute is 210 million
_UNWRITTEN = (".xls", ".ods", ".zip", ".bz2", ".xz", ".zst", ".json", ".h5", ".nc", ".feather")


def check_targets(
    output: Path, plot: Path | None, form: str | None, sources: Sequence[Path | None]
) -> None:
    if form is not None:
        check_choice("format", form, FORMATS)
    elif output.suffix.lower() in _UNWRITTEN:
        raise InputError(f"Cannot write {output.suffix}. Use .csv, .csv.gz, .parquet or .xlsx.")
    check_plot(plot)
    check_files([None if str(output) == "-" else output, plot], sources)


def check_plot(plot: Path | None) -> None:
    if plot is not None and plot.suffix.lower() not in (".html", ".png"):
        raise InputError(f"Cannot draw into {plot}. Give --plot a name that ends in .html or .png.")


def check_files(targets: Sequence[Path | None], sources: Sequence[Path | None]) -> None:
    """Refuse a target that cannot be written, or that is an input under any name."""
    paths = [target for target in targets if target is not None]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(f"{paths[0]} is named for two results. Give each its own file.")
    for path in paths:
        folder = path.resolve().parent
        if str(path) == "-" or path.is_dir():
            raise InputError(f"{path} is no file. Give the name of the file to write.")
        if not folder.is_dir() and not path.exists():
            raise InputError(f"The folder {folder} does not exist. Make it, or write elsewhere.")
        if not os.access(path if path.exists() else folder, os.W_OK):
            raise InputError(f"You may not write {path}. Choose another path.")
        if path.is_file() and any(_is_same(path, source) for source in sources if source):
            raise InputError(f"{path} is an input, and is never overwritten. Choose another name.")


def _is_same(path: Path, source: Path) -> bool:
    with suppress(OSError):
        status = os.fstat(sys.stdin.fileno()) if str(source) == "-" else source.stat()
        return os.path.samestat(path.stat(), status)
    return False


def check_rows(data: Reading, to: str) -> None:
    index, step = data.frame.index, Step.parse(to, "--to")
    rows = ((index[-1] - index[0]).value + data.step.ns) // step.ns
    if rows > MAX_ROWS or rows * data.frame.shape[1] > MAX_VALUES:
        raise InputError(
            f"--to {to} would give {rows:,} rows and {rows * data.frame.shape[1]:,} values, and "
            f"the limit is {MAX_ROWS:,} rows and {MAX_VALUES:,} values. Check the step, or work "
            "on a shorter span or fewer columns at a time."
        )


def deliver(
    before: Reading,
    after: Reading,
    method: str | None,
    output: Path,
    form: str | None,
    plot: Path | None,
    filled: bool = False,
) -> None:
    """Write the result, its plot and the summary. `filled` says whether gaps were estimated."""
    if after.frame.isna().all(axis=None):
        raise InputError(
            f"No interval of {after.step} is wholly known. Choose a shorter step, or close the "
            "gaps with `finestep fill` first."
        )
    write_series((_for_mosaik(after) if form == "mosaik" else after).frame, output, form)
    stamped = after.with_labels("start") if form == "mosaik" else after
    lines = summary.understood(before), summary.written(before, stamped, method, output, filled)
    if plot is not None:
        from .plotting import plot_versions

        if not before.on_clock:
            before = at_step(
                before, str(min(before.step, after.step, key=lambda s: s.ns)), method="hold"
            )
        plot_versions(plot, {"before": before, "after": after}, "Before and after", lines)
    summary.tell(*lines)


def _for_mosaik(reading: Reading) -> Reading:
    """mosaik-csv holds a value from its stamp on: intervals start there, and samples stay."""
    reading = reading.relabelled("start")
    frame = reading.frame.copy()
    samples = reading.having(*SAMPLED)
    ends = frame[samples].ffill(limit_area="outside").bfill(limit_area="outside")
    frame[samples] = ends
    others = frame.columns.difference(samples) if len(samples) < frame.shape[1] else frame.columns
    known = frame[others].notna().any(axis=1)
    return replace(reading, frame=frame.loc[known.idxmax() : known[::-1].idxmax()])
