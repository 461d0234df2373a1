"""What a result depends on: versions, seeds and hashes."""

import platform
from dataclasses import asdict, is_dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

from finestep import mpc, resamplers, scenarios
from finestep.adapters import grid, simulators
from finestep.scenarios.runs import Run
from finestep.scenarios.user_code import UserCode

from ..origin import commit, versions
from .protocol import SEEDS, VERSION
from .study import Study


@cache
def software() -> dict[str, str]:
    """The versions, and a hash of the code and the weights that a run's numbers come from."""
    digest = sha256()
    paths = [Path(__file__).with_name(name) for name in ("protocol.py", "tasks.py")]
    for package in (resamplers, mpc, scenarios, grid, simulators):
        folder = Path(package.__path__[0])
        paths += sorted([*folder.rglob("*.py"), *folder.rglob("*.safetensors")])
    for path in paths:
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return versions() | {"code_sha256": digest.hexdigest()}


def record(study: Study) -> dict[str, Any]:
    choices, case = study.choices, study.first_case
    return {
        "notice": study.notice,
        "protocol": VERSION,
        "size": study.size,
        "grid": case.grid,
        "commit": commit(),
        "days": {"main": study.days_in_words(False), "sampled": study.days_in_words(True)},
        "forecast": choices.forecast,
        "tariff": asdict(case.tariff),
        "seeds": {"training": [0], "drawing": list(range(SEEDS[study.size])), "bootstrap": [0]},
        "python": platform.python_version(),
        "software": software(),
        "data_sha256": {
            pv: {
                "network": _hash(case.feeder.network),
                "elements": _hash(case.feeder.elements),
                "storage": _hash(case.feeder.storage),
                "profiles": _hash(case.feeder.profiles),
                "prices": None if case.price_eur_kwh is None else _hash(case.price_eur_kwh),
            }
            for pv, case in study.cases.items()
        },
        "own_methods_sha256": _digests(choices.user_methods),
        "own_controllers_sha256": _digests(choices.user_controllers),
        "own_forecasts_sha256": _digests(choices.user_forecasts),
        "notes": study.notes,
    }


def run_key(run: Run, whole: dict[str, Any]) -> str:
    """Covers all that one run depends on, and nothing of the study's other runs."""
    inputs = [
        *(whole[key] for key in ("protocol", "size", "days", "tariff", "software")),
        asdict(run),
        whole["data_sha256"][run.pv],
        whole["own_methods_sha256"].get(run.method),
        whole["own_controllers_sha256"].get(run.controller),
        whole["own_forecasts_sha256"].get(run.forecast),
    ]
    return sha256(orjson.dumps(inputs)).hexdigest()[:24]


def _digests(code: dict[str, UserCode]) -> dict[str, str]:
    return {name: each.sha256 for name, each in code.items()}


def _hash(item: Any) -> str:
    if is_dataclass(item):
        parts = [np.asarray(value).tobytes() for value in vars(item).values()]
    else:
        table = pd.DataFrame(item)
        parts = [repr(list(table)).encode(), pd.util.hash_pandas_object(table).to_numpy().tobytes()]
    return sha256(b"".join(parts)).hexdigest()
