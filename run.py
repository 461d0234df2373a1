"""Set up `.venv` beside this file if need be, and run the scenario or the tests in it.

python run.py scenario [OPTIONS]
python run.py tests [OPTIONS]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TORCH = "torch==2.13.0"  # the release that the published figures come from

# What each command installs, and what it runs.
COMMANDS = {
    "scenario": ("", [str(ROOT / "scenarios" / "rural_mpc.py")]),
    "tests": ("[test]", ["-m", "pytest", "-n", "auto"]),
}


def set_up(extras: str) -> None:
    digest = hashlib.sha256((ROOT / "setup.cfg").read_bytes() + f"{ROOT}{TORCH}{extras}".encode())
    done = ENVIRONMENT / f"installed-{digest.hexdigest()[:16]}"
    if done.exists():
        return
    print(f"Installing finestep into {ENVIRONMENT}. This takes a few minutes, once.", flush=True)
    venv.create(ENVIRONMENT, with_pip=True)
    subprocess.run([PYTHON, "-m", "pip", "install", TORCH, "-e", f"{ROOT}{extras}"], check=True)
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
    except subprocess.CalledProcessError:
        sys.exit("The installation failed: see the message above. Run this again to resume it.")
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
