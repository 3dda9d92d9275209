"""Pages of many entries, and the errors that they quote. All the pages here are made up."""

import unicodedata

import pytest

from pairgora_client.readers.sources.notes import items_of
from pairgora_common.import_items import NOT_STATED

LOCKED = "the ledger is locked by another migrator"


def cards(text, name="troubleshooting.md"):
    return [item.card for item in items_of(text, name) if item.card]


def told(text, name="troubleshooting.md"):
    return [(card.get("symptoms"), card["form_fields"].get("fix")) for card in cards(text, name)]


@pytest.mark.parametrize(
    "entry",
    [
        f"## Deploys stop\n\nIt prints:\n\n```\n{LOCKED}: cannot go on\n```\n\nRun `unlock`.",
        f"## Deploys stop\n\nYou may see this error.\n\n> {LOCKED}: cannot go on\n\nRun `unlock`.",
        f"## Deploys stop\n\n```console\n$ make deploy\n{LOCKED}: cannot go on\n```\nRun `unlock`.",
        f"## Deploys stop\n\nIf it says `{LOCKED}: cannot go on`, run `unlock`.",
        f"## `{LOCKED}: cannot go on`\n\nRun `unlock`.",
        f"## Deploys stop\n**Symptom:** `{LOCKED}: cannot go on`\n\n**Fix:** Run `unlock`.",
    ],
)
def test_a_quoted_error_is_the_symptom_and_not_the_fix(entry):
    assert told(f"# Troubleshooting\n\n{entry}") == [([f"{LOCKED}: cannot go on"], "Run `unlock`.")]


def test_commands_and_source_code_are_no_symptoms():
    page = (
        "## The build fails\n\nTo see the error, run:\n\n```sh\nmake build VERBOSE=1\n```\n"
        "## The test fails\n\n```js\nload() // Error: the fixture is missing\n```"
    )
    assert [symptoms for symptoms, _ in told(page)] == [None, None]


def test_a_manuals_example_names_are_left_open():
    page = (
        '## One\n\n> Error: plugin "foo" wants /path/to/extra.js beside /path/to/app.config.js\n\n'
        "Edit `app.config.js`."
    )
    assert told(page)[0][0] == ['Error: plugin "…" wants … beside …app.config.js']


@pytest.mark.parametrize(
    "entry",
    [
        "### `{}`\n\n{}\n\n",
        "### {}\n\n{}\n\n",
        "- `{}`: {}\n",
        "| `{}` | {} |\n",
    ],
)
def test_a_catalogue_gives_a_card_for_each_code(entry):
    head = "| Code | Meaning |\n|-|-|\n" if entry.startswith("|") else ""
    rows = "".join(
        entry.format(f"LEDGER_FAULT_{n}X", f"Not `ERR_OTHER` but {n}.") for n in range(6)
    )
    found = cards(f"# Error codes\n\n## Ledger\n\n{head}{rows}", "codes.md")
    assert [card["symptoms"] for card in found] == [[f"LEDGER_FAULT_{n}X"] for n in range(6)]
    fields = found[2]["form_fields"]
    assert (fields["root_cause"], fields["fix"]) == ("Not `ERR_OTHER` but 2.", NOT_STATED)


def test_a_reference_of_settings_is_divided_and_gives_no_symptoms():
    page = "# Settings\n\n" + "".join(f"## `SHOP_LIMIT_{n}`\n\nA limit.\n\n" for n in range(12))
    found = cards(page, "settings.md")
    assert (len(found), found[1]["front"]) == (12, "Settings: `SHOP_LIMIT_1`. A limit.")
    assert not any("symptoms" in card for card in found)


def test_a_long_page_is_divided_unless_it_tells_one_story():
    sections = "".join(f"## Topic {n}\n\n{'Some words. ' * 500}\n\n" for n in range(4))
    assert len(cards(f"# Guide\n\n{sections}", "guide.md")) == 4
    assert len(cards(f"# Outage\n\n{sections}## Resolution\n\nWe waited.", "outage.md")) == 1


@pytest.mark.parametrize(
    "entry",
    [
        f"- If `make deploy` fails with `{LOCKED}`, run `unlock`.",
        f"-\xa0If\xa0it\xa0says\xa0`{LOCKED}`,\xa0run\xa0`unlock`.",
        f"- Run `unlock` when it says `{LOCKED}`.",
        f"1. `{LOCKED}` → run `unlock`.",
        f'* **"Error: {LOCKED}"**: Run `unlock`.',
        f'When you see "{LOCKED}", run `unlock`.',
        f"Deploys can fail with:\n\n```\n{LOCKED}\n```\n\nRun `unlock`.",
        f"### Error: {LOCKED}\n\nRun `unlock`.",
    ],
)
def test_a_guide_gives_its_failures_and_not_its_rules(entry):
    rules = (
        "## Style\n\n- Use tabs.\n- Handle errors: never swallow them.\n- Run `make lint` first."
        "\n- If a file is missing from the index, add it."
    )
    ((symptoms, fix),) = told(f"# Shop\n\n{rules}\n\n## Deploying\n\n{entry}\n", "AGENTS.md")
    assert ([one.removeprefix("Error: ") for one in symptoms], fix) == ([LOCKED], "Run `unlock`.")


def test_a_guides_plain_lines_and_remedies_without_a_quote_count():
    lines = (
        f"If it says `{LOCKED}`, run `unlock`.\n"
        "On `KeyError: 'SHOP_REGION'`, copy `.env.example`.\n"
        "If the browser tests hang, restart the display server.\n"
    )
    assert told(lines, "CLAUDE.md") == [
        ([LOCKED], "Run `unlock`."),
        (["KeyError: 'SHOP_REGION'"], "Copy `.env.example`."),
        (None, "If the browser tests hang, restart the display server."),
    ]
    assert told(f"## Error: {LOCKED}\n\nWait.", "AGENTS.md") == [([f"Error: {LOCKED}"], "Wait.")]
    assert items_of("Use tabs.", "AGENTS.md")[0].skipped.startswith("No entry")


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("Printer jams.md", "## Checklist\n\nText.\n\n## Related\n\nMore.", "Printer jams"),
        ("Kyoto.md", "## Past trips\n\nText.", "Kyoto"),
        ("2026-03-04.md", "## Notes\n\nText.", "2026-03-04"),
        ("setup.md", "## First part\n\nText.\n\n## Second part\n\nMore.", "setup"),
        ("n2.md", "## The agent is lost\n\nText.", "The agent is lost"),
    ],
)
def test_a_first_subheading_is_the_title_only_of_a_file_without_one(name, text, title):
    assert cards(text, name)[0]["front"] == f"{title}. Text."


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Recipe.md", "---\nrating:\nmade: {{date}}\n---\n## Steps\n\n- \n\n## Notes\n\n- [ ] "),
        ("Templates/Place.md", "---\nkind: place\n---\n![[Map.base]]"),
        (
            "adr-template.md",
            "# {short title}\n\n## Context\n\nSay here why.\n## Decision\n\nAnd what.",
        ),
        ("incident.md", "# Incident\n\n## Cause\n\nTODO\n\n## Fix\n\n<!-- what helped -->"),
    ],
)
def test_a_blank_template_is_no_card(name, text):
    assert cards(text, name) == []
    assert len(cards("# Mail template\n\nEscape {{name}} first.", name)) == 1


@pytest.mark.parametrize("status", ["Partly superseded by ADR 9", "No longer deprecated"])
def test_a_decisions_status_keeps_its_qualifier(status):
    (card,) = cards(f"# Use SQS\n## Status\n{status}\n## Decision\nWe move.", "adr.md")
    assert card["front"] == f"Use SQS. {status}. We move."


def test_an_inline_image_is_only_named_however_large():
    image = "data:image/png;base64," + "QUJD" * 400_000
    text = f"# **VPN**\n\n![][a] ![map]({image})\n\nSet rekey\\_margin to 300\\.\n\n[a]: <{image}>"
    (card,) = cards(text, "a.md")
    assert card["front"] == "VPN. Set rekey_margin to 300."
    assert card["form_fields"]["note"].startswith("*Embedded in the source: a* *Embedded")
    assert "base64" not in str(card)


def test_a_credential_is_masked_with_a_warning():
    password = "x7Kq" + "92LmZr4tVb81"
    page = f"# FAQ\n## It hangs\nWait.\n## No login\nUse `postgres://shop:{password}@db/shop`."
    first, second = items_of(page, "faq.md")
    assert second.card["form_fields"]["fix"] == "Use `postgres://shop:[secret]@db/shop`."
    assert (first.warnings, "masked" in second.warnings[0]) == ([], True)
    assert password not in str(second)


def test_a_long_log_is_also_known_by_its_first_specific_error():
    log = "Collecting quill\nBuilding quill\nrunning egg\nrunning ext\n"
    error = "quill.c:3: fatal error: inkwell/nib.h: No such file or directory"
    page = f"## No header\n\n```\n{log}{error}\nerror: command 'gcc' failed\n```\n\nInstall it."
    assert "inkwell/nib.h" in min(told(f"# FAQ\n{page}")[0][0], key=len)


def test_a_page_of_errors_needs_neither_codes_nor_remedies():
    entry = "## Case {0}\n\nIt prints `ledger {0} refused the migrator`. The lock is old.\n\n"
    found = told("# Error reference\n\n" + entry.format("alpha") + entry.format("bravo"), "a.md")
    assert [symptoms for symptoms, _ in found] == [
        ["ledger alpha refused the migrator"],
        ["ledger bravo refused the migrator"],
    ]


FULL = "No module named 'quill_pb2'"


@pytest.mark.parametrize(
    "entry",
    [
        "`{error}` -> {fix}\n",
        "If it says `{error}`, {fix} ",
        "if it fails with `{error}` {fix}\n",
        "- If it prints {error}, {fix}\n",
        "- RuntimeError: {error} - {fix}\n",
        "- {fix} Otherwise it fails with `{error}`.\n",
        "> If it says `{error}`, {fix}\n\n",
        "- Problems:\n  - `{error}`: {fix}\n",
        "- **Error:** `{error}`\n  **Fix:** {fix}\n",
        "- **Error**: `{error}`\n- **Cause**: Age.\n- **Fix**: {fix}\n",
        "1. **It stops**\n   - Error: `{error}`\n   - Solution: {fix}\n",
        "Error: `{error}`\nFix: {fix}\n\n",
        "**RuntimeError: {error}**\n{fix}\n\n",
        "| # | If you see | Do this |\n|-|-|-|\n| 1 | `{error}` | {fix} |\n\n",
    ],
)
@pytest.mark.parametrize("heading", ["Building", "Gotchas"])
def test_each_error_of_a_guide_gets_its_own_fix(heading, entry):
    pairs = [(LOCKED.capitalize(), "Run `unlock`."), (FULL, "Run `make stubs`.")]
    entries = "".join(entry.format(error=error, fix=fix) for error, fix in pairs)
    entries = entries.replace("` Run", "` run")
    found = told(f"# Shop\n\n## {heading}\n\n{entries}", "AGENTS.md")
    assert [(one.removeprefix("RuntimeError: "), fix) for (one,), fix in found] == pairs


def test_a_guides_workarounds_do_not_make_it_one_problem():
    guide = f"# Shop\n\nUse tabs.\n\n## Workarounds\n\n- If it says '{LOCKED}', run `unlock`."
    assert told(guide, "AGENTS.md") == [([LOCKED], "Run `unlock`.")]


def test_a_guides_rules_about_errors_are_no_entries():
    rules = (
        '## Errors\n\n- Raise `ValueError("invalid order id")` for bad ids.\n'
        "- Use `anyhow::Error` in binaries."
    )
    assert cards(rules, "AGENTS.md") == []


def test_a_second_error_in_a_paragraph_does_not_lend_its_fix_to_the_first():
    second = f"If it says `{FULL}`, run `make stubs`."
    page = f"# FAQ\n\n## Deploys stop\n\nIf it says `{LOCKED}`, run `unlock`. {second}"
    assert told(page) == [([LOCKED], f"Run `unlock`. {second}")]


@pytest.mark.parametrize(
    "heading", ["## {}", '## ❌ "{}"', "## Why do I get the error *{}*?", "<summary>{}</summary>"]
)
def test_a_heading_quotes_its_error_in_any_marks(heading):
    error = "Cannot reach the ledger daemon on its socket"
    page = f"# Troubleshooting\n\n{heading.format(error)}\n\nStart it."
    assert told(page) == [([error], "Start it.")]


def test_an_faq_that_is_a_list_of_definitions_gives_a_card_for_each_question():
    entry = ".. cssclass:: faq\n\nWhy is `!{}` slow?\n    {}\n\n"
    page = "FAQ\n===\n\n" + entry.format("add", "It locks.") + entry.format("sum", "It scans.")
    assert [card["front"].partition("\n")[0] for card in cards(page, "faq.rst")] == [
        "Why is `add` slow? It locks.",
        "Why is `sum` slow? It scans.",
    ]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_an_entrys_key_is_the_same_however_its_accents_are_stored(form):
    page = unicodedata.normalize(form, "# FAQ\n## Café is slow\nWait.\n## Señal lost\nRetry.")
    assert [item.part for item in items_of(page, "faq.md")] == ["café-is-slow", "señal-lost"]
