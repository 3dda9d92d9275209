import pytest

from cards.search.text.focus import FocusKind, is_raw_output, kind_of

TRACE = 'Traceback (most recent call last):\n  File "/srv/a.py", line 1\nKeyError: 1'
FOCUSES = {
    FocusKind.WRITTEN: [
        "redis",
        "How do I drain workers?",
        "[Android] Maps crash\nSince the upgrade the map closes at once.\n" + TRACE,
        "iOS: the picker is empty",
        "数据库迁移为什么失败",
    ],
    FocusKind.CAPTIONED: ["The loader crashes since the upgrade\n" + TRACE],
    FocusKind.OUTPUT: [
        TRACE,
        "fatal: not a git repository",
        "src/a.c:3:1: Fehler: unbekannter Typname",
        '{"level":"error","msg":"no route"}',
        "2026-03-01 10:00:00 worker stopped",
        "Makefile:5: *** missing separator.  Stop.",
        "npm error Missing script\nnpm error To see a list of the scripts, run this:",
        "cc -Wall -c main.c\nmain.c:1: undefined",
        "TAP version 13\n# Subtest: totals\n    ---\n    location: '/srv/a.js:3:1'",
    ],
}


@pytest.mark.parametrize("kind", FOCUSES)
def test_a_focus_is_told_by_the_shape_of_its_lines(kind):
    assert [focus for focus in FOCUSES[kind] if kind_of(focus) is not kind] == []


def test_output_under_one_line_is_raw_unless_somebody_composed_it():
    caption = "Linting the files of this branch"
    assert is_raw_output(f"{caption}\nfatal: no merge base")
    assert not is_raw_output(f"{caption}\n```\nfatal: no merge base\n```")
