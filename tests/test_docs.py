"""The manual's examples run, in order and in an empty folder, and its links lead somewhere.

A block marked `csv NAME` is a file that any page may use. One marked `python NAME` is a file for
its own page. `text stderr` is what the command before
it prints. Commands that install or take minutes are checked against their `--help`.
"""

import re
import runpy
import shlex
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from typer.testing import CliRunner

from finestep.adapters.cli.app import app
from finestep.benchmarks.manual import origins, regenerated

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+) ?(.*?)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def run_python(words, monkeypatch, capsys):
    """Run an example world whole, and any other program as far as its help."""
    module = words[0] == "-m"
    program, *arguments = words[module:]
    if not module:
        assert (ROOT / program).is_file()
    if program in ("run.py", "pip", "pytest", "venv"):
        return
    whole = program.startswith("scenarios/examples/")
    monkeypatch.setattr(sys, "argv", [program, *(arguments if whole else ["--help"])])
    monkeypatch.setattr("typer.rich_utils.MAX_WIDTH", 1000)
    capsys.readouterr()
    with suppress(SystemExit):
        (runpy.run_module if module else runpy.run_path)(
            program if module else str(ROOT / program), run_name="__main__"
        )
    said = re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out)
    assert said
    named = [word for word in arguments if word.startswith("--")]
    named += [word for word in arguments[:1] if re.fullmatch(r"[a-z][a-z\d_]*", word)]
    assert [word for word in named if word not in said] == []


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for language, name, text in (block for other in PAGES for block in blocks(other)):
        if language == "csv" and name:
            Path(name).write_text(text, "utf-8")
    names, result = {}, None
    for language, name, text in blocks(page):
        if language == "python":
            if name:
                Path(name).write_text(text, "utf-8")
            exec(text, names)
        elif (language, name) == ("text", "stderr"):
            assert result.stderr == text
        for line in text.replace("\\\n", "").splitlines() if language == "sh" else ():
            program, *words = shlex.split(line, comments=True) or [""]
            if program == "finestep":
                result = CliRunner().invoke(app, words, catch_exceptions=False)
                assert result.exit_code == 0, result.stderr
            elif program in ("python", "python3"):
                run_python(words, monkeypatch, capsys)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("page", PAGES[1:], ids=lambda page: page.name)
def test_what_is_generated_is_current(page):
    assert regenerated(page) == page.read_text("utf-8"), "Run python -m finestep.benchmarks.manual"


def test_each_record_names_a_clean_commit_and_published_files_of_its_own():
    results = ROOT / "docs" / "results"
    records = origins.records(results).values()
    assert all(re.fullmatch(r"[0-9a-f]{7,}", record["commit"]) for record in records)
    named = [name for record in records for name in record["files"]]
    assert len(named) == len(set(named))
    assert all((results / name).is_file() for name in named)
