"""The folder that results go to."""

import tempfile
from pathlib import Path

from finestep.resamplers import InputError


def prepare_folder(folder: Path, option: str = "--out") -> None:
    """Make `folder`, and prove that it takes a file, before any long work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"Cannot write into {folder}: {error.strerror}. Give {option} a folder that you may "
            "write."
        ) from error
