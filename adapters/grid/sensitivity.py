"""A linear model of the voltages and transformer loadings that are most at risk."""

from dataclasses import dataclass

import numpy as np

from finestep.resamplers.core import Array

from .feeder import Feeder
from .flow import PowerFlow

VOLTAGE_PU = (0.95, 1.05)
LOADING_PERCENT = 100.0
MOST_WATCHED = 4  # buses, and as many transformers
_STRESS = 0.6  # of the installed generation, or load
_NUDGE = 0.01


@dataclass(frozen=True)
class Limits:
    """Each watched quantity is `offset + factors @ by_profile + power_kw @ by_battery`.

    It is scaled so that its limits are -1 and 1.
    """

    offset: Array  # (watched,)
    by_profile: Array  # (profiles, watched)
    by_battery: Array  # (batteries, watched), for each kW of charging
    weights: Array  # (watched,): the voltages together count as much as one transformer


def limits_of(feeder: Feeder, buses: list[int]) -> Limits:
    """From AC power flows around a stressed state. `buses` are those of the batteries."""
    flow, sizes_kw = feeder.network.power_flow(), feeder.sizes_kw.to_numpy()
    battery_kw = (feeder.network.buses == np.c_[buses]) * np.abs(sizes_kw).sum() / len(sizes_kw)
    p_kw = np.vstack([feeder.by_bus("p_kw"), battery_kw])
    q_kvar = np.vstack([feeder.by_bus("q_kvar"), np.zeros_like(battery_kw)])
    idle = np.zeros(len(buses))
    feeding, drawing = (np.r_[side, idle] for side in (sizes_kw < 0, sizes_kw >= 0))
    point = _STRESS * (feeding if sizes_kw.sum() < 0 else drawing)
    # The model is best where it is taken, so that moves to about where the first limit binds.
    point /= np.clip(np.abs(_scaled(flow, point[None], p_kw, q_kvar)).max(), _STRESS, 3)
    scaled = _scaled(flow, np.vstack([point, point + _NUDGE * np.eye(len(point))]), p_kw, q_kvar)
    slopes = (scaled[1:] - scaled[0]) / _NUDGE
    offset = scaled[0] - point @ slopes
    by_battery = slopes[len(sizes_kw) :] / battery_kw.max()

    risk = np.abs(offset + np.array([feeding, drawing]) @ slopes).max(0)
    # Neighbours move together, so each battery watches only the worst bus that it moves most.
    count = (~flow.fed).sum()
    zone = np.r_[np.abs(by_battery[:, :count]).argmax(0), -1 - np.arange(len(risk) - count)]
    order = np.argsort(-risk, kind="stable")
    worst = order[np.sort(np.unique(zone[order], return_index=True)[1])]
    watched = np.r_[worst[worst < count][:MOST_WATCHED], worst[worst >= count][:MOST_WATCHED]]
    weights = np.where(watched < count, 1 / (watched < count).sum(), 1.0)
    by_profile = slopes[: len(sizes_kw), watched]
    return Limits(offset[watched], by_profile, by_battery[:, watched], weights)


def _scaled(flow: PowerFlow, states: Array, p_kw: Array, q_kvar: Array) -> Array:
    """(states, voltages and then transformers), with their limits at -1 and 1."""
    (low, high), parts = VOLTAGE_PU, []
    for part in flow.batches(states, p_kw, q_kvar):
        voltages = (2 * part.vm_pu[:, ~flow.fed] - low - high) / (high - low)
        loading = np.where(part.forward, 1, -1) * part.loading_percent / LOADING_PERCENT
        parts.append(np.c_[voltages, loading[:, flow.is_transformer]])
    return np.nan_to_num(np.vstack(parts))
