"""From a path or standard input to tables: text, gzip, zip, workbooks, Parquet or NetCDF."""

import gzip
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

from finestep.resamplers import InputError

from ..names import choose_part
from .binary import read_netcdf, read_parquet, workbook_as_text
from .sheet import Sheet
from .tables import joined

MAX_BYTES = 2 * 10**9  # unpacked; a year of 200 columns by the minute is 0.7 GB
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_TYPED = {
    b"PAR1": read_parquet,
    b"CDF\x01": read_netcdf,
    b"CDF\x02": read_netcdf,
    b"\x89HDF": read_netcdf,
}
_IN_A_WORKBOOK = {"[Content_Types].xml", "META-INF/manifest.xml"}


def open_sheet(
    path: str | os.PathLike[str],
    encoding: str | None,
    part: str | None,
    parse: Callable[[str], list[Sheet]],
) -> Sheet:
    """The table in a file, or in standard input for "-". The content decides, not the ending.

    `part` names a worksheet, a file in an archive, or one of the tables that `parse` finds.
    """
    try:
        if str(path) == "-":
            raw = _read(sys.stdin.buffer)
        else:
            _check_bytes(Path(path).stat().st_size)
            with Path(path).open("rb") as stream:
                raw = _read(stream)
        if raw.startswith(b"\x1f\x8b"):
            raw = _read(gzip.open(io.BytesIO(raw)))  # noqa: SIM115
        if raw.startswith(_ZIP):
            raw, part = _unzipped(raw, part)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read it: {cause}. Check the path and the file.") from error
    if raw[:4] in _TYPED:
        return _TYPED[raw[:4]](raw)
    if raw.startswith((_ZIP, _OLD_EXCEL)):
        return joined(parse(workbook_as_text(raw, part)), None)
    try:
        text = raw.decode(encoding or "utf-8-sig")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"It is not {encoding or 'UTF-8'} text ({error}). Give its encoding, as in "
            "--encoding cp1252 or --encoding utf-16, or save it as CSV UTF-8 or .xlsx."
        ) from error
    return joined(parse(text), part)


def _unzipped(raw: bytes, part: str | None) -> tuple[bytes, str | None]:
    """An archive's file of data, or a workbook as it is; and `part`, unless that named the file."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(raw))
        sizes = {
            member.filename: member.file_size
            for member in archive.infolist()
            if not member.is_dir() and not member.filename.startswith("__MACOSX")
        }
        if _IN_A_WORKBOOK.intersection(sizes):
            _check_bytes(sum(sizes.values()))
            return raw, part
        name = choose_part(sizes, part if len(sizes) > 1 else None, "file")
        _check_bytes(sizes[name])
        content = _read(archive.open(name))
    except InputError:
        raise
    except (zipfile.BadZipFile, RuntimeError, ValueError) as error:
        raise InputError(
            f"It is no usable workbook or zip archive ({error}). Export it again."
        ) from error
    return content, part if len(sizes) == 1 else None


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
