"""Keeping a folder of Markdown files in step with a site's public Cards."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pairgora_common.card_file import file_name, is_card_file, read_card, was_edited, write_card
from pairgora_common.errors import Refusal
from pairgora_common.titles import title_of


@dataclass(frozen=True)
class _Exported:
    """A file that an earlier run wrote."""

    path: Path
    url: str
    project: str
    is_edited: bool


@dataclass
class MarkdownFolder:
    """A folder of exported Cards. Only files that an export wrote and nobody edited change."""

    path: Path
    counts: Counter[str] = field(default_factory=Counter)
    kept: list[str] = field(default_factory=list)  # a sentence for each file that was left alone

    def __post_init__(self) -> None:
        self._earlier = dict(filter(None, map(_exported, sorted(self.path.glob("*.md")))))
        self._met: set[str] = set()

    def write(self, cards: Iterable[Mapping[str, Any]]) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        for card in cards:
            self._write_one(card)

    def remove_the_rest(self, site: str, project: str) -> None:
        """Remove the files of this site's and project's Cards that `write` did not meet."""
        for card_id, file in self._earlier.items():
            is_ours = file.url.startswith(f"{site}/") and project in ("", file.project)
            if card_id in self._met or not is_ours:
                continue
            if file.is_edited:
                self.kept.append(f"{file.path} was edited, so it stays, though its Card is gone.")
            else:
                file.path.unlink()
                self.counts["removed"] += 1

    def _write_one(self, card: Mapping[str, Any]) -> None:
        self._met.add(card["id"])
        text, earlier = write_card(card), self._earlier.get(card["id"])
        path = self.path / file_name(card.get("title") or title_of(card["front"]), card["id"])
        if earlier and earlier.is_edited:
            self.kept.append(f"{earlier.path} was edited; delete it to get the site's text.")
        elif earlier and _text_of(earlier.path) == text:
            self.counts["unchanged"] += 1
        elif path.exists() and not (earlier and earlier.path == path):
            self.kept.append(f"{path} is in the way of a Card; move or delete it.")
        else:
            draft = path.with_name(".pairgora-draft")
            draft.unlink(missing_ok=True)  # it could be a link
            draft.write_bytes(text.encode())
            draft.replace(path)
            if earlier and earlier.path != path:  # its title changed
                earlier.path.unlink()
            self._earlier[card["id"]] = _Exported(path, card["url"], "", is_edited=False)
            self.counts["changed" if earlier else "new"] += 1


def _text_of(path: Path) -> str:
    """Read a file as it was written, though git on Windows has changed its line ends."""
    return path.read_text("utf-8-sig", errors="replace")


def _exported(path: Path) -> tuple[str, _Exported] | None:
    """Return the Card's id and what else is known of its file; None for any other file."""
    text = _text_of(path) if path.is_file() else ""
    try:
        card = read_card(text) if is_card_file(text) else {}
    except Refusal:
        return None
    card_id, url, project = (str(card.get(key, "")) for key in ("id", "url", "project"))
    return (card_id, _Exported(path, url, project, was_edited(text))) if card_id else None
