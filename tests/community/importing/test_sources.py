import zipfile

import pytest

from pairgora_client.readers.limits import Limits
from pairgora_client.readers.source_reader import SourceReader
from pairgora_common.errors import Refusal
from tests.community.importing.support import read, runbook, write, zipped


@pytest.fixture
def items(tmp_path):
    return lambda name, content: read(write(tmp_path, {name: content}) / name)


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
