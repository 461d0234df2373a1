"""From pandas to arrays on a regular clock, and back."""

from .clock import DAY_NS, MAX_FACTOR, Step, check_size, nanoseconds, place, to_index
from .columns import parse_bound
from .frames import LARGEST, Table

__all__ = [
    "DAY_NS",
    "LARGEST",
    "MAX_FACTOR",
    "Step",
    "Table",
    "check_size",
    "nanoseconds",
    "parse_bound",
    "place",
    "to_index",
]
