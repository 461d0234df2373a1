import runpy
import shutil
import subprocess
import sys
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


@pytest.fixture
def run_py(tmp_path):
    for name in ("setup.cfg", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    return runpy.run_path(shutil.copy(ROOT / "run.py", tmp_path))["set_up"].__globals__


def test_the_package_requires_the_python_that_the_checkout_names(run_py):
    config = ConfigParser(interpolation=None)
    config.read(ROOT / "setup.cfg", encoding="utf-8")
    assert config["options"]["python_requires"] == f">={run_py['RELEASE']}"


def test_another_python_hands_over_to_the_one_that_is_needed(run_py):
    needed = [f"python{run_py['RELEASE']}"]
    run_py["release_of"] = lambda command: run_py["RELEASE"] if command == needed else "3.99"
    assert run_py["interpreter"]() == needed


def test_a_missing_python_is_named_with_a_remedy(run_py):
    run_py["RELEASE"] = "3.99"
    with pytest.raises(SystemExit, match=r"uv python install 3\.99"):
        run_py["interpreter"]()


@pytest.mark.skipif(sys.platform == "win32", reason="python -m venv copies there")
def test_an_environment_of_another_python_is_made_anew(run_py, tmp_path):
    old = tmp_path / ".venv/bin/python"
    old.parent.mkdir(parents=True)
    old.write_text("#!/bin/sh\necho 3.11\n")
    old.chmod(0o755)
    run_py["RELEASE"] = run_py["release_of"]([sys.executable])
    run_py["pip_installs"] = lambda *_, **__: True
    run_py["set_up"]("")
    assert old.is_symlink()  # a copied interpreter may not find its shared library
    assert run_py["release_of"]([str(old)]) == run_py["RELEASE"]


@pytest.fixture
def torch_requests(run_py, monkeypatch):
    """What run.py asks pip for, on a machine where only requests with `offered` succeed."""

    def run(platform, gpu, offered):
        asked = []

        def pip_installs(*arguments, quietly):
            asked.append(" ".join(arguments))
            return offered in asked[-1]

        run_py["pip_installs"] = pip_installs
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            patch.setattr(shutil, "which", lambda name: name if gpu else None)
            run_py["prefer_torch_for_cpu"]()
        return asked

    return run


@pytest.mark.parametrize(("offered", "tries"), [("+cpu", 1), ("pytorch.org", 2)])
def test_linux_without_a_gpu_asks_for_the_cpu_build(torch_requests, capsys, offered, tries):
    asked = torch_requests("linux", False, offered)
    assert len(asked) == tries
    assert all("+cpu" in line for line in asked)
    assert not capsys.readouterr().out


def test_the_large_build_is_announced_where_the_cpu_build_is_out_of_reach(torch_requests, capsys):
    torch_requests("linux", False, "nothing")
    assert "GB" in capsys.readouterr().out


@pytest.mark.parametrize(("platform", "gpu"), [("linux", True), ("darwin", False), ("win32", True)])
def test_other_machines_take_the_usual_build(torch_requests, platform, gpu):
    assert torch_requests(platform, gpu, "torch==") == []
