"""The command `grid`: what an hourly grid study misses."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Seed, Source, as_flags

# In the place of the other commands' input file. Their options for reading it stay.
ProfilesFile = Annotated[
    Path | None,
    Option(
        "--profiles",
        help="A file with a column for each element, such as 'House 3', 'House 3 q_kvar' or "
        "'load 12'. The options below say how to read it.",
        readable=False,
    ),
]
_MOST_ROWS = 10


def grid(
    source: Source,
    net: Annotated[
        str, Argument(metavar="NET", help="A file from pandapower.to_json, or a simbench code.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for the report and tables.")
    ],
    to: Annotated[str, Option("--to", metavar="STEP", help="The fine step.")] = "15min",
    coarse: Annotated[
        str | None,
        Option("--from", metavar="STEP", help="Coarsen fine profiles first, and add the truth."),
    ] = None,
    draws: Annotated[int, Option(help="How many fine years to draw and solve.")] = 20,
    unit: Annotated[
        str | None, Option(metavar="MW|kW|W", help="Of profiles that state none. Default: MW.")
    ] = None,
    voltage: Annotated[
        str | None,
        Option(metavar="LOW,HIGH", help="Limits in pu. Default: the net's, or 0.95,1.05."),
    ] = None,
    loading: Annotated[
        float | None, Option(metavar="PERCENT", help="The limit. Default: the net's, or 100.")
    ] = None,
    seed: Seed = 0,
    workers: Annotated[int | None, Option(help="Local processes. Default: this one.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Solve the draws on this Dask cluster.")
    ] = None,
) -> None:
    """Show what an hourly grid study misses.

    Fine years are drawn from the profiles, and each step gets an AC power flow. Each bus, line and
    transformer gets the hourly study's figure beside the range of the draws.

    \b
    Examples:
      finestep grid net.json -o results
      finestep grid net.json --profiles hours.csv --unit kW --draws 50 -o results
      finestep grid 1-LV-rural1--2-sw --from 1h -o results
    """
    from finestep.resamplers import InputError

    from ..grid_study import wording
    from ..grid_study.options import Options
    from ..grid_study.report import FILES
    from ..grid_study.study import run_study
    from ..output.tables import print_table
    from . import inputs, outputs, summary

    band = _voltage_band(voltage)
    options = Options(to, coarse, draws, unit, source.step, band, loading, seed, workers, scheduler)
    if output.is_dir():
        outputs.check_files([output / name for name in FILES], [Path(net), source.file])
    profiles = None
    if source.file is not None:
        profiles = inputs.read(source)
        read = "; ".join([summary.clock(profiles), *profiles.notes])
        summary.tell(f"Read {source.file}: {read}.")
    elif source != Source(source.file, step=source.step):
        raise InputError("The options for reading a file need one. Give it as --profiles.")

    result = run_study(net, profiles, options, output, lambda text: summary.tell(as_flags(text)))
    print(wording.answer(result))
    if len(risks := wording.at_risk(result)):
        print_table(wording.as_shown(risks[:_MOST_ROWS], result))
    print(f"Wrote {output / 'report.html'} and its tables.", file=sys.stderr)


def _voltage_band(text: str | None) -> tuple[float, float] | None:
    from finestep.resamplers import InputError

    if text is None:
        return None
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        raise InputError(f"--voltage {text} is no pair of numbers. Give it as 0.9,1.1.") from None
    return low, high
