"""Independent runs on all cores."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

from finestep.resamplers.core import track

Row = dict[str, Any]


def rows_of(
    job: Callable[..., Iterable[Row]], cases: Sequence[tuple[Any, ...]], description: str
) -> pd.DataFrame:
    """One table of the rows that `job` gives for each of the cases."""
    results = Parallel(-1, return_as="generator")(delayed(_listed)(job, *case) for case in cases)
    return pd.DataFrame([row for rows in track(results, description, len(cases)) for row in rows])


def _listed(job: Callable[..., Iterable[Row]], *case: Any) -> list[Row]:
    return list(job(*case))
