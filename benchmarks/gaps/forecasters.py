"""The paper's six forecasters, trained with and without filling."""

from dataclasses import dataclass
from itertools import chain, count, product

import pandas as pd
import torch
from sklearn.metrics import r2_score
from torch import Tensor, nn

from finestep.resamplers.core import mae, rmse, track
from finestep.resamplers.learning import Objective, seeded, train

from ..setting import Setting

WINDOW, WIDTH = 12, 32  # the paper gives neither
BATCH, RATE = 64, 1e-3


@dataclass(frozen=True)
class Architecture:
    cell: type[nn.LSTM] | type[nn.GRU]
    both_ways: bool = False
    layers: int = 1
    convolved: bool = False


ARCHITECTURES = {
    "LSTM": Architecture(nn.LSTM),
    "BiLSTM": Architecture(nn.LSTM, both_ways=True),
    "stacked LSTM": Architecture(nn.LSTM, layers=2),
    "CNN-LSTM": Architecture(nn.LSTM, convolved=True),
    "GRU": Architecture(nn.GRU),
    "BiGRU": Architecture(nn.GRU, both_ways=True),
}


class Forecaster(nn.Module):
    """From a window of values to the next one."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        convolution = nn.Sequential(nn.Conv1d(1, WIDTH, 3), nn.ReLU())
        self.front = convolution if architecture.convolved else nn.Identity()
        inputs = WIDTH if architecture.convolved else 1
        self.cell = architecture.cell(
            inputs,
            WIDTH,
            architecture.layers,
            batch_first=True,
            bidirectional=architecture.both_ways,
        )
        self.head = nn.Linear(WIDTH * (1 + architecture.both_ways), 1)

    def forward(self, window: Tensor) -> Tensor:
        states, _ = self.cell(self.front(window[:, None]).transpose(1, 2))
        # The backward direction ends at the first step.
        return self.head(torch.cat([states[:, -1, :WIDTH], states[:, 0, WIDTH:]], 1))[:, 0]


def compare(training_sets: dict[str, pd.Series], test: pd.Series, setting: Setting) -> pd.DataFrame:
    """Each forecaster's scores on `test` after each training set, and their spread over seeds.

    Missing rows are left out of a training set, which closes it up, as the paper says is usual.
    """
    peak = min(training_set.max() for training_set in training_sets.values())
    test_windows = _windows(test / peak)
    test_windows = test_windows[~test_windows.isnan().any(1)]
    truth = test_windows[:, -1].numpy() * peak
    runs = list(product(ARCHITECTURES, training_sets, range(setting.pick(2, 3, 5))))
    # All sets get as many batches as the longest, so that none wins by training for longer.
    batches = (
        setting.pick(0.02, 2, 50)
        * max(training_set.count() for training_set in training_sets.values())
        / BATCH
    )
    rows = []
    for name, training_set, seed in track(runs, "Training forecasters", len(runs)):
        windows = _windows(training_sets[training_set].dropna() / peak)
        with seeded(seed):
            network = _trained(ARCHITECTURES[name], windows, max(round(batches), 1))
        with torch.no_grad():
            forecast = network(test_windows[:, :-1]).numpy() * peak
        scores = {"mae": mae(forecast, truth), "rmse": rmse(forecast, truth)}
        rows.append(
            {"model": name, "trained_on": training_set, **scores, "r2": r2_score(truth, forecast)}
        )
    table = pd.DataFrame(rows).groupby(["model", "trained_on"], sort=False).agg(["mean", "std"])
    return table.set_axis([f"{score}_{what}" for score, what in table], axis=1).reset_index()


def _windows(series: pd.Series) -> Tensor:
    return torch.tensor(series.to_numpy("float32")).unfold(0, WINDOW + 1, 1)


def _trained(architecture: Architecture, windows: Tensor, batches: int) -> Forecaster:
    network = Forecaster(architecture)
    order = chain.from_iterable(torch.randperm(len(windows)).split(BATCH) for _ in count())

    def loss() -> Tensor:
        batch = windows[next(order)]
        return nn.functional.mse_loss(network(batch[:, :-1]), batch[:, -1])

    optimiser = torch.optim.Adam(network.parameters(), RATE, fused=True)
    # Annealed: at the paper's constant rate, the last few batches decide the score.
    train(network, [Objective("forecast", loss, optimiser)], batches)
    return network
