"""The `overhead` table: what finestep adds to a world whose simulators do nothing."""

import gc
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from finestep.adapters.audit import Rule, mend, observe

from ..setting import Setting
from ..speed.worlds import PEER, run_world

PLAIN = "plain world"


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    hours, repeats = setting.pick((4, 1), (336, 3), (672, 3))
    run_world("connect", 1, 2)  # loads the model
    rows = []
    for entities in setting.pick([2], [1, 100, 1000], [1, 100, 1000]):
        up = partial(run_world, entities=entities, hours=hours)
        down = partial(up, down=True)
        for against, peer, cases in (
            (PEER, partial(up, "PassThrough"), _connecting(up, "auto", "hold")),
            (PEER, partial(down, "PassThrough"), _connecting(down, "previous", "carry")),
            (
                PLAIN,
                partial(down, None),
                {"audit": partial(_audited, down), "run": partial(_mended, down)},
            ),
        ):
            seconds = _least_cpu_seconds({against: peer, **cases}, repeats)
            rows += [
                {"case": case, "entities": entities, "hours": hours, "seconds": seconds[case]}
                | {"against": against, "time_ratio": seconds[case] / seconds[against]}
                for case in cases
            ]
    return {"overhead": pd.DataFrame(rows)}


def _connecting(world: Callable[..., None], *methods: str) -> dict[str, Any]:
    return {f"connect, {method}": partial(world, "connect", method=method) for method in methods}


def _audited(world: Callable[..., None]) -> None:
    with observe() as audit:
        world(None)
    audit.links()


def _mended(world: Callable[..., None]) -> None:
    with mend([Rule("*", from_step=900, to_step=3600, kind="mean")]):
        world(None)


def _least_cpu_seconds(jobs: dict[str, Any], repeats: int) -> dict[str, float]:
    """The jobs run in turn, and none pays for the garbage of another."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for name in [*jobs] * repeats:
        gc.collect()
        started = time.process_time()
        jobs[name]()
        seconds[name].append(time.process_time() - started)
    return {name: min(runs) for name, runs in seconds.items()}
