"""Set up `.venv` beside this file if need be, and run the scenario or the tests in it.

python run.py scenario [OPTIONS]
python run.py tests [OPTIONS]
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
RELEASE = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
TORCH = "torch==2.16.0"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"

# What each command installs, and what it runs.
COMMANDS = {
    "scenario": ("[torch]", [str(ROOT / "scenarios" / "rural_mpc.py")]),
    "tests": ("[test]", ["-m", "pytest", "-n", "auto"]),
}


def pip_installs(*arguments: str, quietly: bool = False) -> bool:
    command = [str(PYTHON), "-m", "pip", "install", *arguments]
    return subprocess.run(command, capture_output=quietly).returncode == 0


def prefer_torch_for_cpu() -> None:
    """PyPI's torch for Linux brings gigabytes of CUDA, which only an NVIDIA GPU can use."""
    if sys.platform != "linux" or shutil.which("nvidia-smi"):
        return
    # The user's own pip sources come first: behind a mirror they may be the only ones.
    for source in ([], ["--index-url", CPU_INDEX, "--retries", "1"]):
        if pip_installs("--no-deps", f"{TORCH}+cpu", *source, quietly=True):
            return
    print("torch's CPU build is out of reach, so PyPI's is taken. It needs about 5 GB.", flush=True)


def interpreter() -> list[str]:
    """The command for the Python that `.python-version` names, whichever one runs this file."""
    for command in ([sys.executable], [f"python{RELEASE}"], ["py", f"-{RELEASE}"]):
        if release_of(command) == RELEASE:
            return command
    sys.exit(
        f"finestep runs on Python {RELEASE}, which was not found. Install it from python.org, "
        f"or with `uv python install {RELEASE}`, and run this again."
    )


def release_of(command: list[str]) -> str | None:
    """Such as "3.14", or None if the command is no Python."""
    if not shutil.which(command[0]):
        return None
    question = "import sysconfig; print(sysconfig.get_python_version())"
    return subprocess.run([*command, "-c", question], capture_output=True, text=True).stdout.strip()


def set_up(extras: str) -> None:
    wanted = f"{ROOT}{RELEASE}{TORCH}{extras}"
    digest = hashlib.sha256((ROOT / "setup.cfg").read_bytes() + wanted.encode())
    done = ENVIRONMENT / f"installed-{digest.hexdigest()[:16]}"
    if done.exists():
        return
    print(f"Installing finestep into {ENVIRONMENT}. This takes a few minutes, once.", flush=True)
    if release_of([str(PYTHON)]) != RELEASE or not shutil.which("pip", path=PYTHON.parent):
        subprocess.run([*interpreter(), "-m", "venv", "--clear", ENVIRONMENT], check=True)
    prefer_torch_for_cpu()
    if not pip_installs("-e", f"{ROOT}{extras}"):
        sys.exit("The installation failed: see the message above. Run this again to resume it.")
    done.touch()


def main() -> int:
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
