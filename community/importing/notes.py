"""One Markdown note as a record for `batches.import_records`. `reading` reads whole sources."""

from pathlib import Path

from community.importing.files import Record
from community.importing.formats import fitted
from community.importing.items import NOTE_SUFFIXES
from community.importing.reading import files_in
from community.importing.sources.notes import items_of, text_of
from core.errors import Refusal

SUFFIXES = NOTE_SUFFIXES


def notes_in(path: Path) -> list[Path]:
    """In a fixed order, and without hidden folders such as an editor's trash."""
    if not path.is_dir():
        return [path]
    return sorted(path / name for name in files_in(path) if name.lower().endswith(SUFFIXES))


def read_note(number: int, path: Path, root: Path) -> Record:
    name = path.relative_to(root).as_posix() if root.is_dir() else path.name
    try:
        with path.open("rb") as file:
            (item,) = items_of(text_of(file), name, split=False)
        if item.skipped:
            raise Refusal(422, "invalid_record", item.skipped)
        return Record(number, fitted(item.card, []), name)
    except OSError as error:
        problem = Refusal(422, "unreadable", f"This note cannot be read: {error.strerror}.")
    except Refusal as refusal:
        problem = refusal
    return Record(number, problem, name)
