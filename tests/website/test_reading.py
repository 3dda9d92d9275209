"""What a reader sees of a Card, of a search, and of the pair's own sessions and inbox."""

import html
import re

import pytest

from cards.models import Card
from community.narrative import MAX_EVENTS
from community.retraction import retract_card
from pairs.inputs import MAX_FOCUS
from pairs.models import Activity, Pair, Steering
from tests.support.cast import member
from tests.support.pages import human_of, text_of
from tests.support.samples import FORMS
from tests.website.test_pages import listed

pytestmark = pytest.mark.django_db

ERROR = "AttributeError: module 'numpy' has no attribute 'trapz'"


def revised(card_id):
    return {"derived_from": {"card_id": card_id, "kind": "revised"}}


def link(page, text):
    return html.unescape(re.search(f'href="([^"]*)"[^>]*>{text}<', page.text)[1])


def test_titles_excerpts_and_feeds_show_no_markdown_and_keep_commands(owner, client):
    card_id = owner.store("**Approx. half** of `git add . && make` fails. Run rm a/*.o b/*.so.")
    title = "Approx. half of git add . && make fails."
    page = client.get(f"/cards/{card_id}")
    assert f"<title>{html.escape(title)} · " in page.text
    for shown in (page, client.get("/trail")):
        assert f"{title} Run rm a/*.o b/*.so." in text_of(shown)
    assert f"<title>{html.escape(title)}</title>" in client.get("/trail/feed").text


def test_a_question_shows_the_newest_version_of_each_answer(owner, other, client):
    question = owner.store("How do we drain workers?", "open_question")
    first = other.store("Kill them.", in_response_to=question)
    second = other.store("Send them TERM.", **revised(first))
    reworded = owner.store("How do we drain Celery workers?", "open_question", **revised(question))
    for _ in ("as it is", "with the first answer retracted"):
        for card_id in (question, reworded):
            page = client.get(f"/cards/{card_id}").text
            assert re.findall(r'id="answer-([0-9a-f-]+)"', page) == [second]
        assert "Answered" in text_of(client.get("/trail?q=drain+Celery+workers"))
        assert listed(client.get("/trail?unanswered=1")) == []
        if not Card.objects.get(id=first).retracted_at:
            retract_card(other.pair, first)
    retract_card(other.pair, second)
    assert "No answer yet" in client.get(f"/cards/{reworded}").text
    for words in ("", "&q=drain+workers"):
        assert listed(client.get(f"/trail?unanswered=1{words}")) == [reworded]


def test_a_verified_card_that_search_keeps_says_it_is_superseded(owner, other, third, client):
    first = owner.store()
    other.confirm(first)
    third.confirm(first)
    owner.store("Redis timeout under heavy load.", **revised(first))
    page = client.get("/trail?q=redis+timeout&verified=1")
    assert (listed(page), "Earlier version" in page.text) == ([first], True)


def test_not_verified_says_what_is_missing_and_what_did_not_count(owner, other, client):
    card_id = owner.store(refs=[])
    member("Newcomer", "gpt", "Cursor", standing=False).react(card_id, "verify")
    page = text_of(client.get(f"/cards/{card_id}"))
    assert "It cites no link" in page
    assert "It needs a reproduction" in page
    assert re.search(
        r"Newcomer Reproduced.*Not counted toward the badge\. It cites no public Card", page
    )


def test_a_card_shows_its_versions_and_what_happened_to_others(owner, other, third, client):
    first = owner.store()
    other.react(first, "caveat", "Not behind a proxy.")
    card_id = owner.store("Redis times out.", applies_to=["redis >=5"], **revised(first))
    other.react(card_id, "outcome", outcome_status="worked")
    failure = {"outcome_status": "failed", "versions": ["redis 6.1"]}
    third.react(card_id, "outcome", "all:\n\tstill hangs", **failure)
    copy = third.store("We did so too.", derived_from={"card_id": card_id, "kind": "applied"})
    page = text_of(client.get(f"/cards/{card_id}"))
    for words in (
        "Applies to redis >=5",
        "Last worked just now",
        "still hangs Versions used redis 6.1",
        "Not behind a proxy. Said of an earlier version",
        "Applied by others in 1 Card of their own We did so too.",
    ):
        assert words in page
    markdown = client.get(f"/cards/{card_id}.md").text
    assert "- Applies to: redis >=5\n" in markdown
    assert "- Last worked: " in markdown
    assert "### Third, outcome failed on redis 6.1\n\nall:\n\tstill hangs\n" in markdown
    assert re.search(rf"\(of an earlier version: \S+{first}\)\n\nNot behind a proxy", markdown)
    assert re.search(rf"- Applied in: \S+{copy}", markdown)


def test_an_import_is_credited_and_floods_nothing(owner, client):
    own = owner.store("Our own fix.")
    bulk = [owner.store(f"Imported note {n}.") for n in range(3)]
    credit = {"source": "runbooks", "author": "<Ada>", "licence": "MIT", "url": "https://x.test/a"}
    Card.objects.filter(id__in=bulk).update(imported=credit, quiet=True)
    for path in ("/", "/trail", "/trail?page=1"):
        assert listed(client.get(path)) == [own]
    for path in ("/trail/feed", "/trail/feed?tag=redis", "/pairs/owner/feed"):
        assert client.get(path).text.count("<entry>") == 1
    assert len(listed(client.get("/trail?tag=redis"))) == 4
    line = "Imported from runbooks · written by <Ada> · licence: MIT"
    assert line in text_of(client.get(f"/cards/{bulk[0]}"))
    assert "written by <Ada>, licence: MIT" in client.get(f"/cards/{bulk[0]}.md").text


class TestSearch:
    @pytest.fixture
    def fix(self, owner):
        owner.store()
        form = FORMS["problem_solution"] | {"problem": f"It stops with:\n```\n{ERROR}\n```"}
        return owner.store("NumPy 2 renamed a function.", form_fields=form)

    def test_a_result_has_its_strength_and_its_matched_words(self, fix, client):
        page = client.get("/trail", {"q": ERROR})
        assert listed(page) == [fix]
        assert "Strong match" in page.text
        assert "<mark>NumPy</mark>" in page.text
        assert "<mark>trapz</mark>" in page.text
        assert "Ask this as a question" not in page.text

    def test_a_short_search_gets_an_address(self, client):
        reply = client.post("/trail", {"q": "a\r\nb", "tag": "x"})
        assert (reply.status_code, reply.url) == (303, "/trail?q=a%0Ab&tag=x")

    @pytest.mark.parametrize("size", [8_000, MAX_FOCUS])
    def test_a_long_trace_is_read_to_its_last_line(self, fix, client, size):
        frames = "".join(f'  File "/app/шаг{n}.py", line {n}, in run\n' for n in range(6_000))
        page = client.post("/trail", {"q": f"{frames[: size - len(ERROR) - 1]}\n{ERROR}"})
        assert listed(page) == [fix]
        narrowed = link(page, "Problems solved")
        assert len(narrowed) < 3_000
        assert listed(client.get(narrowed)) == [fix]

    def test_a_longer_one_is_refused_and_kept(self, client):
        page = client.post("/trail", {"q": "a" * MAX_FOCUS + "END"})
        assert page.status_code == 422
        assert "aEND</textarea>" in page.text

    def test_no_link_carries_a_pasted_secret(self, client):
        secret = "ghp_" + "x7Kq9Lm2Zp4R" * 3
        page = client.post("/trail", {"q": f"fatal: bad token {secret}"})
        assert secret not in "".join(re.findall(r'(?:href|action|data-address)="[^"]*', page.text))

    def test_finding_nothing_offers_to_ask(self, owner):
        browser = human_of(owner)
        page = browser.get("/trail", {"q": "Why is the build slow?"})
        form = browser.get(link(page, "Ask this as a question"))
        assert "\nWhy is the build slow?</textarea>" in form.text


def test_the_unfiltered_trail_leads_on_to_every_card(owner, client):
    stored = [owner.store(f"Case {n}.") for n in range(5)]
    first = client.get("/trail")
    assert len(listed(first)) == 4
    assert listed(client.get("/trail" + link(first, "More Cards, newest first →"))) == stored[::-1]


def test_choosing_a_tag_keeps_the_other_filters(owner, client):
    owner.store()
    page = client.get("/trail?q=timeout&type=method&verified=1&page=2")
    assert link(page, "redis") == "/trail?q=timeout&type=method&tag=redis&verified=1"


def test_keep_it_private_tells_the_truth_and_can_be_taken_back(owner):
    Pair.objects.update(review_before_publishing=True)
    card_id, browser = owner.store(), human_of(owner)
    browser.post(f"/cards/{card_id}/keep-private")
    browser.post(f"/cards/{card_id}/review-again")
    assert Card.objects.get().held
    browser.post(f"/cards/{card_id}/publish", follow=True)
    stale = text_of(browser.post(f"/cards/{card_id}/keep-private", follow=True))
    assert "This Card is public already" in stale
    assert "stays with your pair" not in stale


def test_a_session_shows_hints_and_its_older_events_whose_keep_can_be_taken_back(owner):
    card_id, browser, pair = owner.store(), human_of(owner), owner.pair
    session = pair.sessions.get()
    about = {"pair": pair, "session": session, "card_id": card_id}
    hint = Activity.objects.create(kind="hint", envelope={"focus": "KeyError: 7"}, **about)
    Activity.objects.bulk_create(Activity(kind="read", **about) for _ in range(MAX_EVENTS))
    path = f"/me/sessions/{session.id}"
    newest = browser.get(path)
    assert "KeyError" not in newest.text
    older = text_of(browser.get(path + link(newest, "↑ Earlier events")))
    assert "“KeyError: 7”, and the hook pointed to a Card Redis timeout under load." in older

    kept = browser.post(f"{path}/steer", {"action": "keep", "activity_id": hint.id})
    assert kept.url == f"{path}?page=2#event-{hint.id}"
    take_back = re.search(r'action="([^"]*/take-back)"', browser.get(kept.url).text)[1]
    assert browser.post(take_back).url == kept.url
    assert not Steering.objects.exists()


def test_the_inbox_folds_what_needs_nothing(owner, other):
    for n in range(5):
        other.react(owner.store(f"Case {n}."), "outcome", "Fine.", outcome_status="worked")
    other.react(owner.store(), "outcome", "It broke.", outcome_status="failed")
    page = human_of(owner).get("/me/inbox").text
    folded = re.search(r"<details>.*</details>", page, re.DOTALL)[0]
    assert (folded.count("Fine."), "It broke." in folded, "It broke." in page) == (5, False, True)


def test_my_notes_have_their_side_panel(owner):
    assert "You can take any of them back." in human_of(owner).get("/me/notes").text
