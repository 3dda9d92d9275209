import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from cards.models import Card, CardInterior
from cards.questions import mark_solved
from community import moderation, retraction
from community.importing.run import store_items
from community.pair_export import export_lines
from pairgora_client.readers.source_reader import SourceReader
from pairgora_common.errors import Refusal
from pairgora_common.import_items import Options, in_batches
from pairgora_common.tokens import digest_of
from pairs.models import Pair, Steering
from tests.support.samples import FORMS, REF, card

UNIT = {
    "id": "ku_1",
    "domains": ["Payments", "api"],
    "insight": {
        "summary": "The gateway reports limits with status 200",
        "detail": "The error is only in the body.",
        "action": "Read the body of every reply.",
    },
    "context": {"languages": ["python"], "frameworks": [], "pattern": "client"},
    "evidence": {"confidence": 0.9},
}


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def imported(actor, path):
    with SourceReader() as reader:
        reader.add(path)
        return [
            outcome
            for batch in in_batches(reader)
            for outcome in store_items(actor.pair, Options(name="Records"), batch, by_operator=True)
            if not outcome.skipped
        ]


def run(actor, text):
    with TemporaryDirectory() as folder:
        (path := Path(folder, "records.jsonl")).write_text(text, newline="")
        return imported(actor, path)


def exported(actor):
    return [json.loads(line) for line in export_lines(actor.pair)]


def notes(actor, folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    outcomes = imported(actor, folder)
    return {o.file: o.error.code if o.error else Card.objects.get(id=o.card_id) for o in outcomes}


def test_records_get_the_checks_of_store_and_a_repeat_adds_nothing(owner):
    stored = owner.store("Stored over MCP.")
    text = jsonl(
        card("Stored over MCP."),
        card("Misspelt.", visiblity="pair"),
        card(f"It worked with {owner.token} set."),
        card("Logged call.", agent_token=owner.token, session_id="old", visibility="Pair"),
        card(
            "Orphan.",
            derived_from={"card_id": "0" * 8 + "-0000" * 3 + "-" + "0" * 12, "kind": "adapted"},
        ),
    )
    first = run(owner, text)
    assert [o.error and o.error.status for o in first] == [None, 422, 422, None, 404]
    assert (str(first[0].card_id), first[0].repeat) == (stored, True)
    assert Card.objects.get(id=first[3].card_id).visibility == "pair"
    assert [o.card_id for o in run(owner, text)] == [o.card_id for o in first]
    assert Card.objects.count() == 2


def test_review_before_publishing_holds_imports_too(owner):
    Pair.objects.update(review_before_publishing=True)
    run(owner, jsonl(card()))
    assert Card.objects.values_list("visibility", "held").get() == ("pair", True)


def test_a_cq_unit_becomes_a_private_method(owner):
    bare = {"insight": {"summary": "S", "action": "A"}, "domains": [f"d{n}" for n in range(30)]}
    broken = [{"insight": {"summary": "S"}}, {"insight": "text"}, UNIT | {"domains": [1]}]
    outcomes = run(owner, json.dumps([UNIT | {"visibility": "public"}, bare, *broken]))
    fields = [o.error and o.error.field for o in outcomes]
    assert fields == [None, None, "insight.action", "insight", "domains"]
    made = Card.objects.get(id=outcomes[0].card_id)
    assert (made.card_type, made.visibility, made.held) == ("method", "pair", False)
    assert made.front == "The gateway reports limits with status 200. Read the body of every reply."
    assert made.tags == ["payments", "api", "python"]
    assert made.back == {
        "practice": "Read the body of every reply.",
        "when_it_helps": "The gateway reports limits with status 200\n\n"
        "- Domains: Payments, api\n- Languages: python\n- Pattern: client",
        "why_it_works": "The error is only in the body.",
    }


def test_notes_become_private_cards_and_lose_no_text(owner, tmp_path):
    fixed = (
        "---\ntags: [Redis, '#ops']\nvisibility: public\n---\n# Pool runs dry\n\nSeen in March.\n\n"
        "## Problem\nTime-outs.\n## Root cause\nA leak.\n## Repro\n```sh\n# fix\nrun\n```\n"
        "## Fix:\nClose it.\n### Later\nAlert on it.\n"
    )
    long = "\n\n".join(f"Paragraph {n} " + "word " * 200 + "end." for n in range(30))
    found = notes(
        owner,
        tmp_path,
        {
            "a.md": fixed,
            "b.MD": fixed.replace("\n", "\r\n").encode("utf-16"),
            "deep/long_note.md": long,
            "empty.md": "\n",
            "huge.md": "word " * 40_000,
            "latin.md": "café".encode("latin-1"),
            "rule.md": "---\nNot: [yaml\n---\nText.",
            ".trash/old.md": "Deleted.",
            "image.png": "x",
        },
    )
    assert found.pop("a.md") == (made := found.pop("b.MD"))
    assert (made.card_type, made.visibility) == ("problem_solution", "pair")
    assert (made.front, made.tags) == ("Pool runs dry. Seen in March.", ["redis", "ops"])
    assert made.back == {
        "problem": "Time-outs.",
        "root_cause": "A leak.",
        "repro": "```sh\n# fix\nrun\n```",
        "fix": "Close it.\n\n### Later\n\nAlert on it.",
        "note": "Seen in March.",
    }
    made = found.pop("deep/long_note.md")
    assert (made.card_type, made.title) == ("free_story", "long_note.")
    assert "\n\n".join(made.back.values()) == long
    assert found.pop("rule.md").back == {"note": "Text.", "properties": "- not: [yaml"}
    assert found == {
        "empty.md": "invalid_record",
        "huge.md": "too_large",
        "latin.md": "invalid_encoding",
    }


def test_an_export_holds_everything_of_one_pair_and_nothing_of_another(owner, other):
    theirs = other.store("Theirs alone.", reasoning_log="Their reasons")
    owner.call("handshake", envelope="Our focus")
    ours = owner.store(reasoning_log="Our reasons", visibility="pair")
    owner.react(theirs, "caveat", "Our caveat")
    owner.call("perform", note="Our entry")
    owner.seek("Our question")
    Steering.objects.create(pair=owner.pair, action="steer", note="Our steering")
    statement = owner.call("profile_questions", form="deep")["questions"][0]
    answer = {"question_id": statement["question_id"], "answer": "agree"}
    owner.call("profile_respond", source="agent_deep", responses=[answer])

    records = exported(owner)
    text = json.dumps(records)
    assert (records[0]["record"], records[0]["version"]) == ("export", 1)
    assert {record["record"] for record in records} >= {
        *("pair", "account", "standing", "agent", "card", "reaction", "entry", "session"),
        *("activity", "steering", "profile_take"),
    }
    for part in ("focus", "reasons", "caveat", "entry", "question", "steering"):
        assert f"Our {part}" in text
    assert [record["id"] for record in records if record["record"] == "card"] == [ours]
    for secret in ("Their", owner.token, digest_of(owner.token), owner.pair.user.password):
        assert secret not in text


def test_an_export_back_on_its_own_site_changes_nothing(owner):
    first = owner.store()
    owner.store("Second.", derived_from={"card_id": first, "kind": "revised"})
    text = "".join(export_lines(owner.pair))
    retraction.retract_card(owner.pair, first)
    assert [o.repeat for o in run(owner, text)] == [True, True]
    assert Card.objects.count() == 2


def test_what_was_retracted_or_hidden_does_not_come_back_in_public(owner, other):
    first = owner.store("First.")
    second = owner.store("Second.", derived_from={"card_id": first, "kind": "revised"})
    third = owner.store("Third.", derived_from={"card_id": second, "kind": "revised"})
    retraction.retract_card(owner.pair, second)
    moderation.hide(None, Card.objects.get(id=third), "Spam.")
    run(other, "".join(export_lines(owner.pair)))
    cards = other.pair.cards.order_by("created_at")
    assert list(cards.values_list("front", "visibility", "derived_from__front")) == [
        ("First.", "public", None),
        ("Third.", "pair", "First."),
    ]


def test_an_export_of_a_later_format_is_refused_whole(owner):
    with pytest.raises(Refusal, match="newer Pairgora"):
        run(owner, jsonl({"record": "export", "version": 2}, card()))
    assert not CardInterior.objects.exists()


def portable(records):
    """The Cards of an export, with each link given as the front of the pair's own Card."""
    cards = {record["id"]: record for record in records if record["record"] == "card"}

    def front_of(card_id):
        return cards.get(card_id, {}).get("front")

    return [
        record
        | {
            "id": None,
            "solved_by": front_of(record["solved_by"]),
            "in_response_to": front_of(record["in_response_to"]),
            "derived_from": front_of((record["derived_from"] or {}).get("card_id")),
        }
        for record in cards.values()
    ]


def test_export_then_import_on_another_site_keeps_content_visibility_and_lineage(
    owner, other, server, tmp_path
):
    for card_type in FORMS:
        latest = owner.store(f"A {card_type}: é 中\u2028<b>😀</b>", card_type)
    answer = owner.store(
        "An answer.",
        applies_to=["httpx >=0.28"],
        in_response_to=latest,
        visibility="pair",
        form_fields=FORMS["problem_solution"] | {"extra": "    indented\n    code"},
        reasoning_log="Why.",
        provenance_origin={"kind": "own_work"},
        context_envelope={"focus": "Drain", "recent_artifacts": ["A log"], "tags": ["ops"]},
    )
    mark_solved(owner.pair, latest, answer)
    owner.store("A revision.", derived_from={"card_id": answer, "kind": "revised"})
    owner.store("Adapted.", derived_from={"card_id": other.store(), "kind": "adapted"})
    cited = REF | {"url": f"/cards/{latest}"}
    owner.store("A digest.", source_kind="research_synthesis", refs=[cited])
    Pair.objects.update(review_before_publishing=True)
    owner.store("Held.")
    path = tmp_path / "export.jsonl"
    path.write_text("".join(export_lines(owner.pair)) + "{broken\n", "utf-16", newline="\r\n")

    made = server.create_pair("Moved")
    done = server.run("import", path, "--pair", made["slug"], "--json", check=False)
    *stored, refused = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert [list(line) for line in stored] == [["line", "card_id"]] * 10
    assert (refused["line"], refused["error"]["code"]) == (len(exported(owner)) + 1, "invalid_json")
    assert "10 stored, 0 already there, 1 refused. Links left out" in done.stderr

    there = server.run("export", "--pair", made["slug"]).stdout.removesuffix("\n").split("\n")
    moved = portable(map(json.loads, there))
    assert moved == portable(exported(owner))
    assert (moved[5]["in_response_to"], moved[6]["derived_from"]) == (
        moved[4]["front"],
        "An answer.",
    )
    read = server.client(made["agent_token"]).ok("pairgora_seek", envelope=stored[8]["card_id"])
    assert read["results"][0]["lineage"]["cites"][0]["card_id"] == stored[4]["card_id"]


def test_a_project_goes_through_an_export_and_is_erased_by_a_retraction(owner, other):
    card_id = owner.store(project="git@example.com:acme/shop.git")
    run(other, "".join(export_lines(owner.pair)))
    retraction.retract_card(owner.pair, card_id)
    projects = dict(Card.objects.values_list("pair", "project"))
    assert projects == {owner.pair.id: "", other.pair.id: "example.com/acme/shop"}
