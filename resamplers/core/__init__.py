"""What all methods share, on plain arrays: kinds, tasks, models, the contract and scores."""

from .atomic import atomic_folder, atomic_path
from .contract import Rules, outside_bounds
from .errors import InputError, check_choice, check_count
from .kinds import (
    ADDITIVE,
    INTERPOLATED,
    KINDS,
    LABELS,
    SAMPLED,
    SHAPED,
    check_meter,
    count_meter_changes,
    meter_use,
    rests_on_limits,
)
from .meters import dropouts, freezes, restarts
from .methods import method_class, resolve, resolve_fitted
from .model import Model
from .model_file import SavedModel
from .noise import Noise
from .progress import track
from .projection import project, sign_limits
from .scores import crps, dtw, highest_value_bias, mae, pcc, peak_bias, ramp_distance, rmse
from .stream import Stream
from .task import Array, Task

__all__ = [
    "ADDITIVE",
    "INTERPOLATED",
    "KINDS",
    "LABELS",
    "SAMPLED",
    "SHAPED",
    "Array",
    "InputError",
    "Model",
    "Noise",
    "Rules",
    "SavedModel",
    "Stream",
    "Task",
    "atomic_folder",
    "atomic_path",
    "check_choice",
    "check_count",
    "check_meter",
    "count_meter_changes",
    "crps",
    "dropouts",
    "dtw",
    "freezes",
    "highest_value_bias",
    "mae",
    "meter_use",
    "method_class",
    "outside_bounds",
    "pcc",
    "peak_bias",
    "project",
    "ramp_distance",
    "resolve",
    "resolve_fitted",
    "restarts",
    "rests_on_limits",
    "rmse",
    "sign_limits",
    "track",
]
