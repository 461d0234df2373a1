"""The checked settings of a Resampler and of its Series entities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import InputError, Model
from finestep.resamplers.core import (
    ADDITIVE,
    INTERPOLATED,
    KINDS,
    LABELS,
    SAMPLED,
    SHAPED,
    check_choice,
    check_count,
    resolve_fitted,
)
from finestep.resamplers.timeseries import MAX_FACTOR, parse_bound
from finestep.resamplers.upsamplers import WithClearSky

GAPS = ("error", "hold", "none", "nan")
# Downsampling sends the interval that has just ended, or a guess whose error is carried forward.
PREVIOUS, CARRY = "previous", "carry"
MAX_INTERVALS = 100_000  # of a delay or a horizon

DEFAULTS: dict[str, Any] = {
    "method": "auto",
    "kind": "mean",
    "label": "start",
    "bounds": None,
    "conserve": True,
    "delay": 0,
    "ahead": 0,
    "horizon": None,
    "sees_all": False,
    "history": None,
    "location": None,
    "gaps": "error",
    "initial": None,
    "seed": None,
    "name": None,
    "group": None,
}
_TREATMENT_OPTIONS = ("kind", "label", "conserve", "delay", "ahead", "horizon", "sees_all", "gaps")


@dataclass(frozen=True)
class Timing:
    """Steps are in mosaik's ticks."""

    from_step: int
    to_step: int
    tick_s: float
    start_s: float | None  # of time 0, since 1970
    zoned: bool
    early: bool  # finish a downsampled interval a tick before its end

    @classmethod
    def of(
        cls, from_step: Any, to_step: Any, tick_s: float, start: str | None, early: bool
    ) -> Timing:
        steps = [
            int(s) if isinstance(s, float) and s.is_integer() else s for s in (from_step, to_step)
        ]
        for name, step in zip(("from_step", "to_step"), steps, strict=True):
            check_count(f"{name}, which is in mosaik time like every step_size,", step, 1)
        try:
            stamp = None if start is None else pd.Timestamp(str(start))
            start_s = None if stamp is None else stamp.timestamp()
        except ValueError as error:
            raise InputError(
                f'start={start!r} is not a date. Give one like "2016-04-11T00:00+02:00".'
            ) from error
        zoned = stamp is not None and stamp.tz is not None
        timing = cls(int(steps[0]), int(steps[1]), tick_s, start_s, zoned, early)
        if timing.factor > MAX_FACTOR:
            raise InputError(
                f"from_step={from_step} and to_step={to_step} split each value into "
                f"{timing.factor:,}, and the limit is {MAX_FACTOR:,}. Check both."
            )
        return timing

    @property
    def common_step(self) -> int:
        return math.gcd(self.from_step, self.to_step)

    @property
    def factor(self) -> int:
        return self.from_step // self.common_step

    @property
    def parts(self) -> float:
        """The source's steps in one of the destination's."""
        return self.to_step / self.from_step

    @property
    def step_s(self) -> float:
        return self.from_step * self.tick_s

    @property
    def down(self) -> bool:
        return self.to_step > self.from_step


@dataclass(frozen=True)
class Treatment:
    """What entities must have in common to run as one batch."""

    model: Model
    kind: str
    label: str
    conserve: bool
    delay: int
    ahead: int
    horizon: int | None
    sees_all: bool
    gaps: str
    carries: bool

    @property
    def late(self) -> int:
        """1 if a value describes the interval that has just ended."""
        return int(self.label == "end" and self.kind not in SAMPLED)

    @property
    def centred(self) -> bool:
        """Whether a value describes the interval around its time."""
        return self.label == "middle" and self.kind not in SAMPLED

    @property
    def lag(self) -> float:
        """The share of a value's interval that lies before its time."""
        return 0.5 if self.centred else self.late


@dataclass(frozen=True)
class SeriesSettings:
    """The settings of one Series entity."""

    eid: str
    title: str  # for messages
    treatment: Treatment
    bounds: tuple[float, float]
    history: Sequence[float]
    initial: float | None
    seed: int
    name: object
    group: object

    @property
    def idle(self) -> float | None:
        return idle_value(self.treatment.kind, self.initial)


def idle_value(kind: str, initial: float | None) -> float | None:
    """What is sent before there is a result: no energy, or else nothing."""
    return 0.0 if initial is None and kind in ADDITIVE else initial


def make_series(
    eid: str, title: str, given: dict[str, Any], timing: Timing, seed: int, models: dict[Any, Model]
) -> SeriesSettings:
    """Check an entity's parameters. `models` keeps those already loaded, so that they batch."""
    options = DEFAULTS | given
    for name, choices in (("kind", KINDS), ("label", LABELS), ("gaps", GAPS)):
        check_choice(name, options[name], choices)
    for name, least in (("delay", 0), ("ahead", 0), ("horizon", 1)):
        if name != "horizon" or options[name] is not None:
            check_count(name, options[name], least)
            if options[name] > MAX_INTERVALS:
                raise InputError(f"{name} counts steps, up to {MAX_INTERVALS:,}. Check it.")
    seed = seed if options["seed"] is None else options["seed"]
    check_count("seed", seed)
    initial = options["initial"]
    if initial is not None and not (isinstance(initial, Real) and math.isfinite(initial)):
        raise InputError(f"initial={initial!r} is not a finite number. Correct it.")
    carries = options["method"] == CARRY
    if options["method"] in (PREVIOUS, CARRY):
        if not timing.down:
            raise InputError(
                f"method={options['method']!r} is for downsampling, and to_step is not longer "
                "than from_step. Use 'auto'."
            )
        options["method"] = "hold"  # downsampling asks no model
    treatment = Treatment(
        _model(options, timing, models),
        carries=carries,
        **{name: options[name] for name in _TREATMENT_OPTIONS},
    )
    if timing.down:
        _check_downsampling(options, treatment, timing)
    history = numbers(() if options["history"] is None else options["history"], "history")
    if options["kind"] == "stored-end" and initial is not None and not len(history):
        history = np.array([initial], float)  # the charge that the first interval starts from
    return SeriesSettings(
        eid,
        title,
        treatment,
        parse_bound(options["bounds"]),
        history,
        initial if initial is None or _is_state(options["kind"], initial) else float(initial),
        seed,
        title if options["name"] is None else options["name"],
        options["group"],
    )


def _is_state(kind: str, value: object) -> bool:
    return kind == "step" and isinstance(value, int)


def _check_downsampling(options: dict[str, Any], treatment: Treatment, timing: Timing) -> None:
    unused = ["delay", "horizon", "location"]
    if not treatment.ahead:
        unused.append("history")
    for name in unused:
        if np.size(options[name]) and np.any(options[name]):
            raise InputError(f"{name} is for upsampling, and this downsamples. Leave it out.")
    if not treatment.ahead:
        return
    if treatment.kind not in ADDITIVE or treatment.carries:
        raise InputError(
            "ahead downsamples a 'mean' or a 'sum' exactly, and needs no method. Leave one out."
        )
    least = math.ceil((timing.to_step - timing.common_step) / timing.from_step + treatment.lag)
    if treatment.ahead < least:
        raise InputError(
            f"ahead={treatment.ahead} does not reach the end of an interval of "
            f'to_step={timing.to_step}. Let the source run ahead={least}, or use method="carry".'
        )


def numbers(values: Any, what: str) -> Any:
    """A list of numbers as an array, with NaN for None."""
    try:
        array = np.array(values)
        if array.dtype.kind in "US" or array.ndim != 1:
            raise ValueError("text" if array.ndim == 1 else "no flat list")
        array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be a list of numbers ({error}). Correct it.") from error
    if np.isinf(array).any():
        raise InputError(f"{what} holds infinity. Correct it.")
    return array


def _model(options: dict[str, Any], timing: Timing, models: dict[Any, Model]) -> Model:
    method, location = options["method"], options["location"]
    key = (id(method) if isinstance(method, Model) else str(method), str(location))
    if key not in models:
        if location is not None and not timing.zoned:
            raise InputError('A location needs a `start` with a zone, like "2016-04-11T00:00Z".')
        model = resolve_fitted(method)
        models[key] = model if location is None else WithClearSky(model, location)
    if not timing.down and timing.factor > 1 and options["kind"] in SHAPED:
        models[key].check(timing.step_s, timing.factor, options["kind"] in INTERPOLATED)
    return models[key]
