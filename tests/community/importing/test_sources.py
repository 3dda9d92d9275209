import json
import sqlite3
import zipfile

import pytest

from pairgora_client.readers.source_reader import Limits, SourceReader
from pairgora_common.errors import Refusal
from tests.community.importing.support import read, runbook, write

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
    closers = [{"number": 9, "url": f"{REPO}/pull/9"}]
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
    assert "neither its comments" in items("a.json", [rest])[0].skipped


def test_discussions_from_graphql_take_their_accepted_answer(items):
    asked = {"number": 1, "title": "How?", "url": f"{REPO}/discussions/1", "author": None}
    nodes = {"nodes": [asked | {"answer": {"body": "Like so."}}, asked | {"answer": None}]}
    paging = {"pageInfo": {"endCursor": "}"}}
    for connection in (nodes | paging, paging | nodes):
        page = json.dumps({"data": {"repository": {"discussions": connection}}})
        assert fixes(items("a.json", page * 2)) == ["Like so.", None] * 2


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
            ("", "", True),
        ]
    db.close()


def test_a_servers_reply_may_be_larger_than_a_record(items):
    units = [unit(f"u{n}", padding="x" * 100_000) for n in range(15)]
    assert len(items("a.json", {"data": units})) == 15


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "title,fix\n" + "a,b\n" * 99),
        ("a.json", [{"name": "x"}] * 99),
        ("a.pdf", b"%PDF-1.4\n\xff\xfe\n" * 99),
        ("a.xml", "<rss><item/></rss>"),
        ("a.zip", b"PK broken"),
        ("a.jsonl", '{"front": "caf\xe9"}'.encode("latin-1")),
    ],
)
def test_a_file_of_an_unknown_kind_gets_one_error(items, name, content):
    with pytest.raises(Refusal):
        items(name, content)


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def test_nothing_in_a_zip_or_a_folder_reaches_outside(tmp_path):
    names = ["../up.md", "/root.md", "a\\b.md", "__MACOSX/._a.md", ".git/c.md"]
    (tmp_path / "in").mkdir()
    path = zipped(tmp_path / "in" / "a.zip", dict.fromkeys(names, runbook("A")))
    assert [item.file for item in read(path)] == ["a/b.md", "root.md", "up.md"]
    assert [found.name for found in tmp_path.rglob("*")] == ["in", "a.zip"]
    write(tmp_path, {"outside.md": "Private.", "in/own.md": "Ours."})
    (tmp_path / "in" / "link.md").symlink_to(tmp_path / "outside.md")
    assert [item.file for item in read(tmp_path / "in")] == ["own.md"]


@pytest.mark.parametrize(
    "files",
    [{"a.md": "x" * 2_000}, {f"{n}.md": "x" for n in range(4)}, {"a.jsonl": '{"front": 1}\n' * 4}],
)
def test_an_upload_past_a_limit_is_refused_whole(tmp_path, files):
    limits = Limits(unpacked_bytes=1_000, records=3)
    with SourceReader(limits) as reader, pytest.raises(Refusal, match="over the limit"):
        reader.add(zipped(tmp_path / "a.zip", files))


def test_a_zip_of_macos_keeps_its_names_and_its_links_are_no_notes(tmp_path):
    link = zipfile.ZipInfo("link.md")
    link.external_attr = 0o120777 << 16
    path = zipped(tmp_path / "a.zip", {"XXXXXX.md": "Text.", link: "other.md"})
    path.write_bytes(path.read_bytes().replace(b"XXXXXX", "Größ".encode()))
    assert [item.file for item in read(path)] == ["Größ.md"]


def test_a_zip_whose_names_are_not_the_utf8_that_it_declares_is_damaged(tmp_path):
    path = zipped(tmp_path / "a.zip", {"é.md": "Text."})
    path.write_bytes(path.read_bytes().replace("é".encode(), b"\xff\xfe"))
    with pytest.raises(Refusal, match="damaged"):
        read(path)
