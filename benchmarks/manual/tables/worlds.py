"""The tables of mosaik worlds and their audit."""

from .table import Table

TABLES: dict[str, Table] = {}
