"""Some rows and columns of a published CSV file, as Markdown."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from finestep.adapters.output.tables import as_markdown


@dataclass(frozen=True)
class Table:
    file: str
    rows: str  # a pandas query
    # By heading: the CSV's column, or several, in a format string such as "{rmse_kw:.2f}".
    columns: Mapping[str, str]

    def __call__(self, results: Path) -> str:
        rows = pd.read_csv(results / self.file).query(self.rows).to_dict("records")
        cells = [
            {heading: _cell(pattern, row) for heading, pattern in self.columns.items()}
            for row in rows
        ]
        return as_markdown(pd.DataFrame(cells))


def _cell(pattern: str, row: Mapping[str, object]) -> str:
    text = pattern.format_map(row)
    return "" if "nan" in text.split() else text
