"""What every converter returns."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Document:
    """A note as GitHub's Markdown, with what it says about itself."""

    text: str
    properties: list[dict[str, Any]] = field(default_factory=list)  # blocks of front matter
    warnings: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)  # those in its text, such as #deploy
    # Keys that are not shown, and only tell whether the note is private.
    stray_keys: dict[str, Any] = field(default_factory=dict)
    written: str = ""  # the body of a Markdown note before any rewriting
