"""Posting new public Cards to the channels in `PAIRGORA_NOTIFY_URL`, through Apprise."""

import re
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.core import checks
from django.utils import timezone

from cards.access import visible_cards
from cards.models import Derivation
from community.models import ChannelMark
from community.notifications.wording import SETTLE, title_unless_flagged
from core.db import writing
from core.jobs import Job
from core.links import absolute_url
from core.outbox import NotTaken, Route, writer
from pairgora_common.tokens import digest_of

POLL_SECONDS = 3
SEND_SECONDS = 25  # within the queue's lease
ANSWER_SECONDS = 20
LOOK_BACK = timedelta(days=1)  # so that a channel that was off for long gets no flood
# Every service spells a mention or a link with one of these: @here, <!channel>, <at>, [~name],
# [text](tg://user), or an entity for them. Their full-width twins read alike and mean nothing.
_MARKUP = re.compile(r"[@<>\[\]]|&(?=#?\w+;)|:(?=//)")
_TO_FULL_WIDTH = ord("＠") - ord("@")


def without_mentions(text: str) -> str:
    """Replace the characters that would make a mention or a link in a chat."""
    return _MARKUP.sub(lambda found: chr(ord(found[0]) + _TO_FULL_WIDTH), text)


@writer("channel-post")
def write_post(card_id: str) -> str | None:
    """Write the post about a Card, or return None if it is no longer public."""
    card = visible_cards(None).filter(id=card_id).first()
    if card is None:
        return None
    if card.is_question:
        what = "New question"
    else:
        what = "New answer" if card.in_response_to_id else "New Card"
    if card.derivation == Derivation.REVISED:
        what = what.replace("New", "Revised")
    said = without_mentions(f"{what} from {card.pair.name}: {title_unless_flagged(card)}")
    return f"{said}\n{absolute_url(card.get_absolute_url())}"


def _as_markdown(post: str) -> str:
    said, _, link = post.rpartition("\n")
    return re.sub(r"[\\`*_~]", r"\\\g<0>", said) + f"\n\n[Open it on Pairgora]({link})"


class Channel:
    """One Apprise URL. It holds a secret, so only its scheme and a hash are stored or logged."""

    def __init__(self, url: str) -> None:
        from apprise import Apprise  # it loads slowly, and most sites have no channel

        self._service = Apprise()
        self.is_valid = bool(self._service.add(url))
        for service in self._service:
            # Apprise waits 4 seconds, so a slower service would get each post again and again.
            if "rto=" not in url:
                service.socket_read_timeout = ANSWER_SECONDS
        self.route = Route(f"{url.partition(':')[0][:20]}-{digest_of(url)[:8]}", self._post)
        self._started_at = timezone.now()

    def _post(self, text: str, _: UUID) -> None:
        form = "text"
        # For a service that reads only Markdown, as Teams does, Apprise would escape the link too.
        if any(service.notify_format == "markdown" for service in self._service):
            form, text = "markdown", _as_markdown(text)
        if not self._service.notify(text, body_format=form, timeout=SEND_SECONDS):
            raise NotTaken("the service refused it or did not answer")

    def queue_posts(self) -> None:
        """Queue a post for each new public Card. A new channel starts at the server's start."""
        marks = ChannelMark.objects.filter(route=self.route.name)
        now = timezone.now()
        mark = marks.first()
        if mark and mark.told_until <= now and not _new_cards(mark, now):
            return
        # Under the lock, all that is stamped before now has been committed.
        with writing():
            mark = marks.first() or ChannelMark(self.route.name, self._started_at)
            now = timezone.now()
            for card_id in _new_cards(mark, now):
                self.route.queue(write_post, {"card_id": str(card_id)})
            if mark.told_until > now + SETTLE:  # from a clock that was ahead
                mark.told_until = now
            mark.told_until = max(mark.told_until, now - SETTLE)
            mark.save()


def _new_cards(mark: ChannelMark, now: datetime) -> list[UUID]:
    new = visible_cards(None).filter(
        published_at__gt=max(mark.told_until, now - LOOK_BACK),
        published_at__lte=now - SETTLE,
        quiet=False,
        pair__is_example=False,
    )
    return list(new.order_by("published_at").values_list("id", flat=True))


def _channels() -> list[Channel]:
    """Return the configured channels. A URL may hold commas, so it ends where another begins."""
    urls = re.split(r"[\s,]+(?=\w+://)", settings.PAIRGORA_NOTIFY_URL.strip(" ,"))
    return [Channel(url) for url in dict.fromkeys(urls) if url]


def channel_jobs() -> list[Job]:
    return [
        job
        for channel in _channels()
        for job in (
            Job(f"find-{channel.route.name}", channel.queue_posts, every=POLL_SECONDS),
            channel.route.job,
        )
    ]


def check_channels(**_: object) -> list[checks.CheckMessage]:
    return [
        checks.Error(
            f"Entry {number} of PAIRGORA_NOTIFY_URL is no URL that Apprise knows, such as "
            "slack://TOKEN_A/TOKEN_B/TOKEN_C or jsons://host/path.",
            id="community.E101",
        )
        for number, channel in enumerate(_channels(), 1)
        if not channel.is_valid
    ]
