"""`python -m finestep.benchmarks [TABLE]`."""

import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

import typer

from finestep.adapters.faults import plain_errors
from finestep.adapters.output.folder import prepare_folder
from finestep.adapters.output.tables import print_table, write_table
from finestep.resamplers.errors import check_choice

from .setting import SIZES, MissingDataError, Setting

# Each takes the setting, and returns its tables by file name, its own name among them.
TABLES = {
    "accuracy": "accuracy:run",
    "gat1": "gat.measured:table1",
    "gat2": "gat.profiles:table2",
    "gat3": "gat.control:table3",
    "gat4": "gat.waveforms:table4",
    "gat5": "gat.measured:table5",
    "gat6": "gat.measured:table6",
    "gat_default": "gat.default:against_untrained",
    "gat_parts": "gat.default:parts",
    "gat_time": "gat.default:training_time",
    "csdi": "gat.diffusion:run",
    "gaps": "gaps:run",
    "vehicle": "unet.vehicle:run",
    "converter": "unet.converter:run",
    "speed": "speed:run",
}


def main(
    table: Annotated[
        str | None, typer.Argument(help=f"{', '.join(TABLES)}; all if left out.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(envvar="FINESTEP_DATA", help="The folder of measured data.")
    ] = None,
    size: Annotated[str, typer.Option(help=", ".join(SIZES))] = "standard",
    out: Annotated[Path, typer.Option(help="The folder for TABLE.csv.")] = Path("results"),
) -> None:
    """Regenerate finestep's published tables."""
    with plain_errors():
        check_choice("size", size, SIZES)
        if table is not None:
            check_choice("table", table, TABLES)
        prepare_folder(out)
        for name in TABLES if table is None else [table]:
            try:
                results = resolve_name(f"finestep.benchmarks.{TABLES[name]}")(
                    Setting(data, size, out)
                )
            except MissingDataError as error:
                if table is not None:
                    raise
                print(f"Skipped {name}: {error}", file=sys.stderr)
                continue
            for stem, result in results.items():
                write_table(result, out / f"{stem}.csv")
            print_table(results[name], name)


if __name__ == "__main__":
    typer.run(main)
