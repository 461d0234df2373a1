"""A hook for MkDocs, whose Markdown takes no name after a code block's language."""

import re
from typing import Any


def on_page_markdown(markdown: str, **_: Any) -> str:
    """The name, such as that of a file, becomes a line above the block."""
    return re.sub(r"(?m)^(```\w+) (\S+)$", r"`\2`:\n\n\1", markdown)
