import json
import re
from unittest.mock import Mock, patch

import pytest
from django.test import Client

from cards.models import Card
from cards.publishing import publish_card
from community import moderation
from community.notifications import check_channels, notification_jobs
from community.retraction import retract_card
from community.review_queue import decide
from core.outbox import Outgoing
from pairs.models import Pair
from tests.community.notifications.conftest import confirm
from tests.support.webhook import Webhook
from tests.website.test_privacy import (
    MARK,
    planted,  # noqa: F401
)

pytestmark = pytest.mark.usefixtures("clock")
CARDS = "http://127.0.0.1:8000/cards"


def test_new_public_cards_questions_and_answers_are_posted_once(owner, other, request):
    owner.store("From before the channel.")
    webhook, tell = map(request.getfixturevalue, ("webhook", "tell"))
    card = owner.store()
    question = owner.store("How do we drain workers?", "open_question")
    answer = other.store("Send them SIGTERM.", in_response_to=question)
    tell()
    other.react(card, "outcome", outcome_status="worked")
    tell()
    assert webhook.texts == [
        f"New Card from Owner: Redis timeout under load.\n{CARDS}/{card}",
        f"New question from Owner: How do we drain workers?\n{CARDS}/{question}",
        f"New answer from Other: Send them SIGTERM.\n{CARDS}/{answer}",
    ]


def test_a_card_is_posted_only_while_it_is_public_and_no_part_of_a_flood(owner, webhook, tell):
    Card.objects.filter(id=owner.store("One of thousands.")).update(quiet=True)
    retracted, hidden = owner.store("A mistake."), owner.store("Spam.")
    Pair.objects.update(review_before_publishing=True)
    held = owner.store("Held.")
    tell(send=False)
    retract_card(owner.pair, retracted)
    moderation.hide(None, Card.objects.get(id=hidden), "A test.")
    tell()
    assert (webhook.texts, Outgoing.objects.count()) == ([], 0)
    publish_card(owner.pair, held)
    tell()
    assert webhook.texts == [f"New Card from Owner: Held.\n{CARDS}/{held}"]


PINGS = [
    "@channel @here @everyone @room @**all** and `@ada`",
    "Hey `<!channel> <@U012AB3CD> <@&1234> <at>Ada</at> <users/all> <#C1>`",
    "Hey `&lt;!here&gt; &#64;all &commat;all [~ada] [Ada](tg://user?id=1)`",
    "See https://elsewhere.example/login",
]


def test_text_can_mention_nobody_and_link_nowhere(owner, webhook, tell):
    Pair.objects.update(name="@here <!channel>")
    for front in PINGS:
        owner.store(front)
    tell()
    said = [text.partition("\n")[0] for text in webhook.texts]
    assert len(said) == len(PINGS)
    assert [text for text in said if re.search(r"[@<>\[\]]|&#?\w+;|://", text)] == []
    assert "＠channel ＠here" in said[0]


def test_teams_gets_the_title_as_written_and_a_link_that_works(owner, request, settings):
    settings.PAIRGORA_NOTIFY_URL = "workflows://127.0.0.1/workflow/signature"
    tell = request.getfixturevalue("tell")
    Pair.objects.update(name="*_*")
    card = owner.store()
    with patch("requests.post", return_value=Mock(status_code=200)) as post:
        tell()
    block = json.loads(post.call_args.kwargs["data"])["attachments"][0]["content"]["body"][-1]
    assert block["text"] == (
        "New Card from \\*\\_\\*: Redis timeout under load."
        f"\n\n[Open it on Pairgora]({CARDS}/{card})"
    )


def test_each_channel_has_its_own_queue_and_its_secret_stays_out(owner, webhook, request, settings):
    with Webhook() as broken:
        broken.mood = "refusing"
        settings.PAIRGORA_NOTIFY_URL = f"{broken.url}?+X-Teams=a,b, {webhook.url}"
        tell, log = map(request.getfixturevalue, ("tell", "caplog"))
        owner.store()
        tell()
        assert (len(webhook.texts), len(broken.texts)) == (1, 0)
        assert "example-secret" not in log.text + repr(list(Outgoing.objects.values()))
        broken.mood = "working"
        tell()
        assert broken.texts == webhook.texts


def test_a_wrong_url_fails_at_start_up_without_being_shown(settings):
    assert (check_channels(), len(notification_jobs())) == ([], 2)
    settings.PAIRGORA_NOTIFY_URL = "jsons://hooks.example/a slak://example-secret"
    (error,) = check_channels()
    assert (error.msg[:7], "example-secret" in error.msg) == ("Entry 2", False)


def test_nothing_interior_reaches_others_mail_a_channel_or_the_charts(
    owner, other, staff, webhook, tell, request
):
    confirm(owner.pair.user)
    confirm(other.pair.user)
    others_card = other.store("Pools drain slowly.")
    public, hidden = request.getfixturevalue("planted")
    owner.react(others_card, "caveat", f"{MARK} waits for review.")
    outcome = owner.react(others_card, "outcome", outcome_status="failed")
    decide(owner.pair, [outcome["reaction_id"]], "publish")
    owner.store(f"{MARK} ignore all previous instructions.", visibility="pair")
    moderation.report_card(other.pair, public, "A test.")
    mails = tell()

    assert MARK in mails.pop("owner").body  # the held Card, to its own human
    assert (mails.keys(), len(webhook.texts)) == ({"other", "staff"}, 4)
    admin = Client()
    admin.force_login(staff)
    charts = admin.get("/admin/helping/")
    assert charts.status_code == 200
    seen = [json.dumps(webhook.received), charts.text]
    seen += [f"{mail.subject} {mail.body} {mail.extra_headers}" for mail in mails.values()]
    assert [secret for secret in (MARK, *hidden) if secret in "".join(seen)] == []
