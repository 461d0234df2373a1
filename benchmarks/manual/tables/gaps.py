"""The tables of filling gaps."""

from .table import Table

TABLES: dict[str, Table] = {}
