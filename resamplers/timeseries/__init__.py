"""From pandas to arrays on a regular clock, and back."""

from .clock import DAY_NS, MAX_FACTOR, Step, check_size, nanoseconds, place, to_index
from .columns import parse_bound
from .frames import LARGEST, Table
from .rows import Rows
from .spacing import GAP, IRREGULAR, calendar_step

__all__ = [
    "DAY_NS",
    "GAP",
    "IRREGULAR",
    "LARGEST",
    "MAX_FACTOR",
    "Rows",
    "Step",
    "Table",
    "calendar_step",
    "check_size",
    "nanoseconds",
    "parse_bound",
    "place",
    "to_index",
]
