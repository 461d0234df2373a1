"""Table 4 and Figure 5: an LSTM, a TCN and a plain transformer interpolate made-up waveforms.

The paper gives no sizes or data for this. Ours: 25 samples to 97, one to three periods, random
phase and size, and one network of each sort for all four shapes, trained on the true values.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import torch
from scipy import signal
from torch import Tensor, nn

from finestep.adapters.output import plots
from finestep.adapters.output.page import Section, write_page
from finestep.resamplers.core import Array, mae, pcc, rmse
from finestep.resamplers.learning import (
    Attention,
    Objective,
    Residual,
    adam,
    as_tensor,
    feed_forward,
    seeded,
    sinusoids,
    train,
)

from ..parallel import Row, rows_of
from ..setting import Setting
from .protocol import STATIC, DayWindows, beside_published, over_seeds

WIDTH, POINTS, FACTOR = 32, 97, 4
SHAPES: dict[str, Callable[[Array], Array]] = {
    "line": lambda angle: (angle - angle.mean(1, keepdims=True)) / (3 * np.pi),
    "square": signal.square,
    "sine": np.sin,
    "triangle": lambda angle: signal.sawtooth(angle, 0.5),
}


class Lstm(nn.LSTM):
    def __init__(self) -> None:
        super().__init__(WIDTH, WIDTH, 2, batch_first=True)

    def forward(self, tokens: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(tokens)[0]


class Tcn(nn.Module):
    """Causal convolutions that double their spacing."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Sequential(
                nn.ZeroPad1d((2 * gap, 0)), nn.Conv1d(WIDTH, WIDTH, 3, dilation=gap), nn.ReLU()
            )
            for gap in (1, 2, 4, 8)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        channels = tokens.mT
        for layer in self.layers:
            channels = channels + layer(channels)
        return channels.mT


class PlainTransformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        blocks = [b for _ in range(2) for b in (Attention(WIDTH, 4), feed_forward(WIDTH, WIDTH))]
        self.layers = nn.Sequential(*(Residual(WIDTH, block, 0) for block in blocks))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.layers(tokens + sinusoids(torch.arange(POINTS) / 2, WIDTH))


NETWORKS = {"TCN": Tcn, "LSTM": Lstm, "TF": PlainTransformer}


def waves(shape: str, count: int, rng: np.random.Generator) -> DayWindows:
    periods, phase = rng.uniform((1, 0), (3, 1), (count, 2)).T[..., None]
    angle = 2 * np.pi * (periods * np.linspace(0, 1, POINTS) + phase)
    size = rng.uniform(0.5, 1, (count, 1)) * rng.choice([-1, 1], (count, 1))
    return DayWindows(size * SHAPES[shape](angle), FACTOR, pd.Timedelta("15min"))


def table4(setting: Setting) -> dict[str, pd.DataFrame]:
    steps, seeds = setting.pick((10, 1), (800, 3), (8000, 12))
    cases = [(name, seed, steps) for name in (*NETWORKS, *STATIC) for seed in range(seeds)]
    runs = rows_of(_run, cases, "Training")
    table = over_seeds(runs.drop(columns=["example", "truth"]), ["data", "method"])
    figures = []
    for shape, own in runs[runs.seed == 0].groupby("data", sort=False):
        curves = {"truth": own.truth.iloc[0], **dict(zip(own.method, own.example, strict=True))}
        series = {name: pd.Series(curve) for name, curve in curves.items()}
        figures.append(plots.lines(series, shape, x_title="sample", shown=["truth", *NETWORKS]))
    sections = [
        Section("One example of each shape", figures=figures),
        Section("Errors", table=table),
    ]
    write_page(
        setting.out / "gat4.html", "Interpolating waveforms", "From 25 samples to 97.", sections
    )
    return {"gat4": beside_published(table, "table4")}


def _run(name: str, seed: int, steps: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    tests = {shape: waves(shape, 200, rng) for shape in SHAPES}
    restore = _learn(name, seed, steps, rng) if name in NETWORKS else None
    for shape, days in tests.items():
        ours = days.restored(**STATIC[name]) if restore is None else restore(days)
        scores = {score.__name__: score(ours, days.truth) for score in (rmse, mae, pcc)}
        labels = {"data": shape, "method": name, "seed": seed}
        yield labels | scores | {"example": ours[0], "truth": days.truth[0]}


def _learn(
    name: str, seed: int, steps: int, rng: np.random.Generator
) -> Callable[[DayWindows], Array]:
    def inputs(days: DayWindows) -> Tensor:
        return as_tensor(days.restored(**STATIC["Linear"]))[..., None]

    def loss() -> Tensor:
        picks = torch.randint(len(given), (32,))
        return nn.functional.mse_loss(network(given[picks])[..., 0], truth[picks])

    lessons = [waves(shape, 1000, rng) for shape in SHAPES]
    given = torch.cat([inputs(days) for days in lessons])
    truth = torch.cat([as_tensor(days.truth) for days in lessons])
    with seeded(seed):
        network = nn.Sequential(nn.Linear(1, WIDTH), NETWORKS[name](), nn.Linear(WIDTH, 1))
        train(network, [Objective(name, loss, adam(network.parameters(), 5e-3))], steps)
    return lambda days: network(inputs(days))[..., 0].detach().numpy()
