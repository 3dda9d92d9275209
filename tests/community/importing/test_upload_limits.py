"""Small inputs cost little. `bench.uploads` measures how little."""

from xml.sax.saxutils import quoteattr

import pytest

from pairgora_client.readers import sandbox
from pairgora_common.errors import Refusal
from tests.community.importing.support import read, upload, write, zipped
from tests.support.pages import human_of, text_of


def post(body):
    return (
        '<posts><row Id="1" PostTypeId="1" Title="Why?" AcceptedAnswerId="2" />'
        f'<row Id="2" PostTypeId="2" ParentId="1" Body={quoteattr(body)} /></posts>'
    )


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("Posts.xml", post(f"<ol>{'<li>a</li>' * 6_000}</ol>"), "too_large"),
        ("Posts.xml", post("<b>" * 150 + "a"), "too_deep"),
        ("a.html", "<div>" * 150, "too_deep"),
        ("a.html", "<br>" * 40_000, "too_large"),
        ("a.rst", "".join(f"{' ' * n}a\n\n" for n in range(600)), "too_deep"),
    ],
    ids=["list", "nested post", "nested page", "tags", "nested quotes"],
)
def test_a_record_that_is_too_deep_or_has_too_many_parts_is_refused(tmp_path, name, content, code):
    (item,) = read(write(tmp_path, {name: content}) / name)
    assert item.error["code"] == code


@pytest.mark.parametrize(
    "head", [f"+++\n{'a.' * 3_000}a = 1\n+++", f"---\na: {'[' * 200}{']' * 200}\n---"], ids=len
)
def test_deep_front_matter_costs_only_itself(tmp_path, head):
    (item,) = read(write(tmp_path, {"a.md": f"{head}\n\n# Title\n\nText."}))
    assert "Text." in item.card["form_fields"]["note"]


def test_an_upload_that_takes_too_long_for_its_size_is_refused(owner, tmp_path):
    slow = {f"{n}.md": "- a\n" * 19_000 for n in range(3)}
    refused = upload(human_of(owner), zipped(tmp_path / "a.zip", slow))
    assert (refused.status_code, "takes too long" in text_of(refused)) == (413, True)


def test_an_upload_that_takes_too_much_memory_is_refused(tmp_path):
    wide = "<row " + " ".join(f'a{n:x}=""' for n in range(1_600_000)) + "/>"
    path = zipped(tmp_path / "a.zip", {"Posts.xml": f"<posts>{wide}</posts>"})
    with pytest.raises(Refusal, match=r"256 MB of memory|out of memory"):
        sandbox.read_upload(path, "a.zip", tmp_path / "items")
