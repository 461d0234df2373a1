"""Files that are no text, each by its own library: workbooks, Parquet and NetCDF."""

import csv
import io
import math
from dataclasses import replace

import numpy as np
import pyarrow as pa

from finestep.resamplers import InputError
from finestep.resamplers.timeseries import check_size

from ..names import choose_part, select
from .sheet import Sheet

CELLS_PER_BYTE = 50  # a workbook that spans more than this is nearly empty
SMALL_CELLS = 10**6


def workbook_as_text(raw: bytes, tab: str | None) -> str:
    """One worksheet as CSV, so that its titles and footers are found like any others."""
    from python_calamine import CalamineError, CalamineWorkbook

    stray = "Remove the stray cells far below or beside the table, or save the table as CSV."
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        names = select([tab], book.sheet_names, "sheet")[:1] if tab else book.sheet_names
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        sheet = sheets[
            choose_part({name: own.height for name, own in sheets.items()}, None, "sheet")
        ]
        if sheet.height * sheet.width > max(CELLS_PER_BYTE * len(raw), SMALL_CELLS):
            raise InputError(
                f"Its cells span {sheet.height:,} rows of {sheet.width:,} columns. {stray}"
            )
        rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        remedy = stray if "Cell limit" in str(error) else "Export it again."
        raise InputError(f"It is no usable workbook ({error}). {remedy}") from error
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_spelt, row) for row in rows)
    return text.getvalue()


def _spelt(cell: object) -> object:
    """A workbook holds every number as a float, also a year and a meter's number."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18 else cell


def read_parquet(raw: bytes) -> Sheet:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(raw), page_checksum_verification=True)
        check_size(file.metadata.num_rows * file.metadata.num_columns, "this file")
        table = file.read()
        table.validate(full=True)
        sheet = Sheet.of_arrow(table)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"It is no usable Parquet table ({error}). Export it again.") from error
    if not table.num_rows:
        raise InputError("It has no rows. Check the export that gave it.")
    return sheet


def read_netcdf(raw: bytes) -> Sheet:
    """The variables that run over time. Each point of a grid is a series of its own."""
    try:
        import xarray

        data = xarray.open_dataset(io.BytesIO(raw), decode_timedelta=False)
    except ImportError as error:
        raise InputError(
            "NetCDF needs xarray. Install it with: pip install xarray h5netcdf h5py"
        ) from error
    except (OSError, ValueError, TypeError, KeyError, IndexError) as error:
        raise InputError(f"It is no usable NetCDF file ({error}). Fetch it again.") from error
    times = [str(name) for name in data.dims if data[name].dtype.kind == "M"]
    names = [
        str(n)
        for n, own in data.data_vars.items()
        if set(times[:1]) & set(own.dims) and "bnds" not in str(n)
    ]
    if not names:
        raise InputError(
            "No variable runs over a time axis of the usual calendar. Export the series as CSV."
        )
    data = data[names].drop_vars(["number", "expver"], errors="ignore")
    check_size(math.prod(data.sizes.values()) * len(data.variables), "this file")
    frame = data.to_dataframe().reset_index()
    frame[times[0]] = frame[times[0]].dt.tz_localize("UTC")  # as the CF conventions have it
    keys = [str(name) for name, size in data.sizes.items() if size > 1 and name != times[0]]
    about = {
        n: " ".join(str(data[n].attrs.get(a, "")) for a in ("long_name", "units")) for n in names
    }
    frame[names] = frame[names].astype(np.float64)
    return replace(Sheet.of_frame(frame, keys=keys), about=about)
