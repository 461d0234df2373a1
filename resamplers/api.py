"""Resampling pandas data. `docs/api.md` has the contract that every method obeys."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .batch import refine_all
from .classical import Hold
from .clock import Step, StepLike, check_size
from .contract import SAMPLED, Rules, enforce, unwrap
from .errors import InputError, check_count
from .frames import (
    Bounds,
    ByColumn,
    Data,
    Groups,
    Piece,
    Table,
    assemble,
    parse_bounds,
    parse_groups,
    split_by_kind,
)
from .joint import Offered, common_label, enforce_synthesised, given_only, joint_task, output_names
from .methods import Method, resolve, resolve_fitted
from .model import Lesson, Model
from .noise import Noise
from .progress import track
from .regrid import coarsen
from .sky import Location, UnderSky, close_components
from .split import Split
from .task import Array, Task

Guides: TypeAlias = pd.Series | pd.DataFrame | None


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
    groups: Groups = None,
    conserve: bool = True,
    step: StepLike | None = None,
    seed: int = 0,
) -> Data:
    """Return `data` at the finer step `to`, with each interval's energy kept.

    Args:
        data: A Series or DataFrame with a DatetimeIndex.
        to: The new step, such as "15min".
        method: A name from `METHODS`, a fitted model, or the path of a saved one.
        kind: What a value is: "mean" (kW), "sum" (kWh), "instant" (°C), "angle" or "step" (a
            price). This, `label` and `bounds` also take a mapping by column.
        label: Whether a stamp marks the "start" or the "end" of its interval.
        bounds: (low, high) for the fine values, with None for an open side.
        lookahead: How many later intervals a result may depend on; None for all.
        guides: Series at the step `to`, or finer, that move with the data.
        location: (latitude, longitude) of irradiance or PV, to use the clear sky as a guide.
        groups: Columns that share their random draw, as a list of lists.
        conserve: False gives the raw method, without the rules for energy and sign.
        step: The data's own step, where its index does not show it.
        seed: For methods that draw or train.
    """
    table: Table = Table.of(data, step)
    target = Step.parse(to, "`to`")
    if target.ns > table.step.ns:
        raise InputError(
            f"{target} is coarser than the data's step of {table.step}. Use downsample."
        )
    check_count("seed", seed)
    if lookahead is not None:
        check_count("lookahead", lookahead)
    model = resolve(method) if lookahead is None else resolve_fitted(method)
    if guides is not None and not model.takes_guides:
        raise InputError(f"{model.name!r} cannot use guides. Leave them out, or use 'auto'.")
    if isinstance(model, Model):
        model.check_columns(_shaped(table, kind))
    if location is not None:
        if table.zone is None:
            raise InputError("A location needs stamps with a time zone. Use tz_localize first.")
        model = UnderSky(model, location)
    if isinstance(model, Model) and model.outputs:
        return _together(data, table, target, model, kind, label, bounds, lookahead, conserve)
    limits = parse_bounds(bounds, table.names)
    noise = Noise.keyed([seed] * len(limits), table.names, parse_groups(groups, table.names))

    pieces = []
    for (its_kind, its_label), rows in split_by_kind(table.names, kind, label).items():
        split = Split.of(table, target, its_label)
        rules = Rules(its_kind, limits[rows], conserve)
        split.check_bounds(rows, rules)
        task = replace(split.task(rows, its_kind), lookahead=lookahead, noise=noise.select(rows))
        if guides is not None:
            parts = gather_fine(guides, split, its_kind, its_label, "guides")
            task = replace(task, guides=parts[None])
        ready = _ready(model, task, rules, seed)
        fine = refine_all(ready, task, rules)
        if isinstance(ready, UnderSky):
            names = [table.names[row] for row in rows]
            if close_components(fine, names, ready.sun(task)[1], task.instant):
                fine = enforce(fine, task, rules)
        pieces.append(_piece(rows, fine, split, target, its_kind, its_label))
    return assemble(data, pieces, target)


def downsample(
    data: Data,
    to: StepLike,
    *,
    kind: ByColumn = "mean",
    label: ByColumn = "start",
    step: StepLike | None = None,
) -> Data:
    """Return `data` at the coarser step `to`. An interval that is not wholly known is NaN."""
    table, target = Table.of(data, step), Step.parse(to, "`to`")
    if target.ns < table.step.ns:
        raise InputError(f"{target} is finer than the data's step of {table.step}. Use upsample.")
    pieces = []
    for (its_kind, its_label), rows in split_by_kind(table.names, kind, label).items():
        # An uneven factor goes through the common step, and assumes the least about it.
        split = Split.of(table, target, its_label)
        rules = Rules(its_kind, parse_bounds(None, rows))
        model = resolve_fitted("linear" if its_kind in SAMPLED else "hold")
        task = split.task(rows, its_kind)
        fine = task.values[..., None] if split.factor == 1 else refine_all(model, task, rules)
        pieces.append(_piece(rows, fine, split, target, its_kind, its_label))
    return assemble(data, pieces, target)


def gather_fine(fine: Any, split: Split, kind: str, label: str, what: str) -> Array:
    """Fine data as (series, intervals, factor). Finer data is averaged to the step first."""
    table = Table.of(fine, what=what)
    if table.step.ns > split.step.ns:
        raise InputError(
            f"`{what}` has a step of {table.step}, and must be as fine as {split.step}. "
            "Give finer data, or choose a coarser `to`."
        )
    if table.step.ns < split.step.ns:
        table = Table.of(downsample(fine, str(split.step), kind=kind, label=label), split.step)
    return split.gather(table, label, what)


def _shaped(table: Table, kind: ByColumn) -> list[Hashable]:
    """The columns that a method gets, which are all but those that are held."""
    kinds = kind if isinstance(kind, Mapping) else dict.fromkeys(table.names, kind)
    return [name for name in table.names if kinds.get(name) != "step"]


def _together(
    data: Data,
    table: Table,
    target: Step,
    model: Model,
    kind: ByColumn,
    label: ByColumn,
    bounds: Bounds,
    lookahead: int | None,
    conserve: bool,
) -> Data:
    """`upsample` for a model that reads all columns at once, and may give other ones."""
    given = len(table.names)
    outputs, names = output_names(table, model)
    limits, every = parse_bounds(bounds, names), split_by_kind(names, kind, label)
    batches = given_only(every, table)
    split, task, read = joint_task(table, target, batches)
    task = replace(task, lookahead=lookahead)
    answers = dict(zip(outputs, model.together(task, read), strict=True))

    pieces = []
    for (its_kind, its_label), rows in batches.items():
        its_split = Split.of(table, target, its_label)
        rules = Rules(its_kind, limits[rows], conserve)
        its_split.check_bounds(rows, rules)
        own = replace(its_split.task(rows, its_kind), lookahead=lookahead)
        offers = [answers.get(names[r], held) for r, held in zip(rows, Hold()(own), strict=True)]
        fine = refine_all(Offered(), replace(own, guides=np.array(offers)[:, None]), rules)
        pieces.append(_piece(rows, fine, its_split, target, its_kind, its_label))
    if len(names) == given:
        return assemble(data, pieces, target)
    for (its_kind, _), rows in every.items():
        if made := [row for row in rows if row >= given]:
            fine = np.array([answers[names[row]] for row in made])
            fine = enforce_synthesised(fine, task, limits[made])
            laid_as = "instant" if task.instant else "sum" if its_kind == "sum" else "mean"
            pieces.append(_piece(made, fine, split, target, laid_as, common_label(batches)))
    frame = assemble(pd.DataFrame(np.nan, data.index[:1], names), pieces, target)
    return frame[outputs[0] if data.ndim == len(outputs) == 1 else outputs]


def _ready(model: Model | type[Model], task: Task, rules: Rules, seed: int) -> Model:
    if rules.kind == "step" or task.factor == 1:
        return resolve_fitted("hold")
    if isinstance(model, type):
        values = unwrap(task.values) if rules.kind == "angle" else task.values
        return model.fit(Lesson(replace(task, values=values), seed=seed))
    model.check(task.step_s, task.factor, task.instant)
    return model


def _piece(rows: list[int], fine: Array, split: Split, to: Step, kind: str, label: str) -> Piece:
    """Lay fine values on the clock at the step `to`, and stamp them."""
    values, edges = split.flatten(fine, kind), split.fine_edges
    if kind in SAMPLED:  # nothing is known after the last sample
        kept = len(edges) - split.counts[-1]
        values, edges = values[:, :kept], edges[:kept]
    if split.step != to:
        edges, values = coarsen(values, edges, split.step, to, split.table.zone, kind)
    elif np.may_share_memory(values, split.table.values):
        values = values.copy()
    if kind not in SAMPLED:
        edges = edges[1:] if label == "end" else edges[:-1]
    return Piece(rows, edges, values)


def draws(data: Data, to: StepLike, n: int, **options: Any) -> list[Data]:
    """Return `n` independent results of `realistic`. The options are those of `upsample`."""
    check_count("n", n, 1)
    seed = options.pop("seed", 0)
    options.setdefault("method", "realistic")
    first: Data = upsample(data, to, seed=seed, **options)
    check_size(n * first.size, f"{n} draws")
    # Far apart, so that the draws of neighbouring seeds have none in common.
    seeds: list[int] = [int(seed) + (number << 32) for number in range(1, n)]
    return [
        first,
        *(
            upsample(data, to, seed=each, **options)
            for each in track(seeds, "Drawing", n - 1, n * first.size > 10**7)
        ),
    ]


def quantiles(
    data: Data, to: StepLike, levels: Sequence[float] = (0.1, 0.5, 0.9), n: int = 50, **options: Any
) -> dict[float, Data]:
    """Return a band for each level, from `n` draws. A band is no series: it keeps no energy."""
    if not all(0 <= level <= 1 for level in levels):
        raise InputError(f"Quantile levels lie between 0 and 1, unlike {list(levels)}.")
    results: list[Data] = draws(data, to, n, **options)
    bands = np.quantile([result.to_numpy() for result in results], levels, axis=0)
    return {level: 0 * results[0] + band for level, band in zip(levels, bands, strict=True)}
