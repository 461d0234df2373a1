"""The table of methods. A new method is one module and one line here."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from .errors import InputError, check_choice
from .model import FILL_GAPS, UPSAMPLE, Model
from .model_file import SavedModel


@dataclass(frozen=True)
class MethodEntry:
    """Where a method lives. It is named and not imported, so that torch loads only if needed."""

    home: str  # "module:Class", within finestep.resamplers
    needs_torch: bool = False

    @property
    def installed(self) -> bool:
        """Whether all that it needs is there."""
        return not self.needs_torch or find_spec("torch") is not None


METHOD_TABLE = {
    (UPSAMPLE, "hold"): MethodEntry("upsamplers.classical:Hold"),
    (UPSAMPLE, "linear"): MethodEntry("upsamplers.classical:Linear"),
    (UPSAMPLE, "spline"): MethodEntry("upsamplers.classical:Spline"),
    (UPSAMPLE, "gp"): MethodEntry("upsamplers.gp:GaussianProcess"),
    (UPSAMPLE, "auto"): MethodEntry("upsamplers.shipped:Auto"),
    (UPSAMPLE, "realistic"): MethodEntry("upsamplers.shipped:Realistic"),
    (UPSAMPLE, "gat"): MethodEntry("upsamplers.gat:Gat", needs_torch=True),
    (UPSAMPLE, "unet"): MethodEntry("upsamplers.unet:Unet", needs_torch=True),
    (UPSAMPLE, "csdi"): MethodEntry("upsamplers.csdi:Csdi", needs_torch=True),
    (FILL_GAPS, "auto"): MethodEntry("gaps.regression:AutoFiller"),
    (FILL_GAPS, "realistic"): MethodEntry("gaps.regression:RealisticFiller"),
    (FILL_GAPS, "linear"): MethodEntry("gaps.baselines:LinearFiller"),
    (FILL_GAPS, "previous_day"): MethodEntry("gaps.baselines:PreviousDayFiller"),
    (FILL_GAPS, "wgan"): MethodEntry("gaps.wgan:Wgan", needs_torch=True),
}


def _methods_of(job: str) -> dict[str, MethodEntry]:
    return {name: entry for (its_job, name), entry in METHOD_TABLE.items() if its_job == job}


METHODS, GAP_METHODS = _methods_of(UPSAMPLE), _methods_of(FILL_GAPS)

Method = str | os.PathLike[str] | Model

# By the job that was asked for: what to say of a model that has the other one.
_WRONG_JOB = {
    UPSAMPLE: "fills gaps and cannot upsample. Give it to fill_gaps, or fit an upsampling method "
    'with `to`, as in fit("gat", data, to="15min").',
    FILL_GAPS: "upsamples and cannot fill gaps. Give it to upsample, or fit a gap model without "
    '`to`, as in fit("wgan", data).',
}
_imported = cache(resolve_name)
_UNUSABLE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RuntimeError)


def method_class(name: str, job: str = UPSAMPLE) -> type[Model]:
    """The class of one of finestep's methods. Says what to install if it cannot run."""
    if job == UPSAMPLE and isinstance(name, str) and name in GAP_METHODS.keys() - METHODS:
        raise InputError(f"{name!r} fills gaps. Give it to fill_gaps, or fit it without `to`.")
    check_choice("method", name, _methods_of(job))
    entry = METHOD_TABLE[job, name]
    if not entry.installed:
        raise InputError(
            f"{name!r} needs PyTorch, which is not installed. Install finestep's extra for it, "
            "with pip install \".[torch]\" in its folder, or use 'auto', which needs none."
        )
    return _imported(f"finestep.resamplers.{entry.home}")


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that `model.save` wrote. Nothing in the file is executed.

    Args:
        path: The model's file. If it holds a `Model` of your own, define or import its class first.

    Returns:
        The model, to give as `method`.

    Examples:
        >>> import numpy as np, pandas as pd
        >>> from finestep.resamplers import fit
        >>> quarters = pd.date_range("2025", periods=400, freq="15min")
        >>> measured_kw = pd.Series(2 + np.sin(np.arange(400) / 9), quarters)
        >>> hours_kw = measured_kw.resample("1h").mean()
        >>> fit("auto", hours_kw, "15min", fine=measured_kw).save("site.safetensors")
        >>> load("site.safetensors").name
        'auto'
    """
    saved = SavedModel.read(path)
    model_class = _class_of(saved, path)
    try:
        if not all(np.isfinite(tensor).all() for tensor in saved.tensors.values()):
            raise ValueError("it holds a number that is not finite")
        tensors = model_class.from_format_1(saved.tensors) if saved.version == 1 else saved.tensors
        model = model_class.restore(saved.settings, dict(tensors))
        if model.state()[1].keys() != tensors.keys():
            raise ValueError("it holds another method's tensors")
    except _UNUSABLE as error:
        raise InputError(
            f"{path} holds no usable {saved.method!r} model ({error}). "
            "Upgrade finestep, or fit it again."
        ) from error
    return model


def resolve(method: Method, job: str = UPSAMPLE) -> Model | type[Model]:
    """The model that a name, a path or a model stands for; its class if it must train first."""
    if isinstance(method, os.PathLike) or (isinstance(method, str) and _is_path(method)):
        method = load(method)
    if isinstance(method, Model):
        if method.job != job:
            raise InputError(f"This {method.name!r} model {_WRONG_JOB[job]}")
        return method
    model_class = method_class(method, job)
    if model_class.needs_fine:
        raise InputError(
            f"{method!r} learns from fine data. Fit it with fit({method!r}, data, to, fine=fine), "
            "and pass that model or its file."
        )
    return model_class if model_class.trains_itself else _shared_instance(method, job)


def resolve_fitted(method: Method) -> Model:
    """As `resolve`, where a method may not train on the data that it is about to see."""
    model = resolve(method)
    if isinstance(model, type):
        raise InputError(
            f"{model.name!r} would train on the future, which a finite look-ahead forbids. Fit it "
            f"on earlier data with fit({model.name!r}, data, to), and pass that model or its file."
        )
    return model


def _class_of(saved: SavedModel, path: str | os.PathLike[str]) -> type[Model]:
    """finestep's class of that name, or else the user's that was defined last."""
    if saved.own_class is None and (saved.job, saved.method) in METHOD_TABLE:
        try:
            return method_class(saved.method, saved.job)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    for candidate in reversed(list(_subclasses(Model))):
        named = (candidate.job, candidate.name) == (saved.job, saved.method)
        if named and saved.own_class in (None, candidate.__name__):
            return candidate
    raise InputError(
        f"{path} holds a {saved.method!r} model, which is none of finestep's methods. If it is "
        "your own, define or import its class before loading it. Otherwise upgrade finestep."
    )


def _subclasses(parent: type[Model]) -> Iterator[type[Model]]:
    for child in parent.__subclasses__():
        yield child
        yield from _subclasses(child)


def _is_path(text: str) -> bool:
    named = text in METHODS or text in GAP_METHODS
    return not named and (any(mark in text for mark in "./\\") or Path(text).is_file())


@cache
def _shared_instance(name: str, job: str) -> Model:
    return method_class(name, job)()
