"""A project's name, `host/owner/name`, from a git remote or from a working directory.

The hook runs this after failed commands. So it reads git's files itself, starts no process, and
uses only the standard library of Python 3.9.
"""

# Importing pathlib would be a fifth of a run of the hook.
# ruff: noqa: PTH100, PTH110, PTH111, PTH113, PTH118, PTH120, PTH123
from __future__ import annotations

import os
import re

MAX_NAME = 255
EXAMPLE = "git@github.com:acme/shop.git"
# Sent in place of a project that has no Card, whose name never leaves the machine.
UNKNOWN_PROJECT = "unknown.invalid/unknown/project"

_SCHEME = r"(?:git\+)?(?:https?|ssh|git)(?:\+git)?://"
_HOST = r"[a-z0-9_](?:[a-z0-9._-]*[a-z0-9])?"
_SEGMENT = r"(?!\.+\Z)[\w.~+-]+(?:%[0-9a-f]{2}[\w.~+-]*)*"
_HOSTS_WITH_OWNERS = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")
# Hosts that give one repository different addresses over ssh and https.
_SAME_PLACE = (
    (r"\A(?:www|ssh|altssh)\.(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
    (r"\A(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/", "dev.azure.com/"),
    (r"\A([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"/_git/", "/"),
    (r"\A([^/]+)/scm/(?=[^/]+/[^/]+\Z)", r"\1/"),  # Bitbucket Data Center
    (r"\A((?:github\.com|bitbucket\.org)/[^/]+/[^/]+)/.*", r"\1"),  # a page of the repository
    (r"/-/.*", ""),  # the same on GitLab
)


def project_name(remote: str) -> str:
    """Return the project of a git remote, in lower case and without credentials or port.

    A name that this function returned is accepted too. Raises ValueError for anything else, with
    a message that does not repeat the text, as it may hold a password.
    """
    host, path = _host_and_path(remote)
    name = f"{host}/{path.strip('/')}"
    for pattern, replacement in _SAME_PLACE:
        name = re.sub(pattern, replacement, name)
    name = re.sub(r"(?:/?\.git)+\Z", "", name)
    host, *segments = name.split("/")
    if len(segments) == 1 and "." not in host:  # or the name would read as `owner/name`
        name = f"{host}.local/{segments[0]}"
    is_whole = len(segments) >= (2 if host in _HOSTS_WITH_OWNERS else 1)
    if len(name) > MAX_NAME or not is_whole or not all(re.fullmatch(_SEGMENT, s) for s in segments):
        raise _unreadable()
    return name


def _host_and_path(remote: str) -> tuple[str, str]:
    text = remote.strip().lower()
    if len(text) > 2000:
        raise _unreadable()
    spellings = (
        rf"{_SCHEME}(?:\S*@)?({_HOST})(?::\d+(?=/))?[:/]([^?#@]*)(?:[?#].*)?",
        rf"(?:[^\s/]*@)?(?=[^/:]*\.)({_HOST})(?::\d+(?=/.+/.))?/([^@]*)",  # no scheme
        rf"({_HOST})/([^/@]+/[^@]+)",  # no scheme, and a host of one word
        rf"(?:[^\s/]*@)?(?![a-z]:)({_HOST}):(?!//)(?:\d+/(?=.+/.))?([^@]*)",  # as for scp
    )
    for spelling in spellings:
        if found := re.fullmatch(spelling, text):
            return found[1], found[2]
    raise _unreadable()


def _unreadable() -> ValueError:
    return ValueError(f"must be a git remote, such as {EXAMPLE} or github.com/acme/shop")


def projects_of(folder: str) -> list[str]:
    """Return the projects of the repository that holds a folder: `origin`'s, then `upstream`'s.

    With neither of these, they are those of its other remotes. Outside a repository there are none.
    """
    root = repository_root(folder)
    if not root:
        return []
    settings = _git_settings(os.path.join(_shared_git_folder(root), "config"))
    urls = [
        (name, value) for kind, name, key, value in settings if (kind, key) == ("remote", "url")
    ]
    usual = [url for wanted in ("origin", "upstream") for name, url in urls if name == wanted]
    names = []
    for url in usual or [url for _, url in urls]:
        try:
            names.append(project_name(_without_aliases(url, settings)))
        except ValueError:  # a remote on the same disk
            continue
    return list(dict.fromkeys(names))


def repository_root(folder: str) -> str:
    """Return the top folder of the clone or worktree that holds a folder, or "" if none does."""
    folder = os.path.abspath(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return ""
    return folder


def _shared_git_folder(root: str) -> str:
    """Return the folder with a repository's config. In a worktree, `.git` only leads to it."""
    folder = os.path.join(root, ".git")
    if os.path.isfile(folder):
        folder = os.path.join(root, _read(folder).removeprefix("gitdir:").strip())
    return os.path.join(folder, _read(os.path.join(folder, "commondir")).strip())


def _git_settings(path: str) -> list[tuple[str, str, str, str]]:
    """Return the section, subsection, key and value of each setting in a git config file."""
    settings, section, subsection = [], "", ""
    for line in _read(path).splitlines():
        if header := re.match(r'\s*\[([\w.-]+)(?:\s+"(.*?)")?\]', line):
            section, subsection = header[1].lower(), header[2] or ""
        elif setting := re.match(r'\s*([\w-]+)\s*=\s*(?:"([^"]*)"|([^#;]*))', line):
            value = (setting[2] or setting[3] or "").strip()
            settings.append((section, subsection, setting[1].lower(), value))
    return settings


def _without_aliases(url: str, settings: list[tuple[str, str, str, str]]) -> str:
    """Expand a short name that only this machine knows, by git's `insteadOf` or ssh's `HostName`.

    A real host is left alone, though it may be redirected to a mirror: colleagues know it so.
    """
    alias = re.match(r"(?:ssh://)?(?:[^@/:]+@)?([\w-]+|[\w.-]+\.[a-z]+[-_][\w-]+)[:/](?!/)", url)
    if not alias:
        return url
    home = os.path.expanduser("~")
    for path in (".gitconfig", ".config/git/config"):
        settings = settings + _git_settings(os.path.join(home, path))
    for section, base, key, short in settings:
        if (section, key) == ("url", "insteadof") and short and url.startswith(short):
            return base + url[len(short) :]
    applies = False
    for line in _read(os.path.join(home, ".ssh/config")).splitlines():
        keyword, *values = re.split(r"[\s=]+", line.strip())
        if keyword.lower() in ("host", "match"):
            applies = alias[1] in values
        elif applies and keyword.lower() == "hostname" and values:
            return url[: alias.start(1)] + values[0] + url[alias.end(1) :]
    return url


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except (OSError, ValueError):
        return ""
