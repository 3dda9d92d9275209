"""The hook's look-up and its table, in this process, against the site's real routes."""

import json
import re
import time

import pytest
from django.test import Client
from hypothesis import given, settings
from hypothesis import strategies as st

from cards.models import Card, CardSymptom, Change
from cards.publishing import publish_card
from community import phrase_table
from community.marking_duplicates import mark_duplicate
from community.moderation import hide, unhide
from community.retraction import retract_card
from pairgora_client.hook.events import Event
from pairgora_client.hook.lookup import Lookup
from pairgora_client.hook.run import Run
from pairgora_client.hook.table import Table
from pairs.seek_tokens import make_seek_token
from tests.support.hook_forms import after_command

ERROR = "ledger refused batch '…': signing key is withdrawn"
OUTPUT = "Posting\nledger refused batch 'spring': signing key is withdrawn\n"
OTHER_ERROR = "shard manifest of tarnlib is unsigned"
SHOP = "github.com/acme/shop"


class RecordingSite:
    """Stands in for `hook.site.Site`, and keeps all that it is asked to send."""

    url = "http://testserver"

    def __init__(self, token=""):
        self.token, self.sent = token, []

    def paused_for(self):
        return 0

    def ask(self, route, arguments, deadline):
        self.sent.append((route, arguments))
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        reply = Client().post(f"/api/v1/{route}", arguments, "application/json", headers=headers)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def hint(self, output=OUTPUT, projects=(), seconds=60):
        lookup = Lookup(self, time.monotonic() + seconds, projects)
        card = lookup.hint_for(output, hinted=[])["card"]
        return card and card["card_id"]

    @property
    def table(self):
        return Table(self.url, self.token)


@pytest.fixture
def site(owner):
    return RecordingSite(owner.token)


def store(author, symptom=ERROR, **more):
    return author.store(f"A fix, number {Card.objects.count()}.", symptoms=[symptom], **more)


def test_a_card_is_hinted_from_the_next_failure_until_it_is_retracted(site, other):
    assert site.hint() is None
    card_id = store(other)
    assert site.hint() == card_id
    retract_card(other.pair, card_id)
    assert site.hint() is None
    assert len(site.table) == 0


def test_a_failure_with_no_card_is_one_request_that_names_nothing(site, other):
    store(other, OTHER_ERROR)
    site.hint()
    site.sent.clear()
    assert site.hint() is None
    assert site.sent == [("hint/table", {"cursor": site.table.cursor, "symptoms": []})]


def test_a_private_cards_phrases_reach_only_its_pair_until_it_is_published(site, owner, other):
    own = RecordingSite(make_seek_token(other.pair, "Laptop", sees_private=True))
    outsiders = [site, RecordingSite(), RecordingSite(make_seek_token(other.pair, "CI"))]
    site.hint()
    card_id = store(other, visibility="pair")
    assert own.hint() == card_id
    ids = list(CardSymptom.objects.values_list("id", flat=True))
    for outsider in outsiders:
        assert (outsider.hint(), len(outsider.table)) == (None, 0)
        stolen = {"cursor": own.table.cursor, "symptoms": ids}
        reply = outsider.ask("hint/table", stolen, 0)
        assert (reply["added"], reply["symptoms"]) == ("", [])
        assert outsider.ask("hint", {"symptoms": ids}, 0) == {"card": None}
    publish_card(other.pair, card_id)
    assert [outsider.hint() for outsider in outsiders] == [card_id] * 3


def test_the_table_follows_revisions_and_moderation(site, other):
    first = store(other)
    assert site.hint() == first
    revised = store(other, OTHER_ERROR, derived_from={"card_id": first, "kind": "revised"})
    assert (site.hint(), site.hint(OTHER_ERROR), len(site.table)) == (None, revised, 1)
    hide(None, Card.objects.get(id=revised), "Spam.")
    assert (site.hint(), site.hint(OTHER_ERROR)) == (first, None)
    unhide(None, Card.objects.get(id=revised), "A mistake.")
    assert site.hint(OTHER_ERROR) == revised


def test_a_symptom_that_an_outcome_or_a_duplicate_brings_leads_to_the_card(site, other, third):
    card_id = store(other, OTHER_ERROR)
    assert site.hint() is None
    third.react(card_id, "outcome", outcome_status="worked", symptoms=[ERROR])
    assert site.hint() == card_id
    mark_duplicate(other.pair, store(other, "quillcore wheel is stale"), card_id)
    assert site.hint("quillcore wheel is stale") == card_id


def test_a_large_table_comes_in_pages_and_goes_on_where_time_ran_out(site, other, monkeypatch):
    monkeypatch.setattr(phrase_table, "PAGE", 2)
    oldest = store(other)
    for name in ("alder", "birch", "cedar", "elder"):
        store(other, f"{name} shard is unsigned")
    assert (site.hint(seconds=0), len(site.table)) == (None, 2)
    newest = store(other, OTHER_ERROR)
    assert (site.hint(), len(site.table)) == (oldest, 6)
    assert site.hint(OTHER_ERROR) == newest


def test_a_table_from_another_history_is_fetched_anew(site, other):
    card_id = store(other)
    site.hint()
    Change.objects.all().delete()  # as after a restore
    CardSymptom.objects.all().delete()
    newer = store(other, OTHER_ERROR)
    assert (site.hint(OTHER_ERROR), len(site.table)) == (newer, 1)
    assert newer != card_id


@pytest.mark.parametrize("damage", [lambda _: b"", lambda b: b[:-3], lambda b: b[:-20] + bytes(20)])
def test_a_damaged_table_is_fetched_again(site, other, damage):
    card_id = store(other)
    site.hint()
    path = site.table.path
    assert path.stat().st_mode & 0o077 == 0
    path.write_bytes(damage(path.read_bytes()))
    assert site.table.is_damaged
    assert site.hint() == card_id
    assert not site.table.is_damaged


@pytest.mark.parametrize("cursor", ["x", "1-anyone.1.a", "1-anyone.-1..0", f"1-anyone.{10**30}..1"])
def test_a_cursor_that_makes_no_sense_starts_again(db, cursor):
    assert RecordingSite().ask("hint/table", {"cursor": cursor}, 0)["restart"]


def test_a_projects_card_leads_there_and_no_other_projects_name_is_sent(site, other):
    local, general = store(other, project=SHOP), store(other)
    assert site.hint(projects=["github.com/me/secret-fork", SHOP]) == local
    assert site.hint(projects=["github.com/me/secret-plan"]) == general
    assert "secret" not in json.dumps(site.sent)


def test_only_a_version_that_the_matching_card_asks_about_is_sent(site, other):
    card_id = store(other, applies_to=["webpack <5"])
    store(other, OTHER_ERROR, applies_to=["tarnlib <3"])
    assert site.hint(f"{OUTPUT}webpack 4.47.0 compiled") == card_id
    assert site.hint(f"{OUTPUT}webpack 5.114.4 compiled, tarnlib 9.8.7") is None
    assert site.sent[-1][1]["versions"] == ["webpack 5.114.4"]
    lines = {"lines": f"{OUTPUT}webpack 5.114.4 compiled"}
    assert site.ask("hint", lines, 0) == {"card": None}


@pytest.mark.parametrize("before", [0, 3_000, 6_000])
@pytest.mark.parametrize("noise", ["[{0}/6000] Compiling one more part_{0}.c\n", "part{0:x}x ok\n"])
def test_a_symptom_is_found_anywhere_in_a_long_output(site, other, noise, before):
    card_id, lines = store(other), [noise.format(n) for n in range(6_000)]
    assert site.hint("".join([*lines[:before], OUTPUT, *lines[before:]])) == card_id


MARKED = "{} at /home/{}/app\n{}: ledger refused batch '{}': signing key is withdrawn for {}\n{}"
MARKERS = st.from_regex(r"zq[a-z]{6}|zq[a-z]{3}@example\.org|4111[0-9]{12}", fullmatch=True)
PROTOCOL = {"cursor", "symptoms", "versions", "projects", "hinted"}


def test_no_marker_in_or_beside_a_matching_line_is_sent(site, other):
    card_id = store(other, applies_to=["ledger >=2"])

    @settings(max_examples=25)
    @given(
        markers=st.lists(MARKERS, min_size=7, max_size=7),
        client=st.sampled_from(["claude-code", "codex", "gemini-cli"]),
        command=st.sampled_from(["post {}", "git pull; cat {}.log", "type {} | more"]),
        exit_code=st.sampled_from([0, 1]),
    )
    def check(markers, client, command, exit_code):
        site.sent.clear()
        command, output = command.format(markers[6]), MARKED.format(*markers)
        event = Event(
            client, after_command(client, str(time.time_ns()), command, output, exit_code)
        )
        said = Run(event, site, time.monotonic() + 60).after_command()
        assert card_id in said or not exit_code
        assert not any(marker in json.dumps(site.sent) for marker in markers)
        beside_cursors = json.dumps([body | {"cursor": ""} for _, body in site.sent])
        assert set(re.findall("[a-z]+", beside_cursors)) <= PROTOCOL

    check()
