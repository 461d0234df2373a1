"""The best guess: the series' pattern, its guides and the gap's two sides.

How much each counts is learnt from gaps that are cut into the series' own known part.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..frames import title
from ..task import Array
from .edges import DAY_S, day_terms, edge_terms
from .filler import Filler, Record
from .guiding import choose_guides, guide_terms
from .pattern import blur, profile_terms, spread
from .ridge import FOLDS, ridge, shares, validated_ridge
from .runs import Runs, fading, interpolate

FEWEST_KNOWN = 12  # with fewer values there is no pattern, and the best guess is a line
TURNS = 4  # each round of practice hides a quarter of the series
MOST_STEPS = 6_000_000  # eleven years by the minute, in about 5 GB
PRACTICE_STEPS = 290_000  # eight rounds on a year of quarter hours


class Auto(Filler):
    name = "auto"
    takes_guides = True

    def fill(self, record: Record, gaps: Runs) -> Array:
        return Guesser(record)(record.values)[gaps.at]


class Guesser:
    """Fills one series, with whatever part of it is hidden."""

    def __init__(self, record: Record) -> None:
        if len(record.values) > MOST_STEPS:
            raise InputError(
                f"{title(record.name)} has {len(record.values):,} steps, and 'auto' and "
                f"'realistic' take up to {MOST_STEPS:,}. Fill it in parts, or use method='linear'."
            )
        missing, guides = np.isnan(record.values), choose_guides(record)
        guided = np.isfinite(guides).sum(0) > 0
        # Where the guides have a gap too, the series must stand alone.
        cases = [(guided, guides), (~guided, guides[:0])]
        self.stacks = [
            (where, _Stack(replace(record, guides=its_guides)))
            for where, its_guides in cases
            if (where & missing).any() and (~missing).sum() >= FEWEST_KNOWN
        ]

    def __call__(self, values: Array) -> Array:
        guess, gaps = interpolate(values), Runs.of(np.isnan(values))
        for number, (where, stack) in enumerate(self.stacks):
            use = where[gaps.at] | (number == 0)
            guess[gaps.at[use]] = stack.predict(values, gaps)[use]
        return guess


@dataclass(frozen=True)
class _Clues:
    first_guess: Array
    terms: Array  # (terms, steps): possible corrections to it
    depth: Array  # the distance to the nearest known value, in steps


class _Stack:
    """Three linear stages: the pattern, the guides, and corrections by depth in the gap."""

    def __init__(self, record: Record) -> None:
        self.record = record
        known_days = np.count_nonzero(~np.isnan(record.values)) / record.days.slots
        self.penalty = 0.02 + 10 / known_days
        self.stage_weights: dict[str, Array] = {}
        self._pattern(record.values)  # sets the first two stages, from all that is known
        self.depths = np.geomspace(1, max(record.steps(DAY_S), 16), 4)
        self.weights = self._practise()

    def predict(self, values: Array, gaps: Runs) -> Array:
        clues = self._clues(values, gaps)
        return clues.first_guess + (self.weights @ clues.terms * self._shares(clues.depth)).sum(0)

    def _stage(self, name: str, terms: Array, target: Array) -> Array:
        if name not in self.stage_weights:
            self.stage_weights[name] = ridge(terms, target, self.penalty)
        return self.stage_weights[name] @ terms

    def _pattern(self, values: Array) -> tuple[Array, Array, list[Array]]:
        """The expected values, their spread without guides, and the parts worth weighing again."""
        record = self.record
        profile, terms = profile_terms(values, record)
        refinement = self._stage("pattern", terms, values - profile)
        expected, parts = profile + refinement, [refinement, *terms[1::2], terms[0]]
        residual = values - expected
        if len(record.guides):
            terms = np.vstack(
                [
                    guide_terms(residual, g, self._departure(g, residual), record)
                    for g in record.guides
                ]
            )
            guidance = self._stage("guides", terms, residual)
            expected = expected + guidance
            parts += [guidance, blur(guidance, record, 1), terms[0], terms[6]]
        return expected, spread(residual, record), parts

    def _departure(self, guide: Array, residual: Array) -> Array:
        """A guide's departure from its pattern over the same days, at the residual's size."""
        shared = guide + 0 * residual
        if np.isnan(shared).all():
            return np.zeros(len(guide))
        profile, terms = profile_terms(shared, self.record)
        departure = np.nan_to_num(guide - profile - self.stage_weights["pattern"] @ terms)
        return (
            departure * np.nanstd(residual) / (departure.std() + 1e-9 * np.nanstd(guide) + 1e-300)
        )

    def _clues(self, values: Array, gaps: Runs) -> _Clues:
        expected, usual_spread, parts = self._pattern(values)
        residual, shapes = values - expected, np.stack([usual_spread, np.abs(expected)])
        edges, priors = zip(*edge_terms(residual, shapes, self.record, gaps), strict=True)
        to_line = (interpolate(values) - expected)[gaps.at]
        terms = [
            *edges,
            *day_terms(residual, shapes, self.record, gaps),
            *(part[gaps.at] for part in parts),
            *(to_line * fading(gaps.distances, memory_steps).sum(0) for memory_steps in (16, 1e4)),
        ]
        first_guess = expected[gaps.at] + np.array(priors) @ np.array(edges)
        return _Clues(first_guess, np.array(terms), gaps.distances.min(0))

    def _practise(self) -> Array:
        """The weights (depths, terms) that best restore known values once they are hidden."""
        record = self.record
        size, week = len(record.values), 7 * max(record.days.slots, 4)
        scored = np.isnan(record.night) & ~np.isnan(record.values)
        if len(record.guides):
            scored &= ~np.isnan(record.guides).all(0)
        scored &= np.arange(size) % (size // PRACTICE_STEPS + 1) == 0  # more would add only memory
        rounds = []
        for hidden in _practice_gaps(record):
            values = np.where(hidden, np.nan, record.values)
            gaps = Runs.of(np.isnan(values))
            clues, use = self._clues(values, gaps), scored[gaps.at]
            errors = record.values[gaps.at] - clues.first_guess
            folds = gaps.at // min(week, size // FOLDS + 1) % FOLDS
            rounds.append([a[..., use] for a in (clues.terms, errors, clues.depth, folds)])
        terms, errors, depth, folds = (np.concatenate(a, -1) for a in zip(*rounds, strict=True))
        weights = []
        for share in self._shares(depth):
            use = share > 0
            roots = np.sqrt(share[use])
            weights.append(validated_ridge(terms[:, use] * roots, errors[use] * roots, folds[use]))
        return np.array(weights)

    def _shares(self, depth: Array) -> Array:
        return shares(np.log(depth), np.log(self.depths))


def _practice_gaps(record: Record) -> list[Array]:
    """Masks with gaps of one step to three days. They depend on no seed: `auto` draws nothing.

    The series is cut into blocks that are dealt to `TURNS` masks, so every step counts alike.
    """
    rng, size = np.random.default_rng(0), len(record.values)
    known = ~np.isnan(record.values)
    deals = np.clip(min(PRACTICE_STEPS // size, 3000 // record.days.count) // TURNS, 1, 4)
    longest = max(min(3 * max(record.steps(DAY_S), 8), known.sum() // 5), 1)

    def deal(choices: Array) -> list[Array]:
        lengths = rng.choice(choices.round().astype(int), int(2 * size / choices.mean()) + 20)
        turns = np.searchsorted(lengths.cumsum(), np.arange(size), "right") % TURNS
        return [turns == turn for turn in range(TURNS)]

    # Long gaps have few ends, so one mask is for short ones.
    masks = deal(np.geomspace(1, min(longest, 16), 5))[:1]
    for _ in range(deals):
        masks += deal(np.geomspace(max(longest / 16, 1), longest, 5))
    return [mask for mask in masks if (known & ~mask).any()]
