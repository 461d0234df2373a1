"""`upsample`, against pandas' cubic interpolation, which keeps no energy."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from finestep.resamplers import upsample

from ..setting import Setting
from .timing import Row, least_seconds, made_up_loads, row

METHODS = ("spline", "gp", "auto", "realistic")


def rows(setting: Setting) -> Iterator[Row]:
    many = setting.pick(10, 1000, 1000)
    sizes = {
        "a day": (24, 1),
        "a year": (8760, 1),
        "ten years": (87_600, 1),
        f"a year of {many:,} series": (8760, many),
    }
    for size, shape in sizes.items():
        data = made_up_loads(*shape)
        jobs = [partial(upsample, data, "15min", method=method) for method in METHODS]
        repeats = 1 if shape[1] > 1 else setting.pick(2, 7, 7)
        peer, *ours = least_seconds(partial(_cubic, data), *jobs, repeats=repeats)
        for method, seconds in zip(METHODS, ours, strict=True):
            yield row(f"{size}, {method}", seconds, "pandas, cubic", peer)


def _cubic(data: pd.DataFrame) -> pd.DataFrame:
    return data.resample("15min").interpolate("cubic")
