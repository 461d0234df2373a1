"""`study_grid`, and the order of its steps."""

import os
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.core import track

from ..output.folder import prepare_folder
from .draws import Draws, SolveDraw
from .grid import Grid, read_grid
from .options import Options, Tell, duration
from .profiles import Profiles
from .report import write_results
from .result import Result
from .sampler import Sampler
from .steps import coarse_and_truth
from .wording import about_unsolved
from .workers import results_of
from .year import Solver, Year

_HOUR = pd.Timedelta("1h")
_TRIAL_STEPS = 48
# From so many power flows on, a study takes long enough to write its progress into a log.
_LONG_FLOWS, _LONG_SLOW_FLOWS = 300_000, 300


def study_grid(
    net: Any,
    to: str = "15min",
    *,
    coarse: str | None = None,
    draws: int = 20,
    profiles: Profiles | None = None,
    unit: str | None = None,
    step: str | None = None,
    voltage_pu: tuple[float, float] | None = None,
    loading_percent: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Return each element's figures in the hourly study, beside their range at a finer step.

    Doubts about the input, and power flows that do not converge, are given as warnings.

    Args:
        net: A pandapower net, the path of its JSON file, or a simbench code. It is not changed.
        to: The fine step.
        coarse: Coarsen fine profiles to this step first, such as "1h", and add the truth.
        draws: How many fine years to draw and solve.
        profiles: A DataFrame, or any readable file. Its columns are named after the elements, as
            in "House 3", "House 3 q_kvar" or "load 12", and replace their profiles.
        unit: "MW", "kW" or "W", for such columns and `ConstControl` data that state none. By
            default they are in MW, and are refused if they look a thousand times too large.
        step: The profiles' step, such as "1h", where their rows are only numbered.
        voltage_pu: (low, high) for all buses. By default the net's, and else 0.95 to 1.05.
        loading_percent: The limit for all branches. By default the net's, and else 100.
        seed: Of the draws.
        workers: How many local processes solve draws. The numbers do not depend on it.
        scheduler: The address of a Dask scheduler, whose workers solve them instead.
        out: A folder to write the tables and `report.html` into.

    Returns:
        A row for each `element` ("bus", "line", "trafo"), `index` and `figure`
        ("max_loading_percent", "vm_min_pu", "vm_max_pu", "violation_h"). `hourly` is the coarse
        study's value, and `low`, `median` and `high` are 10 %, 50 % and 90 % of the draws.
        `probability` is the share of draws that break the `limit`. `unsolved_h` is a draw's mean
        time without a solution, which no figure covers.

    Examples:
        >>> import pandapower.networks
        >>> net = pandapower.networks.simple_four_bus_system()
        >>> hours = pd.date_range("2025", periods=48, freq="h")
        >>> hours_kw = pd.DataFrame({name: 10 + hours.hour % 7 for name in net.load.name}, hours)
        >>> net.sgen["in_service"] = False
        >>> table = study_grid(net, profiles=hours_kw, unit="kW", draws=3)
        >>> lines = table.query("figure == 'max_loading_percent'")
        >>> bool((lines.hourly <= lines.high).all())
        True
    """
    options = Options(
        to, coarse, draws, unit, step, voltage_pu, loading_percent, seed, workers, scheduler
    )
    folder = None if out is None else Path(out)
    return run_study(net, profiles, options, folder, _warn).elements


def run_study(
    net: Any, profiles: Profiles | None, options: Options, out: Path | None, tell: Tell
) -> Result:
    """`study_grid`, with all that it has found. `tell` gets each doubt as soon as it arises."""
    notes: list[str] = []

    def note(text: str) -> None:
        notes.append(text)
        tell(text)

    grid = read_grid(net, profiles, options, note)
    coarse, truth = coarse_and_truth(grid.profiles, options, note)
    _check_solvable(grid, coarse)
    if out is not None:
        prepare_folder(out, "the result")
    sampler = Sampler.of(grid.powers, coarse, duration(options.to, "`to`"))
    result = solve_years(grid, sampler, coarse, truth, options)
    if len(result.unsolved):
        tell(about_unsolved(result))
    if out is not None:
        title = Path(net).name if isinstance(net, str | os.PathLike) else net.get("name")
        write_results(result, title or "the grid", notes, out)
    return result


def solve_years(
    grid: Grid, sampler: Sampler, coarse: pd.DataFrame, truth: pd.DataFrame | None, options: Options
) -> Result:
    """The coarse year, the true one if there is one, and the draws."""
    times = pd.date_range(coarse.index[0], periods=len(coarse) * sampler.factor, freq=sampler.step)
    long = len(times) * options.draws > (_LONG_SLOW_FLOWS if grid.is_slow else _LONG_FLOWS)
    # pandapower takes minutes for one year, so each year that is solved here shows its progress.
    by_year = long and grid.is_slow
    within_draws = by_year and options.scheduler is None and (options.workers or 1) == 1
    task = SolveDraw(grid, sampler, options.seed, show_progress=within_draws)

    def solve(profiles: pd.DataFrame, title: str) -> Year:
        return _solve(grid, profiles, sampler.step, title if by_year else None)

    with results_of(task, options.draws, options.workers, options.scheduler) as results:
        hourly = solve(coarse, "The coarse profiles")
        true_year = None if truth is None else solve(truth, "The true profiles")
        draws = Draws(hourly, options.draws)
        for year, shares in track(results, "Draws", options.draws, not within_draws, logged=long):
            draws.add(year, shares)
    return Result(grid, coarse.index, times, hourly, draws, true_year)


def _solve(
    grid: Grid, profiles: pd.DataFrame, fine_step: pd.Timedelta, title: str | None = None
) -> Year:
    step_h = pd.Timedelta(profiles.index.freq) / _HOUR
    solver = Solver(grid, fine_step / _HOUR, len(profiles) * step_h)
    return solver.year(profiles.to_numpy().T, step_h, title)


def _check_solvable(grid: Grid, coarse: pd.DataFrame) -> None:
    """Refuse at once a grid that collapses most of the time, as each failure is slow."""
    trial = coarse.iloc[:: len(coarse) // _TRIAL_STEPS | 1]  # an odd stride meets all times of day
    solved = _solve(grid, trial, pd.Timedelta(coarse.index.freq)).solved
    if solved.mean() < 0.5:
        raise InputError(
            f"The power flow does not converge at {(~solved).sum()} of {len(solved)} times that "
            f"were tried, first at {trial.index[~solved][0]}. Check that powers are in MW, or "
            'give unit="kW".'
        )


def _warn(text: str) -> None:
    warnings.warn(text, skip_file_prefixes=(str(Path(__file__).parent),))
