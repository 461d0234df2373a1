"""Files that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_unfinished: set[Path] = set()


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same ending, which replaces `path` if the block succeeds."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name[-50:]}")
    _unfinished.add(scratch)
    try:
        if target.is_file():  # a private file stays private, also while it is being written
            scratch.touch(0o600)
        yield scratch
        if target.is_file():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
        _unfinished.discard(scratch)


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into `folder` if the block succeeds."""
    with TemporaryDirectory(prefix=".", dir=folder) as scratch:
        _unfinished.add(Path(scratch))
        try:
            yield Path(scratch)
            for path in list(Path(scratch).iterdir()):
                path.replace(folder / path.name)
        finally:
            _unfinished.discard(Path(scratch))


def remove_unfinished() -> None:
    """Remove all scratch files and folders, for a process that is about to end."""
    for path in list(_unfinished):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
