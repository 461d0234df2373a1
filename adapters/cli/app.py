"""The commands: their options and help, and the order of their steps."""

import gc
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ..faults import exit_on_sigterm, plain_errors
from . import grid, worlds
from .options import (
    Bounds,
    Format,
    GuideColumn,
    GuideLabel,
    Guides,
    Location,
    Method,
    Output,
    Plot,
    Seed,
    Source,
    To,
    as_flags,
)

STDOUT = Path("-")

# Plain help: rich's would take as long again to load.
app = typer.Typer(
    name="finestep",
    help="""Resample energy time series in your own files, and keep their energy.

    \b
    Examples:
      finestep upsample meter.csv --to 15min -o quarters.csv
      finestep downsample quarters.csv --to 1h -o hours.csv
      finestep resample log.csv --to 15min -o quarters.csv
      finestep fill gappy.csv -o whole.csv
      finestep fit hours.csv --to 15min --method gat -o model.safetensors
      finestep score quarters.csv --from 1h
      finestep audit world.py -o links.csv
      finestep grid net.json -o results
    """,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"finestep {version('finestep')}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Loading pandas makes many objects and no garbage. Searching them takes a fifth of a short run.
    gc.set_threshold(200_000)
    exit_on_sigterm()
    try:
        app(prog_name="finestep")
    finally:
        gc.freeze()


def command(function: Callable[..., None], optional_file: Any = None) -> Callable[..., None]:
    """Register `function`, with its first parameter spread out into the options of `Source`.

    `optional_file` is an option that names the file, where that is not the command's argument.
    """
    shared = dict(inspect.signature(Source).parameters)
    if optional_file is not None:
        shared["file"] = shared["file"].replace(annotation=optional_file, default=None)
    own = list(inspect.signature(function).parameters.values())[1:]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]

    def run(**given: Any) -> None:
        from finestep.resamplers import InputError

        with plain_errors():
            try:
                function(Source(**{name: given.pop(name) for name in shared}), **given)
            except InputError as error:
                raise InputError(as_flags(str(error))) from error
            except BrokenPipeError:  # the reader has seen enough, and typer ends quietly
                raise
            except OSError as error:
                raise InputError(f"Cannot write the result: {error}. Check the disk.") from error

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    app.command(function.__name__, help=function.__doc__)(run)
    return function


@command
def upsample(
    source: Source,
    to: To,
    output: Output = STDOUT,
    method: Method = "auto",
    guides: Guides = None,
    guide_column: GuideColumn = None,
    guide_label: GuideLabel = None,
    location: Location = None,
    bounds: Bounds = None,
    initial: Annotated[
        list[str] | None,
        Option(
            metavar="[NAME=]VALUE",
            help="The charge of a stored-end column before the first row; cyclic for its last.",
        ),
    ] = None,
    lookahead: Annotated[
        int | None, Option(help="How many later rows a result may depend on. Default: all.")
    ] = None,
    seed: Seed = 0,
    plot: Plot = None,
    form: Format = None,
) -> None:
    """Split each interval into finer ones with the same energy.

    \b
    Examples:
      finestep upsample meter.csv --to 15min -o quarters.csv --plot check.html
      finestep upsample load.csv --to 1min --method realistic --seed 3 -o minutes.parquet
      finestep upsample export.csv --to 5min --where 'Register=Offtake*' --column Volume
      finestep upsample plan.csv --to 15min --kind battery_kw=step --format mosaik -o world.csv
    """
    from finestep import resamplers

    from . import conversion, inputs, outputs

    outputs.check_targets(output, plot, form, [source.file, guides, Path(method)])
    before = inputs.read(source, to_convert=True)
    outputs.check_rows(before, to)
    after = conversion.convert(
        before,
        to,
        resamplers.upsample,
        initial=inputs.initial_charges(initial, before),
        method=method,
        guides=inputs.guides(guides, guide_column, guide_label, source, before),
        bounds=inputs.bounds(bounds, before),
        location=inputs.location(location),
        lookahead=lookahead,
        seed=seed,
    )
    outputs.deliver(before, after, method, output, form, plot)


@command
def downsample(
    source: Source, to: To, output: Output = STDOUT, plot: Plot = None, form: Format = None
) -> None:
    """Join intervals into coarser ones. One that is not wholly known is left empty.

    \b
    Examples:
      finestep downsample quarters.csv --to 1h -o hours.csv
      finestep downsample gas_meter.csv --differences --to 1D -o days.xlsx
    """
    from finestep import resamplers

    from . import conversion, inputs, outputs

    outputs.check_targets(output, plot, form, [source.file])
    before = inputs.read(source, to_convert=True)
    if not before.on_clock:
        outputs.check_rows(before, to)
    after = conversion.convert(before, to, resamplers.downsample)
    outputs.deliver(before, after, None, output, form, plot)


@command
def resample(
    source: Source,
    to: To,
    output: Output = STDOUT,
    method: Method = "auto",
    fill: Annotated[
        bool, Option("--fill", help="Estimate the gaps too. Without it, they stay empty.")
    ] = False,
    max_gap: Annotated[
        str | None,
        Option(metavar="STEP", help="Leave longer gaps between two rows empty, as in 6h."),
    ] = None,
    guides: Guides = None,
    guide_column: GuideColumn = None,
    guide_label: GuideLabel = None,
    location: Location = None,
    bounds: Bounds = None,
    seed: Seed = 0,
    plot: Plot = None,
    form: Format = None,
) -> None:
    """Bring rows at any spacing to one step. Each interval keeps its energy.

    Longer intervals are split, shorter ones are joined, and those at --to stay as they are.

    \b
    Examples:
      finestep resample prices.csv --to 15min -o quarters.csv
      finestep resample export.csv --to 15min --fill -o quarters.csv
      finestep resample history.csv --to 1h --differences --max-gap 6h -o hours.csv
    """
    from . import conversion, inputs, outputs

    outputs.check_targets(output, plot, form, [source.file, guides, Path(method)])
    before = inputs.read(source, to_convert=True, max_gap=max_gap)
    outputs.check_rows(before, to)
    if fill:
        outputs.check_rows(before, str(before.step))
    after = (conversion.resample_and_fill if fill else conversion.convert)(
        before,
        to,
        method=method,
        max_gap=max_gap,
        guides=inputs.guides(guides, guide_column, guide_label, source, before),
        bounds=inputs.bounds(bounds, before),
        location=inputs.location(location),
        seed=seed,
    )
    outputs.deliver(before, after, method, output, form, plot, filled=fill)


@command
def fill(
    source: Source,
    output: Output = STDOUT,
    method: Annotated[
        str,
        Option(
            metavar="NAME", help="auto, realistic, linear, previous_day, wgan, or a model file."
        ),
    ] = "auto",
    max_gap: Annotated[
        str | None, Option(metavar="STEP", help="Leave longer gaps empty, as in 6h.")
    ] = None,
    guides: Guides = None,
    guide_column: GuideColumn = None,
    guide_label: GuideLabel = None,
    bounds: Bounds = None,
    seed: Seed = 0,
    plot: Plot = None,
    form: Format = None,
) -> None:
    """Fill the gaps. Known values never change.

    \b
    Examples:
      finestep fill gappy.csv -o whole.csv --plot check.png
      finestep fill pv.csv --guides neighbour.csv --max-gap 2D -o whole.csv
    """
    from . import inputs, outputs

    outputs.check_targets(output, plot, form, [source.file, guides, Path(method)])
    before = inputs.read(source, readings=True)
    after = before.filled(
        method=method,
        guides=inputs.guides(guides, guide_column, guide_label, source, before),
        bounds=inputs.bounds(bounds, before),
        max_gap=max_gap,
        seed=seed,
    )
    after = after.differences(fill=False) if source.differences else after
    outputs.deliver(before, after, method, output, form, plot, filled=True)


@command
def fit(
    source: Source,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    to: Annotated[
        str | None,
        Option(metavar="STEP", help="The step to upsample to. Without it, a model for `fill`."),
    ] = None,
    method: Annotated[
        str,
        Option(
            metavar="NAME",
            help="gat; with --fine also unet, csdi, auto or realistic; wgan to fill.",
        ),
    ] = "gat",
    fine: Annotated[
        Path | None, Option(help="Measured values at the step --to, for a part of the span.")
    ] = None,
    option: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A setting of the method.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Train a model on your data, to give as --method later.

    \b
    Examples:
      finestep fit hours.csv --to 15min --method gat -o model.safetensors
      finestep fit hours.csv --to 15min --method unet --fine march.csv -o model.safetensors
      finestep upsample hours.csv --to 15min --method model.safetensors -o quarters.csv
    """
    from finestep import resamplers

    from . import inputs, outputs, summary

    outputs.check_files([output], [source.file, fine])
    data, settings = inputs.learnable(inputs.read(source)), inputs.settings(option)
    model = resamplers.fit(
        method,
        data.frame,
        to,
        **data.arguments,
        fine=inputs.fine(fine, source, data, whole="synthesise" in settings),
        seed=seed,
        **settings,
    )
    model.save(output)
    summary.tell(summary.understood(data), f"Wrote the {method} model to {output}.")


@command
def score(
    source: Source,
    coarse: Annotated[
        str, Option("--from", metavar="STEP", help="The coarse step to start from, as in 1h.")
    ],
    to: Annotated[
        str | None, Option(metavar="STEP", help="The step to score at. Default: the file's.")
    ] = None,
    methods: Annotated[
        str | None,
        Option(metavar="A,B,...", help="Names or model files. Default: all that need no training."),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write the table as CSV, too.")
    ] = None,
    seed: Seed = 0,
    plot: Plot = None,
) -> None:
    """Rank the methods on your own fine data.

    The data is coarsened to --from, each method brings it back, and the result is held against
    the original.

    \b
    Examples:
      finestep score quarters.csv --from 1h
      finestep score minutes.csv --from 1h --to 15min --methods hold,auto,gat -o ranks.csv
    """
    from finestep import resamplers

    from . import inputs, outputs, scoring, summary

    names = [name.strip() for name in methods.split(",")] if methods else None
    outputs.check_plot(plot)
    outputs.check_files([output, plot], [source.file, *map(Path, names or ())])
    data = inputs.learnable(inputs.read(source))
    to = to or str(data.step)
    table = resamplers.score(
        data.gapless(), coarse, methods=names, to=to, kind=data.kinds, label=data.labels, seed=seed
    )
    summary.tell(summary.understood(data))
    scoring.deliver(table, data, coarse, to, seed, output, plot)


command(grid.grid, grid.ProfilesFile)
app.command()(worlds.audit)
app.command()(worlds.run)
