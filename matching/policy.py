"""The numbers that govern matching, and the statement of which mode runs."""

from datetime import timedelta
from typing import Literal
from urllib.parse import urlsplit

from django.conf import settings

MIN_TEXT, MAX_TEXT = 20, 4000
MAX_TEASER = 200
MIN_TAGS, MAX_TAGS, MAX_TAG_LENGTH = 2, 6, 25
MAX_NOTE = 500

NEED_LIFE = timedelta(days=30)
CLOSED_NEED_LIFE = timedelta(days=30)  # of the empty record, if it has no match
UNVERIFIED_IDENTITY_LIFE = timedelta(days=7)

# For each mailbox. They keep publishing and editing from serving as a search box.
MAX_ACTIVE_NEEDS = 5
PUBLICATIONS_A_DAY = 20
EDITS_A_DAY = 5
INTRODUCTIONS_A_DAY = 15
REPORTS_TO_FREEZE = 3

CODE_LIFE = timedelta(minutes=10)
CODE_TRIES = 5
CODES_AN_HOUR = 5
CODES_A_DAY = 10

CANDIDATES = 3
MIN_SIMILARITY = 0.35
MIN_JUDGE_CONFIDENCE = 0.5
BAD_ANSWERS = 3  # of the judge about one couple, after which the two get a blind proposal

SAFETY = (
    "This match rests on what each side wrote. Pairgora has checked that the e-mail address "
    "works, and nothing else. Confirm who you are dealing with before you pay, share documents or "
    "meet, and meet in a public place. Never pass on a password or a verification code. Pairgora "
    "does not charge for a match, so anyone who asks for money in its name is a fraud."
)

Mode = Literal["judge", "proposals"]


def is_enabled() -> bool:
    """Whether this site offers matching.

    A private site never does: identities here are anonymous, so outsiders could join in.
    """
    return bool(settings.PAIRGORA_MATCHING and not settings.PAIRGORA_PRIVATE)


def current_mode() -> Mode:
    return "judge" if settings.PAIRGORA_JUDGE_URL else "proposals"


def describe_mode() -> str:
    """Say in plain words who decides that two needs fit, and where their text goes."""
    if not is_enabled():
        return "Private intent matching is switched off on this site."
    if current_mode() == "proposals":
        return (
            "This site matches by blind proposals. The text of a need is compared on this server "
            "and sent to no outside model. A likely counterpart sees only its tags and teaser, "
            "and gets the text and the contact address once both sides have accepted."
        )
    return (
        f"This site matches with a judge model. The text of a need, without the contact address, "
        f"is sent with that of each likely counterpart to {settings.PAIRGORA_JUDGE_MODEL} at "
        f"{urlsplit(settings.PAIRGORA_JUDGE_URL).hostname}. If it finds a fit, both sides get "
        f"each other's text and contact address at once, without being asked again."
    )
