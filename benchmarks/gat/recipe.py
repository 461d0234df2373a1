"""Each choice that the paper's recipe leaves open, changed in turn on the validation data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..accuracy.series import VALIDATION_FAMILIES
from ..parallel import Row, rows_of
from ..setting import Setting
from .protocol import STATIC, DayWindows, paper_recipe, scored

_PHASE_1, _TO_THE_END = {"phases": 1}, {"early_stop": False}
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "guarded": {"guarded": True},
    "phase 1": _PHASE_1,
    "phase 1, four shapes": _PHASE_1 | {"output": "shapes"},
    **{
        f"phase 1, reading {name}": _PHASE_1 | {"reading": name}
        for name in ("text", "code, trailing", "text, trailing")
    },
    "no early stop": _TO_THE_END,
    "no early stop, judged at the fine step": _TO_THE_END | {"judged_at": "fine"},
    "no early stop, no feature matching": _TO_THE_END | {"feature_matching": False},
}


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    """RMSE over linear's, of one model for all families under Table 2's protocol."""
    count = setting.pick(4, 100, 1000)
    families = {
        family: _days(setting, name, count) for family, (name,) in VALIDATION_FAMILIES.items()
    }
    cases = [(families, name, paper_recipe(setting) | own) for name, own in VARIANTS.items()]
    rows = rows_of(_run, cases, "Training")
    linear = {row["split"]: row["rmse"] for row in scored(families, "", **STATIC["Linear"])}
    table = rows.pivot_table("rmse", "method", "split", sort=False) / pd.Series(linear)
    return {"gat_recipe": table.assign(all=table.mean(axis=1)).reset_index()}


def _days(setting: Setting, name: str, count: int) -> DayWindows:
    """Days from all over a file's series."""
    quarters = setting.measured(name).resample("15min").mean()
    parts = [DayWindows.of(column, 4, 25) for _, column in quarters.items()]
    windows = np.concatenate([part.truth for part in parts])
    picks = np.linspace(0, len(windows) - 1, count).astype(int)
    return DayWindows(windows[picks], 4, parts[0].fine_step)


def _run(families: dict[str, DayWindows], name: str, options: dict[str, Any]) -> Iterator[Row]:
    windows = np.concatenate([days.truth for days in families.values()])
    model = DayWindows(windows, 4, pd.Timedelta("15min")).fit("gat", window=25, **options)
    return scored(families, name, method=model, conserve=False)
