"""The table of methods. A new method is one module and one line here."""

import os
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import cast

from .errors import InputError, check_choice
from .gaps.filler import Filler
from .model import Model, read_model, restored

# Modules are named, not imported, so that torch loads only when a method needs it.
METHODS = {
    "hold": ".classical:Hold",
    "linear": ".classical:Linear",
    "spline": ".classical:Spline",
    "gp": ".gp:GaussianProcess",
    "auto": ".shipped:Auto",
    "realistic": ".shipped:Realistic",
    "gat": ".gat:Gat",
    "unet": ".unet:Unet",
    "csdi": ".csdi:Csdi",
}
GAP_METHODS = {
    "auto": ".gaps.auto:Auto",
    "realistic": ".gaps.realistic:Realistic",
    "linear": ".gaps.plain:Linear",
    "previous_day": ".gaps.plain:PreviousDay",
    "wgan": ".gaps.wgan:Wgan",
}

Method = str | os.PathLike[str] | Model


def method_class(name: str, table: dict[str, str] = METHODS) -> type[Model]:
    if isinstance(name, str) and name not in table and name in GAP_METHODS:
        raise InputError(f"{name!r} fills gaps. Give it to fill_gaps, or fit it without `to`.")
    check_choice("method", name, table)
    module, attribute = table[name].split(":")
    return getattr(import_module(module, __package__), attribute)


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that `model.save` wrote. Nothing in the file is executed."""
    name, settings, tensors = read_model(path)
    try:
        return restored(method_class(name, GAP_METHODS | METHODS), settings, tensors)
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:
        raise InputError(
            f"{path} holds no usable {name!r} model ({error}). Upgrade finestep, or fit it again."
        ) from error


def resolve(method: Method) -> Model | type[Model]:
    """The model that a name, a path or a model stands for; its class if it must train first."""
    if isinstance(method, Model):
        return method
    if isinstance(method, os.PathLike) or (isinstance(method, str) and _is_path(method)):
        return load(method)
    kind = method_class(method)
    if kind.needs_fine:
        raise InputError(
            f"{method!r} learns from fine data. Fit it with fit({method!r}, data, to, fine=fine), "
            "and pass that model or its file."
        )
    return kind if kind.trains_itself else _ready(method)


def resolve_fitted(method: Method) -> Model:
    """As `resolve`, where a method may not train on the data that it is about to see."""
    model = resolve(method)
    if isinstance(model, type):
        raise InputError(
            f"{model.name!r} would train on the future, which a finite look-ahead forbids. Fit it "
            f"on earlier data with fit({model.name!r}, data, to), and pass that model or its file."
        )
    return model


def resolve_filler(method: Method) -> Filler | type[Filler]:
    """As `resolve`, for the methods that fill gaps."""
    if isinstance(method, Model | os.PathLike) or (isinstance(method, str) and _is_path(method)):
        model = resolve(method)
        if isinstance(model, Filler):
            return model
        raise InputError(
            f"This {model.name!r} model upsamples and cannot fill gaps. Give it to upsample, "
            'or fit a gap model without `to`, as in fit("wgan", data).'
        )
    kind = cast(type[Filler], method_class(method, GAP_METHODS))
    return kind if kind.trains_itself else kind()


def _is_path(text: str) -> bool:
    named = text in METHODS or text in GAP_METHODS
    return not named and (any(mark in text for mark in "./\\") or Path(text).is_file())


@cache
def _ready(name: str) -> Model:
    return method_class(name)()
