"""A user's method, controller or forecast, named on the command line."""

import importlib.util
import inspect
import pickle
import random
import re
import sys
from annotationlib import Format
from dataclasses import dataclass
from functools import cache, reduce
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from finestep.resamplers import InputError, Model, load

_FILE_PREFIX = "own_"  # of the module that a file becomes


@dataclass(frozen=True)
class UserCode:
    """It travels by value, so a cluster's workers need no copy of the user's files."""

    name: str
    pickled: bytes
    sha256: str  # of the model's file, or of the source code
    is_code: bool

    @classmethod
    def of(cls, name: str, item: Any, digest: str = "", is_code: bool = True) -> UserCode:
        try:
            return cls(name, cloudpickle.dumps(item), digest, is_code)
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(
                f"{name} cannot be sent to a worker ({error}). Keep no open file or lock in it."
            ) from error
        except NameError as error:  # cloudpickle evaluates annotations
            raise InputError(
                f"{name} cannot be sent to a worker ({error}). Put that annotation in quotes."
            ) from error

    def fresh(self) -> Any:
        """A new copy, so that no run sees the state that another one left."""
        return pickle.loads(self.pickled)


def load_user_code(text: str) -> UserCode:
    """From `[NAME=]FILE.py:CALLABLE`, `[NAME=]MODULE:CALLABLE` or `[NAME=]SAVED_MODEL`."""
    named = None if Path(text).is_file() else re.fullmatch(r"([\w.+-]+)=(.+)", text)
    name, target = named.groups() if named else (None, text)
    home, _, attribute = target.rpartition(":")
    if is_code := bool(home) and all(map(str.isidentifier, attribute.split("."))):
        item, digest = _from_code(home, attribute)
    elif target.endswith(".py") or not Path(target).is_file():
        raise InputError(
            f"{target!r} names no callable and no saved model. Give FILE.py:NAME, MODULE:NAME, "
            "or a model's file."
        )
    else:
        item, digest = load(target), sha256(Path(target).read_bytes()).hexdigest()
    name = name or (attribute if is_code else re.sub(r"[^\w.+-]", "-", Path(target).stem))
    return UserCode.of(name, item, digest, is_code)


def learns(item: Any) -> bool:
    return inspect.isclass(item) and not issubclass(item, Model)


def is_random(item: Any) -> bool:
    """A model says so, and any other callable takes a seed."""
    if issubclass(item if inspect.isclass(item) else type(item), Model):
        return bool(item.draws)
    call = item.__call__ if learns(item) else item
    # Annotations may name what is imported for type checkers alone, so they are not evaluated.
    return "seed" in inspect.signature(call, annotation_format=Format.STRING).parameters


def seed_globals(seed: int) -> None:
    """So that code which draws from the global generators repeats too."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _from_code(home: str, attribute: str) -> tuple[Any, str]:
    before = set(sys.modules)
    try:
        module = _from_file(Path(home)) if home.endswith(".py") else importlib.import_module(home)
        item = reduce(getattr, attribute.split("."), module)
    except Exception as error:
        raise InputError(
            f"{home}:{attribute} cannot be loaded ({type(error).__name__}: {error}). Correct it."
        ) from error
    if not callable(item):
        raise InputError(f"{home}:{attribute} is not callable. Name a function or a class.")
    for name in (sys.modules.keys() - before) | {module.__name__}:
        if _is_users(name) or name.startswith(_FILE_PREFIX):
            cloudpickle.register_pickle_by_value(sys.modules[name])
    digest = sha256(attribute.encode())
    for name in sorted({*cloudpickle.list_registry_pickle_by_value(), module.__name__}):
        if (file := getattr(sys.modules.get(name), "__file__", None)) and Path(file).is_file():
            digest.update(Path(file).read_bytes())
    return item, digest.hexdigest()


def _is_users(name: str) -> bool:
    """Whether a module is the user's own source, which a worker may lack.

    A package counts as installed if pip left its record beside it, wherever that is: `.pth` files
    and `PYTHONPATH` add such folders.
    """
    file = Path(getattr(sys.modules[name], "__file__", None) or "")
    package = name.partition(".")[0]
    if file.suffix != ".py" or package == "finestep" or package in sys.stdlib_module_names:
        return False
    return not any(map(_holds_installed_packages, file.parents))


@cache
def _holds_installed_packages(folder: Path) -> bool:
    on_path = any(Path(entry).resolve() == folder.resolve() for entry in sys.path)
    return on_path and (folder.name.endswith("-packages") or any(folder.glob("*.dist-info")))


def _from_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(_FILE_PREFIX + path.stem.replace(".", "_"), path)
    assert spec is not None and spec.loader is not None
    sys.path.append(str(path.resolve().parent))  # for the modules beside it, as in a script
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
