"""A Stack Exchange data dump: `Posts.xml`, and for authors' names the `Users.xml` beside it."""

import io
import re
from collections.abc import Iterator
from typing import Any

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, iterparse

from pairgora_client.readers.documents.html import fragment_to_markdown
from pairgora_client.readers.json_records import Record
from pairgora_client.readers.markdown import answered_card
from pairgora_client.readers.record_cache import CachedRecord, RecordCache
from pairgora_common.errors import Refusal
from pairgora_common.import_items import Item

QUESTION, ANSWER = "1", "2"
# Stack Exchange plants one made-up question and answer in each dump, to trace copies.
_PLANTED = ("1000000001", "1000000010")
_ROW_DEPTH = 2
_EACH_SITE = "stack exchange site"  # the label of the first row in each file of posts
# The dumps are named after their sites, as superuser.com.7z is.
_HOST = re.compile(
    r"([\w-]+\.)*(stackexchange|stackoverflow|superuser|serverfault|askubuntu|stackapps)\.com"
    r"|mathoverflow\.net"
)


def rows(file: io.BufferedReader) -> Iterator[Record]:
    """Yield each row with its position. A file that declares entities is refused."""
    root, number, depth = None, 0, 0
    try:
        for event, element in iterparse(file, ("start", "end"), forbid_dtd=True):
            root = element if root is None else root
            depth += 1 if event == "start" else -1
            if root.tag not in ("posts", "users") or depth > _ROW_DEPTH:
                raise Refusal(422, "unknown_format", "This XML is no Stack Exchange Posts.xml.")
            if event == "end":
                if element.tag == "row":
                    number += 1
                    ours = {"stack_exchange": root.tag, "position": str(number)}
                    yield Record(number, element.attrib | ours)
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
    if row["stack_exchange"] == "users":
        return [f"user {row.get('Id')}"]
    # Other posts are the texts of tags and elections.
    kinds = {QUESTION: [""], ANSWER: [f"answer to {row.get('ParentId')}"]}
    first = [_EACH_SITE] if row.get("position") == "1" else []
    return first + kinds.get(row.get("PostTypeId", ""), [])


def items(record: CachedRecord, cache: RecordCache) -> Iterator[Item]:
    question, site = record.value, _site_of(record)
    if not (question.get("Id") and question.get("Title")):
        raise Refusal(422, "invalid_record", "This question lacks its `Id` or `Title`.")
    if question["Id"] in _PLANTED:
        yield Item(skipped="Stack Exchange made it up and planted it in the dump.")
        return
    accepted = question.get("AcceptedAnswerId", "")
    answers = _rows_of(site, f"answer to {question['Id']}", cache)
    answer = max(
        (one for one in answers if one.get("Id") not in _PLANTED),
        key=lambda one: (one.get("Id") == accepted, _score(one)),
        default=None,
    )
    if answer is None or (answer.get("Id") != accepted and _score(answer) < 0):
        yield Item(skipped="It has no answer, or only ones that were voted down.")
        return
    problem, fix = (fragment_to_markdown(post.get("Body", "")) for post in (question, answer))
    card = answered_card(question["Title"], problem, fix)
    card["tags"] = re.findall(r"[^<>|]+", question.get("Tags", ""))
    warnings = []
    if answer.get("Id") != accepted:
        warnings.append("No answer was accepted, so the fix is the one with the best score.")
    licences = dict.fromkeys(post.get("ContentLicense") for post in (question, answer))
    asker, answerer = (_author(post, site, cache) for post in (question, answer))
    page = f"questions/{question['Id']}"
    yield Item(
        card=card,
        key=f"{site}/{page}" if site else page,
        link=_link(site, page, cache),
        author=f"{asker} (question), {answerer} (answer)",
        licence=", ".join(filter(None, licences)),
        warnings=warnings,
    )


def _site_of(record: CachedRecord) -> str:
    """Name a row's site by its file: "coffee" for coffee/Posts.xml and for coffee-Users.xml."""
    return re.sub(r"(?i)(?<![a-z])(posts|users)(?![a-z])|\.xml$", "", record.file).strip("/._- ")


def _rows_of(site: str, label: str, cache: RecordCache) -> Iterator[dict[str, str]]:
    """Yield one site's rows with this label. Every site numbers its posts and users from 1."""
    return (one.value for one in cache.under(label) if _site_of(one) == site)


def _link(site: str, page: str, cache: RecordCache) -> str:
    """Link to a question, unless `--source-url` could be another site's address."""
    if host := _HOST.fullmatch(site.rpartition("/")[2]):
        return f"https://{host[0]}/{page}"
    is_alone = all(_site_of(one) == site for one in cache.under(_EACH_SITE))
    return page if is_alone else ""


def _score(post: dict[str, str]) -> int:
    score = post.get("Score", "")
    return int(score) if re.fullmatch(r"-?\d{1,9}", score) else 0


def _author(post: dict[str, str], site: str, cache: RecordCache) -> str:
    number = post.get("OwnerUserId")
    user = next(_rows_of(site, f"user {number}", cache), None)
    name = user.get("DisplayName") if user else post.get("OwnerDisplayName")
    return name or (f"user {number}" if number else "a deleted user")
