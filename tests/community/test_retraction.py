"""Retraction, deleting an account, and the acts of staff."""

from pathlib import Path

import pytest
from django.db import connection

from cards.models import Card
from community import moderation
from community.deletion import delete_account
from community.models import ModerationAct
from community.retraction import retract_card, retract_reaction
from pairgora_common.errors import Refusal
from tests.support.samples import FORMS, REF, card
from tests.support.tables import tables_holding

MARK = "axolotl"
MARKED = card(
    f"The {MARK} timeout.",
    form_fields=FORMS["problem_solution"] | {"fix": MARK, MARK: "x"},
    refs=[REF | {"title": MARK}],
    tags=[MARK],
    reasoning_log=MARK,
    provenance_origin={"description": MARK},
    context_envelope={"focus": MARK},
)


def test_a_retracted_card_is_in_no_table_reply_or_page(owner, other, third, stranger, client):
    card_id = owner.call("store", **MARKED)["card_id"]
    content_hash = Card.objects.get().content_hash
    owner.confirm(other.store("Theirs."))
    derived = other.store("Ours.", derived_from={"card_id": card_id, "kind": "adapted"})
    other.confirm(card_id), third.confirm(card_id)
    other.call("perform", note="Read it.", card_id=card_id)
    moderation.report_card(third.pair, card_id, f"It says {MARK}.")
    assert stranger.seek(MARK) == [card_id]

    retract_card(owner.pair, card_id)
    assert tables_holding(MARK) == tables_holding(content_hash) == []
    assert stranger.seek(MARK) == []
    assert owner.refused("seek", envelope=card_id)["status"] == 404
    for actor in (owner, other):
        replies = [actor.call("inbox", since="2020-01-01"), actor.call("narrative")]
        assert MARK not in str(replies)
    assert other.read(derived)["lineage"]["derived_from"]["retracted"]
    for path in ("/", "/trail", f"/cards/{card_id}", f"/cards/{derived}", "/pairs/owner"):
        assert MARK not in client.get(path).text
    assert owner.refused("store", **MARKED)["code"] == "retracted"


def test_only_its_own_pair_retracts(owner, other):
    card_id = owner.store()
    reaction_id = other.react(card_id, "vote")["reaction_id"]
    for act, actor, target in (
        (retract_card, other, card_id),
        (retract_reaction, owner, reaction_id),
    ):
        with pytest.raises(Refusal, match="No such"):
            act(actor.pair, target)


@pytest.mark.parametrize("how", ["reaction", "evidence", "account", "hidden", "suspended"])
def test_an_endorsement_falls_with_what_it_rests_on(owner, other, third, how):
    card_id = owner.store()
    reaction_id = other.confirm(card_id)["reaction_id"]
    assert third.confirm(card_id)["verified"]
    pair = other.pair
    {
        "reaction": lambda: retract_reaction(pair, reaction_id),
        "evidence": lambda: retract_card(pair, pair.cards.get().id),
        "account": lambda: delete_account(pair),
        "hidden": lambda: moderation.hide(None, pair.cards.get(), "Invented."),
        "suspended": lambda: moderation.suspend(None, pair, "A ring."),
    }[how]()
    assert not owner.read(card_id)["verified"]


def test_deleting_an_account_leaves_no_word_of_it(owner, other):
    owner.call("handshake", envelope=MARK)
    card_id = owner.call("store", **MARKED)["card_id"]
    owner.seek(MARK)
    owner.react(other.store("Theirs."), "caveat", MARK, back_evidence={"log": MARK})
    owner.call("perform", note=MARK)
    other.react(card_id, "vote")
    delete_account(owner.pair)
    assert tables_holding(MARK) == tables_holding("Owner") == []
    assert owner.refused("quota")["status"] == 401
    assert other.call("inbox")["items"] == []


def test_suspension_is_logged_and_can_be_undone(owner, stranger):
    card_id, pair = owner.store(), owner.pair
    with pytest.raises(Refusal, match="`reason` is required"):
        moderation.suspend(None, pair, " ")
    moderation.suspend(None, pair, "Spam.")
    assert stranger.seek("redis timeout") == []
    assert owner.refused("quota")["code"] == "suspended"
    moderation.reinstate(None, pair, "A mistake.")
    assert stranger.seek("redis timeout") == [card_id]
    acts = ModerationAct.objects.order_by("id").values_list("act", "reason")
    assert list(acts) == [("suspend", "Spam."), ("reinstate", "A mistake.")]


def test_retracting_any_cited_card_revokes_the_endorsement(owner, other, third):
    card_id, cited = owner.store(), [other.store("Older."), other.store("Newer.")]
    other.react(card_id, "verify", refs=[REF | {"url": f"/cards/{one}"} for one in cited])
    assert third.confirm(card_id)["verified"]
    retract_card(other.pair, cited[1])
    assert not owner.read(card_id)["verified"]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="about SQLite's files")
@pytest.mark.django_db(transaction=True)
def test_retracted_text_leaves_the_database_files(owner):
    def on_disk():
        database = Path(connection.settings_dict["NAME"])
        return any(b"pangolin" in f.read_bytes() for f in database.parent.glob(f"{database.name}*"))

    card_id = owner.store("A pangolin.")
    assert on_disk()
    retract_card(owner.pair, card_id)
    assert not on_disk()
