"""Where a table's figures come from: the commit, the software and the machine."""

import os
import platform
import shutil
import subprocess
import sys
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

# Those whose release can change a figure or a time.
_PACKAGES = (
    "numpy", "scipy", "pandas", "torch", "cvxpy", "osqp", "daqp", "clarabel", "mosaik",
    "pandapower", "power_grid_model", "simbench",
)  # fmt: skip


def commit() -> str | None:
    """Of the checkout that finestep runs from, if it is one. "-dirty" marks changed files."""
    root = Path(__file__).resolve().parents[1]
    if not ((root / ".git").exists() and shutil.which("git")):
        return None
    command = ["git", "-C", str(root), "describe", "--always", "--dirty"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def versions() -> dict[str, str]:
    """A local part such as torch's "+cpu" names the build, not the release, and is left out."""
    installed = [name for name in _PACKAGES if any(distributions(name=name))]
    return {name: version(name).partition("+")[0] for name in installed}


def machine() -> dict[str, Any]:
    """The GPU is named only if the run has loaded torch, as nothing else uses one."""
    torch = sys.modules.get("torch")
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": os.cpu_count(),
        "gpu": torch.cuda.get_device_name() if torch and torch.cuda.is_available() else None,
        "python": platform.python_version(),
    }
