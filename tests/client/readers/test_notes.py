import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from community.importing.to_card import fitted
from pairgora_client.readers.markdown import in_parts
from pairgora_client.readers.sources.notes import items_of
from pairgora_common.import_items import NOT_STATED


def cards(text, name="note.md"):
    return [fitted(item.card, []) for item in items_of(text, name)]


def card(text, name="note.md"):
    (only,) = cards(text, name)
    return only


@pytest.mark.parametrize(
    "matter",
    [
        "---\ntitle: 'Pool: dry'\ntags: [db, ops]\n---",
        "---\ntitle: Pool: dry\ntags:\n\t- db\n\t- ops\n---",
        "\n---\npermalink: x\n---\n\n---\nTitle: 'Pool: dry'\ntags: db ops\n...",
        '+++\ntitle = "Pool: dry"\ndate = 2026-01-02\n[taxonomies]\ntags = ["db", "ops"]\n+++',
        '{\n"title": "Pool: dry", "tags": ["db", "#ops"]\n}',
        "---\n---\n<!-- lint off -->\nPool: dry\n===\n#db #ops\n",
    ],
)
def test_front_matter_of_every_kind_gives_title_and_tags(matter):
    made = card(f"{matter}\nRaise the limit.\n")
    assert (made["front"], made["tags"]) == ("Pool: dry. Raise the limit.", ["db", "ops"])


def test_unreadable_front_matter_warns_and_aliases_cannot_blow_it_up():
    bomb = "".join(f"k{n}: &a{n} [{f'*a{n - 1}, ' * 9}x]\n" for n in range(1, 30))
    (item,) = items_of(f"---\ntitle: T\nk0: &a0 [x]\n{bomb}---\nText.", "a.md")
    assert item.warnings == ["Its front matter is not valid, and was read line by line."]
    assert len(str(item.card)) < 5_000


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("## Types in C#\n\nText.", "Types in C#"),
        ("[![ci](a.svg)](b)\n\n<h1 align='center'>Tool</h1>\n\nText.", "Tool"),
        ("Text.\n\n## Details\n\nMore.", "my-file_name"),
        ("---\ntitle: Disk Full\n---\n# DiskFull\n\nText.", "DiskFull"),
    ],
)
def test_the_title_is_the_first_heading_or_the_files_name(text, title):
    assert card(text, "my-file_name.md")["front"] == f"{title}. Text."


def test_properties_and_aliases_are_content_and_layout_is_not():
    matter = "---\naliases: [Herd, /old/url]\nweight: 3\nverdict: good\n---\n"
    assert card(matter)["form_fields"] == {"also_known_as": "Herd", "properties": "- verdict: good"}
    assert card(matter)["front"] == "note. verdict: good"


@pytest.mark.parametrize(
    ("name", "written", "read"),
    [
        ("a.md", "See [[A/B#C|the steps]] %%ask Sam%%and [[Plan]].", "See the steps and Plan."),
        ("a.md", "| a |\n|-|\n| [[B\\|bee]] |", "| a |\n|-|\n| bee |"),
        ("a.md", "A\n%%\n```\nhidden\n```\n%%\nB <!-- x\n# y -->", "A\n\nB"),
        ("a.md", "> [!tip]- Soon\n> Go.", "> **Tip: Soon**\n>\n> Go."),
        ("a.md", ":::warning[Careful]\nHot.\n:::", "**Warning: Careful**\n\nHot."),
        ("a.md", "{% highlight sh %}\n# a [[b]]\n{% endhighlight %}", "```sh\n# a [[b]]\n```"),
        ("a.md", '{{< hint info >}}\n[A]({{< ref "a.md" >}})\n{{< /hint >}}', "[A](a.md)"),
        ("a.md", "A {% comment %}x{% endcomment %}{% raw %}{{ b }}{% endraw %}", "A {{ b }}"),
        (
            "a.mdx",
            "import Tabs from '@theme/Tabs';\n\n{/* x */}\n<Tabs>\n  <TabItem label=\"Mac\">\n"
            "    ```sh\n    import a from 'b'\n    ```\n  </TabItem>\n</Tabs>",
            "**Mac**\n\n```sh\nimport a from 'b'\n```",
        ),
    ],
)
def test_each_dialect_reads_as_githubs(name, written, read):
    assert card(f"# T\n\n{written}", name)["form_fields"] == {"note": read}


@pytest.mark.parametrize(
    "text",
    [
        "Run `echo [[a]] %%b%% <!-- c -->` now.",
        "```\n[[a]] %%b%% <!-- c -->\n# Fix\n:::\n```",
        "If [[ -f x ]] then rows[[1]] or [[:alpha:]].",
        "for %%i in (*) do echo %%i",
        "An open <!-- mark stays.",
    ],
)
def test_code_and_look_alikes_stay_as_written(text):
    assert card(f"# T\n\n{text}")["form_fields"] == {"note": text}


def test_a_runbook_fills_the_form_and_says_what_it_lacks():
    made = card(
        "# DiskFull\n## Meaning\nThe disk is [full][1].\n## Impact\nWrites fail.\n"
        "## Diagnosis\nRun `df`.\n## Mitigation\nPrune:\n```\nlogs prune\n```\n"
        "### Later\nGrow it.\n## Owners\nStorage.\n\n[1]: https://example.com/disk\n"
    )
    assert made["card_type"] == "problem_solution"
    assert made["front"] == "DiskFull. The disk is full.\n\nFix: Prune: `logs prune`."
    assert made["form_fields"] == {
        "problem": "The disk is [full](https://example.com/disk).\n\n## Impact\n\nWrites fail.",
        "root_cause": NOT_STATED,
        "repro": "## Diagnosis\n\nRun `df`.",
        "fix": "Prune:\n```\nlogs prune\n```\n\n### Later\n\nGrow it.",
        "note": "## Owners\n\nStorage.",
    }


def test_bold_labels_count_as_headings():
    fields = card("# T\n**Symptom:** Slow.\n**Cause**: Locks.\n\nFix: Index it.")["form_fields"]
    assert [fields[name] for name in ("problem", "root_cause", "fix")] == [
        "Slow.",
        "Locks.",
        "Index it.",
    ]


@pytest.mark.parametrize(
    ("status", "said"),
    [
        ("Accepted\n\nSupersedes [2](2.md)", ""),
        ("Superceded by [ADR 9](9.md)", "Superceded by ADR 9. "),
    ],
)
def test_a_decisions_front_gives_the_decision(status, said):
    made = card(
        f"# Use SQS\n\nDate: 2026-01-12\n\n## Status\n{status}\n## Context\nJobs got lost.\n"
        "## Decision\nWe move the queue."
    )
    assert (made["card_type"], made["front"]) == ("method", f"Use SQS. {said}We move the queue.")


def test_a_how_to_is_a_method():
    made = card("# How to rotate keys\n\n1. Make one.\n2. Swap it.")
    assert (made["card_type"], made["form_fields"]["practice"]) == (
        "method",
        "1. Make one.\n2. Swap it.",
    )


@pytest.mark.parametrize(
    "page",
    [
        "# Troubleshooting\nIntro.\n## Linux\n### The build hangs\nWait.\n"
        "### The login loops\nRetry.",
        "# Ops\nIntro.\n## The build hangs\n### Solution\nWait.\n"
        "## The login loops\n**Fix:** Retry.",
        "---\ntitle: FAQ\n---\nIntro.\n## The build hangs\nWait.\n## The login loops\nRetry.",
        "# Help\nIntro.\n\n## FAQ\nQ: The build hangs\nA: Wait.\n\nQ: The login loops\nA: Retry.",
        "# FAQ\nIntro.\n\n<details><summary>The build hangs?</summary>\n\nWait.\n</details>\n"
        "<details><summary>The login loops?</summary>\n\nRetry.\n</details>",
    ],
)
def test_a_page_of_many_problems_gives_a_card_for_each(page):
    items = items_of(page, "help.md")
    assert [item.link for item in items] == ["help.md#the-build-hangs", "help.md#the-login-loops"]
    assert [item.card["form_fields"]["fix"] for item in items] == ["Wait.", "Retry."]
    assert items[0].card["form_fields"]["about_the_page"] == "Intro."


@pytest.mark.parametrize(
    "entry",
    [
        "## Problem: {}\n## Solution\n{}\n",
        "**Problem:** {}\n\n**Solution:** {}\n\n",
        "## Problem\n{}\n### Cause\nLoad.\n## Fix\n{}\n",
        "## 1. {}\n{}\n",
    ],
)
def test_entries_are_found_without_a_title_and_keyed_without_their_number(entry):
    page = entry.format("The build hangs", "Wait.") + entry.format("The login loops", "Retry.")
    items = items_of(page, "troubleshooting.md")
    assert [item.part for item in items] == ["the-build-hangs", "the-login-loops"]
    assert [item.card["form_fields"]["fix"] for item in items] == ["Wait.", "Retry."]
    assert items[0].card["front"].startswith("The build hangs. ")


def test_one_problem_with_several_ways_out_stays_one_card():
    text = "# Troubleshooting DNS\n## Symptoms\nNo name.\n## Fix\n### On Mac\nA.\n### On Linux\nB."
    assert card(text)["form_fields"]["fix"] == "### On Mac\n\nA.\n\n### On Linux\n\nB."


def test_no_part_of_a_long_text_begins_or_ends_inside_code():
    code = "".join(f"key{n} = 1\n\n" for n in range(40))
    parts = in_parts(f"{'word ' * 30}\n\n```ini\n{code}```\n\nEnd.", 200)
    assert all(len(part) <= 200 and part.count("```") % 2 == 0 for part in parts)
    assert re.findall(r"key\d+", "".join(parts)) == [f"key{n}" for n in range(40)]


LINES = ["# FAQ", "## Fix", "### Cause", "## Why {}?", "## Decision", "## Context", "## Steps", ""]
LINES += ["## Topic {}", "### Sub {}", "**Fix:** {}", "Problem: {}", "```", "- {}", "{}", "Q: {}"]
LINES += ["## Symptoms: {}", "# Title {}", "> {}", "## Impact", "## Problem"]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=14))
def test_no_text_is_lost(lines):
    text = "\n".join(line.format(f"w{n}x") for n, line in enumerate(lines)) + "\nEnd."
    kept = str([item.card for item in items_of(text, "a.md")])
    assert [word for word in re.findall(r"w\d+x", text) if word not in kept] == []


def test_mkdocs_callouts_and_tabs_are_not_code():
    text = '!!! warning "Careful"\n\n    It locks.\n\n    === "Linux"\n\n        Run it.\n\nEnd.'
    assert card(text)["form_fields"]["note"] == (
        "**Warning: Careful**\n\nIt locks.\n\n**Linux**\n\nRun it.\n\nEnd."
    )
    quoted = "```\n!!! note\n    Text.\n```"
    assert card(quoted)["form_fields"]["note"] == quoted
    assert items_of(f"!!! {'a' * 300_000}.", "a.md")  # in linear time


def test_a_page_about_resolution_is_no_fix():
    made = card("# Resolution\n\nHow versions are chosen.", "resolution.md")
    assert (made["card_type"], made["front"]) == (
        "free_story",
        "Resolution. How versions are chosen.",
    )


def test_reference_links_get_their_addresses_and_lead_to_the_source():
    text = (
        "# Common build failures\n\n## No compiler\n\nSee [gcc].\n\n## No header\n\nAdd it.[^1]\n\n"
        "[gcc]: ../gcc.md\n[ERROR]: https://x.example\n\n[^1]: Soon."
    )
    fixes = [
        fitted(item.card, [], "https://example.com/docs/a.md")["form_fields"]["fix"]
        for item in items_of(text, "a.md")
    ]
    assert fixes == [
        "See [gcc](https://example.com/gcc.md).",
        "Add it.[^1]\n\n[ERROR]: https://x.example\n\n[^1]: Soon.",
    ]


def test_a_description_shows_no_link_definitions():
    made = card("---\ndescription: |\n  See [it].\n\n  [it]: https://x.example\n---\nText.")
    assert made["front"] == "note. See [it](https://x.example)."
