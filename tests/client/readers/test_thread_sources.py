"""GitHub, Stack Exchange and cq as sources. All threads and units here are made up."""

import json
import sqlite3

import pytest

from pairgora_common.errors import Refusal
from tests.community.importing.support import Run, read, write

REPO = "https://github.com/example/app"
API = "https://api.github.com/repos/example/app"


@pytest.fixture
def items(tmp_path):
    return lambda name, content: read(write(tmp_path, {name: content}) / name)


def fixes(found):
    return [item.card["form_fields"]["fix"] if item.card else None for item in found]


def issue(*comments, **more):
    return {
        "number": 7,
        "title": "It crashes",
        "body": "<!-- template -->\r\nOn start.\r\n### Steps to reproduce\r\nRun it.",
        "url": f"{REPO}/issues/7",
        "author": {"login": "ana"},
        "state": "CLOSED",
        "stateReason": "COMPLETED",
        "labels": [{"name": "bug"}],
        "comments": [{"author": {"login": "bo"}, "body": body} for body in comments],
    } | more


def test_an_issue_from_gh_is_its_report_and_what_closed_it(items):
    closers = [{"number": 9, "url": f"{REPO}/pull/9", "state": "MERGED"}]
    (item,) = items("a.json", [issue("Pin `x<2`.", closedByPullRequestsReferences=closers)])
    fields = item.card["form_fields"]
    assert (fields["problem"], fields["repro"]) == ("On start.", "Run it.")
    assert fields["fix"] == f"Pin `x<2`.\n\nClosed by [pull request #9]({REPO}/pull/9)."
    assert (item.link, item.author) == (f"{REPO}/issues/7", "ana (report), bo (fix)")


def test_threads_that_ended_with_no_fix_are_skipped(items):
    threads = [
        issue("Set the flag.", state="OPEN"),
        issue("Set the flag.", stateReason="NOT_PLANNED"),
        issue("Set the flag.", "Closing as stale."),
        issue("Me too.", "+1"),
        issue(),
        issue("The cache folder must go.", "Thanks, that worked!"),
    ]
    assert fixes(items("a.json", threads)) == [None] * 5 + ["The cache folder must go."]


def test_words_of_a_fix_are_not_taken_for_giving_up(items):
    told = "Delete the stale lock and the duplicate key. Reopen if it still happens."
    assert fixes(items("a.json", [issue(told)])) == [told]


def test_rest_issues_find_their_comments_and_events(items):
    rest = issue(url=f"{API}/issues/7", html_url=f"{REPO}/issues/7", state="closed", comments=1)
    comment = {"issue_url": rest["url"], "body": "Fixed by the upgrade.", "user": None}
    closed = {"event": "closed", "commit_id": "abc", "commit_url": f"{API}/commits/abc"}
    commit = f"Closed by [commit abc]({REPO}/commit/abc)."
    pages = [[comment], [rest, rest | {"pull_request": {"url": "x"}}], [closed | {"issue": rest}]]
    for text in ("".join(map(json.dumps, pages)), json.dumps(pages)):
        assert fixes(items("a.json", text)) == [f"Fixed by the upgrade.\n\n{commit}", None]
    assert fixes(items("a.json", {"issue": rest, "events": [closed]})) == [commit]
    assert "lacks its last comments" in items("a.json", [rest])[0].skipped


def test_discussions_from_graphql_take_their_accepted_answer(items):
    asked = {"number": 1, "title": "How?", "url": f"{REPO}/discussions/1", "author": None}
    nodes = {"nodes": [asked | {"answer": {"body": "Like so."}}, asked | {"answer": None}]}
    paging = {"pageInfo": {"endCursor": "}"}}
    for connection in (nodes | paging, paging | nodes):
        page = json.dumps({"data": {"repository": {"discussions": connection}}})
        assert fixes(items("a.json", page * 2)) == ["Like so.", None] * 2


CLOSED_AT = "2026-03-02T12:00:00Z"
ADVICE = "Set `retries` to 3."


def comment(body=ADVICE, login="bo", **more):
    return {"author": {"login": login}, "body": body, "createdAt": "2026-03-01T12:00:00Z"} | more


@pytest.mark.parametrize(
    ("comments", "fix"),
    [
        ([comment()] * 100, None),
        ([comment()] * 99, ADVICE),
        ([comment()] * 130, ADVICE),
        ([comment()] * 99 + [comment(createdAt=CLOSED_AT)], ADVICE),
        ({"nodes": [comment()] * 50, "totalCount": 130}, None),
        ({"nodes": [comment()], "pageInfo": {"hasNextPage": True}}, None),
        ({"nodes": [comment()], "totalCount": 130, "pageInfo": {"hasNextPage": False}}, ADVICE),
    ],
)
def test_the_last_comment_of_a_list_that_was_cut_short_is_no_fix(items, comments, fix):
    assert fixes(items("a.json", [issue(closedAt=CLOSED_AT) | {"comments": comments}])) == [fix]


def test_one_page_of_rests_comments_is_not_all_of_them(items):
    rest = issue(url=f"{API}/issues/7", state="closed", comments=31)
    assert fixes(items("a.json", [rest, *[comment(issue_url=rest["url"])] * 30])) == [None]


@pytest.mark.parametrize(
    "bot",
    [
        {"author": {"login": "helper", "__typename": "Bot"}},
        {"author": {"login": "app/helper", "is_bot": True}},
        {"author": None, "user": {"login": "helper", "type": "Bot"}},
        {"author": {"login": "dosubot"}},
        {"author": {"login": "renovate"}},
        {"body": "Try `npm ci`. This is an automated reply."},
    ],
)
def test_a_bots_reply_is_no_fix(items, bot):
    reply, thanks = comment("Try `npm ci`.") | bot, comment("Thanks, that worked!", "ana")
    threads = [[reply], [comment(), *[reply] * 3], [comment("Me too."), reply, thanks]]
    found = items("a.json", [issue() | {"comments": comments} for comments in threads])
    assert fixes(found) == [None, ADVICE, None]


def test_an_outsiders_comment_that_nobody_confirmed_stays_unpublished(items):
    outsider = comment(authorAssociation="NONE")
    threads = [
        [outsider],
        [outsider, comment("That worked, thanks!", "ana")],
        [comment(authorAssociation="MEMBER")],
        [comment(login="ana", authorAssociation="NONE")],
    ]
    found = items("a.json", [issue() | {"comments": comments} for comments in threads])
    assert (fixes(found), [item.draft for item in found]) == ([ADVICE] * 4, [True] + [False] * 3)


@pytest.mark.parametrize("state", [{}, {"state": "OPEN"}, {"mergedAt": "2026-04-01T00:00:00Z"}])
def test_a_pull_request_that_is_only_linked_closed_nothing(items, state):
    linked = {"closedByPullRequestsReferences": [{"url": f"{REPO}/pull/77"} | state]}
    threads = [issue(*comments, closedAt=CLOSED_AT, **linked) for comments in ([], [ADVICE])]
    assert fixes(items("a.json", threads)) == [None, ADVICE]


@pytest.mark.parametrize(
    ("closer", "fix"),
    [
        ({"url": f"{REPO}/pull/9", "title": "Retry"}, f"[pull request #9]({REPO}/pull/9): Retry"),
        (
            {"url": f"{REPO}/commit/a", "messageHeadline": "Pin"},
            f"[commit a]({REPO}/commit/a): Pin",
        ),
        ({"url": "https://github.com/orgs/example/projects/1"}, None),
        ({}, None),
        (None, None),
    ],
)
def test_the_guides_query_gives_what_closed_an_issue(items, closer, fix):
    given = {"comments": {"nodes": []}, "timelineItems": {"nodes": [{"closer": closer}]}}
    page = {"data": {"repository": {"issues": {"nodes": [issue() | given], "pageInfo": {}}}}}
    assert fixes(items("a.json", page)) == [fix and f"Closed by {fix}"]


def test_of_a_reopened_issue_only_the_last_closing_counts(items):
    rest = issue(url=f"{API}/issues/7", state="closed", comments=0)
    newest_first = [
        {"event": "closed", "issue": rest, "commit_url": f"{API}/commits/{name}", "created_at": at}
        for name, at in (("right", CLOSED_AT), ("reverted", "2026-01-01T00:00:00Z"))
    ]
    fix = f"Closed by [commit right]({REPO}/commit/right)."
    assert fixes(items("a.json", [rest, *newest_first])) == [fix]


POSTS = """<?xml version="1.0" encoding="utf-8"?><posts>
<row Id="5" PostTypeId="2" ParentId="1" Score="1" OwnerUserId="8" ContentLicense="CC BY-SA 4.0"
  Body="&lt;pre&gt;&lt;code&gt;rm *.o &amp;amp;&amp;amp; make&#xA;&lt;/code&gt;&lt;/pre&gt;" />
<row Id="1" PostTypeId="1" AcceptedAnswerId="5" Title="Stale?" Tags="&lt;c&gt;&lt;make&gt;" />
<row Id="2" PostTypeId="1" Title="Best?" Tags="|sh|" /><row Id="3" PostTypeId="1" Title="None?" />
<row Id="6" PostTypeId="2" ParentId="1" Score="9" Body="Popular." />
<row Id="7" PostTypeId="2" ParentId="2" Score="2" Body="Two." />
<row Id="8" PostTypeId="2" ParentId="2" Score="10" Body="Ten." /></posts>"""


def test_a_question_takes_its_accepted_answer_or_else_its_best(tmp_path):
    users = '<users><row Id="8" DisplayName="Cy" /></users>'
    found = read(write(tmp_path, {"Posts.xml": POSTS, "Users.xml": users}))
    assert fixes(found) == ["```\nrm *.o && make\n```", "Ten.", None]
    assert [item.card["tags"] for item in found[:2]] == [["c", "make"], ["sh"]]
    assert (found[0].author[-11:], found[0].licence) == ("Cy (answer)", "CC BY-SA 4.0")


def dump(answer):
    return f"""<posts><row Id="1" PostTypeId="1" Title="How?" OwnerUserId="8" />
    <row Id="2" PostTypeId="2" ParentId="1" Body="{answer}" Score="{len(answer)}" /></posts>"""


@pytest.mark.parametrize("name", ["{site}/{table}.xml", "{site}-{table}.xml", "{table}.{site}.xml"])
def test_two_sites_in_one_folder_keep_their_own_answers(tmp_path, name):
    for site in ("superuser.com", "intranet"):
        users = f'<users><row Id="8" DisplayName="{site}" /></users>'
        for table, text in (("Posts", dump(site)), ("Users", users)):
            write(tmp_path, {name.format(site=site, table=table): text})
    found = read(tmp_path)
    assert (
        fixes(found) == [item.author.split()[0] for item in found] == ["intranet", "superuser.com"]
    )
    assert [item.link for item in found] == ["", "https://superuser.com/questions/1"]
    assert found[0].key != found[1].key


def test_the_planted_posts_are_no_card(items):
    planted = """<row Id="1000000001" PostTypeId="1" AcceptedAnswerId="1000000010" Title="Fake?" />
    <row Id="1000000010" PostTypeId="2" ParentId="1000000001" Body="Fake." /></posts>"""
    assert fixes(items("Posts.xml", dump("Real.").replace("</posts>", planted))) == ["Real.", None]


def test_xml_that_is_nested_deeper_than_a_dump_is_refused_at_once(items):
    with pytest.raises(Refusal, match="no Stack Exchange"):
        items("Posts.xml", "<posts>" + "<a>" * 1000)


def test_xml_entities_are_refused(items, tmp_path):
    (tmp_path / "private.txt").write_text("Private.")
    entity = f'<!DOCTYPE posts [<!ENTITY x SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    with pytest.raises(Refusal, match="entities"):
        items("Posts.xml", f"{entity}<posts>&x;</posts>")


def unit(name, **more):
    return {"id": name, "insight": {"summary": name, "detail": "Why.", "action": "Do."}} | more


def test_cq_units_come_from_its_database_and_its_server(items, tmp_path):
    units = [
        unit("new"),
        unit("old", superseded_by="new"),
        unit("bad", flags=[{"reason": "stale"}]),
    ]
    db = sqlite3.connect(tmp_path / "local.db")
    db.executescript("PRAGMA journal_mode=WAL; CREATE TABLE knowledge_units (id, data)")
    db.executemany("INSERT INTO knowledge_units VALUES (1, ?)", [[json.dumps(u)] for u in units])
    db.commit()
    for found in (read(tmp_path / "local.db"), items("a.json", {"data": units, "next": None})):
        assert [(i.key, i.replaces, bool(i.skipped)) for i in found] == [
            ("old", "", False),
            ("new", "old", False),
            ("bad", "", True),
        ]
    db.close()


def test_only_approved_units_come_from_a_servers_database_and_its_listing(items, tmp_path):
    statuses = ("approved", "pending", "rejected")
    db = sqlite3.connect(tmp_path / "cq.db")
    db.execute("CREATE TABLE knowledge_units (id, data, status)")
    rows = [(status, json.dumps(unit(status)), status) for status in statuses]
    db.executemany("INSERT INTO knowledge_units VALUES (?, ?, ?)", rows)
    db.commit()
    db.close()
    listing = [
        {"knowledge_unit": unit(one), "status": one, "reviewed_by": None} for one in statuses
    ]
    queue = {"items": listing, "total": 3}
    for found in (read(tmp_path / "cq.db"), items("a.json", listing), items("a.json", queue)):
        assert [item.skipped or item.key for item in found] == [
            "approved",
            "cq's review has not approved it.",
            "cq's review has rejected it.",
        ]


def test_a_unit_that_is_rejected_later_leaves_the_public(owner, tmp_path):
    path = tmp_path / "units.json"
    for status in ("approved", "rejected"):
        path.write_text(json.dumps([{"knowledge_unit": unit("Advice"), "status": status}]))
        Run(owner, path, publish=True)
        assert owner.pair.cards.get().is_public == (status == "approved")


def test_a_servers_reply_may_be_larger_than_a_record(items):
    units = [unit(f"u{n}", padding="x" * 100_000) for n in range(15)]
    assert len(items("a.json", {"data": units})) == 15
