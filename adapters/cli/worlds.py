"""The commands for a mosaik world that stays as it is: `audit` and `run`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ..faults import plain_errors
from .options import Seed

if TYPE_CHECKING:
    import pandas as pd

Words = Annotated[
    list[str] | None,
    Argument(
        metavar="SCRIPT [-- ARGS]",
        help="The script that builds and runs the world, and its own arguments.",
        show_default=False,
    ),
]
Module = Annotated[
    str | None, Option("-m", "--module", help="A module in place of SCRIPT, as for python -m.")
]


def audit(
    words: Words = None,
    module: Module = None,
    output: Annotated[Path, Option("--output", "-o", help="The table.")] = Path("links.csv"),
) -> None:
    """Show what a mosaik world loses between different steps.

    The script runs unchanged, and gives its usual results and exit status.

    \b
    Examples:
      finestep audit world.py -o links.csv
      finestep audit -m my_package.world -- --days 7
    """
    from finestep.resamplers import InputError

    from ..audit import observe
    from ..audit.script import run_script
    from ..output.tables import write_table
    from .outputs import check_files

    with plain_errors():
        target, arguments = _program(words, module)
        check_files([output], [] if module else [Path(target)])
        path = output.resolve()  # the script may change the folder
        with observe() as seen:
            status = run_script(target, module is not None, arguments)
        if seen.worlds:
            links = seen.links()
            write_table(links, path)
            _print_links(links, output)
            if status or any(each.end < each.until for each in seen.observed):
                print("The script ended early. The table has what ran until then.", file=sys.stderr)
        elif not status:
            raise InputError(
                f"{target} ran no mosaik world in this process. Give the script that calls "
                "world.run, with the arguments that it needs after --."
            )
    raise typer.Exit(status)


def run(
    words: Words = None,
    module: Module = None,
    links: Annotated[Path, Option(help="The table that audit wrote.")] = Path("links.csv"),
    start: Annotated[
        str | None, Option(help="The ISO date of time 0, for a calibrated model.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Run a mosaik world with the links of an audit resampled.

    Before that, you may change a row's kind or method, or delete it.

    \b
    Examples:
      finestep run world.py --links links.csv
      finestep run -m my_package.world --links links.csv -- --days 7
    """
    from ..audit import mend, read_rules
    from ..audit.script import run_script

    with plain_errors():
        target, arguments = _program(words, module)
        rules = read_rules(links, start=start, seed=seed)
        count = sum(not rule.leave_alone for rule in rules)
        print(f"Resampling {count} of the {len(rules)} rows in {links}.", file=sys.stderr)
        with mend(rules):
            # Not typer's Exit: `mend` tells a failed script from one that has skipped a world.
            sys.exit(run_script(target, module is not None, arguments))


def _program(words: list[str] | None, module: str | None) -> tuple[str, list[str]]:
    """The script or module, and its arguments."""
    from finestep.resamplers import InputError

    if module is not None:
        return module, words or []
    if not words:
        raise InputError("Name the script that runs the world, or a module as -m NAME.")
    return words[0], words[1:]


def _print_links(links: pd.DataFrame, output: Path) -> None:
    from ..audit.findings import ERRORS, STEPS
    from ..output.tables import print_table

    if links.empty:
        print(f"No link was seen to join different steps, so {output} has no rows.")
        return
    named = links.assign(
        sender=links.source + "." + links.source_attribute,
        receiver=links.destination + "." + links.destination_attribute,
        **{step: links[step].astype("string").fillna("") for step in STEPS},
    )
    world = ["world"] if links.world.max() > 1 else []
    print_table(named[[*world, "sender", "receiver", "links", *STEPS, "kind", *ERRORS]])

    mendable = named.method != ""
    # Of a row that can be mended, the note's first part only repeats what its steps show.
    advice = named.note.mask(mendable, named.note.str.partition("; ")[2])
    pairs = named.sender + " to " + named.receiver
    _print_under(
        "To resample a link in the script, use connect from finestep.adapters:",
        ("# " + pairs + "\n" + named.connect)[mendable],
    )
    _print_under("Check these rows:", ("  " + pairs + ": " + advice)[advice != ""])
    print(f"Wrote {output}. With it, finestep run resamples {mendable.sum()} of {len(links)} rows.")


def _print_under(heading: str, lines: pd.Series) -> None:
    if not lines.empty:
        print(heading, *lines.unique(), "", sep="\n")
