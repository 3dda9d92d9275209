"""A Stack Exchange data dump: `Posts.xml`, and for authors' names the `Users.xml` beside it."""

import io
import re
from collections.abc import Iterator
from typing import Any

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, iterparse
from markdownify import MarkdownConverter

from pairgora_client.readers.json_records import Record
from pairgora_client.readers.markdown import answered_card
from pairgora_client.readers.record_cache import CachedRecord, RecordCache
from pairgora_common.errors import Refusal
from pairgora_common.import_items import Item

QUESTION, ANSWER = "1", "2"

# Escapes would put backslashes into commands that their authors did not mark as code.
_CONVERTER = MarkdownConverter(
    heading_style="atx", bullets="-", escape_asterisks=False, escape_underscores=False
)


def rows(file: io.BufferedReader) -> Iterator[Record]:
    """Each row with its position. A file that declares entities is refused."""
    root, number = None, 0
    try:
        for event, element in iterparse(file, ("start", "end"), forbid_dtd=True):
            root = element if root is None else root
            if root.tag not in ("posts", "users"):
                raise Refusal(422, "unknown_format", "This XML is no Stack Exchange Posts.xml.")
            if event == "end" and element.tag == "row":
                number += 1
                yield Record(number, {**element.attrib, "stack_exchange": root.tag})
                root.clear()
    except DefusedXmlException:
        message = "This XML declares a document type or entities, which no Posts.xml does."
        raise Refusal(422, "unknown_format", message) from None
    except (ParseError, ValueError, LookupError) as error:
        problem = Refusal(422, "invalid_xml", f"The XML cannot be read past this point: {error}.")
        if not number:
            raise problem from None
        yield Record(number + 1, problem)


def claims(value: dict[str, Any]) -> bool:
    return "stack_exchange" in value and all(isinstance(one, str) for one in value.values())


def labels(row: dict[str, Any]) -> list[str]:
    """Other posts are the texts of tags and elections."""
    if row["stack_exchange"] == "users":
        return [f"user {row.get('Id')}"]
    kinds = {QUESTION: [""], ANSWER: [f"answer to {row.get('ParentId')}"]}
    return kinds.get(row.get("PostTypeId", ""), [])


def items(record: CachedRecord, cache: RecordCache) -> Iterator[Item]:
    question = record.value
    if not (question.get("Id") and question.get("Title")):
        raise Refusal(422, "invalid_record", "This question lacks its `Id` or `Title`.")
    accepted = question.get("AcceptedAnswerId", "")
    answers = (one.value for one in cache.under(f"answer to {question['Id']}"))
    answer = max(answers, key=lambda one: (one.get("Id") == accepted, _score(one)), default=None)
    if answer is None or (answer.get("Id") != accepted and _score(answer) < 0):
        yield Item(skipped="It has no answer, or only ones that were voted down.")
        return
    card = answered_card(question["Title"], _markdown(question), _markdown(answer))
    card["tags"] = re.findall(r"[^<>|]+", question.get("Tags", ""))
    warnings = []
    if answer.get("Id") != accepted:
        warnings.append("No answer was accepted, so the fix is the one with the best score.")
    licences = dict.fromkeys(post.get("ContentLicense") for post in (question, answer))
    yield Item(
        card=card,
        key=f"questions/{question['Id']}",
        link=f"questions/{question['Id']}",
        author=f"{_author(question, cache)} (question), {_author(answer, cache)} (answer)",
        licence=", ".join(filter(None, licences)),
        warnings=warnings,
    )


def _score(post: dict[str, str]) -> int:
    score = post.get("Score", "")
    return int(score) if re.fullmatch(r"-?\d{1,9}", score) else 0


def _markdown(post: dict[str, str]) -> str:
    try:
        return _CONVERTER.convert(post.get("Body", "")).strip()
    except RecursionError:
        raise Refusal(422, "too_deep", "This post's HTML is nested too deeply.") from None


def _author(post: dict[str, str], cache: RecordCache) -> str:
    number = post.get("OwnerUserId")
    user = next(cache.under(f"user {number}"), None)
    name = user.value.get("DisplayName") if user else post.get("OwnerDisplayName")
    return name or (f"user {number}" if number else "a deleted user")
