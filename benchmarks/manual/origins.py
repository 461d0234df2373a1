"""The table of where each published table comes from."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from finestep.adapters.output.tables import as_markdown


def records(results: Path) -> dict[str, dict[str, Any]]:
    """By table: its `commit`, the `files` that the run wrote, and whether it had a `gpu`."""
    found = {}
    for path in sorted(results.glob("*.origin.json")):
        record = json.loads(path.read_bytes())
        found[path.name.removesuffix(".origin.json")] = record | {"gpu": record["machine"]["gpu"]}
    # The control study keeps a fuller record of its own, beside its tables.
    for path in sorted(results.rglob("mpc.json")):
        tables = set(path.parent.glob("mpc*.csv")) - {results / "mpc_speed.csv"}
        files = [table.relative_to(results).as_posix() for table in tables]
        name = path.relative_to(results).with_suffix("").as_posix()
        found[name] = {"commit": json.loads(path.read_bytes())["commit"], "files": files}
    return found


def unrecorded(results: Path) -> list[str]:
    """The published CSV files that no record names."""
    named = {name for record in records(results).values() for name in record["files"]}
    published = {path.relative_to(results).as_posix() for path in results.rglob("*.csv")}
    return sorted(published - named)


def table(results: Path) -> str:
    rows = pd.DataFrame(
        {"commit": record["commit"], "run on": record.get("gpu") or "CPU", "tables": name}
        for name, record in records(results).items()
    )
    text = as_markdown(rows.groupby(["commit", "run on"], sort=False).agg(", ".join).reset_index())
    if files := unrecorded(results):
        text += f"\n\nThese files have no such record: {', '.join(f'`{name}`' for name in files)}."
    return text
