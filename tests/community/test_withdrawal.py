"""One rule says what falls with a Card, however it is withdrawn; long acts go in batches."""

from importlib import import_module
from itertools import count

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from cards.models import Card, Change
from community import deletion, moderation
from community.deletion import ERASURES, delete_account
from community.models import Entry, Erasure, ModerationAct, Report, SeekCount
from community.retraction import retract_card, retract_cards, retract_entry, retract_reaction
from pairgora_common.errors import Refusal
from pairs.models import Activity, Pair, SeekToken
from reactions import recounts
from reactions.models import LedgerRow, Reaction, Recount
from tests.support.cast import member
from tests.support.samples import REF, card
from tests.support.tables import tables_holding

WAYS = {
    "retracted": lambda card: retract_card(card.pair, card.id),
    "hidden": lambda card: moderation.hide(None, card, "Invented."),
    "suspended": lambda card: moderation.suspend(None, card.pair, "A ring."),
    "deleted": lambda card: delete_account(card.pair),
}


def citing(*card_ids):
    return [REF | {"url": f"/cards/{one}"} for one in card_ids]


def withdraw(how, card_id):
    WAYS[how](Card.objects.get(id=card_id))


@pytest.mark.parametrize("how", ["retracted", "hidden"])
def test_an_author_cannot_erase_a_dispute(owner, other, third, how):
    card_id, related = owner.store(), owner.store("Related.")
    for critic in (other, third):
        critic.react(card_id, "counterexample", refs=citing(critic.store("It fails."), related))
    withdraw(how, related)
    assert owner.read(card_id)["disputed"]


@pytest.mark.parametrize("how", WAYS)
def test_a_vote_falls_with_its_last_source_and_with_nothing_else(owner, other, third, how):
    source, spare = member("Source").store("Source."), owner.store("Spare.")
    refs = {
        "only it": citing(source),
        "said again with no refs": citing(source),
        "a web page too": [*citing(source), REF],
        "another Card too": citing(source, spare),
    }
    cards = {name: owner.store(f"{name}.") for name in refs}
    for name, card_id in cards.items():
        other.react(card_id, "verify", refs=citing(other.store("Our trial."), source))
        assert third.react(card_id, "vote", refs=refs[name])["verified"]
    third.react(cards["said again with no refs"], "vote", "Still right.")
    withdraw(how, source)
    kept = [name for name, card_id in cards.items() if owner.read(card_id)["verified"]]
    assert kept == ["a web page too", "another Card too"]
    assert not third.react(cards["only it"], "vote", refs=citing(source))["counted"]
    withdraw("retracted", spare)
    assert not owner.read(cards["another Card too"])["verified"]


def test_what_staff_hid_does_not_come_back_by_retracting_and_resending(owner, other, stranger):
    card_id = owner.store("Theirs.")

    def resend(note):
        retract_reaction(other.pair, Reaction.objects.get(retracted_at=None).id)
        other.react(card_id, "caveat", note)
        return [caveat["note"] for caveat in stranger.read(card_id)["caveats"]]

    other.react(card_id, "caveat", "Abuse.")
    moderation.hide(None, Reaction.objects.get(), "Abuse.")
    assert resend("More abuse.") == []
    moderation.unhide(None, Reaction.objects.get(retracted_at=None), "A mistake.")
    assert resend("A fair point.") == ["A fair point."]

    spam = other.store()
    withdraw("hidden", spam), withdraw("retracted", spam)
    assert "hidden" in str(other.call("store", **card())["warnings"])
    assert not other.pair.cards.filter(retracted_at=None).exists()

    other.call("perform", note="Buy now.")
    entry = Entry.objects.get()
    moderation.hide(None, entry, "Spam.")
    retract_entry(other.pair, entry.id)
    assert moderation.was_hidden(other.pair, entry.content_hash)


def test_a_second_report_keeps_the_first_ones_reason(owner, other):
    card_id = owner.store()
    for reason in ("Spam.", "It names a customer.", "Spam."):
        moderation.report_card(other.pair, card_id, reason)
    reasons = Report.objects.order_by("id").values_list("reason", flat=True)
    assert list(reasons) == ["Spam.", "It names a customer."]


def test_many_cards_are_retracted_in_as_many_statements_as_few(owner, other):
    def cost(ids):
        pair = owner.pair
        with CaptureQueriesContext(connection) as queries:
            assert retract_cards(pair, [*ids, theirs]) == len(ids)
        return len(queries)

    theirs, *ids = [other.store(), *(owner.store(f"Card {n}.") for n in range(8))]
    assert cost(ids[:1]) == cost(ids[1:])
    assert retract_cards(owner.pair, ids) == 0
    assert Card.objects.get(retracted_at=None).pair == other.pair


def test_the_only_superuser_stays_and_a_deleted_one_keeps_its_name_in_the_log(owner, other):
    User.objects.filter(pair=owner.pair).update(is_staff=True, is_superuser=True)
    moderation.grant_standing(owner.pair.user, other.pair, "Known.")
    with pytest.raises(Refusal, match="only superuser"):
        delete_account(owner.pair)
    moderation.set_role(owner.pair.user, other.pair.user, "Mine.", is_staff=True, is_superuser=True)
    delete_account(owner.pair)
    assert list(ModerationAct.objects.values_list("staff", "staff_name")) == [(None, "owner")] * 2


def test_a_deletion_that_is_cut_off_shows_nothing_and_is_finished_later(
    owner, other, third, stranger, client, monkeypatch
):
    card_id, theirs, pair = owner.store("An axolotl."), other.store("Theirs."), owner.pair
    owner.confirm(theirs), third.confirm(theirs)
    owner.react(theirs, "outcome", "An axolotl.", outcome_status="failed")
    owner.call("perform", note="An axolotl.")
    SeekToken.objects.create(pair=pair, name="axolotl", digest="0")
    session = pair.sessions.get()
    Activity.objects.bulk_create(Activity(pair=pair, session=session) for _ in range(1100))
    monkeypatch.setattr(deletion, "run_or_hand_off", lambda step, job: None)
    delete_account(pair)

    assert tables_holding("axolotl") != []
    assert stranger.seek("axolotl") == []
    assert stranger.refused("seek", envelope=card_id)["status"] == 404
    seen = stranger.read(theirs)
    assert ("axolotl" in str(seen), seen["verified"]) == (False, False)
    assert "axolotl" not in client.get("/trail").text + client.get("/").text
    assert owner.refused("quota")["status"] == 401

    left = []
    while ERASURES.step():
        left.append(Activity.objects.filter(pair=pair).count())
    assert len(set(left)) > 3
    assert (tables_holding("axolotl"), Erasure.objects.exists()) == ([], False)
    assert stranger.read(theirs)["outcomes"]["failed"] == 0
    assert client.get(f"/cards/{card_id}").status_code == 410


def test_a_suspension_counts_in_batches_that_a_job_resumes(owner, other, third, monkeypatch):
    monkeypatch.setattr(recounts, "BATCH", 2)
    ids = [owner.store(f"Card {number}.") for number in range(5)]
    for card_id in ids:
        other.react(card_id, "outcome", outcome_status="worked")
    other.confirm(ids[0]), third.confirm(ids[0])
    Change.objects.all().delete()
    moderation.suspend(None, other.pair, "A ring.")
    assert not Card.objects.filter(verified=True).exists()
    assert 0 < Card.objects.filter(worked=1).count() < 5
    recounts.RECOUNTS.catch_up()
    assert (Card.objects.filter(worked=1).count(), Recount.objects.count()) == (0, 0)
    assert Change.objects.filter(card_id=Pair.objects.get(name="Other").cards.get().id).exists()


def test_a_ledger_row_keeps_a_sample_of_tags_that_still_tells_pairs_apart(db):
    serial = count()

    def tagged(name, numbers):
        actor = member(name, "gpt" if numbers else "claude")
        for start in range(0, len(numbers), 10):
            actor.store(
                f"Card {next(serial)}.", tags=[f"t{n}" for n in numbers[start : start + 10]]
            )
        return actor

    author = tagged("Author", [])
    one, alike, unlike = (tagged(f"From {n}", range(n, n + 200)) for n in (0, 20, 150))
    card_id = author.store(tags=[])
    one.confirm(card_id)
    assert [pair.confirm(card_id)["verified"] for pair in (alike, unlike)] == [False, True]
    assert {len(row.tag_hashes) for row in LedgerRow.objects.all()} == {128}


def test_stored_rows_get_their_grounds_and_those_with_none_left_fall(owner, other, third):
    def grounds(row):
        return {str(card.id) for card in row.grounds.all()}

    card_id, source, gone = (owner.store(f"Card {number}.") for number in range(3))
    trial = other.store("Our trial.")
    other.react(card_id, "verify", refs=citing(trial, source))
    other.react(card_id, "mark", refs=[REF, *citing(source)])
    other.react(card_id, "vote", refs=citing(source))
    third.react(card_id, "vote", refs=citing(gone))
    LedgerRow.grounds.through.objects.all().delete()
    LedgerRow.objects.update(tag_hashes=[f"{number:010}" for number in range(500)])
    Card.objects.filter(id=gone).update(retracted_at=timezone.now())

    import_module("reactions.migrations.0004_grounds_of_stored_rows").note_grounds(apps, None)
    rows = LedgerRow.objects.order_by("id")
    assert [grounds(row) for row in rows] == [{trial}, set(), {source}, set()]
    assert [row.revocation for row in rows] == ["", "", "", "withdrawn"]
    assert {len(row.tag_hashes) for row in rows} == {128}
    recounts.recount_if_setting_changed()
    recounts.RECOUNTS.catch_up()
    assert not owner.read(card_id)["verified"]


def test_stored_acts_get_their_names_and_stored_seeks_are_counted(owner, other):
    moderation.grant_standing(owner.pair.user, other.pair, "Known.")
    ModerationAct.objects.update(staff_name="")
    owner.seek("redis"), other.seek("kafka")
    import_module("community.migrations.0004_names_and_counts_of_stored_rows").fill(apps, None)
    assert ModerationAct.objects.get().staff_name == "owner"
    assert list(SeekCount.objects.values_list("seeks", "unjudged")) == [(2, 2)]
