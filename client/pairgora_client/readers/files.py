"""Listing the files of a folder or a zip."""

import os
import re
import shutil
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO

from pairgora_client.readers import guides
from pairgora_client.readers.documents import notion
from pairgora_common.errors import Refusal

_NOT_THE_USERS = ("node_modules", "site-packages", "__pycache__", "_build")
_LITTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.git(?:/|$)|(?:\.DS_Store|Thumbs\.db|~\$[^/]*)$)")
_MAX_ZIP_NESTING = 2
_UTF8_NAME = 0x800  # a flag of a zip's member
_ESCAPED_BYTE = re.compile(r"\\x[89a-f][0-9a-f]")


@dataclass(frozen=True)
class File:
    open: Callable[[], IO[bytes]]
    size: int = 0  # unpacked, of a zip's member

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(lambda: path.open("rb"))


@dataclass
class Listing:
    files: dict[str, File] = field(default_factory=dict)  # by their paths, with `/`
    unopened: set[str] = field(default_factory=set)  # names of hidden and generated folders
    links: int = 0  # that lead out of the source, or to another of its files


def list_folder(folder: Path) -> Listing:
    root, listing = folder.resolve(), Listing()
    for parent, folders, names in os.walk(root):
        closed = set(filter(_is_closed, folders))
        listing.unopened |= closed - {".git", "__MACOSX"}
        folders[:] = set(folders) - closed
        listing.links += sum(Path(parent, name).is_symlink() for name in folders)
        for path in (Path(parent, name) for name in names):
            name = path.relative_to(root).as_posix()
            if path.is_symlink() and not _is_only_way_to(path.resolve(), root):
                listing.links += 1
            elif path.is_file() and not _LITTER.search(name):
                listing.files[name] = File.at(path)
    return listing


def list_zip(
    file: Path | IO[bytes], stack: ExitStack, unpack: Callable[[int], None], depth: int = 0
) -> Listing:
    """List a zip, which stays open until `stack` closes. A member's name is never used as a path.

    `unpack` is told the size of each inner zip before that is read, and may refuse it.
    """
    archive, listing = stack.enter_context(zipfile.ZipFile(file)), Listing()
    for name, member in _members(archive):
        if closed := next(filter(_is_closed, name.split("/")[:-1]), ""):
            listing.unopened.add(closed)
        elif stat.S_ISLNK(member.external_attr >> 16):
            listing.links += 1
        else:
            listing.files[name] = File(partial(_open_member, archive, member), member.file_size)
    zips = [name for name in listing.files if name.lower().endswith(".zip")]
    # Any other zip among notes is more likely an attachment or an old copy.
    wanted = zips if len(zips) == len(listing.files) else list(filter(notion.is_part, zips))
    for name in wanted if depth < _MAX_ZIP_NESTING else []:
        inner = listing.files.pop(name)
        unpack(inner.size)
        copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(stack.enter_context(inner.open()), copy)
        found = list_zip(copy, stack, unpack, depth + 1)
        folder = "" if notion.is_part(name) else f"{name[:-4]}/"
        listing.files |= {folder + path: one for path, one in found.files.items()}
        listing.unopened |= found.unopened
        listing.links += found.links
    return listing


def is_hidden(name: str) -> bool:
    return any(part.startswith(".") for part in name.split("/")) and not guides.is_hidden_guide(
        name
    )


def in_utf8(name: str) -> str:
    """Restore the letters of a file's name that Python escaped, as it does in an ASCII locale."""
    return name.encode(errors="surrogateescape").decode(errors="surrogateescape")


def is_garbled(name: str) -> bool:
    """Tell whether a name from a zip holds bytes of an unknown encoding."""
    return bool(_ESCAPED_BYTE.search(name))


def _is_closed(folder: str) -> bool:
    return folder in _NOT_THE_USERS or (folder.startswith(".") and folder not in guides.FOLDERS)


def _is_only_way_to(target: Path, root: Path) -> bool:
    """Tell whether a link leads to a file inside the source that is not read by its own name."""
    return target.is_relative_to(root) and is_hidden(target.relative_to(root).as_posix())


def _members(archive: zipfile.ZipFile) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    for member in archive.infolist():
        parts = PurePosixPath(member.filename.replace("\\", "/")).parts
        if not member.flag_bits & _UTF8_NAME and member.filename == member.orig_filename:
            # macOS writes UTF-8 without the flag, and Windows its region's own encoding.
            parts = tuple(_decoded(part.encode("cp437")) for part in parts)
        name = "/".join(part for part in parts if part.strip("./"))
        if name and not (member.is_dir() or _LITTER.search(name)):
            yield name, member


def _decoded(name: bytes) -> str:
    try:
        return name.decode()
    except UnicodeError:
        return name.decode("ascii", "backslashreplace")


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    is_encrypted = member.flag_bits & 1
    if is_encrypted or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnusualZip
    return archive.open(member)


class UnusualZip(Refusal):
    def __init__(self) -> None:
        message = "This zip has a password or an unusual compression; make a plain one."
        super().__init__(422, "unreadable", message)
