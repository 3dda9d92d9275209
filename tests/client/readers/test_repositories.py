"""Importing a repository. Git is told to find each address in a folder, so nothing is fetched."""

import pytest

from pairgora_client.readers import git as repositories
from pairgora_client.readers.source_reader import SourceReader
from pairgora_common.errors import Refusal
from tests.community.importing.support import git, read, runbook, write


def entry(name):
    return f"- If it says `Error: the {name} ledger is locked`, run `unlock {name}`.\n"


FILES = {
    "AGENTS.md": entry("alpha"),
    "CLAUDE.md": entry("alpha") + entry("bravo"),
    ".cursor/rules/db.mdc": f"---\nglobs: *.sql\n---\n{entry('charlie')}",
    ".cursorrules": entry("delta"),
    ".github/CONTRIBUTING.md": f"Be kind.\n\n{entry('echo')}",
    "docs/troubleshooting.md": entry("foxtrot") + entry("golf"),
    "docs/disk.md": runbook("DiskFull"),
    "CHANGELOG.md": "# Changes\n\nMany.",
    "shop/templates/cart.html": "<h1>Cart</h1><p>Yours.",
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("Shop"), FILES)
    git(folder, "init", "--initial-branch=trunk")
    git(folder, "remote", "add", "origin", "git@example.com:Acme/Shop.git")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    return folder


@pytest.fixture
def hosted_at(repository, monkeypatch):
    def host(address):
        monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
        monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
        monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{repository.as_uri()}.insteadOf")
        monkeypatch.setenv("GIT_CONFIG_VALUE_0", address)
        return address

    return host


def test_a_clone_gives_its_guides_entries_as_cards_of_its_project(hosted_at):
    address = hosted_at("git@example.com:Acme/Shop.git")
    with repositories.cloned(address) as clone, SourceReader(is_clone=True) as reader:
        reader.add(clone.path)
        cards = [item.card for item in reader if item.card]
    names = sorted(card["symptoms"][0].split()[2] for card in cards if "symptoms" in card)
    assert names == ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf"]
    assert (len(cards), {card["project"] for card in cards}) == (8, {"example.com/acme/shop"})
    assert not clone.path.exists()


def test_in_a_working_copy_only_the_known_files_belong_to_the_project(repository):
    general = [item.file for item in read(repository) if item.card and "project" not in item.card]
    assert general == ["CHANGELOG.md", "docs/disk.md"]


@pytest.mark.parametrize(
    ("address", "page", "url"),
    [
        ("git@example.com:Acme/Shop.git", "", "https://example.com/Acme/Shop/blob/trunk"),
        ("https://me:pw@git.example:8443/a/b", "", "https://git.example:8443/a/b/blob/trunk"),
        ("ssh://git@gitlab.example:22/a/b/c.git", "", "https://gitlab.example/a/b/c/-/blob/trunk"),
        ("https://gitea.example/a/b.git", "", "https://gitea.example/a/b/src/branch/trunk"),
        ("https://example.com/a/b", "/tree/trunk/docs", "https://example.com/a/b/blob/trunk/docs"),
    ],
)
def test_refs_lead_to_the_host_and_hold_no_credential(hosted_at, address, page, url):
    with repositories.cloned(hosted_at(address) + page) as clone:
        assert (clone.url, clone.path.name) == (url, "docs" if page else "clone")


def test_an_address_that_cannot_be_cloned_is_one_error(tmp_path):
    assert not any(map(repositories.is_address, ["notes", r"C:\notes", "--upload-pack=x:y"]))
    with (
        pytest.raises(Refusal, match="cannot clone"),
        repositories.cloned((tmp_path / "none").as_uri()),
    ):
        pass
