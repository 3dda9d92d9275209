"""Counting the files of a source that are not read, so that none is passed over in silence."""

from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

_SUFFIXES_NAMED = 5


@dataclass(frozen=True)
class Kind:
    name: str
    advice: str = ""


IGNORED = Kind("ignored by git", "They are never published.")
HIDDEN = Kind("hidden")
LINKS = Kind("symbolic links", "Import what they lead to by itself.")
DATA = Kind("JSON, XML or a database beside notes", "Import each by itself.")
GENERATED = Kind("a site's indexes and copies of its sources")
APPLICATION = Kind("HTML outside the repository's docs", "To read it, import its folder by itself.")
BOILERPLATE = Kind("licences, changelogs, tests and others' code")
_OTHER = Kind("other kinds")


def _pandoc(name: str, format_: str) -> Kind:
    return Kind(name, f"Convert each with `pandoc -f {format_} -t gfm FILE -o NOTE.md`.")


_BY_SUFFIX = {
    suffix: kind
    for suffixes, kind in {
        ".adoc .asciidoc .asc": Kind("AsciiDoc", "Convert each to HTML with `asciidoctor FILE`."),
        ".org": _pandoc("Org", "org"),
        ".textile": _pandoc("Textile", "textile"),
        ".wiki .mediawiki": _pandoc("MediaWiki", "mediawiki"),
        ".tex": _pandoc("LaTeX", "latex"),
        ".ipynb": _pandoc("Jupyter notebooks", "ipynb"),
        ".epub": _pandoc("EPUB", "epub"),
        ".doc .docm .odt .rtf .pages": Kind(
            "word processors' other formats", "Save each as .docx."
        ),
        ".pdf": Kind("PDF", "Convert each with `pdftotext FILE NOTE.md`."),
        ".txt .text": Kind("plain text", "Rename each note to end in .md, or in .rst."),
        ".csv .tsv .xlsx .xls .ods": Kind("spreadsheets", "Save a table of errors as HTML."),
        ".zip .tar .gz .tgz .7z": Kind("archives", "Unpack each, and import its folder."),
        ".png .jpg .jpeg .gif .svg .webp .ico .mp4": Kind("images and videos"),
    }.items()
    for suffix in suffixes.split()
}


def unread_format(name: str) -> Kind | None:
    """Return a file's kind, if it is one that is known and not read."""
    return _BY_SUFFIX.get(PurePosixPath(name).suffix.lower())


class LeftOut:
    def __init__(self) -> None:
        self.counts: Counter[Kind] = Counter()
        self.folders: set[str] = set()
        self._suffixes: Counter[str] = Counter()

    def add(self, name: str, kind: Kind | None = None) -> None:
        kind = kind or unread_format(name) or _OTHER
        self.counts[kind] += 1
        if kind is _OTHER:
            self._suffixes[PurePosixPath(name).suffix.lower()[:12] or "no ending"] += 1

    def sentences(self) -> list[str]:
        """Return one for each kind, with its count and what to do about it."""
        told = []
        for kind, count in (+self.counts).most_common():
            name = kind.name
            if kind is _OTHER:
                named = self._suffixes.most_common(_SUFFIXES_NAMED)
                more = ", …" if len(self._suffixes) > len(named) else ""
                name += f" ({', '.join(f'{n:,} {suffix}' for suffix, n in named)}{more})"
            files = "file" if count == 1 else "files"
            told.append(f"Left out {count:,} {files}: {name}. {kind.advice}".rstrip())
        if self.folders:
            told.append(f"Folders that were not opened: {', '.join(sorted(self.folders)[:10])}.")
        return told
