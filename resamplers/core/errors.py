"""The one error that bad input raises."""

from collections.abc import Collection
from difflib import get_close_matches


class InputError(ValueError):
    """Something the caller gave cannot be used. The message names the cause and the remedy.

    Examples:
        >>> import pandas as pd
        >>> from finestep.resamplers import upsample
        >>> hours_kw = pd.Series([2, 6], pd.date_range("2025", periods=2, freq="h"))
        >>> try:
        ...     upsample(hours_kw, "15min", method="splines")
        ... except InputError as error:
        ...     print(str(error).partition(" Choose")[0])
        Unknown method 'splines'. Did you mean 'spline'?
    """


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a `value` that is not among `choices`, and suggest the nearest."""
    if isinstance(value, str) and value in choices:
        return
    near = get_close_matches(str(value).lower(), choices, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    raise InputError(f"Unknown {what} {value!r}.{hint} Choose from: {', '.join(choices)}.")


def check_count(what: str, value: object, least: int = 0) -> None:
    """Refuse a `value` that is not a whole number of at least `least`."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < least:
        raise InputError(f"{what} must be a whole number of at least {least}, not {value!r}.")
