"""The ways in which people mark a note as private. All the notes here are made up."""

import pytest

from pairgora_client.readers.sources.notes import items_of


def is_private(text, name="a.md"):
    return items_of(text, name)[0].draft


@pytest.mark.parametrize(
    "line",
    [
        "internalOnly: true",
        "do_not_publish: yes",
        "hide: true",
        "sharing: private",
        "visible: false",
        "access_level: internal",
        "data_classification: Company Confidential",
        "labels: [private]",
        "tags: [ops, internal]",
        "tags: Private;ops",
        "private:true",
    ],
)
def test_a_mark_counts_however_it_is_spelled(line):
    assert is_private(f"---\n{line}\n---\n# Title\n\nText.")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "# Title\n\n**Visibility:** private\n\nText."),
        ("a.md", "# Title\n\n---\nprivate: true\n---\n\nText."),
        ("a.md", "<!-- private: true -->\n# Title\n\nText."),
        ("a.md", "# Title\n\n> **CONFIDENTIAL** - do not share\n\nText."),
        ("a.rst", "---\ndraft: true\n---\n\nTitle\n=====\n\nText."),
        ("a.html", "<meta name=classification content=confidential><h1>Title</h1><p>Text."),
        ("a.html", "<h1>Title</h1><p>For internal use only<p>Text."),
        (f"A {'0' * 32}.md", "# Title\n\nNotes: one\ntwo\nPrivate?: Yes\n\nText."),
        ("private/a.md", "Text."),
        ("a.draft.md", "Text."),
    ],
)
def test_a_mark_counts_outside_front_matter(name, text):
    assert is_private(text, name)


@pytest.mark.parametrize(
    "text",
    [
        "---\nhide: [toc]\nclassification: not confidential\n---\nText.",
        "# Packages\n\nSet this:\n\n```yaml\nprivate: true\n```",
        "# Addresses\n\nInternal: the load balancer's.",
        "# Confidential computing\n\nDo not share a connection between threads.",
    ],
)
def test_a_note_about_privacy_is_not_private(text):
    assert not is_private(text)
