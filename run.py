"""Set up `.venv` beside this file if need be, and run the scenario or the tests in it.

python run.py scenario [OPTIONS]
python run.py tests [OPTIONS]
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TORCH = "torch==2.13.0"  # the release that the published figures come from
CPU_INDEX = "https://download.pytorch.org/whl/cpu"

# What each command installs, and what it runs.
COMMANDS = {
    "scenario": ("[torch]", [str(ROOT / "scenarios" / "rural_mpc.py")]),
    "tests": ("[test]", ["-m", "pytest", "-n", "auto"]),
}


def pip_installs(*arguments: str, quietly: bool = False) -> bool:
    command = [str(PYTHON), "-m", "pip", "install", *arguments]
    return subprocess.run(command, capture_output=quietly).returncode == 0


def install_torch() -> None:
    """PyPI's torch for Linux brings gigabytes of CUDA, which only an NVIDIA GPU can use."""
    if subprocess.run([PYTHON, "-m", "pip", "show", "torch"], capture_output=True).returncode == 0:
        return
    if sys.platform == "linux" and not shutil.which("nvidia-smi"):
        # The user's own pip sources come first: behind a mirror they may be the only ones.
        cpu = ("--no-deps", f"{TORCH}+cpu")
        found = pip_installs(*cpu, quietly=True) or pip_installs(*cpu, "--index-url", CPU_INDEX)
    else:
        found = pip_installs("--no-deps", TORCH)
    if not found:
        sys.exit(
            f"{TORCH} could not be installed: see the message above. Run this again, or first "
            "install any build yourself (PyPI's for Linux takes several GB):\n"
            f"  {PYTHON} -m pip install torch"
        )


def set_up(extras: str) -> None:
    digest = hashlib.sha256((ROOT / "setup.cfg").read_bytes() + f"{ROOT}{TORCH}{extras}".encode())
    done = ENVIRONMENT / f"installed-{digest.hexdigest()[:16]}"
    if done.exists():
        return
    print(f"Installing finestep into {ENVIRONMENT}. This takes a few minutes, once.", flush=True)
    # Linked as by `python -m venv`: a copied interpreter may not find its shared library.
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    install_torch()
    if not pip_installs("-e", f"{ROOT}{extras}"):
        sys.exit("The installation failed: see the message above. Run this again to resume it.")
    done.touch()


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("finestep needs Python 3.11 or newer. Run this with one.")
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    extras, arguments = COMMANDS[sys.argv[1]]
    try:
        set_up(extras)
        folder = ROOT if sys.argv[1] == "tests" else None
        return subprocess.run([PYTHON, *arguments, *sys.argv[2:]], cwd=folder).returncode
    except subprocess.CalledProcessError:  # Debian and Ubuntu pack venv's pip apart
        sys.exit(f"Cannot make {ENVIRONMENT}. Install Python's venv module (python3-venv).")
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
