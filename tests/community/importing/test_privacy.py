"""Notes that their authors keep private never become public, and leave the public if they were."""

import pytest
from django.utils import timezone

from cards.models import Card
from community.importing import managing
from community.importing.models import Import
from tests.community.importing.support import Run, git, read, runbook, runbooks, write, zipped

PRIVATE = [
    *(
        f"---\n{line}\n---\n"
        for line in (
            "visibility: private",
            "Visibility: Internal",
            "visibility: team-only",
            "confidential: true",
            "internal: yes",
            "hidden: true",
            "status: private",
            "status: [Confidential]",
            "share: false",
            "dg-publish: false",
            "tags: [ops, private]",
            "tags: ops private",
            "tags:\n  - '#Private/hr'",
            "params:\n  draft: true",
            "title: a: b\ndraft: true # not yet",
            f"summary: {'word ' * 6_000}\ndraft: true",
            "".join(f"key{n}: value\n" for n in range(2_000)) + "tags:\n  - private",
        )
    ),
    "---\ndraft: true\n---\n---\ndraft: false\n---\n",
    "---\ndraft: true\n\n",
    "+++\n[extra]\nprivate = true\n+++\n",
    f'{{\n  "summary": "{"word " * 6_000}",\n  "draft": true\n}}\n',
    "<!--\nCopyright 2026 Example\n-->\n\n---\ndraft: true\n---\n",
    "{/* SPDX-License-Identifier: MIT */}\n---\ndraft: true\n---\n",
    "# Copyright 2026 Example\n# All rights reserved.\n---\ndraft: true\n---\n",
    "private:: true\n\n",
    "For later. #private\n\n",
]
PUBLIC = [
    f"---\n{line}\n---\n"
    for line in (
        "visibility: public",
        "draft: false\nhidden: no\nshare: true",
        "tags: [private-registry, vpc]",
        "title: Private keys\nstatus: done",
        "published: 2026-01-02",
    )
]


def public_fronts():
    return sorted(card.title for card in Card.objects.filter(visibility="public"))


def test_no_mark_of_privacy_is_overlooked(owner, tmp_path):
    files = {f"p{n}.md": head + runbook(f"Private{n}") for n, head in enumerate(PRIVATE)}
    files |= {f"o{n}.md": head + runbook(f"Open{n}") for n, head in enumerate(PUBLIC)}
    run = Run(owner, write(tmp_path, files), publish=True)
    managing.publish_import(Import.objects.get(), timezone.now())
    public = Card.objects.filter(visibility="public")
    assert run.results == {"stored": len(files)}
    assert sorted(card.interior.provenance_origin["ref"] for card in public) == [
        f"o{n}.md" for n in range(len(PUBLIC))
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.rst", ".. Copyright\n\n:visibility: private\n\nTitle\n=====\n\nText."),
        ("a.rst", "Title\n=====\n\n:Status: Draft\n\nText."),
        ("a.html", "<meta name='visibility' content='internal'><h1>Title</h1><p>Text."),
        (f"A {'0' * 32}.md", "# Title\n\nStatus: Private\n\nText."),
        ("CLAUDE.local.md", "- If `make` fails with `Error: the quokka is asleep`, wake it."),
    ],
)
def test_every_format_can_be_private(tmp_path, name, content):
    assert [item.draft for item in read(write(tmp_path, {name: content}))] == [True]


@pytest.mark.parametrize("form", ["repository", "subfolder", "folder", "zip"])
def test_what_git_ignores_is_not_published(owner, tmp_path, form):
    files = {
        "docs/.gitignore": "mine/\n*.md\n!shared.md\n",
        "docs/shared.md": runbook("Shared"),
        "docs/scratch.md": runbook("Scratch"),
        "docs/mine/shared.md": runbook("Mine"),
    }
    path = write(tmp_path / "repository", files)
    if form in ("repository", "subfolder"):
        git(path, "init")
        write(path, {".git/info/exclude": "own.rst", "docs/own.rst": "Only on this machine."})
    path = {"subfolder": path / "docs", "zip": zipped(tmp_path / "a.zip", files)}.get(form, path)
    Run(owner, path, publish=True)
    assert [card.title for card in Card.objects.all()] == ["Shared."]


def test_an_ignored_note_that_is_named_is_imported_as_private(owner, tmp_path):
    git(write(tmp_path, {".gitignore": "mine", "mine/a.md": runbook("Mine")}), "init")
    for path in (tmp_path / "mine", tmp_path / "mine/a.md"):
        Run(owner, path, publish=True)
    assert [card.visibility for card in Card.objects.all()] == ["pair"]


@pytest.mark.parametrize(
    "change",
    [
        {"000.md": f"---\ndraft: true\n---\n{runbook('Quokka0', 'Reboot.')}"},
        {"000.md": f"---\nvisibility: private\n---\n{runbook('Quokka0', 'Wait. ' * 30_000)}"},
        {"000.md": "---\nvisibility: private\n---\n"},
        {"000.md": None, "_drafts/later.md": runbook("Quokka0", "Reboot.")},
        {".gitignore": "000.md"},
    ],
    ids=["draft", "refused", "emptied", "moved", "ignored"],
)
def test_a_published_note_that_turns_private_leaves_the_public(owner, other, tmp_path, change):
    Run(owner, runbooks(tmp_path, 2), publish=True)
    Run(owner, write(tmp_path, {"000.md": runbook("Quokka0", "Reboot.")}), publish=True)
    Run(owner, write(tmp_path, change), publish=True, dry_run=True)
    assert "Quokka0." in public_fronts()
    Run(owner, tmp_path, publish=True)
    managing.publish_import(Import.objects.get(), timezone.now())
    assert public_fronts() == ["Quokka1."]
    assert not set(other.seek("Quokka0")) - {str(Card.objects.get(visibility="public").id)}

    write(tmp_path, dict.fromkeys(change) | {"000.md": runbook("Quokka0", "Reboot.")})
    Run(owner, tmp_path, publish=True)
    assert public_fronts() == ["Quokka0.", "Quokka1."]


def test_every_entry_of_a_page_leaves_and_a_draft_that_its_human_published_stays(owner, tmp_path):
    page = "# FAQ\n## The build hangs\nWait.\n## The login loops\nRetry.\n"
    write(tmp_path, {"faq.md": page, "later.md": f"---\ndraft: true\n---\n{runbook('Later')}"})
    draft = Run(owner, tmp_path, publish=True).cards[-1]
    managing.publish_import(Import.objects.get(), timezone.now(), [draft.id])
    run = Run(owner, write(tmp_path, {"faq.md": "---\nshare: false\n---\nMoved."}), publish=True)
    assert public_fronts() == ["Later."]
    assert run.outcomes[0].made_private == 2
