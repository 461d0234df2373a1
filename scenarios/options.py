"""The options that the scenario and the study share, and the case that they describe."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from finestep.resamplers import InputError

from .case import RURAL, Case, grid_case, span
from .measured import (
    PVDAQ_CREDIT,
    onto_profiles,
    pvdaq_plant,
    read_prices,
    read_quarters,
    with_measured,
)
from .tariff import Tariff

_CASE, _CHOICES = "What is simulated", "What is compared"


def _option(panel: str, text: str, *names: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(*names, help=text, rich_help_panel=panel)
    return option


Grid = Annotated[str, _option(_CASE, "A simbench code, or a pandapower JSON file.")]
Start = Annotated[str | None, _option(_CASE, "The first day, such as 2016-04-11.")]
Days = Annotated[int | None, _option(_CASE, "How many days, from --start.")]
Pv = Annotated[
    str | None, _option(_CASE, "pvdaq, simbench, or a file with a column for each plant.")
]
PvScale = Annotated[float, _option(_CASE, "The size of all PV, as a multiple of the grid's.")]
PvLabel = Annotated[str | None, _option(_CASE, "What the files' stamps mark: start or end.")]
PvTz = Annotated[str | None, _option(_CASE, "The files' zone, if they do not state it.")]
PvFill = Annotated[bool, _option(_CASE, "Fill the files' gaps.", "--pv-fill")]
Profiles = Annotated[
    list[str] | None,
    _option(_CASE, "NAME=FILE: measured data for a profile, or a kind such as charger."),
]
Prices = Annotated[Path | None, _option(_CASE, "A file of day-ahead prices.")]
TariffText = Annotated[str, _option(_CASE, "In euros: levies=0.22,feed-in=0.08,peak=2.5.")]
Methods = Annotated[str | None, _option(_CHOICES, "Only these of finestep's methods, as a,b.")]
OwnMethods = Annotated[
    list[str] | None, _option(_CHOICES, "Your own: FILE.py:NAME, MODULE:NAME or a saved model.")
]
OneController = Annotated[
    str, _option(_CHOICES, "One of finestep's, such as cost, or FILE.py:NAME or MODULE:NAME.")
]
Forecast = Annotated[
    str, _option(_CHOICES, "perfect, persistence, day-ahead, FILE.py:NAME or MODULE:NAME.")
]


@dataclass(frozen=True)
class CaseOptions:
    grid: str = RURAL
    start: str | None = None
    days: int | None = None
    pv: str | None = None  # "pvdaq", "simbench" or a file; None keeps the grid's own too
    pv_scale: float = 1.0
    label: str | None = None  # this and the next two are for all files of measured profiles
    tz: str | None = None
    fill: bool = False
    profiles: Sequence[str] = ()
    prices: Path | None = None
    tariff: str = ""


def read_case(options: CaseOptions, whole: bool = False) -> Case:
    """The case of these options. With `whole` and no span asked for, it has all days."""
    # Reading a grid takes long, so all else is checked first.
    tariff = Tariff.parse(options.tariff)
    if not 0 < options.pv_scale < math.inf:
        raise InputError(f"--pv-scale is {options.pv_scale}. Give a number above 0, such as 1.5.")
    if not Path(options.grid).is_file():
        span(options.start, options.days)
    replacements = _replacements(options)
    prices = None if options.prices is None else read_prices(options.prices)

    case = replace(grid_case(options.grid), tariff=tariff)
    if not whole or options.start is not None or options.days is not None:
        case = replace(case, quarters=span(options.start, options.days, case.feeder.profiles.index))
    if options.pv == "pvdaq" and case.feeder.elements.is_pv.any():
        replacements.setdefault("pv", (pvdaq_plant(), PVDAQ_CREDIT))
    for target, (measured, source) in replacements.items():
        case = with_measured(case, target, measured, source)
    if prices is not None:
        aligned = onto_profiles(prices.to_frame(), case, str(options.prices), by_weekday=True)
        case = replace(case, price_eur_kwh=aligned.iloc[:, 0])
    return case if options.pv_scale == 1 else _with_pv_scaled(case, options.pv_scale)


def _replacements(options: CaseOptions) -> dict[str, tuple[pd.DataFrame, str]]:
    """By the kind or profile that they replace: the measured quarters, and their file's name."""
    named = [] if options.pv in (None, "pvdaq", "simbench") else [f"pv={options.pv}"]
    replacements = {}
    for text in [*named, *options.profiles]:
        target, _, file = text.partition("=")
        if not file or target in replacements:
            raise InputError(f"--profile {text!r} cannot be used. Give each NAME=FILE once.")
        measured = read_quarters(Path(file), options.label, options.tz, options.fill)
        replacements[target] = measured, Path(file).name
    return replacements


def _with_pv_scaled(case: Case, scale: float) -> Case:
    elements = case.feeder.elements.copy()
    elements.loc[elements.is_pv, ["p_kw", "q_kvar"]] *= scale
    scaled = replace(case, feeder=case.feeder.with_elements(elements))
    return scaled.with_note(f"All PV has {scale:g} times its size.")
