"""The options that several commands share."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

To = Annotated[str, Option("--to", metavar="STEP", help="The new step: 15min, 1h, 1D or MS.")]
Output = Annotated[
    Path,
    Option(
        "--output",
        "-o",
        help="A .csv, .csv.gz, .parquet or .xlsx file; - is standard output.",
        readable=False,
    ),
]
Format = Annotated[
    str | None,
    Option(
        "--format",
        metavar="csv|parquet|xlsx|mosaik",
        help="mosaik is for mosaik-csv. Default: by the ending of -o.",
    ),
]
Plot = Annotated[Path | None, Option(help="Draw before and after into this .html or .png file.")]
Guides = Annotated[
    Path | None, Option(help="A file of series that move with the data, such as a nearby plant.")
]
GuideColumn = Annotated[
    list[str] | None, Option(metavar="NAME", help="A column of --guides to use. Default: all.")
]
GuideLabel = Annotated[
    str | None, Option(metavar="start|end|middle", help="What the stamps of --guides mark.")
]
Bounds = Annotated[
    list[str] | None,
    Option(metavar="[NAME=]LOW,HIGH", help="Limits of the new values. A side may be empty."),
]
Location = Annotated[
    str | None, Option(metavar="LAT,LON", help="Where PV or irradiance was measured, in degrees.")
]
Method = Annotated[
    str,
    Option(
        metavar="NAME",
        help="auto (least error), realistic, spline, linear, hold, gp, gat, or the file of a "
        "model that `fit` made, such as a unet.",
    ),
]
Seed = Annotated[int, Option(help="For methods that draw or train.")]


@dataclass(frozen=True)
class Source:
    """The input file, and how to read it. Every command has these options."""

    file: Annotated[
        Path,
        Argument(
            metavar="IN",
            help="CSV, a workbook, Parquet, NetCDF, gzip or zip; - is standard input.",
            readable=False,
        ),
    ]
    column: Annotated[
        list[str] | None,
        Option("--column", "-c", metavar="NAME", help="Keep this column. Repeat it, or use *."),
    ] = None
    kind: Annotated[
        list[str] | None,
        Option(
            metavar="[NAME=]KIND",
            help="mean (kW), sum (kWh), instant (temperature), angle, step (price, schedule), "
            "cumulative (meter readings), stored (charge) or stored-end (charge after each row's "
            "interval, as in PyPSA). Default: from the header.",
        ),
    ] = None
    label: Annotated[
        list[str] | None,
        Option(
            metavar="[NAME=]start|end|middle", help="Which point of its interval a stamp marks."
        ),
    ] = None
    tz: Annotated[
        str | None, Option(metavar="ZONE", help="The zone of local stamps: Europe/Berlin, +01:00.")
    ] = None
    where: Annotated[
        list[str] | None,
        Option(metavar="NAME=TEXT", help="Keep only the rows with this text; * is any text."),
    ] = None
    differences: Annotated[
        bool, Option("--differences", help="Turn meter readings into the use in each interval.")
    ] = False
    step: Annotated[
        str | None,
        Option(
            "--step", metavar="STEP", help="The file's step, where no stamps show it; or irregular."
        ),
    ] = None
    repeats_as_gaps: Annotated[
        bool | None,
        Option(
            "--repeats-as-gaps/--keep-repeats",
            help="Whether a value that is stuck is a gap. Default: only where a meter catches up.",
        ),
    ] = None
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None
    decimal: Annotated[
        str | None, Option(metavar=".|,", help="The decimal mark, to settle 1.234.")
    ] = None
    missing: Annotated[
        list[str] | None, Option(metavar="TEXT", help="One more mark for a missing value.")
    ] = None
    time_column: Annotated[
        str | None, Option(metavar="NAME", help="The column of stamps, if there are several.")
    ] = None
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="The worksheet, table or zipped file.")
    ] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="If the text is not UTF-8: cp1252, utf-16.")
    ] = None


def as_flags(message: str) -> str:
    """The library names its arguments, where a user of the command needs its flags."""
    message = re.sub(r"Use tz_localize[\w ]*", "Give the zone as --tz", message)
    message = re.sub(r"([Uu]se) resample", r"\1 `finestep resample`", message)
    message = message.replace("`coarse`", "--from")
    names = "to|step|guides|fine|max_gap|bounds|location|lookahead"
    names += "|draws|profiles|seed|unit|workers"
    return re.sub(
        rf'`({names})`|\b({names})="(\w+)"|\b(max_gap)\b',
        lambda m: f"--{(m[1] or m[2] or m[4]).replace('_', '-')} {m[3] or ''}".strip(),
        message,
    )
