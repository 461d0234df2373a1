"""`python -m finestep.benchmarks.pretrain`."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from threadpoolctl import threadpool_limits

from finestep.adapters.faults import plain_errors
from finestep.adapters.output.folder import prepare_folder
from finestep.resamplers.core import Array, SavedModel, check_choice
from finestep.resamplers.learning import seeded
from finestep.resamplers.upsamplers.shipped import Auto

from ..setting import SIZES, Setting
from .corpus import Corpus
from .examples import Examples, Slot, of_intervals, of_ranges, posed
from .learning import STAGES, learn
from .losses import Weights

SAMPLES = {"ranges": 6000, "intervals": 9000, "guided": 2000}


def main(
    data: Annotated[Path | None, typer.Option(envvar="FINESTEP_DATA")] = None,
    size: Annotated[str, typer.Option(help="quick only proves that it runs.")] = "standard",
    out: Annotated[Path, typer.Option(help="The folder for the weights.")] = Path("results"),
    seed: int = 0,
) -> None:
    """Train the shipped networks on DATA/train and on made-up series. No other data is read."""
    with plain_errors(), threadpool_limits(1):
        check_choice("size", size, SIZES)
        prepare_folder(out)
        setting = Setting(data, size, out)
        share = setting.pick(0.002, 1, 1)
        corpus = Corpus(setting)
        weights: Weights = {}
        arrays: dict[str, Array] = {}

        @lru_cache(maxsize=1)
        def examples(sort: str) -> dict[Slot, Examples]:
            rng = np.random.default_rng([seed, list(SAMPLES).index(sort)])
            tasks = posed(corpus, rng, max(4, round(SAMPLES[sort] * share)), sort == "guided")
            return of_ranges(tasks, rng) if sort == "ranges" else of_intervals(tasks, rng, arrays)

        torch.set_num_threads(1)  # the same sums on any number of cores
        for name, stage in STAGES.items():
            with seeded(seed):
                own, loss = learn(name, weights, examples(stage.examples), share)
            weights |= own
            arrays |= {key: value.numpy() for key, value in own.items()}
            print(f"{name}: training loss {loss:.4f}", flush=True)
        SavedModel(Auto.job, Auto.name, {}, arrays).write(out / "weights.safetensors")


if __name__ == "__main__":
    typer.run(main)
