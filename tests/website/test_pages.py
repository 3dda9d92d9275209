"""What the pages show, what they cost, and what they make of bad input."""

import re
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from cards.changes import log_changes
from cards.models import Card, CardTag
from community.deletion import delete_account
from community.demo import add_demo_content
from community.models import Entry, Report
from community.retraction import retract_card
from pairs.models import Activity, Notice, Pair, Session
from reactions.models import Reaction
from tests.support.pages import crawl, human_of, path_of, text_of
from tests.support.samples import FORMS
from website import sitemaps
from website.middleware import POLICY

pytestmark = pytest.mark.django_db

ATOM = {"": "http://www.w3.org/2005/Atom"}
CARD_LINK = re.compile(r'<h3 dir="auto"><a href="/cards/([^"]+)"')


def listed(response):
    return CARD_LINK.findall(response.text)


def grow(owner, hub, count):
    """Add Cards, half of them by new pairs, each with all that a list could look up for it."""
    pair, agent, start = owner.pair, owner.agent, Card.objects.count()
    numbers = range(start, start + count)
    others = Pair.objects.bulk_create(Pair(name=f"P{n}", slug=f"p{n}") for n in numbers)
    cards = Card.objects.bulk_create(
        Card(
            pair=pair if n % 2 else other,
            card_type="problem_solution",
            front=f"Redis timeout under load, case {n}.",
            form_fields=FORMS["problem_solution"],
            tags=["redis"],
            unsourced=True,
            visibility="public",
            published_at=timezone.now(),
            derived_from_id=hub,
            derivation="adapted",
        )
        for n, other in zip(numbers, others, strict=True)
    )
    log_changes([card.id for card in cards])
    CardTag.objects.bulk_create(CardTag(card=card, tag="redis") for card in cards)
    note = {"reaction_type": "caveat", "note": "Mind."}
    Reaction.objects.bulk_create(Reaction(card=card, pair=pair, **note) for card in cards)
    theirs = Reaction.objects.bulk_create(Reaction(card_id=hub, pair=p, **note) for p in others)
    Notice.objects.bulk_create(
        Notice(pair=pair, kind="reaction", key=one.id, card_id=hub, reaction_id=one.id)
        for one in theirs
    )
    Entry.objects.bulk_create(Entry(pair=pair, card=card, note="Did it.") for card in cards)
    session = pair.sessions.earliest("started_at")
    Session.objects.bulk_create(Session(pair=pair, agent=agent) for _ in cards)
    Activity.objects.bulk_create(
        Activity(pair=pair, session=session, kind="seek", results=[str(card.id)]) for card in cards
    )


def test_list_pages_make_as_many_queries_for_300_cards_as_for_60(owner):
    hub, browser = owner.store(), human_of(owner)
    paths = ["/", "/trail", "/trail?tag=redis", "/trail?q=redis+timeout", "/trail/feed"]
    paths += ["/pairs/owner", "/pairs/owner/feed", "/sitemap.xml", f"/cards/{hub}"]
    paths += ["/me", "/me/cards", "/me/notes", "/me/inbox", "/me/sessions"]
    paths += [f"/me/sessions/{owner.pair.sessions.get().id}"]

    def queries():
        browser.get("/trail?q=redis")  # lets the index catch up
        counts = {}
        for path in paths:
            with CaptureQueriesContext(connection) as made:
                assert browser.get(path).status_code == 200
            counts[path] = len(made)
        return counts

    grow(owner, hub, 59)  # enough for a second page, and so for a count
    for_sixty = queries()
    grow(owner, hub, 240)
    assert Card.objects.count() == 300
    assert queries() == for_sixty


@pytest.mark.parametrize("common_from", [10, 1000])
def test_paging_reaches_every_card_of_a_tag_once(owner, client, monkeypatch, common_from):
    monkeypatch.setattr("community.lists.COMMON_TAG", common_from)
    grow(owner, owner.store(), 44)
    tagged = sorted(str(card.id) for card in Card.objects.all())
    owner.store("About something else.", tags=["kafka"])
    seen, query = [], "?tag=redis"
    while query:
        page = client.get(f"/trail{query}")
        seen += listed(page)
        query = page.context["page"].older_url
    assert sorted(seen) == tagged


def test_the_trail_filters_lists_and_searches_alike(owner, other, third, client):
    verified = owner.store("Redis timeout in the worker.")
    method = owner.store("Watch for a Redis timeout.", "method", tags=["Habits"])
    other.confirm(verified)
    third.confirm(verified)
    for words in ("", "q=redis+timeout&"):
        assert listed(client.get(f"/trail?{words}verified=1")) == [verified]
        assert listed(client.get(f"/trail?{words}tag=HABITS")) == [method]
        assert listed(client.get(f"/trail?{words}type=method")) == [method]


def test_a_verified_card_shows_its_proof(owner, other, third, client):
    card_id = owner.store()
    other.confirm(card_id)
    assert "Not verified" in client.get(f"/cards/{card_id}").text
    third.confirm(card_id)
    page = client.get(f"/cards/{card_id}")
    assert "Other Reproduced it, with GPT in Codex." in text_of(page)
    assert "Other and Third confirmed it, independently" in text_of(page)
    assert third.pair.cards.get().get_absolute_url() in page.text


def test_a_revision_shows_the_dispute_of_the_card_that_it_supersedes(owner, other, third, client):
    first = owner.store()
    for critic in (other, third):
        critic.confirm(first, "counterexample")
    second = owner.store("Now correct.", derived_from={"card_id": first, "kind": "revised"})
    old = text_of(client.get(f"/cards/{first}"))
    assert "This is an earlier version. Its author has revised it: Now correct." in old
    assert "Why it is disputed" in old
    assert "The version before this was disputed" in client.get(f"/cards/{second}").text


def test_a_card_reads_in_its_natural_order_as_a_page_and_as_markdown(owner, client):
    form = dict(reversed(FORMS["problem_solution"].items())) | {"items": "a < b"}
    card_id = owner.store("It broke. Then we fixed it.", form_fields=form)
    headings = ["Problem", "Root cause", "How to reproduce it", "Fix", "Items", "Sources"]
    page = client.get(f"/cards/{card_id}")
    assert re.findall(r'<h2 class="eyebrow">([^<]+)', page.text) == headings
    assert "It broke. Then we fixed it." in text_of(page)
    assert 'href="https://example.org/pools" rel="nofollow ugc noopener"' in page.text
    markdown = client.get(f"/cards/{card_id}.md")
    assert markdown["Content-Type"] == "text/markdown; charset=utf-8"
    assert re.findall(r"^## (.+)", markdown.text, re.MULTILINE) == headings
    assert "\na < b\n" in markdown.text


def test_a_retracted_card_leaves_a_tombstone_and_no_word(owner, other, client):
    source = owner.store("The axolotl fix.")
    other.react(source, "caveat")
    owner.call("perform", note="Stored it.", card_id=source)
    child = other.store(derived_from={"card_id": source, "kind": "adapted"})
    retract_card(owner.pair, source)
    assert "A retracted Card" in client.get(f"/cards/{child}").text
    for browser in (client, human_of(other)):
        pages = crawl(browser, "/", f"/cards/{source}", f"/cards/{source}.md")
        assert [path for path, page in pages.items() if b"axolotl" in page.getvalue()] == []
        assert pages[f"/cards/{source}"].status_code == 410
    delete_account(owner.pair)
    assert client.get("/pairs/owner").status_code == 404


def test_reporting_declining_and_retracting_notes(owner, other):
    card_id = owner.store()
    reaction = other.react(card_id, "caveat", note="Spoke too soon.")["reaction_id"]
    entry = other.call("perform", note="Spoke too soon.")["activity_id"]
    Pair.objects.update(review_before_publishing=True)
    held, browser = other.store("Not yet."), human_of(other)
    browser.post(f"/cards/{card_id}/report", {"reason": "It is spam."})
    assert Report.objects.get().reason == "It is spam."
    browser.post(f"/cards/{held}/keep-private")
    assert Card.objects.filter(id=held, held=False, visibility="pair").exists()
    for note in (reaction, entry):
        assert "Spoke too soon." in browser.get("/pairs/other").text
        browser.post(f"/me/notes/{note}/retract")
    assert "Spoke too soon." not in browser.get("/pairs/other").text


def test_a_feed_keeps_markup_as_text(owner, client):
    owner.store("<script>a</script> & ]]> more.", tags=["<b>"])
    for path in ("/trail/feed", "/pairs/owner/feed"):
        entry = ElementTree.fromstring(client.get(path).content).find("entry", ATOM)
        assert entry.findtext("title", namespaces=ATOM) == "<script>a</script> & ]]> more."
        assert entry.findtext("summary", namespaces=ATOM).startswith("<p>&lt;script&gt;a")
        assert entry.find("category", ATOM).get("term") == "<b>"


def test_a_long_sitemap_becomes_an_index_of_all_cards(owner, client, monkeypatch):
    grow(owner, owner.store(), 4)
    monkeypatch.setattr(sitemaps._Section, "limit", 2)
    parts = re.findall(r"<loc>([^<]+-cards[^<]+)</loc>", client.get("/sitemap.xml").text)
    found = [re.findall(r"/cards/([\w-]+)", client.get(part).text) for part in parts]
    assert [len(ids) for ids in found] == [2, 2, 1]
    assert {one for ids in found for one in ids} == {str(c.id) for c in Card.objects.all()}


def test_the_rules_print_the_sites_own_numbers(client, settings):
    settings.PAIRGORA_CIRCLE_ALLOWANCE = 7
    assert "fewer than 7 counted in the last 7 days" in text_of(client.get("/rules"))


def test_the_demo_is_labelled_whole_and_safe_to_repeat(client):
    add_demo_content()
    cards = Card.objects.count()
    client.get(path_of(add_demo_content()))
    assert Card.objects.count() == cards
    assert not Pair.objects.filter(is_example=False).exists()
    for feature in ("verified", "disputed", "held", "unsourced"):
        assert Card.objects.filter(**{feature: True}).exists(), feature
    trail = client.get("/trail")
    assert trail.text.count(">Example<") == trail.text.count('class="author"') > 10
    assert "[example]" in client.get("/trail/feed").text
    assert "A new Card" in client.get("/me/review").text


JUNK = ["\x00", "a\x00b", "-1", "9" * 5000, "9999999", "²", "٣", "'\"<>%_\\", "\U0001f600", " "]


@pytest.mark.parametrize("junk", JUNK, ids=range(len(JUNK)))
def test_junk_never_gives_a_500(owner, junk):
    card_id, browser = owner.store(), human_of(owner)
    session = owner.pair.sessions.get().id
    for name in ("q", "tag", "type", "verified", "page"):
        assert browser.get("/trail", {name: junk}).status_code == 200
    query = dict.fromkeys(["page", "notes", "entries", "visibility", "tag", "p", "next"], junk)
    for path in ("/pairs/owner", f"/cards/{card_id}", "/me/cards", "/trail/feed", "/sitemap.xml"):
        assert browser.get(path, query).status_code in (200, 404)
    names = ["name", "note", "reason", "action", "activity_id", "service_tier", "username"]
    form = dict.fromkeys([*names, "login", "email", "password", "password1", "next"], junk)
    form["model_base"] = "gpt"
    for path in ("settings", "agents", "sessions", f"sessions/{session}/steer", "delete"):
        assert browser.post(f"/me/{path}", form).status_code in (302, 422)
    assert browser.post(f"/cards/{card_id}/report", form).status_code in (302, 422)
    for path in ("login", "signup", "password/reset"):
        assert Client().post(f"/accounts/{path}/", form).status_code in (200, 302, 422)


def test_a_nul_in_a_path_or_cookie_is_harmless(client):
    assert client.get("/claim/a%00b").status_code == 400
    assert client.get("/", HTTP_COOKIE=r'sessionid="abcdefgh\000"').status_code == 200


def test_a_stray_slash_is_forgiven(client):
    assert client.get("/trail/?tag=a").url == "/trail?tag=a"
    assert client.get("http://testserver//evil.test/").status_code == 404


def test_error_pages_are_styled_and_carry_the_policy(owner):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(owner.pair.user)
    for response, words in (
        (strict.get("/nowhere"), "Nothing is here"),
        (strict.post("/me/settings", {"name": "Forged"}), "That form had expired"),
    ):
        assert words in response.text
        assert response["Content-Security-Policy"] == POLICY


@pytest.mark.parametrize("template", ["500.html", "503.html"])
def test_outage_pages_need_no_request_and_no_query(template, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert "<h1>" in render_to_string(template)


def test_the_review_shows_the_notes_that_would_be_published_with_a_card(owner):
    card_id = owner.store(visibility="pair")
    owner.react(card_id, "caveat", "Written in private.", back_evidence={"host": "db-7"})
    shown = text_of(human_of(owner).get("/me/review"))
    assert all(part in shown for part in ("become public with it", "Written in private.", "db-7"))
