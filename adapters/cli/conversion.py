"""From a reading to one at the new step: which library function, and which columns get the sun."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.core import SHAPED, resolve
from finestep.resamplers.timeseries import DAY_NS, Step

from ..files import Reading
from ..files.names import listing
from ..files.resampling import at_step, with_result
from ..kind_names import follows_sun

type Verb = Callable[..., pd.DataFrame] | None  # `upsample` or `downsample`; None for `resample`


def convert(before: Reading, to: str, verb: Verb = None, **options: Any) -> Reading:
    """`before` at the step `to`. A file that `verb` cannot take goes through `resample`.

    `options` are those of the library. A `location`, or else the file's own, goes to the columns
    of PV and irradiance alone, as it would put the others to zero at night.
    """
    given = options.pop("location", None)
    place = given or before.location
    sunny = _sunny_columns(before, Step.parse(to, "--to"), given is not None, options)
    if sunny and place is None:
        _check_flat_nights(before, sunny, to, options)
    if not sunny or place is None:
        return _converted(before, to, verb, options)
    if before.frame.index.tz is None:
        raise InputError("A location needs stamps with a time zone. Give it as --tz Europe/Berlin.")

    rest = [name for name in before.kinds if name not in sunny]
    if rest and before.on_clock and "middle" in before.labels.values():  # so that both share stamps
        after = convert(before.relabelled("start"), to, verb, location=given, **options)
        return after.relabelled("middle")
    results = [_converted(before.only(sunny), to, verb, options | {"location": place})]
    if rest:
        results.append(_converted(before.only(rest), to, verb, options))
    frame = pd.concat([result.frame for result in results], axis=1, sort=True)[list(before.kinds)]
    labels = {name: label for result in results for name, label in result.labels.items()}
    origin = "" if given else ", from the header,"
    note = f"the sun at {place[0]:g},{place[1]:g}{origin} shapes {listing(sunny, 4)}"
    return replace(with_result(before, frame, to), labels=labels, notes=[note])


def resample_and_fill(before: Reading, to: str, **options: Any) -> Reading:
    """As `convert` through `resample`, and with the gaps estimated.

    They are filled at the file's own step if that is finer, so that no measured value is lost.
    """
    if before.step.ns < Step.parse(to, "--to").ns:
        sums = before.having("sum")  # whose bounds hold for the step `to` alone
        bounds = {name: pair for name, pair in options["bounds"].items() if name not in sums}
        whole = resample_and_fill(before, str(before.step), **options | {"bounds": bounds})
        after = convert(whole, to, **options)
        # The file may begin or end within an interval, which is no gap.
        frame = after.frame.loc[after.frame.first_valid_index() : after.frame.last_valid_index()]
        return replace(after, frame=frame)
    shared = {name: options[name] for name in ("guides", "bounds", "max_gap", "seed")}
    method = "realistic" if options["method"] == "realistic" else "auto"
    return convert(before, to, **options).filled(method=method, **shared)


def _sunny_columns(data: Reading, to: Step, asked: bool, options: dict[str, Any]) -> list[str]:
    """Those that the sun would shape. If the user `asked`, all that are not something else."""
    if "method" not in options or to.ns >= min(data.step.ns, DAY_NS):
        return []
    verdicts = {name: follows_sun(data.about.get(name, name)) for name in data.having(*SHAPED)}
    sunny = [name for name, verdict in verdicts.items() if verdict and data.kinds[name] != "angle"]
    if not asked:
        return sunny if sunny and resolve(options["method"]).takes_guides else []
    intervals = data.having("mean", "sum", "cumulative")
    sunny += [name for name in intervals if verdicts[name] is None]
    return sunny or intervals or list(verdicts)


def _check_flat_nights(data: Reading, sunny: list[str], to: str, options: dict[str, Any]) -> None:
    totals = [name for name in sunny if data.kinds[name] != "instant"]
    if totals and data.step.ns >= DAY_NS and options.get("guides") is None:
        zone = " --tz Europe/Zurich" if data.frame.index.tz is None else ""
        raise InputError(
            f"{listing(totals, 4)} follows the sun, and values of a day or more do not show when "
            f"it shines, so {to} would get sunshine at night. Give the place, as in "
            f"--location 47.4,8.1{zone}, or a finer series nearby as --guides."
        )


def _converted(data: Reading, to: str, verb: Verb, options: dict[str, Any]) -> Reading:
    own = dict(options)
    for name in ("bounds", "initial"):
        if own.get(name):
            own[name] = {n: value for n, value in own[name].items() if n in data.kinds} or None
    if verb is not None and data.on_clock:
        return replace(
            with_result(data, verb(data.frame, to, **data.arguments, **own), to), notes=[]
        )
    for name in ("lookahead", "initial"):
        if own.pop(name, None) is not None:
            raise InputError(
                f"--{name} needs rows at one step on the clock. Bring the file to its own usual "
                "step with `finestep resample` first."
            )
    return replace(at_step(data, to, **own), notes=[])
