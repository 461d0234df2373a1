"""The best guess: the series' pattern, its guides and the gap's two sides.

How much each counts is learnt from gaps that are cut into the series' own known part.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...core.errors import InputError
from ...core.ridge import FOLDS, FoldSums, cross_validated_ridge, ridge
from ...core.task import Array
from ...timeseries.frames import title
from ..filler import Filler, GappySeries
from ..runs import Runs, fading, interpolate
from .edges import DAY_S, day_terms, edge_terms
from .guides import choose_guides, guide_terms
from .pattern import blur, profile_terms, shares, spread

FEWEST_KNOWN = 12  # with fewer values there is no pattern, and the best guess is a line
TURNS = 4  # each round of training hides a quarter of the series
MOST_STEPS = 6_000_000  # eleven years by the minute, in about 5 GB
TRAINING_STEPS = 290_000  # eight rounds on a year of quarter hours
# Relative to each term's size. Of equal errors, as when there is one fold, the first wins.
PENALTIES = (100, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.003, 1e-3, 1e-4)


class AutoFiller(Filler):
    name = "auto"
    takes_guides = True

    def fill(self, series: GappySeries, gaps: Runs) -> Array:
        return BestGuess(series)(series.values)[gaps.at]


class BestGuess:
    """Fills one series, with whatever part of it is hidden."""

    def __init__(self, series: GappySeries) -> None:
        if len(series.values) > MOST_STEPS:
            raise InputError(
                f"{title(series.name)} has {len(series.values):,} steps, and 'auto' and "
                f"'realistic' take up to {MOST_STEPS:,}. Fill it in parts, or use method='linear'."
            )
        missing, guides = np.isnan(series.values), choose_guides(series)
        guided = np.isfinite(guides).sum(0) > 0
        # Where the guides have a gap too, the series must stand alone.
        cases = [(guided, guides), (~guided, guides[:0])]
        self.regressions = [
            (where, _StagedRegression(replace(series, guides=its_guides)))
            for where, its_guides in cases
            if (where & missing).any() and (~missing).sum() >= FEWEST_KNOWN
        ]

    def __call__(self, values: Array) -> Array:
        guess, gaps = interpolate(values), Runs.of(np.isnan(values))
        for number, (where, stack) in enumerate(self.regressions):
            use = where[gaps.at] | (number == 0)
            guess[gaps.at[use]] = stack.predict(values, gaps)[use]
        return guess


@dataclass(frozen=True)
class _Regressors:
    first_guess: Array
    terms: Array  # (terms, steps): possible corrections to it
    depth: Array  # the distance to the nearest known value, in steps


class _StagedRegression:
    """Three linear stages: the pattern, the guides, and corrections by depth in the gap."""

    def __init__(self, series: GappySeries) -> None:
        self.series = series
        known_days = np.count_nonzero(~np.isnan(series.values)) / series.days.slots
        self.penalty = 0.02 + 10 / known_days
        self.stage_weights: dict[str, Array] = {}
        self._pattern(series.values)  # sets the first two stages, from all that is known
        self.depths = np.geomspace(1, max(series.steps(DAY_S), 16), 4)
        self.weights = self._fit_on_hidden_values()

    def predict(self, values: Array, gaps: Runs) -> Array:
        regressors = self._regressors(values, gaps)
        return regressors.first_guess + (
            self.weights @ regressors.terms * self._shares(regressors.depth)
        ).sum(0)

    def _stage(self, name: str, terms: Array, target: Array) -> Array:
        if name not in self.stage_weights:
            known = ~np.isnan(target)
            examples = terms[:, known]
            gram, moment = examples @ examples.T, examples @ target[known, None]
            penalty = self.penalty * _term_sizes(gram.diagonal())
            self.stage_weights[name] = ridge(gram, moment, penalty)[:, 0]
        return self.stage_weights[name] @ terms

    def _pattern(self, values: Array) -> tuple[Array, Array, list[Array]]:
        """The expected values, their spread without guides, and the parts worth weighing again."""
        series = self.series
        profile, terms = profile_terms(values, series)
        refinement = self._stage("pattern", terms, values - profile)
        expected, parts = profile + refinement, [refinement, *terms[1::2], terms[0]]
        residual = values - expected
        if len(series.guides):
            terms = np.vstack(
                [
                    guide_terms(residual, g, self._departure(g, residual), series)
                    for g in series.guides
                ]
            )
            guidance = self._stage("guides", terms, residual)
            expected = expected + guidance
            parts += [guidance, blur(guidance, series, 1), terms[0], terms[6]]
        return expected, spread(residual, series), parts

    def _departure(self, guide: Array, residual: Array) -> Array:
        """A guide's departure from its pattern over the same days, at the residual's size."""
        shared = np.where(np.isnan(residual), np.nan, guide)
        if np.isnan(shared).all():
            return np.zeros(len(guide))
        profile, terms = profile_terms(shared, self.series)
        departure = np.nan_to_num(guide - profile - self.stage_weights["pattern"] @ terms)
        return (
            departure * np.nanstd(residual) / (departure.std() + 1e-9 * np.nanstd(guide) + 1e-300)
        )

    def _regressors(self, values: Array, gaps: Runs) -> _Regressors:
        expected, usual_spread, parts = self._pattern(values)
        residual, shapes = values - expected, np.stack([usual_spread, np.abs(expected)])
        edges, priors = zip(*edge_terms(residual, shapes, self.series, gaps), strict=True)
        to_line = (interpolate(values) - expected)[gaps.at]
        terms = [
            *edges,
            *day_terms(residual, shapes, self.series, gaps),
            *(part[gaps.at] for part in parts),
            *(to_line * fading(gaps.distances, memory_steps).sum(0) for memory_steps in (16, 1e4)),
        ]
        first_guess = expected[gaps.at] + np.array(priors) @ np.array(edges)
        return _Regressors(first_guess, np.array(terms), gaps.distances.min(0))

    def _fit_on_hidden_values(self) -> Array:
        """The weights (depths, terms) that best restore known values once they are hidden."""
        series = self.series
        size, week = len(series.values), 7 * max(series.days.slots, 4)
        scored = np.isnan(series.night) & ~np.isnan(series.values)
        if len(series.guides):
            scored &= ~np.isnan(series.guides).all(0)
        scored &= np.arange(size) % (size // TRAINING_STEPS + 1) == 0  # more would add only memory
        rounds = []
        for hidden in _training_gaps(series):
            values = np.where(hidden, np.nan, series.values)
            gaps = Runs.of(np.isnan(values))
            regressors, use = self._regressors(values, gaps), scored[gaps.at]
            errors = series.values[gaps.at] - regressors.first_guess
            folds = gaps.at // min(week, size // FOLDS + 1) % FOLDS
            rounds.append(
                [a[..., use] for a in (regressors.terms, errors, regressors.depth, folds)]
            )
        terms, errors, depth, folds = (np.concatenate(a, -1) for a in zip(*rounds, strict=True))
        weights = []
        for share in self._shares(depth):
            use = share > 0
            roots = np.sqrt(share[use])
            sums = FoldSums.of(
                (terms[:, use] * roots).T, (errors[use] * roots)[:, None], folds[use]
            )
            penalties = (penalty * _term_sizes(sums.squares) for penalty in PENALTIES)
            weights.append(cross_validated_ridge(sums, penalties)[0][:, 0])
        return np.array(weights)

    def _shares(self, depth: Array) -> Array:
        return shares(np.log(depth), np.log(self.depths))


def _term_sizes(squares: Array) -> Array:
    """The floor keeps a term that is only rounding noise from gaining weight."""
    return squares + 1e-6 * squares.mean() + 1e-14


def _training_gaps(series: GappySeries) -> list[Array]:
    """Masks with gaps of one step to three days. They depend on no seed: `auto` draws nothing.

    The series is cut into blocks that are dealt to `TURNS` masks, so every step counts alike.
    """
    rng, size = np.random.default_rng(0), len(series.values)
    known = ~np.isnan(series.values)
    deals = np.clip(min(TRAINING_STEPS // size, 3000 // series.days.count) // TURNS, 1, 4)
    longest = max(min(3 * max(series.steps(DAY_S), 8), known.sum() // 5), 1)

    def deal(choices: Array) -> list[Array]:
        lengths = rng.choice(choices.round().astype(int), int(2 * size / choices.mean()) + 20)
        turns = np.searchsorted(lengths.cumsum(), np.arange(size), "right") % TURNS
        return [turns == turn for turn in range(TURNS)]

    # Long gaps have few ends, so one mask is for short ones.
    masks = deal(np.geomspace(1, min(longest, 16), 5))[:1]
    for _ in range(deals):
        masks += deal(np.geomspace(max(longest / 16, 1), longest, 5))
    return [mask for mask in masks if (known & ~mask).any()]
