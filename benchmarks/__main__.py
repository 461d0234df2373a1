"""`python -m finestep.benchmarks [TABLE]`."""

import json
import sys
import time
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from finestep.adapters.faults import plain_errors
from finestep.adapters.output.folder import prepare_folder
from finestep.adapters.output.tables import print_table, write_table
from finestep.resamplers import InputError
from finestep.resamplers.core import atomic_path, check_choice
from finestep.scenarios import options
from finestep.scenarios.case import RURAL

from . import origin
from .extras import MissingExtraError, naming_extras
from .setting import SIZES, MissingDataError, Setting, StudyOptions

# Each takes the setting, and returns its tables by file name, its own name among them.
TABLES = {
    "accuracy": "accuracy:run",
    "validation": "accuracy:validation",
    "feeders": "accuracy.feeders:run",
    "scenario": "mpc.scenario:run",
    "mpc": "mpc:run",
    "mpc_speed": "mpc.timing:run",
    "gat1": "gat.measured:table1",
    "gat2": "gat.profiles:table2",
    "gat2_full": "gat.profiles:table2_full",
    "gat3": "gat.control:table3",
    "gat4": "gat.waveforms:table4",
    "gat5": "gat.measured:table5",
    "gat6": "gat.measured:table6",
    "gat_default": "gat.default:against_untrained",
    "gat_parts": "gat.default:parts",
    "gat_recipe": "gat.recipe:run",
    "gat_time": "gat.default:training_time",
    "csdi": "gat.diffusion:run",
    "csdi_together": "gat.diffusion:together",
    "gaps": "gaps:run",
    "grid": "grid:run",
    "known": "known:run",
    "vehicle": "unet.vehicle:run",
    "converter": "unet.converter:run",
    "speed": "speed:run",
    "downsampling": "downsampling:run",
    "audit": "audit:run",
    "overhead": "audit.overhead:run",
}


def _of_mpc(text: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="The mpc table", **options)


def main(
    table: Annotated[
        str | None, typer.Argument(help=f"{', '.join(TABLES)}; all if left out.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(envvar="FINESTEP_DATA", help="The folder of measured data.")
    ] = None,
    size: Annotated[str, typer.Option(help=", ".join(SIZES))] = "standard",
    out: Annotated[Path, typer.Option(help="The folder for TABLE.csv.")] = Path("results"),
    grid: options.Grid = RURAL,
    start: options.Start = None,
    days: options.Days = None,
    pv: Annotated[
        str | None, _of_mpc("Only this PV: aew, simbench, pvdaq, or a file of plants.")
    ] = None,
    pv_scale: options.PvScale = 1.0,
    pv_label: options.PvLabel = None,
    pv_tz: options.PvTz = None,
    pv_fill: options.PvFill = False,
    profile: options.Profiles = None,
    prices: options.Prices = None,
    tariff: options.TariffText = "",
    methods: options.Methods = None,
    method: options.OwnMethods = None,
    forecast: options.Forecast = "perfect",
    tables: Annotated[str | None, _of_mpc("Only these, such as main,uncontrolled.")] = None,
    controllers: Annotated[str | None, _of_mpc("Only these of finestep's, as a,b.")] = None,
    controller: Annotated[
        list[str] | None, _of_mpc("Your own: FILE.py:NAME or MODULE:NAME.")
    ] = None,
    workers: Annotated[int | None, _of_mpc("Local processes; one for each core.", min=1)] = None,
    scheduler: Annotated[str | None, _of_mpc("The address of a Dask scheduler.")] = None,
    readme: Annotated[Path | None, _of_mpc("A file to write the headline table into.")] = None,
) -> None:
    """Regenerate finestep's published tables. Only `mpc` takes more than the first options."""
    case = options.CaseOptions(
        grid,
        start,
        days,
        pv,
        pv_scale,
        pv_label,
        pv_tz,
        pv_fill,
        tuple(profile or ()),
        prices,
        tariff,
    )
    study = StudyOptions(
        case,
        tables,
        methods,
        controllers,
        tuple(method or ()),
        tuple(controller or ()),
        forecast,
        workers,
        scheduler,
        readme,
    )
    setting = Setting(data, size, out, study)
    with plain_errors():
        check_choice("size", size, SIZES)
        if table is not None:
            check_choice("table", table, TABLES)
        if table not in (None, "mpc") and setting.study != StudyOptions():
            raise InputError(f"{table} takes only --data, --size and --out. Leave the rest out.")
        if workers and scheduler:
            raise InputError("A scheduler has its own workers. Leave --workers out.")
        prepare_folder(out)
        failures = []
        for name in TABLES if table is None else [table]:
            try:
                failures += _write(name, setting)
            except (MissingDataError, MissingExtraError) as error:
                if table is not None:
                    raise
                print(f"Skipped {name}: {error}", file=sys.stderr)
    if failures:
        print(*dict.fromkeys(failures), sep="\n", file=sys.stderr)
        raise SystemExit(1)


def _write(name: str, setting: Setting) -> list[str]:
    """Returns what has failed."""
    commit, started_s = origin.commit(), time.perf_counter()
    with naming_extras(f"The table {name}"):
        results = resolve_name(f"finestep.benchmarks.{TABLES[name]}")(setting)
    for stem, result in results.items():
        write_table(result, setting.out / f"{stem}.csv")
    record = {
        "commit": commit,
        "size": setting.size,
        "files": [f"{stem}.csv" for stem in results],
        "minutes": round((time.perf_counter() - started_s) / 60, 1),
        "machine": origin.machine(),
        "software": origin.versions(),
    }
    with atomic_path(setting.out / f"{name}.origin.json") as scratch:
        scratch.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    if (runs := results.get(f"{name}_runs")) is None:
        print_table(results[name], name)
        return []
    return [  # a table with runs of its own has printed its summary
        f"Failed: {run.method} with the controller {run.controller}: {run.error}"
        for run in runs[runs.status == "failed"].itertuples()
    ]


if __name__ == "__main__":
    typer.run(main)
