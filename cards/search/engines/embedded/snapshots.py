"""The index on disk: a folder of files that never change, and a manifest that names it.

A write links the files into a new folder, commits there, and replaces the manifest. So a crash at
any moment leaves the old snapshot whole, readers take no lock, and any change to a file is damage.
"""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zlib import crc32

from django.conf import settings
from filelock import FileLock
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from cards.search.engines.change_log import IndexUnusable, LogPosition
from cards.search.engines.embedded.files import Reader
from cards.search.engines.entries import FORMAT
from cards.search.engines.interface import EngineError

# The locks, and the folders that their holders write in.
UPDATE, REBUILD = "update", "rebuild"
_MANIFEST = "manifest.json"
_REWRITTEN = ("meta.json", ".managed.json")


class Manifest(BaseModel):
    format: int = FORMAT
    name: str = Field(default_factory=lambda: f"snapshot-{uuid.uuid4().hex}", pattern=r"^[\w-]+$")
    # The second name of each of these two is the one in manifests of 0.1.0 and 0.2.0.
    position: LogPosition = Field(validation_alias=AliasChoices("position", "mark"))
    # Since when the files hold hashes of withdrawn text, as tantivy only flags a deleted entry.
    stale_since: float | None = Field(
        default=None, validation_alias=AliasChoices("stale_since", "remains_since")
    )
    checksums: dict[str, int] = {}
    built_at: float = Field(default_factory=time.time)


def index_folder() -> Path:
    return Path(settings.PAIRGORA_DATA_DIR) / "index"


def lock(name: str, timeout: float) -> FileLock:
    """A lock among threads and processes. It lies outside the folder, which may be deleted."""
    return FileLock(index_folder().with_name(f"index-{name}.lock"), timeout)


class Snapshot:
    def __init__(self, previous: "Snapshot | None") -> None:
        self._home, self.root = settings.PAIRGORA_DATA_DIR, index_folder()
        self._watched = {str(self.root / _MANIFEST): _identity(str(self.root / _MANIFEST))}
        self.manifest = Manifest.model_validate_json((self.root / _MANIFEST).read_bytes())
        if self.manifest.format != FORMAT:
            raise IndexUnusable("it has another format")
        self.folder = self.root / self.manifest.name
        self._seen: dict[str, tuple[int, int, int]] = {}
        for name, checksum in self.manifest.checksums.items():
            self._seen[name] = _identity(str(self.folder / name))
            checked = previous is not None and previous._seen.get(name) == self._seen[name]
            if not checked and _checksum(self.folder / name) != checksum:
                raise IndexUnusable(f"{name} is damaged")
        self._watched |= {str(self.folder / name): seen for name, seen in self._seen.items()}
        self.reader: Reader = Reader(self.folder, previous.reader if previous else None)

    def is_current(self) -> bool:
        """Say whether no file has changed.

        Ask before each use, because reading a truncated file would crash the process.
        """
        try:
            return self._home == settings.PAIRGORA_DATA_DIR and all(
                _identity(path) == seen for path, seen in self._watched.items()
            )
        except OSError:
            return False


def open_snapshot(previous: Snapshot | None = None) -> Snapshot:
    """Open the current snapshot, and check every file that `previous` has not checked already."""
    while True:
        manifest = _read_manifest()
        try:
            return Snapshot(previous)
        except (FileNotFoundError, ValidationError, EngineError, IndexUnusable) as error:
            if _read_manifest() == manifest:  # else a writer replaced it meanwhile
                raise IndexUnusable(error if manifest else "there is none") from error


@contextmanager
def draft(name: str, base: Snapshot | None = None) -> Iterator[Path]:
    """Provide a folder for the next snapshot. The caller holds the lock of the same name."""
    folder = index_folder() / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    folder.mkdir()
    try:
        if base is not None:
            for file in base.manifest.checksums:
                _link(base.folder / file, folder / file)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def publish(folder: Path, manifest: Manifest, base: Snapshot | None = None) -> None:
    """Make a draft the current snapshot. Hold the `UPDATE` lock."""
    # A linked file keeps its checksum, so that damage done meanwhile is still noticed.
    known = base.manifest.checksums if base else {}
    for file in folder.iterdir():
        if file.name in known and file.name not in _REWRITTEN:
            manifest.checksums[file.name] = known[file.name]
        elif file.suffix != ".lock":
            manifest.checksums[file.name] = _checksum(file)
    root = folder.parent
    pending = root / f"{_MANIFEST}.new"
    pending.write_text(manifest.model_dump_json())
    folder.rename(root / manifest.name)
    pending.replace(root / _MANIFEST)
    for old in (*root.glob("snapshot-*"), root / UPDATE):
        if old.name != manifest.name:
            shutil.rmtree(old, ignore_errors=True)


def _read_manifest() -> bytes:
    try:
        return (index_folder() / _MANIFEST).read_bytes()
    except FileNotFoundError:
        return b""


def _identity(path: str) -> tuple[int, int, int]:
    status = os.stat(path)  # noqa: PTH116 - this runs for each file on each seek
    return status.st_ino, status.st_size, status.st_mtime_ns


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            checksum = crc32(block, checksum)
    return checksum


def _link(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # some shared folders have no hard links
        shutil.copyfile(source, target)
