"""Results that are slow to make, kept on disk under a key that covers all they depend on."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from finestep.resamplers import InputError


def cache_path(name: str, inputs: bytes, code: Iterable[Path], packages: Iterable[str]) -> Path:
    """Where `name` is kept, given its inputs, and the source files and packages that make it."""
    digest = sha256(inputs)
    for path in sorted(code):
        digest.update(path.read_bytes())
    digest.update(" ".join(version(package) for package in packages).encode())
    folder = Path(os.environ.get("FINESTEP_CACHE") or user_cache_path("finestep"))
    return folder / f"{name}-{digest.hexdigest()[:24]}.safetensors"


def cached[Item](
    path: Path,
    make: Callable[[], Item],
    write: Callable[[Item, Path], None],
    read: Callable[[Path], Item],
) -> Item:
    """Read `path`, or make what it should hold. A cache that fails only costs time."""
    with suppress(InputError):
        return read(path)
    item = make()
    with suppress(InputError, OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write(item, path)
    return item
