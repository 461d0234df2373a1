"""`python -m finestep.benchmarks [TABLE]`."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from finestep.adapters.faults import plain_errors
from finestep.adapters.output.folder import prepare_folder
from finestep.adapters.output.tables import print_table, write_table
from finestep.resamplers.errors import check_choice

from .setting import SIZES, MissingDataError, Setting

# Each is a module here whose `run(setting)` returns its tables by file name, its own name first.
TABLES = (
    "accuracy",
    "gaps",
    "speed",
)


def main(
    table: Annotated[str | None, typer.Argument(help=f"{', '.join(TABLES)}; or all.")] = None,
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
                results = import_module(f"finestep.benchmarks.{name}").run(Setting(data, size, out))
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
