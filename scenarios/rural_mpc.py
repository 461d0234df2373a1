"""What upsampling costs a battery controller on simbench's rural feeder. Copy it and adapt it."""

from pathlib import Path
from typing import Annotated

import typer

from finestep.adapters.faults import plain_errors
from finestep.adapters.output.folder import prepare_folder
from finestep.scenarios import options
from finestep.scenarios.case import RURAL
from finestep.scenarios.choices import Choices
from finestep.scenarios.comparison import VARIANT_METHODS, installed_methods, run_methods
from finestep.scenarios.report import print_results, write_results
from finestep.scenarios.results import Results


def main(
    grid: options.Grid = RURAL,
    start: options.Start = None,
    days: options.Days = None,
    pv: options.Pv = "pvdaq",
    pv_scale: options.PvScale = 1.0,
    pv_label: options.PvLabel = None,
    pv_tz: options.PvTz = None,
    pv_fill: options.PvFill = False,
    profile: options.Profiles = None,
    prices: options.Prices = None,
    tariff: options.TariffText = "",
    methods: options.Methods = None,
    method: options.OwnMethods = None,
    controller: options.OneController = "default",
    forecast: options.Forecast = "perfect",
    out: Annotated[Path, typer.Option(help="The folder for the report.")] = Path("results"),
) -> None:
    """Control a feeder's batteries on upsampled hours, and compare with the true quarters."""
    with plain_errors():
        names, left_out = (methods, "") if methods else installed_methods()
        choices = Choices.of(names, method or (), [controller], forecast, VARIANT_METHODS)
        prepare_folder(out)
        measured = pv, pv_scale, pv_label, pv_tz, pv_fill, profile or ()
        case = options.read_case(options.CaseOptions(grid, start, days, *measured, prices, tariff))
        choices.check_prices(case)

        results = Results(case, choices, run_methods(case, choices))

        write_results(out, results)
        print_results(results)
        print(f"{left_out}\nReport: {out / 'report.html'}".strip())


if __name__ == "__main__":
    typer.run(main)
