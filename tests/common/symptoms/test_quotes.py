"""The symptoms of a Card that gives none. All Cards here are made up."""

import pytest

from pairgora_common.card_schema import MAX_SYMPTOM, MAX_SYMPTOMS
from pairgora_common.symptoms import Output, Symptom, quoted_symptoms

ERROR = "TypeError: ledger.seal is not a function"


@pytest.mark.parametrize(
    "front",
    [
        f"It failed with `{ERROR}`. Run `npm install ledger@2` and set `ledger.mode = 2`.",
        f'It failed with "{ERROR}", so we upgraded.',
        f"Es kam „{ERROR}“.",
        f"It failed with {ERROR}. We upgraded.",
        f"{ERROR} when the nightly job runs",
        f"It failed:\n\n    {ERROR}\n        at close (/srv/app/books.js:3:9)\n",
        f"It failed:\n```console\r\n$ npm start\r\n{ERROR}\r\n```\r\nWe upgraded.",
        f"It failed. {{code}}{ERROR}{{code}}",
    ],
)
def test_an_error_is_found_however_it_is_quoted(front):
    assert quoted_symptoms(front, {}) == [ERROR]


@pytest.mark.parametrize(
    "text",
    [
        "The job was slow, and it's now fast.",
        "Set `DATABASE_URL`, call `ledger.seal(batch)` and catch `ValidationError`.",
        "Run `git push origin main` or `alembic upgrade --sql head`.",
        "```python\nledger.seal(batch)\nfor each in batch: pass\n```",
        "```\nconst ledger = open();\nledger.seal(batch);\n```",
        "Use `{ backgroundColor }` and `ti build -p ios`.",
        "```js\nseal();\n// Error: the ledger is sealed\n```",
        "```\n$ make codegen\n$ make\n```",
    ],
)
def test_prose_names_commands_and_code_are_no_symptoms(text):
    assert quoted_symptoms("A slow job.", {"problem": text, "fix": f"`{ERROR}`"}) == []


def test_a_line_that_says_little_needs_its_neighbours():
    block = "CartTest::testRefund\nFailed asserting that two strings are equal."
    front = "It broke with `Failed asserting that two strings are equal.`"
    assert quoted_symptoms(front, {"problem": f"```\n{block}\n```"}) == [block]


def test_a_marked_error_is_a_symptom_without_the_log_around_it():
    block = f"Exporting tables\n{ERROR}\nerror: command failed"
    assert quoted_symptoms("It broke.", {"problem": f"```\n{block}\n```"}) == [block, ERROR]


def test_a_short_quote_of_a_fuller_one_is_left_out():
    full = "AttributeError: 'DataFrame' object has no attribute 'append'"
    assert quoted_symptoms("We got \"has no attribute 'append'\".", {"problem": full}) == [full]


def test_the_examples_own_names_are_left_open_and_no_others():
    front = "\"AttributeError: 'CartTests' object has no attribute 'assertEquals'\" on 3.12."
    fields = {"repro": "class CartTests(TestCase): ...", "fix": "Replace assertEquals."}
    assert quoted_symptoms(front, fields) == [
        "AttributeError: '…' object has no attribute 'assertEquals'"
    ]
    assert quoted_symptoms(
        "`fatal: The current branch fix/cart has no upstream branch`",
        {"repro": "git switch fix/cart"},
    ) == ["fatal: The current branch … has no upstream branch"]
    missing = "KeyError: 'DATABASE_URL'"
    assert quoted_symptoms(missing, {"repro": "DATABASE_URL = env['DATABASE_URL']"}) == [missing]


def test_an_example_that_repeats_the_error_makes_none_of_its_names_the_authors():
    error = "fatal: repository 'Team Gallery' was withdrawn by its curator"
    assert quoted_symptoms(f"`{error}`", {"repro": f"Clone it: {error}"}) == [error]


def test_a_remark_after_the_name_that_the_card_is_about_is_dropped():
    error = "NameError: name 'ledger_url' is not defined"
    assert quoted_symptoms(f"`{error} (most likely a typo)`: set ledger_url.", {}) == [error]


def test_the_file_that_a_compiler_was_at_is_left_open():
    error = ":5:10: fatal error: Python.h: No such file or directory"
    assert quoted_symptoms(f"`src/fast.c{error}`", {}) == [f"src/…{error}"]


def test_names_that_the_card_lists_together_are_each_recognised():
    front = "\"module 'numpy' has no attribute 'float'\": np.float and np.int are gone."
    assert quoted_symptoms(front, {}) == [
        "module 'numpy' has no attribute 'float'",
        "module 'numpy' has no attribute 'int'",
    ]


def test_a_guess_at_what_was_meant_is_dropped():
    error = "NameError: name 'unicode' is not defined."
    assert quoted_symptoms(f"`{error} Did you mean: 'encode'?`", {}) == [error]


def test_a_code_counts_in_quotes_and_else_only_as_the_last_resort():
    assert quoted_symptoms("Node 17 gives ERR_OSSL_EVP_UNSUPPORTED.", {}) == [
        "ERR_OSSL_EVP_UNSUPPORTED"
    ]
    assert quoted_symptoms(f"`{ERROR}`, and no ERR_REQUIRE_ESM.", {}) == [ERROR]
    assert quoted_symptoms(f"`{ERROR}` with `ERR_LEDGER`.", {}) == [ERROR, "ERR_LEDGER"]


def test_long_and_many_quotes_stay_within_the_limits_and_still_match():
    line = "fatal: " + "ledger rejected batch " * 200
    many = " ".join(f"`error: shard {name} is unsigned`" for name in "abcdefghijklmno")
    symptoms = quoted_symptoms(many, {"problem": f"```\n{line}\n```"})
    assert len(symptoms) == MAX_SYMPTOMS
    assert max(map(len, symptoms)) <= MAX_SYMPTOM
    assert Output(line).holds(Symptom(max(symptoms, key=len)))
