"""`help()` is enough: every example in a docstring runs, and every public name is explained."""

import doctest
import inspect
from importlib import import_module
from pathlib import Path

import pytest

from finestep.benchmarks.manual.reference import PACKAGES, public

ROOT = Path(__file__).parents[1]
WITH_EXAMPLES = [
    ".".join(("finestep", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__")
    for folder in ("resamplers", "mpc", "adapters", "scenarios", "benchmarks")
    for path in sorted((ROOT / folder).rglob("*.py"))
    if " >>> " in path.read_text("utf-8")
]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_give_what_they_show(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted and not failed


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_name_has_its_arguments_its_result_and_an_example(package):
    for name, item in public(package).items():
        text = inspect.getdoc(item)
        needed = [">>> "]
        if inspect.isfunction(item) or "Args:" in text:
            needed += [f"\n    {argument}: " for argument in inspect.signature(item).parameters]
        if inspect.isfunction(item):
            needed.append("Returns:")
        assert [part for part in needed if part not in text] == [], name
        assert "+SKIP" not in text, name
