import runpy
import shutil
import subprocess
import sys
import venv
import zipfile
from configparser import ConfigParser
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
FOLDERS = ("resamplers", "mpc", "adapters", "scenarios", "benchmarks")


def test_every_file_reaches_the_wheel_and_so_does_a_new_folder(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pyc*"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "resamplers" / "new").mkdir()
    for name in ("__init__.py", "weights.safetensors"):
        (tmp_path / "resamplers" / "new" / name).touch()
    sources = [path for folder in FOLDERS for path in (tmp_path / folder).rglob("*.*")]
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {f"finestep/{path.relative_to(tmp_path).as_posix()}" for path in sources}


def test_the_citation_names_this_version():
    config = ConfigParser(interpolation=None)
    config.read(ROOT / "setup.cfg", encoding="utf-8")
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert citation["version"] == config["metadata"]["version"]


@pytest.mark.skipif(sys.platform == "win32", reason="python -m venv copies there too")
def test_the_environment_links_its_interpreter(tmp_path, monkeypatch):
    shutil.copy(ROOT / "setup.cfg", tmp_path)
    set_up = runpy.run_path(shutil.copy(ROOT / "run.py", tmp_path))["set_up"]
    monkeypatch.setattr(subprocess, "run", lambda command, **_: subprocess.CompletedProcess([], 0))
    monkeypatch.setattr(venv.EnvBuilder, "_setup_pip", lambda *_: None)
    set_up("")
    assert (tmp_path / ".venv/bin/python").is_symlink()


@pytest.fixture
def install_torch(monkeypatch):
    """What run.py asks pip for, on a machine where only requests with `offered` succeed."""
    install = runpy.run_path(str(ROOT / "run.py"))["install_torch"]

    def run(platform, gpu, offered):
        asked = []

        def answer(command, **options):
            line = " ".join(map(str, command))
            asked.extend([line] * ("pip install" in line))
            return subprocess.CompletedProcess(command, int(offered not in line))

        with monkeypatch.context() as patch:
            patch.setattr(subprocess, "run", answer)
            patch.setattr(sys, "platform", platform)
            patch.setattr(shutil, "which", lambda name: name if gpu else None)
            install()
        return asked

    return run


@pytest.mark.parametrize(("offered", "tries"), [("+cpu", 1), ("pytorch.org", 2)])
def test_linux_without_a_gpu_asks_only_for_the_cpu_build(install_torch, offered, tries):
    asked = install_torch("linux", False, offered)
    assert len(asked) == tries
    assert all("+cpu" in line for line in asked)


def test_no_cuda_is_fetched_for_want_of_the_cpu_build(install_torch):
    with pytest.raises(SystemExit, match="pip install torch"):
        install_torch("linux", False, "nothing")


@pytest.mark.parametrize(("platform", "gpu"), [("linux", True), ("darwin", False), ("win32", True)])
def test_other_machines_take_the_usual_build(install_torch, platform, gpu):
    (line,) = install_torch(platform, gpu, "torch==")
    assert "+cpu" not in line
