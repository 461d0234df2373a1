"""The API reference, from the docstrings of all public functions and classes."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

PACKAGES = (
    "finestep.resamplers",
    "finestep.adapters",
    "finestep.adapters.audit",
    "finestep.adapters.files",
    "finestep.mpc",
)
_HEADING = re.compile(r"^(Args|Attributes|Returns|Raises|Examples):\n", re.MULTILINE)
_LISTS = {"Args": "Arguments", "Attributes": "Attributes", "Raises": "Raises"}


def public(package: str) -> dict[str, Any]:
    """The functions and classes that a package exports, by name."""
    module = import_module(package)
    exported = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    return {name: item for name, item in exported.items() if callable(item)}


def page(_results: Path) -> str:
    parts = []
    for package in PACKAGES:
        parts.append(f"## `{package}`")
        for name, item in public(package).items():
            parts += [f"### `{name}`", *_described(name, item)]
    return "\n\n".join(parts)


def _described(name: str, item: Any) -> Iterator[str]:
    summary, *sections = _HEADING.split(inspect.getdoc(item) or "")
    if inspect.isfunction(item) or "Args" in sections:
        yield f"```text\n{_call(name, item)}\n```"
    yield summary.strip()
    for heading, indented in zip(sections[::2], sections[1::2], strict=True):
        text = textwrap.dedent(indented).strip()
        if heading in _LISTS:
            yield f"{_LISTS[heading]}:\n\n" + re.sub(r"(?m)^(\w+):", r"- `\1`:", text)
        elif heading == "Returns":
            yield f"Returns: {text}"
        else:
            yield f"```pycon\n{text}\n```"


def _call(name: str, item: Any) -> str:
    """Without the annotations, whose aliases say little outside the source."""
    signature = inspect.signature(item)
    plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    call = f"{name}{signature.replace(parameters=plain, return_annotation=signature.empty)}"
    return textwrap.fill(call, 96, subsequent_indent="    ")
