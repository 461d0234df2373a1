"""The kind of a link, from the names of its two attributes."""

import logging
from functools import cache

from finestep.resamplers import InputError

from ..kind_names import kind_from_name

_log = logging.getLogger("finestep")


@cache
def kind_of_link(source_attr: str, destination_attr: str, transformed: bool = False) -> str | None:
    """A kind, two joined by " or " if the names leave them open, or None if they say nothing.

    The source's name comes first, unless a `transform` has brought the destination's unit.
    """
    names = [destination_attr, source_attr] if transformed else [source_attr, destination_attr]
    first, second = map(kind_from_name, names)
    if first is None or second in first.split(" or "):
        return second
    return first


def choose_kind(
    source_attr: str, destination_attr: str, transformed: bool, logged: set[object]
) -> str:
    """The kind for a link that was given none. Choices not yet in `logged` are logged and added."""
    named = kind_of_link(source_attr, destination_attr, transformed)
    if named and " or " in named:
        choices = " or ".join(f'kind="{kind}"' for kind in named.split(" or "))
        raise InputError(f"The name {source_attr!r} leaves its kind open. Give {choices}.")
    if (source_attr, named) not in logged:
        logged.add((source_attr, named))
        reason = "as its name says" if named else "as its name says nothing"
        # A warning, which shows without any set-up of logging.
        _log.warning("finestep takes %r for kind=%r, %s.", source_attr, named or "mean", reason)
    return named or "mean"
