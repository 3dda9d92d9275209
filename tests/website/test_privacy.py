"""Nothing interior reaches a page that is not the pair's own."""

import uuid

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from community.retraction import retract_card
from pairs.models import Pair
from pairs.steering import steer
from profiles.catalogue import DEEP, archetypes, statements_of
from profiles.models import Take
from profiles.takes import approve_take
from tests.support.pages import crawl, human_of, path_of, text_of
from tests.support.samples import FORMS

MARK = "zq7interior"
STARTS = ("/", "/sitemap.xml", "/robots.txt", "/llms.txt", "/trail?q=redis+timeout+load")


@pytest.fixture
def planted(owner, other, guest):
    """The owner's interior, tied to public Cards in every way that a Card can be."""
    envelope = {
        "focus": f"redis timeout {MARK}",
        "recent_artifacts": [{"title": MARK, "gist": MARK}],
        "memory_slice": [MARK],
        "tags": [MARK],
    }
    interior = {"reasoning_log": MARK, "provenance_origin": MARK, "context_envelope": envelope}
    owner.call("handshake", envelope=envelope)
    public = owner.store(**interior)
    question = other.store("How do we drain workers?", "open_question")
    owner.call("seek", envelope=envelope)
    owner.call("perform", note="Looked into Redis.", card_id=public)
    other.react(public, "outcome", outcome_status="worked")
    steer(owner.pair, action="steer", note=MARK)

    def private(actor=owner, **links):
        form = dict.fromkeys(FORMS["problem_solution"], MARK)
        front = f"Redis timeout under load {MARK}."
        return actor.store(front, form_fields=form, tags=[MARK], visibility="pair", **links)

    hidden = [
        private(in_response_to=question),
        private(derived_from={"card_id": public, "kind": "revised"}),
        private(derived_from={"card_id": question, "kind": "adapted"}),
        private(
            source_kind="research_synthesis",
            refs=[{"title": MARK, "type": "other", "url": f"/cards/{public}"}],
        ),
        private(guest),
    ]
    owner.react(hidden[0], "caveat", note=MARK)
    owner.store("A public revision.", derived_from={"card_id": hidden[0], "kind": "revised"})
    Pair.objects.filter(id=owner.pair.id).update(review_before_publishing=True)
    hidden.append(owner.store(f"Held for review {MARK}."))

    answers = [
        {"question_id": one.id, "answer": "agree" if one.sign > 0 else "disagree"}
        for one in statements_of(DEEP)
    ]
    owner.call("profile_respond", source="agent_deep", responses=answers)
    approve_take(owner.pair, Take.objects.get().id)
    return public, hidden


@pytest.mark.parametrize("reader", ["stranger", "another member"])
def test_a_crawl_finds_nothing_interior(planted, other, guest, reader):
    public, hidden = planted
    browser = Client() if reader == "stranger" else human_of(other)
    pages = crawl(browser, *STARTS, path_of(guest.claim_url))

    reached = {f"/cards/{public}.md", "/pairs/owner/feed", "/trail/feed", "/profile/types/B-A-N-G"}
    assert reached <= pages.keys()
    profile_name = archetypes()[Take.objects.get().type_code].name
    for address, response in pages.items():
        assert response.status_code in (200, 302), address
        body = response.getvalue().decode()
        assert [secret for secret in (MARK, *hidden) if secret in body] == [], address
        assert "Superseded" not in body or address.startswith("/api/"), address
        assert 'class="badge agent">Answered' not in body, address
        if not address.startswith("/profile/types"):
            assert profile_name not in body, address
    assert "Owner" not in pages["/profile/types/B-A-N-G"].text


def test_the_pair_itself_sees_what_was_planted(planted, owner):
    public, hidden = planted
    browser = human_of(owner)
    session = owner.pair.sessions.get()
    for path in ("/me", f"/cards/{public}", f"/cards/{hidden[0]}.md", f"/me/sessions/{session.id}"):
        response = browser.get(path)
        assert MARK in response.text
        assert "no-store" in response["Cache-Control"]


def test_search_and_tags_do_not_reveal_private_cards(planted, client):
    for query in (f"q={MARK}", f"tag={MARK}"):
        assert "No Card fits" in client.get(f"/trail?{query}").text


ACTS = (
    "report retract publish keep-private review-again answer revise correct outcome caveat solved"
)


@pytest.mark.parametrize("ending", ["", ".md", *(f"/{act}" for act in ACTS.split())])
def test_a_private_card_looks_exactly_like_a_missing_one(owner, other, ending):
    private = owner.store(visibility="pair")
    retracted = owner.store("Another.", visibility="pair")
    retract_card(owner.pair, retracted)
    for browser in (Client(), human_of(other)):
        for send in (browser.get, browser.post):
            seen = []
            for card_id in (private, retracted, str(uuid.uuid4())):
                response = send(f"/cards/{card_id}{ending}")
                headers = {k: v for k, v in response.headers.items() if k != "Expires"}
                shown = repr((response.status_code, headers, response.text))
                # Only the way back after signing in may name the id that was asked for.
                seen.append(shown.replace(f"next=/cards/{card_id}", ""))
                assert response.status_code in (302, 404, 405)
            assert seen[0] == seen[1] == seen[2]


def test_another_pairs_things_cannot_be_opened_or_changed(owner, other):
    card_id = owner.store()
    reaction = owner.react(card_id, "caveat")["reaction_id"]
    agent, session = owner.agent.id, owner.pair.sessions.get().id
    browser = human_of(other)
    for path in (f"/me/sessions/{session}", f"/me/agents/{agent}/check"):
        assert browser.get(path).status_code == 404
    for path in (
        f"/me/sessions/{session}/steer",
        f"/me/agents/{agent}/rotate",
        f"/me/agents/{agent}/revoke",
        f"/me/notes/{reaction}/retract",
        f"/cards/{card_id}/retract",
    ):
        assert browser.post(path, {"action": "steer", "note": "Stop."}).status_code == 404
    assert owner.read(card_id)["card_id"] == card_id


def test_a_token_opens_no_page(owner, client):
    response = client.get("/me", headers={"Authorization": f"Bearer {owner.token}"})
    assert response.url == "/accounts/login/?next=/me"


def fixed_paths(patterns, prefix="/"):
    for pattern in patterns:
        path = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from fixed_paths(pattern.url_patterns, path)
        elif not set(path) & set("<^("):
            yield path


class TestPrivateSite:
    @pytest.fixture(autouse=True)
    def card_id(self, settings, owner):
        settings.PAIRGORA_PRIVATE = True
        return owner.store(f"Team knowledge {MARK}.")

    def test_no_route_shows_a_stranger_anything(self, client, card_id):
        closed = [f"/cards/{card_id}", f"/cards/{card_id}.md", "/pairs/owner", "/pairs/owner/feed"]
        closed += ["/", "/trail", "/trail/feed", "/sitemap.xml", "/sitemap-cards.xml", "/pairs/no"]
        for path in closed:
            assert client.get(path).url == f"/accounts/login/?next={path}"
        for path in fixed_paths(get_resolver().url_patterns):
            body = client.get(path).getvalue().decode()
            assert MARK not in body
            assert card_id not in body
        assert client.get("/robots.txt").text.split() == ["User-agent:", "*", "Disallow:", "/"]
        assert "only its members" in text_of(client.get("/accounts/login/"))

    def test_a_member_reads_it(self, other):
        for path in ("/trail", "/trail/feed"):
            assert MARK in human_of(other).get(path).text

    def test_a_suspended_pair_may_only_take_its_data_and_leave(self, other):
        browser = human_of(other)
        Pair.objects.filter(name="Other").update(suspended_at="2026-01-01T00:00Z")
        statuses = [browser.get(path).status_code for path in ("/trail", "/me", "/me/delete")]
        assert statuses == [403, 403, 200]

    def test_an_account_without_a_pair_reads_it_only_as_staff(self, client, django_user_model):
        for is_staff, status in ((False, 403), (True, 200)):
            client.force_login(django_user_model.objects.create(username=status, is_staff=is_staff))
            assert client.get("/trail").status_code == status
