"""`python -m finestep.benchmarks.pretrain`."""

from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from threadpoolctl import threadpool_limits

from finestep.adapters.faults import plain_errors
from finestep.adapters.output.folder import prepare_folder
from finestep.resamplers.core import SavedModel, check_choice
from finestep.resamplers.learning import seeded
from finestep.resamplers.upsamplers.shipped import Auto

from ..setting import SIZES, Setting
from .corpus import Corpus
from .examples import Examples, Slot, collect, jobs
from .learning import STAGES, Weights, learn

SAMPLES = {False: 14_000, True: 3000}  # without and with a guide


def main(
    data: Annotated[Path | None, typer.Option(envvar="FINESTEP_DATA")] = None,
    size: Annotated[str, typer.Option(help="quick only proves that it runs.")] = "standard",
    out: Annotated[Path, typer.Option(help="The folder for the weights.")] = Path("results"),
    seed: int = 0,
) -> None:
    """Train the shipped networks on DATA/train and on made-up series. DATA/test is never read."""
    with plain_errors(), threadpool_limits(1):
        check_choice("size", size, SIZES)
        prepare_folder(out)
        setting = Setting(data, size, out)
        share = setting.pick(0.002, 1, 1)
        corpora = {held_out: Corpus(setting, held_out) for held_out in (False, True)}

        @cache
        def examples(guided: bool, held_out: bool) -> dict[Slot, Examples]:
            rng = np.random.default_rng([seed, guided, held_out])
            samples = max(4, round(SAMPLES[guided] * share / (16 if held_out else 1)))
            return collect(jobs(corpora[held_out], rng, samples, guided), rng)

        torch.set_num_threads(1)  # the same sums on any number of cores
        weights: Weights = {}
        for name, stage in STAGES.items():
            with seeded(seed):
                both = examples(stage.guided, False), examples(stage.guided, True)
                own, loss = learn(name, weights, *both, share)
            weights |= own
            print(f"{name}: validation loss {loss:.4f}", flush=True)
        arrays = {key: value.numpy() for key, value in weights.items()}
        SavedModel(Auto.job, Auto.name, {}, arrays).write(out / "weights.safetensors")


if __name__ == "__main__":
    typer.run(main)
