"""From fine arrays back to pandas: on the clock at the wanted step, stamped and joined."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.kinds import SAMPLED
from ..core.task import Array
from .clock import UNITS_NS, Step, to_index
from .frames import Data
from .regrid import coarsen
from .samples import read_off
from .split import Split


@dataclass(frozen=True)
class Piece:
    """The result for some of a table's series."""

    rows: list[int]
    stamps: Array
    values: Array


def assemble(like: Data, pieces: Sequence[Piece], step: Step) -> Data:
    """The pieces on one index, with the type, names and zone of `like`."""
    stamps, values = pieces[0].stamps, pieces[0].values
    if len(pieces) > 1:
        stamps = np.unique(np.concatenate([piece.stamps for piece in pieces]))
        values = np.full((sum(len(piece.rows) for piece in pieces), len(stamps)), np.nan)
        for piece in pieces:
            values[np.array(piece.rows)[:, None], np.searchsorted(stamps, piece.stamps)] = (
                piece.values
            )
    given = like.index
    fits_unit = math.gcd(step.ns, *stamps[:1].tolist()) % UNITS_NS[given.unit] == 0
    unit = given.unit if fits_unit else "ns"
    # Columns of logs may span different times, with none between them.
    unbroken = len(stamps) and round((stamps[-1] - stamps[0]) / step.ns) == len(stamps) - 1
    if unbroken and not step.months:
        # A regular index says so, which keeps the step of a result that has one row.
        first = pd.Timestamp(stamps[0], tz=given.tz)
        index = pd.date_range(first, None, len(stamps), step.offset, name=given.name, unit=unit)
    else:
        index = to_index(stamps, given.tz).rename(given.name).as_unit(unit)
    if isinstance(like, pd.Series):
        return pd.Series(values[0], index, name=like.name, copy=False)
    return pd.DataFrame(values.T, index, like.columns, copy=False)


def to_pandas(like: Data, results: Sequence[tuple[Split, Array]], to: Step) -> Data:
    """Each split's fine values (series, intervals, factor) at the step `to`, in one frame."""
    samples = [(split, fine) for split, fine in results if split.columns.kind in SAMPLED]
    intervals = [(split, fine) for split, fine in results if split.columns.kind not in SAMPLED]
    pieces = [_stamped(split, fine, to) for split, fine in intervals]
    labels = {split.columns.label for split, _ in intervals}
    if "middle" not in labels:
        pieces += [_stamped(split, fine, to) for split, fine in samples]
    elif labels == {"middle"}:
        pieces += [_at_middles(split, fine, pieces[0].stamps) for split, fine in samples]
    else:
        raise InputError(
            "Columns with the label 'middle' and columns with another one share no stamps at the "
            "new step. Give them one label, or resample them one by one."
        )
    return assemble(like, pieces, to)


def _stamped(split: Split, fine: Array, to: Step) -> Piece:
    kind, label, zone = split.columns.kind, split.columns.label, split.table.zone
    values, edges = split.flatten(fine)
    if split.step != to:
        edges, values = coarsen(values, edges, split.step, to, zone, kind)
    elif np.may_share_memory(values, split.table.values):
        values = values.copy()
    stamps = edges if kind in SAMPLED else labelled(edges, label, to, zone)
    return Piece(split.columns.rows, stamps, values)


def labelled(edges: Array, label: str, step: Step, zone: tzinfo | None) -> Array:
    """The stamps of the intervals between `edges`, which are a `step` apart."""
    if label != "middle":
        return edges[1:] if label == "end" else edges[:-1]
    if step.months:
        return edges[:-1] + np.diff(edges) // 2
    return step.stamps(step.half_step_from(int(edges[0]), 1, zone), 0, len(edges) - 1, zone)


def _at_middles(split: Split, fine: Array, stamps: Array) -> Piece:
    """Samples at the middles of the other columns' intervals, so that all share their stamps."""
    values, times = split.flatten(fine)
    bridged, circular = np.ones(len(times) - 1, bool), split.columns.kind == "angle"
    paths = [read_off(times, path, stamps, bridged, "linear", circular) for path in values]
    return Piece(split.columns.rows, stamps, np.array(paths))
