"""Checking the options of a learned method."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from ..errors import InputError, check_choice, check_count

_LARGEST = {"layers": 32}


def check_names(method: str, settings: Any, given: Mapping[str, Any], *more: str) -> None:
    for name in given:
        check_choice(f"option of {method!r}", name, [*more, *(f.name for f in fields(settings))])


def check_sizes(method: str, settings: Any, needs: Mapping[str, bool] = {}) -> None:
    """The sizes that all networks have, and `needs`, whose keys say what is needed."""
    for name in ("batch", "window", "width", "heads", "layers"):
        check_count(name, getattr(settings, name), 4 if name == "window" else 1)
        if getattr(settings, name) > (largest := _LARGEST.get(name, 2048)):
            raise InputError(f"{method!r} takes {name} up to {largest}. Lower it.")
    check_count("steps", settings.steps or 0)
    needs = {
        **needs,
        "an even width that the heads divide": settings.width % 2
        == settings.width % settings.heads
        == 0,
        "a learning_rate above 0": isinstance(settings.learning_rate, int | float)
        and settings.learning_rate > 0,
    }
    if unmet := [need for need, met in needs.items() if not met]:
        raise InputError(f"{method!r} needs {' and '.join(unmet)}. Correct its options.")
