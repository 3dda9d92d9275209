"""Which lines of a command's output say what went wrong. The outputs are made up."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairgora_common.error_lines import MAX_LINE, MAX_LINES, telling_lines, telling_part

CASES = {
    'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    fail("not found")\n'
    "KeyError: 'id'\nmake: *** [all] Error 1": ["KeyError: 'id'"],
    "E       ValueError: no unit\nE       Use -v to get more diff\n"
    "FAILED t.py::test_a - ValueError: no...\n== 1 failed in 0.1s ==": [
        "E       ValueError: no unit"
    ],
    "error: could not load\n\nCaused by:\n  the index is damaged\n": [
        "error: could not load",
        "Caused by: the index is damaged",
    ],
    "RuntimeError: \n    A child was started before the\n    parent was ready.\n    Read on.": [
        "RuntimeError: A child was started before the parent was ready."
    ],
    "2026-01-02 10:11:12,345 ^[[31mfatal^[[0m: bad object\r\n": ["fatal: bad object"],
    "a.c:1: warning: unused x\nmain.c:(.text+0x5): undefined reference to `f'\ncollect2: x": [
        "main.c:(.text+0x5): undefined reference to `f'"
    ],
    "error[E0382]: moved\nFor more information about this error, try `rustc --explain E0382`.": [
        "error[E0382]: moved"
    ],
    **{
        f"Started.\n{line}\nDone.": [line]
        for line in (
            "/usr/bin/ld: b.o:(.bss+0x0): multiple definition of `n'",
            "ScopeMismatch: A session fixture asked for a function one.",
            "ci/check.sh: line 4: [: =: unary operator expected",
        )
    },
    "Exit code 1": [],
    "✓ shows an error: message\nok 2 - cannot fail\nBuilt with 0 errors\nINFO retry failed": [],
}


@pytest.mark.parametrize(("output", "lines"), CASES.items())
def test_the_telling_lines(output, lines):
    assert telling_lines(output) == lines
    assert telling_lines("\n".join(lines)) == lines  # the server reads what the hook sends


def test_one_error_is_found_amid_many_of_one_shape():
    noise = "".join(f"ERROR retry {number} failed at /srv/{number}\n" for number in range(1200))
    output = f"{noise}fatal: the disk is full\n{noise}"
    assert telling_lines(output) == ["ERROR retry 0 failed at /srv/0", "fatal: the disk is full"]
    assert "fatal: the disk is full" in telling_part(output, 2000)


@settings(max_examples=100)
@given(st.lists(st.text() | st.sampled_from(["error: ", "\n", "Caused by:\n", "x" * 500])))
def test_any_output_gives_few_short_lines(pieces):
    output = "".join(pieces)
    lines = telling_lines(output)
    assert len(lines) <= MAX_LINES
    assert all(len(line) <= MAX_LINE and "\n" not in line for line in lines)
    assert len(telling_part(output, 300)) <= 300
