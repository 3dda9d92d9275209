"""Asking the user's own git: to clone a repository, and which files it ignores."""

import os
import posixpath
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from pathspec import GitIgnoreSpec

from pairgora_client.readers.files import File
from pairgora_common.errors import Refusal, invalid
from pairgora_common.projects import project_name, repository_root
from pairgora_common.text import clean_text, one_line

_ADDRESS = re.compile(r"(?:https?|ssh|git|file)://\S+|(?:[\w.-]+@)?\w[\w.-]+:(?!//)[\w~/]\S*")
_BARE_ADDRESS = re.compile(r"(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)/\S+/\S+")
# The address of a folder or a file, as a browser shows it on GitHub or GitLab.
_PAGE = re.compile(r"(https?://[^/]+/[^/]+/.+?)(?:/-)?/(?:tree|blob)/([^/#?]+)/?([^#?]*).*")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
# Where each kind of host shows a branch's files. Any other is taken for GitHub Enterprise.
_FILE_PAGES = {
    "gitlab": "-/blob/{}",
    "bitbucket": "src/{}",
    "codeberg|gitea|forgejo": "src/branch/{}",
    r"git\.sr\.ht": "tree/{}/item",
}


@dataclass(frozen=True)
class Clone:
    path: Path  # the repository's folder, or what the address names inside it
    name: str
    project: str  # empty for a repository on this machine
    url: str  # of `path` on the repository's host


def is_address(text: str) -> bool:
    """Tell a repository's address, or a bare repository, from the path of notes."""
    if os.path.exists(text):  # noqa: PTH110
        return Path(text, "HEAD").is_file() and Path(text, "objects").is_dir()
    return bool(_ADDRESS.fullmatch(text) or _BARE_ADDRESS.fullmatch(text))


@contextmanager
def cloned(address: str) -> Iterator[Clone]:
    """Clone the newest commit into a temporary folder."""
    address = f"https://{address}" if _BARE_ADDRESS.fullmatch(address) else address
    page = _PAGE.fullmatch(address)
    remote, branch, inside = (
        (page[1], *map(unquote, page.group(2, 3))) if page else (address, "", "")
    )
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        root = Path(folder).resolve() / "clone"
        _clone(remote, branch, root)
        path = (root / inside).resolve()
        if not (path.exists() and path.is_relative_to(root)):
            raise invalid("path", "The repository has no such folder or file on that branch.")
        branch = branch or _git(root, "branch", "--show-current").stdout.decode().strip()
        try:
            project = project_name(remote)
        except ValueError:
            project = ""
        name = project or Path(remote).name.removesuffix(".git")
        url = project and f"{_files_page(remote, project, branch)}/{quote(inside)}".rstrip("/")
        yield Clone(path, f"{name}/{inside}".rstrip("/"), project, url)


def _clone(remote: str, branch: str, into: Path) -> None:
    options = ["--quiet", "--single-branch", *([f"--branch={branch}"] if branch else [])]
    try:
        done = _git(None, "clone", *options, "--depth=1", "--", remote, str(into))
        if b"does not support shallow" in done.stderr:
            done = _git(None, "clone", *options, "--", remote, str(into))
    except FileNotFoundError:
        raise invalid("path", "Install git to import from an address, or give a folder.") from None
    if done.returncode:
        said = _CREDENTIALS.sub("", one_line(clean_text(done.stderr.decode(errors="replace"))))
        message = f"git cannot clone that address. To import a web page, save it first. {said}"
        raise Refusal(422, "unreadable", message)


def _files_page(remote: str, project: str, branch: str) -> str:
    host, _, path = project.partition("/")
    site = f"https://{host}"
    if remote.startswith(("http://", "https://")):
        parts = urlsplit(_CREDENTIALS.sub("", remote))
        site = f"{parts.scheme}://{parts.netloc}"
    written = re.search(re.escape(path), remote, re.IGNORECASE)  # a project's name is in lower case
    if host == "dev.azure.com":
        return f"{site}/{'/_git/'.join(path.rsplit('/', 1))}?path="
    pages = (page for hosts, page in _FILE_PAGES.items() if re.search(hosts, host))
    return (
        f"{site}/{written[0] if written else path}/{next(pages, 'blob/{}').format(quote(branch))}"
    )


def _git(
    folder: Path | None, *arguments: str, given: bytes = b""
) -> "subprocess.CompletedProcess[bytes]":
    # A hook that runs this command would otherwise point git at the hook's own repository.
    own = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    env = {name: value for name, value in os.environ.items() if name not in own}
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    env |= {"GIT_LFS_SKIP_SMUDGE": "1", "LC_ALL": "C"}
    return subprocess.run(command, cwd=folder, env=env, input=given, capture_output=True)


def ignored_in_folder(folder: Path, names: Iterable[str]) -> set[str]:
    """Return the names that git ignores, by the rules of each repository that holds them."""
    folder = folder.resolve()
    root_of = cache(repository_root)
    # By repository: each path to ask about, and the names that are ignored if it is.
    questions: dict[Path, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in names:
        path = folder / name
        while True:
            root = Path(root_of(str(path.parent)) or folder)
            questions[root][path.relative_to(root).as_posix()].append(name)
            if root == folder or not root.is_relative_to(folder):
                break
            path = root  # a repository inside the folder may itself be ignored
    return {
        name
        for root, asked in questions.items()
        for path in _ignored_by_git(root, list(asked))
        for name in asked.get(path, [])
    }


def _ignored_by_git(root: Path, paths: list[str]) -> set[str]:
    """Ask git, which also knows the user's own rules. If it cannot say, read `.gitignore` files."""
    if (root / ".git").exists():
        with suppress(FileNotFoundError):
            given = b"\0".join(map(os.fsencode, paths))
            done = _git(root, "check-ignore", "-z", "--stdin", given=given)
            if done.returncode in (0, 1):
                return set(map(os.fsdecode, done.stdout.split(b"\0")))
    folders = {parent for path in paths for parent in PurePosixPath(path).parents}
    rules = ((folder / ".gitignore").as_posix() for folder in folders)
    found = {name: File.at(root / name) for name in rules if (root / name).is_file()}
    return ignored_by_rules(found, paths)


def ignored_by_rules(files: Mapping[str, File], names: Iterable[str]) -> set[str]:
    """Return the names that the `.gitignore` files among `files` exclude."""
    rules = {
        posixpath.dirname(name): _rules_in(file)
        for name, file in files.items()
        if posixpath.basename(name) == ".gitignore"
    }

    @cache
    def is_ignored(path: PurePosixPath, ending: str = "") -> bool:
        if path.parent.name and is_ignored(path.parent, "/"):  # no rule brings back what is in it
            return True
        for folder in path.parents:  # the nearest rule decides
            if spec := rules.get(folder.as_posix() if folder.name else ""):
                verdict = spec.check_file(path.relative_to(folder).as_posix() + ending).include
                if verdict is not None:
                    return verdict
        return False

    return {name for name in names if rules and is_ignored(PurePosixPath(name))}


def _rules_in(file: File) -> GitIgnoreSpec:
    with file.open() as opened:
        lines = opened.read(2**20).decode("utf-8-sig", "replace").splitlines()
    valid: list[Any] = []
    for line in lines:
        with suppress(ValueError):  # git passes over a bad line too
            valid += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(valid)
