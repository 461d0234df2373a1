"""The `mpc` tables: how upsampling error becomes control error and grid error."""

import sys
from dataclasses import asdict

import orjson
import pandas as pd

from finestep.adapters.output.folder import prepare_folder
from finestep.adapters.output.tables import as_markdown, print_table
from finestep.resamplers.core import atomic_path

from ..setting import Setting


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    # Workers import this package too, and need none of these.
    from . import cluster, record, report, scoring
    from .study import Study
    from .tables import all_runs

    options, store = setting.study, setting.out / "mpc_runs"
    if options.readme is not None:
        report.with_headline(options.readme, "")
    study = Study.of(setting)
    for note in study.notes:
        print(note, file=sys.stderr)
    prepare_folder(store)
    whole = record.record(study)
    paths = {run: store / f"{record.run_key(run, whole)}.parquet" for run in all_runs(study)}
    if stored := sum(path.is_file() for path in paths.values()):
        print(f"Resuming: {stored} of {len(paths)} runs are in {store}.", file=sys.stderr)
    errors = cluster.execute(study, paths, options)

    tables = scoring.tables(study, paths)
    tables["mpc_runs"] = pd.DataFrame(
        asdict(run)
        | {"status": "failed" if run in errors else "done", "error": errors.get(run, "")}
        for run in paths
    )
    report.write_pages(setting.out, tables, whole)
    with atomic_path(setting.out / "mpc.json") as scratch:
        scratch.write_bytes(orjson.dumps(whole, option=orjson.OPT_INDENT_2))
    print_table(report.headline(tables))
    print(f"{report.finding(tables)}\nReport: {setting.out / 'mpc.html'}")
    if errors:
        return tables
    if options.readme is not None:
        text = report.with_headline(options.readme, as_markdown(report.headline(tables)))
        with atomic_path(options.readme) as scratch:
            scratch.write_text(text, encoding="utf-8")
    # A user's code may read files that no hash covers, so its runs only outlive an interruption.
    for each, path in paths.items():
        user_code = study.methods.get(each.method), study.controllers.get(each.controller)
        if any(code is not None and code.is_code for code in user_code):
            path.unlink()
    return tables
