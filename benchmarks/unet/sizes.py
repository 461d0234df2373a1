"""The paper's Table 7: each network's size, and the speed of the default beside the preset's."""

from functools import partial
from time import process_time
from timeit import repeat

import numpy as np
import pandas as pd
import torch

from finestep.resamplers import fit, upsample
from finestep.resamplers.upsamplers.unet import PAPER_LENGTH, Backbone, Unet, UnetSettings

from ..setting import Setting
from .comparison import NETWORKS

PUBLISHED = {
    "unet": 37_984_700,
    "U-Net": 10_825_544,
    "U-Net with SA": 8_010_673,
    "UNETR": 57_424_712,
    "UNETR++": 8_783_600,
}
# Six inputs, as the paper says. Only eight outputs give its plain U-Net's count.
CHANNELS = (6, 8)
# For timing: the channels, the kind, the two steps, and the number of coarse values.
JOBS = {
    "four signals, 36x": (4, "instant", "36us", "1us", 500),
    "an energy series, 4x": (1, "mean", "1h", "15min", 4380),
}


def parameters(architecture: str) -> int:
    """Of the paper's preset."""
    settings = UnetSettings.of("signals", 1, "paper", architecture=architecture)
    with torch.device("meta"):
        return _count(Backbone(*CHANNELS, PAPER_LENGTH, settings))


def _count(network: torch.nn.Module) -> int:
    return sum(each.numel() for each in network.parameters())


def table(setting: Setting) -> pd.DataFrame:
    rows: list[dict[str, object]] = [
        {
            "case": name,
            "paper_parameters": parameters(NETWORKS[name]),
            "published_parameters": count,
        }
        for name, count in PUBLISHED.items()
    ]
    for name, (channels, kind, step, to, count) in list(JOBS.items())[: setting.pick(0, 2, 2)]:
        row: dict[str, float] = {}
        for preset in ("default", "paper"):
            size, seconds = _timed(preset, channels, kind, step, to, count)
            row |= {f"{preset}_parameters": size, f"{preset}_seconds": seconds}
        rows.append({"case": name, **row, "speedup": row["paper_seconds"] / row["default_seconds"]})
    return pd.DataFrame(rows)


def _timed(
    preset: str, channels: int, kind: str, step: str, to: str, count: int
) -> tuple[int, float]:
    """The parameters, and the processor seconds for `upsample`. Neither depends on the training."""
    values = np.random.default_rng(0).random((count, channels))
    data = pd.DataFrame(values, pd.date_range("2000", periods=count, freq=step))
    sample = data.iloc[:40]
    fine = upsample(sample, to, kind=kind)
    model = fit("unet", sample, to, kind=kind, fine=fine, preset=preset, steps=0)
    assert isinstance(model, Unet)
    predictor = model.predictors["own"]
    predictor.trust[:] = 1  # a network that has no trust is not run
    call = partial(upsample, data, to, kind=kind, method=model)
    seconds = repeat(call, timer=process_time, number=1, repeat=3)
    return _count(predictor.network), min(seconds)
