import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairgora_common.titles import MAX_TITLE, after_title, excerpt_of, title_of, without_code_marks


@pytest.mark.parametrize(
    "title",
    [
        "Approx. 30% of requests fail.",
        "Dates in U.S. format break the import.",
        "Two steps: 1. stop it, 2. start it.",
        "Run `git add . && git commit -m 'Done. Really'` first.",
        "Run git add . && git commit first.",
        'It says "Failed. Try again" at start.',
        "Pools, caches etc. leak, e.g. in Celery.",
        "Upgrade to Python 3.",
        "J. Doe's patch breaks the build.",
        "The parser is written in C.",
        "2. Implement as shell scripts.",
        "Is $? always zero?",
        "Deleting build/*.o and dist/*.so helps!",
        "npm ERR! code ERESOLVE stops every install.",
        "迁移卡住了。",
    ],
)
def test_a_title_is_the_first_sentence(title):
    front = f"{title} Then we fixed it."
    assert (title_of(front), after_title(front)) == (title, "Then we fixed it.")


@pytest.mark.parametrize(
    ("front", "title", "rest"),
    [
        ("## Pool **timeout**\nIt hangs.", "Pool timeout", "It hangs."),
        ("Pool timeout\n====\nIt hangs.", "Pool timeout", "It hangs."),
        ("**It hangs.** Badly.", "It hangs.", "Badly."),
        ("It hangs\nat night. Badly.", "It hangs at night.", "Badly."),
        ("Add this:\n```\na.\n```", "Add this:", "```\na.\n```"),
        ("Clean up\nrm  *a* b", "Clean up", "rm  *a* b"),
        ("The recipe:\n\n\tcc a.c", "The recipe:", "\tcc a.c"),
        ("See [the docs](https://x.test/a). More.", "See the docs.", None),
        ("1. Stop the worker.\n2. Start it.", "1. Stop the worker.", None),
        ("> - It hangs. Badly.", "It hangs.", None),
        ("```\nKeyError: 'a'\n```\nIt hangs.", "`KeyError: 'a'`", None),
        ("Use `cut -d'  '`. More.", "Use `cut -d' '`.", None),
        ("Mind the sign. > out.txt empties it.", "Mind the sign.", None),
        ("Run `" + "a" * 200 + "`.", "Run `" + "a" * 133 + "…`", None),
    ],
)
def test_a_title_shows_no_markdown_and_takes_nothing_from_the_page(front, title, rest):
    assert (title_of(front), after_title(front)) == (title, rest or front)


def test_an_excerpt_is_the_text_alone():
    text = (
        "## Why\n> It is **slow**, see [this](https://x.test).\n- rm *.o *.a\n\n---\n"
        "| a | b |\n|-|-|\n| 1 | 2 |\n```sh\nmake *x*\nmore\n```\nEnd of `a*b*`."
    )
    line = "Why It is slow, see this. rm *.o *.a a · b 1 · 2 `make *x*` … End of `a*b*`."
    assert excerpt_of(text, 200) == line
    assert excerpt_of(text, 20) == "Why It is slow…"
    assert without_code_marks("Run `a` now.") == "Run a now."
    assert without_code_marks("kill `cat pid`") == "kill `cat pid`"


@given(st.lists(st.sampled_from([*"\n\t `*.>#-|\x02\x03", "```", "1. ", "word " * 9])).map("".join))
def test_any_text_has_a_short_title_of_one_line(text):
    for line, length in ((title_of(text), MAX_TITLE), (excerpt_of(text, 30), 30)):
        assert len(line) <= length
        assert "\n" not in line
    assert text.endswith(after_title(text))
