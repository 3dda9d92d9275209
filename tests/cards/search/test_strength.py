"""How sure seek is, from errors as tools print them. The Cards and outputs are made up."""

import pytest

from cards.search import find_similar, matching_spans

ALIAS = "AttributeError: module 'numpy' has no attribute 'float'"
QUOTED = {
    "alias": ALIAS,
    "gl": "ImportError: libGL.so.1: cannot open shared object file: No such file or directory",
    "pg": "bash: pg_config: command not found",
    "port": "Error: listen EADDRINUSE: address already in use :::3000",
    "wheel": "ERROR: Could not build wheels for lxml, which is required to install projects",
    "http": "AxiosError: Request failed with status code 413",
    "key": "git@example.org: Permission denied (publickey).",
    "heap": "java.lang.OutOfMemoryError: Metaspace is exhausted by the class loader",
    "header": "fatal error: Python.h: No such file or directory",
    "crlf": "/bin/sh: ./run.sh: /bin/bash^M: bad interpreter: No such file or directory",
    "cursor": 'OperationalError: cursor "_django_curs_1402_sync_1" does not exist',
    "busy": "cp: cannot create regular file './server': Text file busy",
    "scope": "ReferenceError: require is not defined in ES module scope",
    "cmake": "CMake 3.30 or higher is required",
    "missing": "ls: cannot access 'dist/app': No such file or directory",
}
FRAMES = '  File "/srv/shop/prices.py", line 12, in load\n    raise AttributeError(name)\n'
SAME = [
    ("alias", f"Traceback (most recent call last):\n{FRAMES}{ALIAS}"),
    ("alias", f"test_a.py F\n    def test_a():\n>       load()\nE       {ALIAS}.\n1 failed in 2s"),
    ("alias", f"The loader crashes since the upgrade\n{FRAMES}{ALIAS}"),
    ("alias", ALIAS.partition(": ")[2]),
    *(
        ("alias", ALIAS.replace("AttributeError", f"{start}[1m{start}[31mAttributeError{start}[0m"))
        for start in ("\x1b", "\\x1b", "\\u001b", "^[", "")
    ),
    ("gl", f"2026-01-02T03:04:05.678Z web-1  | {QUOTED['gl']}\n2026-01-02T03:04:06Z web-1  | bye"),
    ("cursor", 'psycopg.OperationalError: cursor "_django_curs_77_sync_3" does not exist'),
    ("pg", "Exit code 127\n./configure: line 4: pg_config: command not found"),
    (
        "port",
        "> start\nError: listen EADDRINUSE: address already in use 127.0.0.1:8080\n  at x (a:1)",
    ),
    ("key", "git@example.org: Permission denied (publickey).\nfatal: Could not read from remote"),
    (
        "heap",
        f"a.BootException: no start\n\tat a.B.c(B.java:1)\nCaused by: {QUOTED['heap']}\n\t... 9",
    ),
    ("header", "src/_ext.c:14:10: fatal error: Python.h: No such file or directory\n   14 | #inc"),
    ("crlf", "bash: ./deploy: /usr/bin/python3^M: bad interpreter: No such file or directory"),
    ("busy", "cp: cannot create regular file '/opt/shop/server': Text file busy"),
    (
        "cmake",
        "CMake Warning (dev) in CMakeLists.txt:\n  No project() command is present in the file.\n"
        "This warning is for project developers, and may be switched off by a flag.\n"
        "CMake Error at CMakeLists.txt:1 (cmake_minimum_required):\n"
        "  CMake 3.28 or higher is required.  You are running version 3.25.1",
    ),
    ("alias", "INFO step 1 done\n" * 6000 + ALIAS + "\nINFO cleaning up /tmp/a" * 4000),
]
OTHER = [
    ALIAS.replace("float", "trapz"),
    ALIAS.replace("numpy", "scipy"),
    "module 'numpy' has no attribute 'trapz'",
    "numpy has no attribute trapz",
    f"The loader crashes since the upgrade\n{ALIAS.replace('float', 'trapz')}",
    QUOTED["gl"].replace("libGL", "libssl"),
    QUOTED["pg"].replace("pg_config", "terraform"),
    QUOTED["wheel"].replace("lxml", "pillow"),
    QUOTED["http"].replace("413", "401"),
    QUOTED["header"].replace("Python.h", "zlib.h"),
    QUOTED["scope"].replace("require", "module"),
    "bash: ./deploy: /usr/bin/python3: bad interpreter: No such file or directory",
    "ls: cannot access 'build/reports': No such file or directory",
    "mkdir: cannot create directory '/opt/a': Permission denied",
]


@pytest.fixture
def cards(bare):
    return {
        name: bare.add(f'It stopped with "{line}". We found the cure.')
        for name, line in QUOTED.items()
    }


def test_the_card_that_quotes_the_line_is_the_only_result_and_strong(bare, cards):
    found = {f[:200]: [one for one in bare.matches(f) if one[1] != "related"] for _, f in SAME}
    assert found == {focus[:200]: [(cards[name], "strong")] for name, focus in SAME}


def test_another_name_or_a_stock_phrase_is_never_strong(bare, cards):
    assert [focus for focus in OTHER if bare.find(focus, min_match="strong")] == []


def test_a_bare_verdict_is_never_strong(bare):
    bare.add('The build said "Error: Process completed with exit code 1." and `make: *** Error 2`')
    for focus in (
        "Exit code 1",
        "Error: Process completed with exit code 1.",
        "make: *** [a] Error 2",
    ):
        assert bare.seek(focus, min_match="strong") == []


@pytest.mark.parametrize("code", ["ERR_OSSL_EVP_UNSUPPORTED", "TS2345", "ORA-00942", "EADDRINUSE"])
def test_an_error_code_alone_is_strong_for_the_few_cards_that_quote_it(shelf, code):
    card = shelf.add("The build stops", given_symptoms=[f"bundler gave up: {code} in the loader"])
    shelf.add(f"{code.replace('_', ' ')}X is another code")
    assert shelf.matches(f"'{code}'", min_match="strong") == [(card, "strong")]
    shelf.add_many(["Another build stops"] * 5, form_fields={"fix": f"Look out for {code} too."})
    assert shelf.seek(code, min_match="strong") == []


def test_a_result_says_which_words_it_has_and_lacks(bare, cards):
    (result, *_) = bare.find(ALIAS.replace("float", "trapz"))
    assert (result.card, result.match) == (cards["alias"], "related")
    assert ("numpy" in result.matched, result.missing) == (True, ["trapz"])


def test_an_ellipsis_stands_for_a_name(bare):
    card = bare.add(
        "It was renamed.", given_symptoms=["'…' object has no attribute 'assertEquals'"]
    )
    error = "AttributeError: 'CartTest' object has no attribute 'assertEquals'"
    assert bare.matches(error) == [(card, "strong")]
    assert bare.seek(error.replace("Equals", "Regexp"), min_match="strong") == []


def test_the_quote_comes_before_a_trusted_card_with_the_same_words(bare):
    bare.add("Numpy float attribute: a module has no AttributeError", verified=True)
    card = bare.add(f"We upgraded several libraries one evening, and later got {ALIAS}")
    assert bare.matches(ALIAS)[0] == (card, "strong")


def test_min_match_filters_and_words_alone_remove_no_result(shelf):
    exact = shelf.add("Varnish serves stale product pages")
    near = shelf.add("Varnish serves stale product images and fonts from an old cache node")
    far = shelf.add("Varnish product logs rotate")
    assert shelf.matches(exact.front) == [(exact, "strong"), (near, "related"), (far, "weak")]
    assert shelf.seek(exact.front, min_match="strong") == [exact]
    (weak,) = (one for one in shelf.find("varnish logs haproxy stalls") if one.card == far)
    assert (weak.match, weak.matched, weak.missing) == ("weak", [], [])
    assert shelf.seek("varnish logs haproxy stalls", min_match="related") == []


def test_a_question_is_strong_only_once_it_has_an_answer(bare):
    question = bare.add(f"Why {ALIAS}?", card_type="open_question")
    assert bare.matches(ALIAS) == [(question, "related")]
    answer = bare.add("Use the builtin.", in_response_to=question)
    assert bare.matches(ALIAS) == [(question, "strong"), (answer, "strong")]


def test_similar_has_the_same_judgement(shelf):
    twin, card = shelf.add_many(["Varnish serves stale product pages"] * 2)
    assert [(one.card, one.match) for one in find_similar(None, card)] == [(twin, "strong")]


def test_a_card_for_other_versions_ranks_lower_and_is_never_strong(bare):
    new = bare.add(ALIAS, applies_to=["numpy >=1.24"])
    old = bare.add(ALIAS, applies_to=["numpy <1.24"], verified=True)
    for version, order in ("NumPy==2.1.0", [new, old]), ("numpy@v1.19", [old, new]):
        found = bare.find(ALIAS, versions=[version])
        assert [one.card for one in found] == order
        assert [(one.applies, one.match) for one in found] == [("yes", "strong"), ("no", "related")]
    assert bare.seek(ALIAS, versions=["numpy 2.1"], limit=1) == [new]
    assert {one.applies for one in bare.find(ALIAS)} == {"unknown"}


@pytest.mark.parametrize(
    "focus", ["flumpy 3.12", "flumpy-3.12.1", "flumpy==3.12.1", "Flumpy v3.12"]
)
def test_a_version_in_the_text_finds_its_card_first(bare, focus):
    card, _ = bare.add_many(["Flumpy 3.12.1 hangs at start", "Flumpy 3.9.7 hangs at start"])
    assert bare.seek(focus)[0] == card


@pytest.mark.parametrize(
    ("text", "focus", "marked"),
    [
        (
            "The migrations fail in TableView",
            "the migration of a table",
            ["migrations", "TableView"],
        ),
        ("Die Datenbankverbindung bricht ab", "Verbindung zur Datenbank", ["Datenbankverbindung"]),
        ("升级后数据库迁移失败", "数据库", ["数据库"]),
    ],
)
def test_matching_words_are_marked_in_any_form(text, focus, marked):
    assert [text[start:end] for start, end in matching_spans(text, focus)] == marked
