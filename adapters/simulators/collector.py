"""Keeps what a world sends it."""

from collections import defaultdict
from typing import Any, ClassVar

from .base import Inputs, Stepped


class Collector(Stepped):
    """Any attribute of a `Table` is a column. Several sources of one column are added up."""

    models: ClassVar = {"Table": {"attrs": [], "any_inputs": True}}
    extra: ClassVar = {"extra_methods": ["results"]}

    def set_up(self) -> None:
        self._columns: dict[str, list[Any]] = defaultdict(list)

    def advance(self, step: int, inputs: Inputs) -> None:
        for ports in inputs.values():
            for name, port in ports.items():
                first, *others = port.values()
                self._columns[name].append(sum(others, first))

    def results(self) -> dict[str, list[Any]]:
        """Each column, with a value for every step so far."""
        return dict(self._columns)
