"""Observing and mending a mosaik world that someone else has wired. See `docs/audit.md`."""

from .links_file import read_rules
from .mending import mend
from .observing import Audit, observe
from .rules import Rule

__all__ = ["Audit", "Rule", "mend", "observe", "read_rules"]
