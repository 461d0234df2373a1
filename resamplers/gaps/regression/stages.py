"""Three linear stages: the pattern, the guides, and corrections by depth in the gap.

Every series has weights of its own. Those of the last stage start from a prior, and move as far as
the series' practice gaps show that they should.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...core.ridge import ridge
from ...core.task import Array
from ..filler import DAY_S, GappySeries
from ..runs import Runs, fading, slices
from .edges import day_terms, edge_terms
from .guides import guide_terms
from .pattern import blur, profile_terms, shares, spread
from .practice import practice_gaps
from .prior import shipped_prior

DEPTHS = 4  # at which the last stage has weights, from the first step of a gap to a day into it
SMOOTHING_TERMS = 3  # the first terms, which alone are not 0 where every day is the same
PRACTICE_STEPS = 290_000  # more examples would add only time and memory


@dataclass(frozen=True)
class StagedRegression:
    """The regressions of some series, which all have the same number of guides."""

    series: GappySeries
    guides: Array  # (guides, series, steps)
    weights: dict[str, Array] = field(default_factory=dict)  # by stage, with the series first

    @classmethod
    def fit(cls, series: GappySeries, guides: Array) -> StagedRegression:
        regression = cls(series, guides)
        sums, counts = regression.practise()
        regression.weights["sides"] = shipped_prior().updated(sums, counts, regression.depths)
        return regression

    def select(self, chosen: Array) -> StagedRegression:
        """The regressions of the series where `chosen` is True."""
        weights = {stage: weights[chosen] for stage, weights in self.weights.items()}
        series = self.series.select(chosen)
        return replace(self, series=series, guides=self.guides[:, chosen], weights=weights)

    def predict(self, values: Array) -> Array:
        """`values` (series, steps) with the best guess in every gap."""
        gaps = Runs.of(np.isnan(values))
        guess, terms = self.terms(values, gaps)
        by_depth = [
            weights @ terms[:, part].copy()  # so that it rounds as it would for this series alone
            for weights, part in zip(
                self.weights["sides"], slices(gaps.series, len(values)), strict=True
            )
        ]
        filled = values.copy()
        filled.put(gaps.at, guess + (np.hstack(by_depth) * self.depth_shares(gaps)).sum(0))
        return filled

    def practise(self) -> tuple[Array, Array]:
        """Fit the first two stages, and gather the examples for the last in practice gaps.

        Returns the sums of their products (series, depths, terms + 1, terms + 1), in which the
        last row is for the error to explain, and their numbers (series, depths).
        """
        series, size = self.series, self.series.values.shape[1]
        self._pattern(series.values)
        scored = np.isnan(series.night) & ~np.isnan(series.values)
        if len(self.guides):
            scored &= ~np.isnan(self.guides).all(0)
        scored &= np.arange(size) % (size // PRACTICE_STEPS + 1) == 0
        sums, counts = None, np.zeros((len(series), DEPTHS))
        for hidden in practice_gaps(series):
            examples, weights, rows = self._examples(hidden, scored & hidden)
            if sums is None:
                sums = np.zeros((len(series), DEPTHS, len(examples), len(examples)))
            roots = np.sqrt(weights)[:, None]
            for own_sums, part in zip(sums, slices(rows, len(series)), strict=True):
                weighted = examples[:, part] * roots[..., part]
                own_sums += weighted @ weighted.mT
            counts += np.transpose([np.bincount(rows, each, len(series)) for each in weights])
        return np.asarray(sums), counts

    def _examples(self, hidden: Array, scored: Array) -> tuple[Array, Array, Array]:
        """For the `scored` steps: the terms and the error, the depths' shares, and the series."""
        series = self.series
        values = np.where(hidden, np.nan, series.values)
        gaps = Runs.of(np.isnan(values))
        guess, terms = self.terms(values, gaps)
        use = np.flatnonzero(scored.take(gaps.at))
        examples = np.vstack([terms, series.values.take(gaps.at) - guess]).take(use, axis=1)
        return examples, self.depth_shares(gaps).take(use, axis=1), gaps.series[use]

    def _stage(self, name: str, terms: Array, target: Array) -> Array:
        """What `terms` (terms, series, steps) explain of `target`. The first call fits them."""
        terms = terms.swapaxes(0, 1)
        if name not in self.weights:
            known = ~np.isnan(target)
            examples = terms * known[:, None]
            gram, moment = examples @ examples.mT, examples @ np.nan_to_num(target)[..., None]
            known_days = known.sum(axis=1) / self.series.days.slots
            self.weights[name] = _relative_ridge(gram, moment, 0.02 + 10 / known_days)
        return (self.weights[name][:, None] @ terms)[:, 0]

    def _pattern(self, values: Array) -> tuple[Array, Array, list[Array]]:
        """The expected values, their spread without guides, and the parts worth weighing again."""
        series = self.series
        profile, terms = profile_terms(values, series)
        refinement = self._stage("pattern", terms, values - profile)
        expected = profile + refinement
        parts = [terms[-2], refinement, terms[0], *terms[1:-2:2]]  # the first smooths the profile
        residual = values - expected
        if len(self.guides):
            terms = np.vstack(
                [
                    guide_terms(residual, guide, self._departure(guide, residual), series)
                    for guide in self.guides
                ]
            )
            guidance = self._stage("guides", terms, residual)
            expected = expected + guidance
            parts += [guidance, blur(guidance, series, 1), terms[0], terms[6]]
        return expected, spread(residual, series), parts

    def _departure(self, guide: Array, residual: Array) -> Array:
        """A guide's departure from its pattern over the same days, at the residual's size."""
        profile, terms = profile_terms(np.where(np.isnan(residual), np.nan, guide), self.series)
        departure = np.nan_to_num(guide - profile - self._stage("pattern", terms, guide))
        size = departure.std(axis=1) + 1e-9 * np.nanstd(guide, axis=1) + 1e-300
        return departure * np.nanstd(residual, axis=1)[:, None] / size[:, None]

    def terms(self, values: Array, gaps: Runs) -> tuple[Array, Array]:
        """The first two stages' guess at `gaps.at`, and possible corrections (terms, steps)."""
        expected, usual_spread, (smoothing, *parts) = self._pattern(values)
        residual, shapes = values - expected, np.stack([usual_spread, np.abs(expected)])
        guess = expected.take(gaps.at)
        to_line = gaps.line(values) - guess
        terms = [
            *(to_line * fading(gaps.distances, memory_steps).sum(0) for memory_steps in (16, 1e4)),
            smoothing.take(gaps.at),
            *edge_terms(residual, shapes, self.series, gaps),
            *day_terms(residual, shapes, self.series, gaps),
            *(part.take(gaps.at) for part in parts),  # those of guides come last
        ]
        return guess, np.array(terms)

    def depth_shares(self, gaps: Runs) -> Array:
        """(depths, steps): how much the weights of each depth count at each of `gaps.at`."""
        return shares(np.log(gaps.distances.min(0)), np.log(self.depths))

    @cached_property
    def depths(self) -> Array:
        """The distances from the nearest known value, in steps, at which there are weights."""
        return np.geomspace(1, max(self.series.steps(DAY_S), 16), DEPTHS)


def _relative_ridge(gram: Array, moment: Array, penalty: Array) -> Array:
    """The weights (..., terms) of many regressions, with a penalty relative to each term's size."""
    squares = gram.diagonal(axis1=-2, axis2=-1)
    # The floor keeps a term that is only rounding noise from gaining weight.
    sizes = squares + 1e-6 * squares.mean(-1, keepdims=True) + 1e-14
    units = (penalty[..., None] * sizes)[..., None] ** -0.5
    weights = ridge(gram * units * units.mT, moment * units, np.ones(gram.shape[-1]))
    return (weights * units)[..., 0]
