"""Random numbers that are a function of seed, series and time, and of no generator's state."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_CHUNK = 8192  # pairs of numbers that are made at once, within the cache
_FINGERPRINT_LEVELS = 251.327  # no round ratio of two readings lies on a level's edge


@dataclass(frozen=True)
class CommonNoise:
    """The noise of some factors, and how much of it each series takes."""

    loadings: NDArray[np.float32]  # (series, spans, factors); their squares add up to at most 1
    span: NDArray[Any]  # of each interval
    numbers: NDArray[np.float32]  # (factors, intervals, width)
    first: int  # where those intervals start on the clock


@dataclass(frozen=True)
class Noise:
    """The noise of several series: one key each, and what they have in common."""

    keys: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(1, np.uint64))
    grouped: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(1, bool))
    # Whether a series may share noise with others as far as their values show.
    sharing: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(1, bool))
    common: CommonNoise | None = None

    @classmethod
    def keyed(
        cls, seeds: Sequence[object], names: Sequence[object], groups: Sequence[object]
    ) -> Noise:
        """Key each series by its seed, and by its group or else its name.

        A group of None leaves it to the values how much a series shares, and False says nothing.
        """
        grouped = np.array([group is not None and group is not False for group in groups])
        texts = [
            f"{seed}/series/{name}" if not in_group else f"{seed}/group/{group}"
            for seed, name, group, in_group in zip(seeds, names, groups, grouped, strict=True)
        ]
        digests = b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts)
        return cls(np.frombuffer(digests, "<u8"), grouped, np.array([g is None for g in groups]))

    def select(self, rows: Any) -> Noise:
        """The noise of some of the series."""
        common = self.common and replace(self.common, loadings=self.common.loadings[rows])
        return Noise(self.keys[rows], self.grouped[rows], self.sharing[rows], common)

    def split_up(self, own: NDArray[Any], first: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """What each series keeps of its `own` numbers from `normal`, and the common ones it takes.

        Their sum is standard normal, and so is their difference.
        """
        taken = np.zeros_like(own)
        if self.common is None:
            return own, taken
        intervals = slice(first - self.common.first, first - self.common.first + own.shape[1])
        loadings = self.common.loadings[:, self.common.span[intervals]]
        for factor, numbers in enumerate(self.common.numbers):
            taken += loadings[..., factor, None] * numbers[intervals]
        return own * np.sqrt((1 - (loadings**2).sum(-1, keepdims=True)).clip(0)), taken

    def normal(self, first: int, count: int, width: int, salt: Any = 0) -> NDArray[np.float32]:
        """Standard normal numbers (series, count, width) for the clock positions from `first`."""
        positions = np.arange(first, first + count, dtype=np.int64).view(np.uint64)
        states = _mix(_mix(self.keys[:, None] + positions * _GOLDEN) ^ np.asarray(salt, np.uint64))
        flat, pairs = states.reshape(-1), (width + 1) // 2
        numbers = np.empty((2 * pairs, len(flat)), np.float32)
        size = _CHUNK // pairs + 1
        for at in range(0, len(flat), size):
            _box_muller(flat[at : at + size], numbers[:, at : at + size])
        return numbers[:width].T.reshape(*states.shape, width)

    def fingerprint(self, values: NDArray[Any]) -> NDArray[Any]:
        """A salt for each of `values[:, 2:]`, from its last two changes.

        It tells series apart that come under one name, and is the same in any unit.
        """
        change = np.fmax(np.abs(np.diff(values)), 0)  # 0 at a gap
        size = change[:, 1:] + change[:, :-1]
        # Changes at the level of rounding would differ from unit to unit.
        real = size > 1e-9 * np.fmax(np.abs(values[:, 2:]), 0)
        share = np.divide(change[:, 1:], size, out=np.zeros_like(size), where=real)
        levels = (share * _FINGERPRINT_LEVELS + 0.4321).astype(np.uint64)
        levels[self.grouped] = 0
        return levels


def _box_muller(states: NDArray[Any], numbers: NDArray[Any]) -> None:
    """Fill each column of `numbers` with standard normal ones that follow from its state."""
    pairs = len(numbers) // 2
    bits = _mix(states + np.arange(1, pairs + 1, dtype=np.uint64)[:, None] * _GOLDEN)
    radius, angle = (
        ((half.astype(np.uint32) >> 9).view(np.int32).astype(np.float32) + 0.5) * 2.0**-23
        for half in (bits, bits >> 32)
    )
    radius = np.sqrt(-2 * np.log(radius))
    angle *= np.float32(2 * np.pi)
    np.multiply(radius, np.cos(angle), out=numbers[:pairs])
    np.multiply(radius, np.sin(angle), out=numbers[pairs:])


def _mix(state: NDArray[Any]) -> NDArray[Any]:
    """The SplitMix64 finaliser (Steele, Lea and Flood 2014)."""
    state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> 31)
