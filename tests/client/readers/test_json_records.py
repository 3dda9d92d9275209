import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairgora_client.readers.json_records import as_text, read_records
from pairgora_common.errors import Refusal

RECORDS = [{"n": n, "text": "é 中 😀 } ] \u2028", "refs": [{"a": 1}, {"b": 2}]} for n in range(3)]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]
PRETTY = [json.dumps(record, indent=2) for record in RECORDS]  # 12 lines each
LAYOUTS = {
    "lines": ("\n".join(LINES), [1, 2, 3]),
    "blank lines": ("\n" + "\n \n".join(LINES) + "\n\n", [2, 4, 6]),
    "joined files": ("\n\ufeff".join(LINES), [1, 2, 3]),
    "pretty": ("\n".join(PRETTY), [1, 13, 25]),
    "one-line array": (json.dumps(RECORDS), [1, 2, 3]),
    "pretty array": (json.dumps(RECORDS, indent=4), [2, 14, 26]),
    "array of lines": ("[\n" + ",\n".join(LINES) + ",\n]", [2, 3, 4]),
    "array with shared lines": ("[" + ", ".join(PRETTY) + "]", [1, 12, 23]),
}


def read(content):
    content = content if isinstance(content, bytes) else content.encode()
    records = read_records(as_text(io.BufferedReader(io.BytesIO(content))))
    return [(r.line, r.value.code if isinstance(r.value, Refusal) else r.value) for r in records]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_as_people_save_them_read_like_clean_ones(layout):
    text, lines = LAYOUTS[layout]
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"):
        for ending in ("\n", "\r\n", "\r"):
            content = text.replace("\n", ending).encode(encoding)
            assert read(content) == list(zip(lines, RECORDS, strict=True))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("broken", ['"n": oops', '"n" 1', '"n": 1,'])
def test_a_broken_record_is_reported_by_its_line_and_costs_no_other(layout, broken):
    text, lines = LAYOUTS[layout]
    expected = [RECORDS[0], "invalid_json", RECORDS[2]]
    assert read(text.replace('"n": 1', broken)) == list(zip(lines, expected, strict=True))


def test_a_line_cut_anywhere_costs_no_other():
    for length in range(1, len(LINES[0])):
        found = read("\n".join([LINES[0][:length], *LINES[1:]]))
        assert found == [(1, "invalid_json"), (2, RECORDS[1]), (3, RECORDS[2])]


def test_each_other_fault_has_its_own_error():
    lines = [b"words", b"42", b"[1]", b'{"a":' + b"[" * 5000]
    lines += [b'{"a": 1' + b"0" * 5000 + b"}", b'{"a": "' + b"x" * 5_000_000 + b'"}', b"{}"]
    codes = ["invalid_json", "invalid_record", "invalid_record", "too_deep"]
    assert read(b"\n".join(lines)) == list(enumerate([*codes, "invalid_json", "too_large", {}], 1))


def test_bytes_that_are_not_text_get_one_error_and_are_never_guessed_at():
    assert read(b'{}\n{"a": "caf\xe9"}\n{}') == [(1, "invalid_encoding")]


def test_a_cut_array_is_not_taken_for_a_whole_one():
    assert read(f"[\n{LINES[0]},\n") == [(2, RECORDS[0]), (3, "invalid_json")]


def test_a_file_larger_than_the_window_loses_nothing():
    records = [{"n": n, "text": "x" * (n * 4001 % 200_000)} for n in range(60)]
    for text in (json.dumps(records), "\n".join(map(json.dumps, records))):
        assert read(text) == list(enumerate(records, 1))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text('{}[]",:\\ \na1', max_size=30))
def test_any_text_is_read_to_its_end(text):
    lines = [line for line, _ in read(text)]
    assert len(lines) <= len(text) + 1
    assert all(line >= 1 for line in lines)
