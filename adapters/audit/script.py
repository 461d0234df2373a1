"""Running a user's script or module in this process, as `python` would."""

import gc
import os
import runpy
import sys
import traceback
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

from finestep.resamplers import InputError

from .mending import MendingError

INTERRUPTED = 130
USUAL_GC_THRESHOLD = 2000  # Python's own


def run_script(target: str, is_module: bool, arguments: Sequence[str]) -> int:
    """Run it as `__main__`, and return its exit status. Its own error is printed as usual."""
    gc.set_threshold(USUAL_GC_THRESHOLD)  # the command has raised it, to start sooner
    home = Path.cwd() if is_module else Path(target).resolve().parent
    with patch.object(sys, "argv", [target, *arguments]), patch.object(sys, "path", sys.path[:]):
        sys.path.insert(0, os.fspath(home))
        _check_exists(target, is_module)
        try:
            if is_module:
                runpy.run_module(target, run_name="__main__", alter_sys=True)
            else:
                runpy.run_path(target, run_name="__main__")
        except SystemExit as end:
            return _status(end.code)
        except MendingError:
            raise
        except BaseException as error:
            _print_from_script(error)
            return INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _check_exists(target: str, is_module: bool) -> None:
    if not is_module and not Path(target).is_file():
        raise InputError(f"There is no script {target}. Give its path, or a module as -m NAME.")
    package = target.partition(".")[0]
    if is_module and (not package or find_spec(package) is None):
        raise InputError(f"There is no module {target}. Install it beside finestep.")


def _status(code: object) -> int:
    if code is None or isinstance(code, int):
        return code or 0
    print(code, file=sys.stderr)
    return 1


def _print_from_script(error: BaseException) -> None:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
