import pytest

from pairgora_client.history.episodes import MAX_EVENTS, episodes_in
from pairgora_client.history.slips import Remedy, slip_reason
from tests.client.history.transcripts import Piped, Said, Wrote, events_of

STALE = "ImportError: cannot import name 'Refund' from 'generated'"
WRONG = "test_price.py:3: AssertionError: assert 1 == 5"
BUILD = "AttributeError: cython_sources"


def overcome(*steps):
    return [episode for episode in episodes_in(events_of(steps)) if episode.passed]


def worthwhile(*steps):
    return [one.lines.shown for one in overcome(*steps) if not slip_reason(one, Remedy(one))]


@pytest.mark.parametrize(
    ("failed", "passed", "is_same_job"),
    [
        ("pip install pyyaml==6.0", "pip install 'pyyaml==6.0.2'", True),
        ("pip install psycopg2", "pip install psycopg2-binary", True),
        ("npm i left-pad@1", "npm i left-pad@^1.3 --legacy-peer-deps", True),
        ("pytest -x tests/test_a.py", "cd api && uv run python -m pytest 2>&1 | tail -3", True),
        ("python app.py", "DEBUG='a b' timeout 60 .venv/bin/python3.12 app.py", True),
        ("cargo build", "cargo build --features tls", True),
        ("gcc main.c", "gcc main.c util.c", True),
        ("make", "make codegen", False),
        ("make test", "make", False),
        ("pytest -q", "pytest -q tests/test_other.py", False),
        ("pip install pyyaml==6.0", "pip install cython", False),
        ("npm run build", "npm run lint", False),
        ("cat missing.txt", "cat missing.txt", False),
    ],
)
def test_which_pass_counts_for_a_failure(failed, passed, is_same_job):
    assert bool(overcome((failed, "cannot build psycopg2"), passed)) == is_same_job


@pytest.mark.parametrize(
    "steps",
    [
        [("make test", STALE), "cat Makefile", "make codegen", "make test"],
        [("make test", STALE), Wrote("AGENTS.md"), "make codegen && make test"],
        [("pip install pyyaml==6.0", BUILD), "pip install pyyaml==6.0.2"],
        [("g++ a.cpp", "undefined reference to fmt::print"), "g++ a.cpp -lfmt && ./a.out"],
        [Piped("make 2>&1 | tail", STALE), "make codegen", Piped("make 2>&1 | tail", "0 errors")],
        [Wrote("test_a.py"), ("pytest", WRONG), Wrote("a.py"), ("pytest", WRONG), "TZ=UTC pytest"],
        [("pytest", STALE), "echo 'pythonpath = src' >> pytest.ini", "pytest"],
        [("python a.py", f"a.py:1: {STALE}"), Wrote("a.py"), "python a.py", Said("Gone since 2.0")],
    ],
)
def test_a_fix_that_others_would_need_is_worthwhile(steps):
    assert len(worthwhile(*steps)) == 1


@pytest.mark.parametrize(
    "steps",
    [
        [("pytset", "bash: pytset: command not found"), ("pytest -z", "usage: pytest"), "pytest"],
        [("npm run tets", 'Missing script: "tets"'), "npm run test"],
        [("npm test", "no package.json"), "cd web && npm test"],
        [("npm test", "timed out"), "sleep 5", "npm test --verbose"],
        [("pytest", WRONG), Wrote("price.py"), "pytest --tb=short && git push"],
        [*[("pytest", WRONG), Wrote("price.py"), "ruff check ."] * 4, "pytest"],
        [Wrote("a.ts"), ("tsc", "b.ts: no export 'x'"), Wrote("b.ts"), "npm run lint", "tsc"],
        [
            "cat > a.py <<'END'\nif x | y\nEND",
            ("python a.py", "a.py: bad"),
            "sed -i s/y/y:/ a.py",
            "python a.py",
        ],
        [("python -c 'import jsno'", "No module named 'jsno'"), "python -c 'import json'"],
        [("git commit -m x", "nothing added to commit"), "git add . && git commit -m x"],
        [("prettier --check .", "[warn] a.js"), "prettier --write ."],
    ],
)
def test_a_slip_is_overcome_but_not_worthwhile(steps):
    assert overcome(*steps)
    assert worthwhile(*steps) == []


def test_each_failure_on_the_way_to_a_pass_has_its_own_fix():
    first, second = overcome(
        ("make test", STALE),
        "make clean",
        ("make test", "no such folder: build"),  # a wrong turn
        "make prepare",
        ("make test", STALE),
        "make codegen",
        ("make test", WRONG),
        Wrote("price.py"),
        "make test",
    )
    assert (first.lines.shown, len(first.runs), first.seconds) == ((STALE,), 2, 60)
    assert [step.text for step in Remedy(first).steps] == ["make codegen"]
    assert (second.lines.shown, second.files_changed) == ((WRONG,), ["/shop/price.py"])


def test_the_lines_are_those_that_the_pass_does_not_print():
    usual = "\n".join(f"error budget of service{name} is fine" for name in "abcdefghijkl")
    failed = f"started at 10:00:01\n{usual}\nKatalog ist veraltet"
    passed = Piped("./check", f"started at 10:07:44\n{usual}")
    assert worthwhile(("./check", failed), "./catalogue", passed) == [("Katalog ist veraltet",)]


def test_the_same_failure_behind_a_pipe_is_no_pass():
    failed = ("./check", "Katalog ist veraltet\nAbbruch")
    assert overcome(failed, "./catalogue", Piped("./check | tail -1", "Abbruch")) == []
    assert overcome(failed, Piped("./check | head -1", "Katalog ist veraltet")) == []


def test_an_error_that_passing_tests_log_is_no_failure():
    passed = Piped("pytest | tail", "ERROR retrying, as this test intends\n3 passed in 0.1s")
    assert worthwhile(("pytest", STALE), "make codegen", passed) == [(STALE,)]


def test_a_pass_long_after_the_failure_does_not_count():
    assert overcome(("make", STALE), *[Wrote("a.py")] * MAX_EVENTS, "make") == []
