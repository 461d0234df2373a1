"""From a path or standard input to a sheet: text, gzip, Excel or Parquet."""

import gzip
import io
import os
import sys
import zipfile
import zlib
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from finestep.resamplers import InputError
from finestep.resamplers.timeseries import check_size

from .layout import read_table
from .sheet import Sheet, select, unique_names
from .spelling import as_strings

MAX_BYTES = 2 * 10**9  # unpacked; a year of 200 columns by the minute is 0.7 GB


def open_sheet(path: str | os.PathLike[str], encoding: str | None, tab: str | None) -> Sheet:
    """The table in a file, or in standard input for "-". The content decides, not the ending."""
    try:
        if str(path) == "-":
            raw = _read(sys.stdin.buffer)
        else:
            _check_bytes(Path(path).stat().st_size)
            with Path(path).open("rb") as stream:
                raw = _read(stream)
        if raw.startswith(b"\x1f\x8b"):
            raw = _read(gzip.open(io.BytesIO(raw)))  # noqa: SIM115
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read it: {cause}. Check the path and the file.") from error
    if raw.startswith(b"PAR1"):
        return _parquet(raw)
    if raw.startswith(b"PK\x03\x04"):
        return read_table(_excel(raw, tab))
    try:
        return read_table(raw.decode(encoding or "utf-8-sig"))
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"It is not {encoding or 'UTF-8'} text ({error}). Give its encoding, as in "
            "--encoding cp1252 or --encoding utf-16, or save it as CSV UTF-8 or .xlsx."
        ) from error


def _read(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    whole = io.BytesIO()
    while block := stream.read(2**24):
        _check_bytes(whole.tell() + len(block))
        whole.write(block)
    return whole.getvalue()


def _check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise InputError(
            f"It holds more than {MAX_BYTES / 1e9:g} GB, which is the limit. "
            "Split it by span or by column."
        )


def _parquet(raw: bytes) -> Sheet:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(raw), page_checksum_verification=True)
        check_size(file.metadata.num_rows * file.metadata.num_columns, "this file")
        table = file.read()
        table.validate(full=True)
        cells = [column.combine_chunks() for column in table.columns]
        typed = (pa.types.is_timestamp, pa.types.is_floating, pa.types.is_integer)
        cells = [c if any(test(c.type) for test in typed) else as_strings(c) for c in cells]
        names = ["" if name.startswith("__index_level") else name for name in table.column_names]
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"It is no usable Parquet table ({error}). Export it again.") from error
    if not table.num_rows:
        raise InputError("It has no rows. Check the export that gave it.")
    return Sheet(dict(zip(unique_names(names), cells, strict=True)), np.arange(table.num_rows) + 1)


def _excel(raw: bytes, tab: str | None) -> str:
    """One worksheet as CSV, so that its titles and footers are found like any others."""
    try:
        _check_bytes(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(raw)).infolist()))
        with pd.ExcelFile(io.BytesIO(raw), engine="openpyxl") as book:
            names = select([tab], book.sheet_names, "sheet") if tab else book.sheet_names
            tables = [book.parse(n, header=None, dtype=object, na_filter=False) for n in names]
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged workbook
        raise InputError(
            f"It is no usable .xlsx workbook ({error}). Unpack a zip archive first."
        ) from error
    # A cover sheet is shorter than the data.
    longest = max(map(len, tables))
    long = [n for n, table in zip(names, tables, strict=True) if 2 * len(table) > longest]
    if len(long) > 1:
        raise InputError(f"It has several sheets of data: {long}. Choose one with --sheet.")
    return max(tables, key=len).to_csv(header=False, index=False)
