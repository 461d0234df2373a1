"""The tables of the grid study."""

from .table import Table

TABLES: dict[str, Table] = {}
