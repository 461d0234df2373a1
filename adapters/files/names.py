"""How users name a file's columns, sheets and values, and how messages show those names."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from finestep.resamplers import InputError


def quote(text: str) -> str:
    """Users' text in a message: short, and without control characters."""
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


def listing(names: Sequence[str], most: int = 40) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(quote, names[:most])) + more


def find(pattern: str, names: Sequence[str]) -> list[str]:
    """The names that a user means: in any letter case, without the unit, or with `*` for text."""
    if pattern in names:
        return [pattern]
    loose = " ".join(pattern.casefold().split())
    plain = {name: " ".join(name.casefold().split()) for name in names}
    glob = re.sub(r"[\[?]", r"[\g<0>]", loose)
    return [name for name in names if fnmatchcase(plain[name], glob)] or [
        name for name in names if re.split(r" ?[\[(#]", plain[name])[0] == loose
    ]


def select(patterns: str | Sequence[str], names: Sequence[str], what: str = "column") -> list[str]:
    """The names that the patterns mean, in the patterns' order. "a,b" is a list too."""
    chosen: list[str] = []
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        whole = find(str(pattern), names)
        parts = [whole] if whole else [find(part, names) for part in str(pattern).split(",")]
        if not all(parts):
            raise InputError(
                f"There is no {what} {quote(str(pattern))}. Choose from: {listing(names)}."
            )
        chosen += [name for part in parts for name in part]
    return list(dict.fromkeys(chosen))


def by_column(option: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    """An option's values by the columns that its patterns mean, but for the one for all."""
    patterns = {key: value for key, value in option.items() if key != "*"}
    return {name: value for key, value in patterns.items() for name in select([key], names)}


def choose_part(sizes: Mapping[str, int], wanted: str | None, what: str) -> str:
    """The `wanted` sheet or file, or else the one with the data: a cover is far shorter."""
    if wanted is not None:
        return select([wanted], list(sizes), what)[0]
    if not any(sizes.values()):
        raise InputError("It is empty. Check the export that gave it.")
    long = [name for name, size in sizes.items() if 2 * size > max(sizes.values())]
    if len(long) > 1:
        raise InputError(
            f"It has several {what}s of data: {listing(long)}. Choose one with --sheet."
        )
    return long[0]


def unique_names(names: Sequence[str]) -> list[str]:
    """A name for every column: its position where it has none, or shares one."""
    taken: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = given or f"column_{position}"
        while name in taken:
            name = f"{name}_{position}"
        taken[name] = None
    return list(taken)
