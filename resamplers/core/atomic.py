"""Files that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same ending, which replaces `path` if the block succeeds."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name[-50:]}")
    try:
        if target.is_file():  # a private file stays private, also while it is being written
            scratch.touch(0o600)
        yield scratch
        if target.is_file():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into `folder` if the block succeeds."""
    with TemporaryDirectory(prefix=".", dir=folder) as scratch:
        yield Path(scratch)
        for path in list(Path(scratch).iterdir()):
            path.replace(folder / path.name)
