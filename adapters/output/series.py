"""Time series as CSV, gzip, Parquet or Excel, or as mosaik-csv reads them."""

import csv
import gzip
import io
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from finestep.resamplers import InputError
from finestep.resamplers.core import atomic_path, track
from finestep.resamplers.timeseries import nanoseconds

from ..files.names import unique_names

BLOCK_VALUES = 200_000
EXCEL_SHAPE = (1_048_575, 16_383)
_ENDINGS = {".parquet": "parquet", ".pq": "parquet", ".xlsx": "xlsx"}


def format_of(path: Path) -> str:
    return _ENDINGS.get(path.suffix.lower(), "csv")


def write_series(frame: pd.DataFrame, path: Path, form: str | None = None) -> None:
    """Write the frame whole or not at all. The path "-" is standard output."""
    write = FORMATS[form or format_of(path)]
    if str(path) == "-":
        write(frame, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        with path.open("wb") as stream:
            write(frame, stream)
    else:
        with atomic_path(path) as scratch, scratch.open("wb") as stream:
            if path.suffix.lower() != ".gz":
                return write(frame, stream)
            # Digits hardly pack better at a higher level, which takes five times as long.
            with gzip.GzipFile("", "wb", 1, stream, mtime=0) as packed:
                write(frame, packed)


def _csv(frame: pd.DataFrame, stream: IO[bytes], time: str = "time", joint: str = "T") -> None:
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow([time, *map(_as_text, frame.columns)])
    stream.write(header.getvalue().encode())
    stamps = nanoseconds(frame.index)
    unit = next(
        u for u, ns in {"s": 10**9, "ms": 10**6, "ns": 1}.items() if not (stamps % ns).any()
    )
    values, rows = frame.to_numpy(float), BLOCK_VALUES // frame.shape[1] + 1
    starts = range(0, len(frame), rows)
    for start in track(starts, "Writing", len(starts), len(starts) > 100):
        # Spelling out the numbers is most of a run, and no CSV writer does it as fast as this.
        block = np.ascontiguousarray(values[start : start + rows])
        text = orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
        cells = (text.replace(b"null", b"") if np.isnan(block).any() else text).split(b"],[")
        times = _iso(frame.index[start : start + rows], unit, joint).cast(pa.binary()).to_pylist()
        stream.write(b"\n".join(map(b",".join, zip(times, cells, strict=True))) + b"\n")


def _as_text(name: str) -> object:
    if name[:1].isalnum():  # most runs need not load the tables' module, and rich with it
        return name
    from .tables import as_text

    return as_text(name)


def _iso(index: pd.DatetimeIndex, unit: str, joint: str) -> pa.Array:
    wall = index.tz_localize(None)
    text = pc.replace_substring(
        pa.array(wall.as_unit(unit).to_numpy()).cast(pa.string()), " ", joint
    )
    if index.tz is None:
        return text
    minutes, codes = np.unique(
        (nanoseconds(wall) - nanoseconds(index)) // (60 * 10**9), return_inverse=True
    )
    marks = [f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in minutes]
    return pc.binary_join_element_wise(text, pa.array(marks).take(codes), "")


def _mosaik(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    """mosaik-csv knows no gap and no clock change, so the first row's offset holds throughout."""
    missing = frame.isna().to_numpy()
    if missing.any():
        row, column = np.argwhere(missing)[0]
        raise InputError(
            f"{frame.columns[column]!r} has no value at {frame.index[row]}, and mosaik-csv would "
            "hand that on as NaN. Run `finestep fill` first, or leave the column out."
        )
    steady = frame.index[0].tz_localize(None) + (frame.index - frame.index[0])
    stream.write(b"Data\n")
    _csv(frame.set_axis(steady).set_axis(_attributes(frame.columns), axis=1), stream, "Date", " ")


def _attributes(names: Sequence[str]) -> list[str]:
    """Names that stay apart in mosaik-csv, which takes all from a # on for a comment."""
    kept = [re.sub(r"#(?! )|^#", "", name) for name in names]  # "P # [W]" is meant as one
    if len({name.partition("#")[0].strip() for name in kept}) < len(kept):
        kept = [" ".join(name.replace("#", " ").split()) for name in names]
    return unique_names(kept)


def _parquet(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    stream.write(frame.rename_axis("time").to_parquet(write_page_checksum=True))


def _excel(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if np.greater(frame.shape, EXCEL_SHAPE).any():
        raise InputError(
            f"A worksheet holds {EXCEL_SHAPE[0]:,} rows of {EXCEL_SHAPE[1]:,} values, and the "
            f"result has {len(frame):,} of {frame.shape[1]:,}. Write CSV or Parquet instead."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("series")

    def cell(text: str, data_type: str) -> WriteOnlyCell:
        made = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", text))
        made.data_type = data_type
        return made

    sheet.column_dimensions["A"].width = 26
    sheet.append([cell(name, "s") for name in ["time", *frame.columns]])  # never a formula
    # Excel has no zones, so a stamp with an offset stays text.
    times = frame.index if frame.index.tz is None else map(pd.Timestamp.isoformat, frame.index)
    rows = zip(times, frame.to_numpy(), strict=True)
    packed = io.BytesIO()
    try:
        for time, row in track(rows, "Writing", len(frame), frame.size > 50_000):
            # Left to itself, openpyxl rounds to 16 digits.
            cells = (None if np.isnan(value) else cell(repr(value), "n") for value in row.tolist())
            sheet.append([time, *cells])
        book.save(packed)
    except Exception as error:  # of its scratch file, by whichever XML library it has found
        with suppress(Exception):
            sheet.close()
        raise OSError(f"{error}, in the folder for temporary files") from error
    stream.write(packed.getbuffer())


FORMATS: dict[str, Callable[[pd.DataFrame, Any], None]] = {
    "csv": _csv,
    "mosaik": _mosaik,
    "parquet": _parquet,
    "xlsx": _excel,
}
