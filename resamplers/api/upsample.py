"""`upsample`. The data goes down once, from pandas to tasks and a method, and comes up once."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from ..core.blocks import refine_all
from ..core.contract import Rules, as_methods_see, needs_method, without_method
from ..core.errors import InputError, check_count
from ..core.kinds import SHAPED, rests_on_limits
from ..core.methods import Method, resolve, resolve_fitted
from ..core.model import Model, TrainingData
from ..core.noise import Noise
from ..core.projection import swings
from ..core.task import Array, Task
from ..timeseries.clock import Step, StepLike
from ..timeseries.columns import (
    Bounds,
    ByColumn,
    Groups,
    batches_of,
    by_column,
    parse_bounds,
    parse_groups,
)
from ..timeseries.frames import Data, Table
from ..timeseries.result import to_pandas
from ..timeseries.split import Split
from ..upsamplers.clear_sky import Location, WithClearSky
from .fine_data import Guides, gather_guides
from .joint import answer_together, given_only, outputs_to_pandas, with_synthesised
from .observed import answer_with_observed


def upsample(
    data: Data,
    to: StepLike,
    *,
    method: Method = "auto",
    kind: ByColumn = "mean",
    label: ByColumn = "start",
    bounds: Bounds = None,
    lookahead: int | None = None,
    guides: Guides = None,
    location: Location | None = None,
    observed: Data | None = None,
    groups: Groups = None,
    initial: float | Mapping[Any, float] | None = None,
    conserve: bool = True,
    step: StepLike | None = None,
    seed: int = 0,
) -> Data:
    """Return `data` at the finer step `to`, with each interval's energy kept.

    Args:
        data: A Series or DataFrame with a DatetimeIndex.
        to: The new step: "15min", "1h", "1D" (local days), "MS" (months), or a timedelta.
        method: A name from `METHODS`, a fitted model, or the path of a saved one.
        kind: What a value is: "mean" (kW), "sum" (kWh), "instant" (°C), "angle" (a wind
            direction), "step" (a price), "cumulative" (a meter's reading), "stored" (a charge at
            its stamp) or "stored-end" (a charge at the end of its interval). This, `label`,
            `bounds` and `initial` also take a mapping by column.
        label: Whether a stamp marks the "start", the "end" or the "middle" of its interval.
        bounds: (low, high) for the fine values, in their unit, with None for an open side.
            For a "sum", that is for each fine step.
        lookahead: How many later intervals a result may depend on; None for all.
        guides: Series at the step `to`, or finer, that move with the data.
        location: (latitude, longitude) of irradiance or PV in degrees, to use the clear sky as a
            guide.
        observed: Values at the step `to` that are known, in the data's kind and label, and NaN
            or no row elsewhere. They stay, and the rest of their interval gets what is left.
        groups: Columns that share their random draw, as a list of lists or a mapping from column
            to group. The others then share nothing, and False is for none at all. By default,
            columns share as much of it as their coarse values show.
        initial: The charge of a "stored-end" column before its first interval. Without it, that
            interval has only its last value.
        conserve: False gives the raw method, without the rules for energy and sign.
        step: The data's own step. By default its index's `freq`, or else its smallest spacing.
        seed: For methods that draw or train.

    Returns:
        The fine values, in the type, names, unit and time zone of `data`.

    Examples:
        >>> import pandas as pd
        >>> hours_kwh = pd.Series([8, 8], pd.date_range("2025", periods=2, freq="h"))
        >>> upsample(hours_kwh, "30min", kind="sum").tolist()
        [4.0, 4.0, 4.0, 4.0]
    """
    table: Table = Table.of(data, step)
    target = Step.parse(to, "`to`")
    if target.ns > table.step.ns:
        raise InputError(
            f"{target} is coarser than the data's step of {table.step}. Use downsample."
        )
    check_count("seed", seed)
    model = _chosen_model(method, table, lookahead, guides, location)

    # The options of each column. A model may add columns that the data does not have.
    if isinstance(model, Model):
        model.check_columns(_shaped_columns(table, kind))
    names = with_synthesised(table, model.outputs)
    batches = batches_of(names, kind, label)
    limits = parse_bounds(bounds, names)
    charges = _initial_charges(initial, names, kind)
    noise = Noise.keyed([seed] * len(names), names, parse_groups(groups, names))

    # Down: a task and its rules for the columns of each kind and label.
    jobs = []
    for columns in given_only(batches, table):
        split, rows = Split.of(table, columns, target), columns.rows
        task = replace(split.task(), lookahead=lookahead, noise=noise.select(rows))
        rules = Rules(columns.kind, limits[rows], conserve, charges[rows])
        split.check_bounds(rules)
        if guides is not None and columns.kind in SHAPED:
            task = replace(task, guides=gather_guides(guides, split)[None])
        jobs.append((split, task, _with_ratings(rules, task)))

    # The method, within the contract.
    if isinstance(model, Model) and model.outputs:
        if observed is not None:
            raise InputError("A model that synthesises channels takes no `observed`. Leave it out.")
        results = answer_together(model, jobs, batches, names, limits)
    else:
        answer: Any = _answer
        if observed is not None:
            answer = partial(answer_with_observed, _answer, observed, target)
        results = [(split, answer(model, split, task, rules, seed)) for split, task, rules in jobs]

    # Up: onto the clock, and into pandas.
    if len(names) == len(table.names):
        return to_pandas(data, results, target)
    return outputs_to_pandas(data, results, target, names, model.outputs)


def _chosen_model(
    method: Method, table: Table, lookahead: int | None, guides: Guides, location: Location | None
) -> Model | type[Model]:
    if lookahead is not None:
        check_count("lookahead", lookahead)
    model = resolve(method) if lookahead is None else resolve_fitted(method)
    if guides is not None and not model.takes_guides:
        raise InputError(f"{model.name!r} cannot use guides. Leave them out, or use 'auto'.")
    if location is None:
        return model
    if table.zone is None:
        raise InputError("A location needs stamps with a time zone. Use tz_localize first.")
    return WithClearSky(model, location)


def _shaped_columns(table: Table, kind: ByColumn) -> list[Hashable]:
    """The columns that the method gets. An unknown kind is refused later."""
    kinds = kind if isinstance(kind, Mapping) else dict.fromkeys(table.names, kind)
    return [name for name in table.names if kinds.get(name, "mean") in SHAPED]


def _initial_charges(initial: Any, names: Sequence[Hashable], kind: ByColumn) -> Array:
    """Each column's `initial`, or NaN."""
    if initial is None:
        return np.full(len(names), np.nan)
    kinds = dict(zip(names, by_column(kind, names, "kind", "mean"), strict=True))
    charges = by_column(initial, names, "initial", np.nan)
    stores = {name for name in names if kinds[name] == "stored-end"}
    if not (set(initial) <= stores if isinstance(initial, Mapping) else stores):
        raise InputError("`initial` is for columns of the kind 'stored-end'. Name one as `kind`.")
    if not all(isinstance(charge, Real) and not math.isinf(charge) for charge in charges):
        raise InputError(f"`initial` is {initial!r}. Give a number, in the unit of the charge.")
    return np.array(charges, float)


def _with_ratings(rules: Rules, task: Task) -> Rules:
    """Power that swings both ways and rests on a limit does not pass it, with any method."""
    if rules.kind != "mean" or not rules.conserve or task.lookahead is not None:
        return rules
    lowest, highest = np.fmin.reduce(task.values, axis=1), np.fmax.reduce(task.values, axis=1)
    if not (both_ways := swings(lowest, highest)).any():
        return rules
    limits = rules.bounds.copy()
    for row in np.flatnonzero(both_ways & np.isinf(limits).all(axis=1)):
        if rests_on_limits(task.values[row, ~np.isnan(task.values[row])]):
            rating = max(highest[row], -lowest[row])
            limits[row] = -rating, rating
    return replace(rules, bounds=limits)


def _answer(model: Model | type[Model], split: Split, task: Task, rules: Rules, seed: int) -> Array:
    """The fine values (series, intervals, factor). A method that trains itself does so first."""
    if not needs_method(task, rules):
        return without_method(task, rules)
    if isinstance(model, type):
        model = model.fit(TrainingData(as_methods_see(task, rules.kind), seed=seed))
    model.check(task.step_s, task.factor, task.instant)
    fine = refine_all(model, task, rules)
    if isinstance(model, WithClearSky):
        names = [split.table.names[row] for row in split.columns.rows]
        fine = model.with_consistent_components(fine, names, task, rules)
    return fine
