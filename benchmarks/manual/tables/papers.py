"""The tables of the transformer paper and the U-Net paper."""

from .table import Table

TABLES: dict[str, Table] = {}
