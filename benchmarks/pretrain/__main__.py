"""`python -m finestep.benchmarks.pretrain`."""

from pathlib import Path
from typing import Annotated

import typer
from threadpoolctl import threadpool_limits

from finestep.adapters.faults import plain_errors
from finestep.adapters.output.folder import prepare_folder
from finestep.resamplers.core import SavedModel, check_choice
from finestep.resamplers.upsamplers.shipped import Auto

from ..extras import naming_extras
from ..setting import SIZES, Setting


def main(
    data: Annotated[Path | None, typer.Option(envvar="FINESTEP_DATA")] = None,
    size: Annotated[str, typer.Option(help="quick only proves that it runs.")] = "standard",
    out: Annotated[Path, typer.Option(help="The folder for the weights.")] = Path("results"),
    seed: int = 0,
) -> None:
    """Train the shipped networks on DATA/train and on made-up series. No other data is read."""
    with plain_errors(), threadpool_limits(1):
        check_choice("size", size, SIZES)
        with naming_extras("Pretraining"):
            from .learning import train_all
        prepare_folder(out)
        arrays = train_all(Setting(data, size, out), seed)
        SavedModel(Auto.job, Auto.name, {}, arrays).write(out / "weights.safetensors")


if __name__ == "__main__":
    typer.run(main)
