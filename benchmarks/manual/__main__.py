"""`python -m finestep.benchmarks.manual`, in the checkout."""

from pathlib import Path
from typing import Annotated

import typer

from finestep.resamplers.core import atomic_path

from . import regenerated
from .picture import write_readme_picture


def main(docs: Annotated[Path, typer.Argument(exists=True)] = Path("docs")) -> None:
    """Make the manual's reference, its tables of figures and the README's picture anew."""
    for page in sorted(docs.glob("*.md")):
        text = regenerated(page)
        with atomic_path(page) as scratch:
            scratch.write_text(text, encoding="utf-8")
    write_readme_picture(docs / "pictures" / "upsampling.png")


if __name__ == "__main__":
    typer.run(main)
