"""What upsampling costs a battery controller on simbench's rural feeder. Copy it and adapt it."""

from pathlib import Path
from typing import Annotated

import typer

from finestep.adapters.faults import plain_errors
from finestep.adapters.output.folder import prepare_folder
from finestep.adapters.output.tables import print_table
from finestep.scenarios.case import rural_case, span
from finestep.scenarios.figures import summarise
from finestep.scenarios.measured_pv import read_plants
from finestep.scenarios.report import HEADINGS, finding, write_results
from finestep.scenarios.study import DEFAULT_METHODS, installed_methods, method_names, run_methods


def main(
    start: Annotated[str, typer.Option(help="The first day, in 2016.")] = "2016-04-11",
    days: int = 7,
    methods: Annotated[
        str | None,
        typer.Option(help=f"Of {DEFAULT_METHODS}, the default, and gat-untrained, csdi, unet."),
    ] = None,
    pv: Annotated[Path | None, typer.Option(help="Measured PV, a column for each plant.")] = None,
    pv_label: Annotated[str | None, typer.Option(help="Its stamps mark: start or end.")] = None,
    pv_tz: Annotated[str | None, typer.Option(help="Its zone, if not stated and not UTC.")] = None,
    pv_fill: Annotated[bool, typer.Option("--pv-fill", help="Fill its gaps.")] = False,
    out: Annotated[Path, typer.Option(help="The folder for the report.")] = Path("results"),
) -> None:
    """Control four batteries on upsampled hourly profiles, and compare with the true quarters."""
    with plain_errors():
        names, left_out = (
            (method_names(methods), "") if methods else installed_methods(DEFAULT_METHODS)
        )
        quarters = span(start, days)
        plants = None if pv is None else read_plants(pv, quarters, pv_label, pv_tz, pv_fill)
        prepare_folder(out)

        case = rural_case(start, days, plants)
        runs = run_methods(case, names)
        table = summarise(runs)

        write_results(out, case, runs, table)
        print_table(table[list(HEADINGS)])
        if left_out:
            print(left_out)
        print(f"{finding(table)}\nReport: {out / 'report.html'}")


if __name__ == "__main__":
    typer.run(main)
