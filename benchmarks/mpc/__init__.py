"""The `mpc` tables: how upsampling error becomes control error and grid error."""

import sys
from dataclasses import asdict

import orjson
import pandas as pd

from finestep.adapters.output.folder import prepare_folder
from finestep.adapters.output.tables import print_table
from finestep.resamplers.core import atomic_path

from ..setting import Setting


def run(setting: Setting) -> dict[str, pd.DataFrame]:
    # Workers import this package too, and need none of these.
    from . import cluster, headline, record, report
    from .scoring import Scores
    from .study import Study
    from .tables import all_runs, chosen_tables, table_names

    options, store = setting.study, setting.out / "mpc_runs"
    if options.readme is not None:
        headline.with_headline(options.readme, "")
    table_names(options.tables)  # refuses an unknown one before the grid is read
    study = Study.of(setting)
    definitions = chosen_tables(study, options.tables)
    for note in filter(None, [study.notice, *study.notes]):
        print(note, file=sys.stderr)
    prepare_folder(store)
    whole = record.record(study)
    runs = all_runs(study, definitions.values())
    paths = {run: store / f"{record.run_key(run, whole)}.parquet" for run in runs}
    if stored := sum(path.is_file() for path in paths.values()):
        print(f"Resuming: {stored} of {len(paths)} runs are in {store}.", file=sys.stderr)
    errors = cluster.execute(study, paths, options)

    scores = Scores(study, paths)
    tables = scores.tables(definitions)
    tables["mpc_runs"] = pd.DataFrame(
        asdict(run)
        | {"status": "failed" if run in errors else "done", "error": errors.get(run, "")}
        for run in paths
    )
    summary = headline.Summary.of(scores, definitions, tables)
    report.write_pages(setting.out, study, tables, summary, whole)
    with atomic_path(setting.out / "mpc.json") as scratch:
        scratch.write_bytes(orjson.dumps(whole, option=orjson.OPT_INDENT_2))
    if study.notice:
        print(study.notice)
    if not summary.table.empty:
        print_table(summary.table.rename(columns=lambda name: name.replace(" ", "_")))
        print(summary.caption)
    print(*summary.findings, f"Report: {setting.out / 'mpc.html'}", sep="\n")
    for table in tables.values():
        table.insert(0, "size", study.size)
    if errors:
        return tables
    if options.readme is not None:
        text = headline.with_headline(options.readme, summary.markdown)
        with atomic_path(options.readme) as scratch:
            scratch.write_text(text, encoding="utf-8")
    # A user's code may read files that no hash covers, so its runs only outlive an interruption.
    for each, path in paths.items():
        if study.choices.is_users_code(each.method, each.controller, each.forecast):
            path.unlink()
    return tables
