"""Recognising another incident of the problem that a Card quotes. All Cards here are made up."""

import pytest

from pairgora_common.symptoms import Output, Symptom, quoted_symptoms

UNGROUPED = 'ERROR: column "{}" must appear in the GROUP BY clause or be used in an aggregate'
ABORTED = "current transaction is aborted, commands ignored until end of transaction block"


def recognises(quote, fix, output):
    symptoms = quoted_symptoms(f"It failed with `{quote}`.", {"fix": fix})
    assert symptoms
    return any(Output(output).holds(Symptom(text)) for text in symptoms)


@pytest.mark.parametrize(
    ("message", "ours", "theirs"),
    [
        (UNGROUPED, "orders.total", "u.name"),
        ("error[E0382]: borrow of moved value: '{}'", "order", "names"),
        ("fatal: The current branch {} has no upstream branch", "feature/cart", "hotfix"),
        ("AttributeError: '{}' object has no attribute 'assertEquals'", "CartTest", "Login"),
    ],
)
def test_a_name_must_agree_only_if_the_card_explains_it(message, ours, theirs):
    quote, output = message.format(ours), message.format(theirs)
    assert recognises(quote, "Replace assertEquals.", output)
    assert not recognises(quote, f"Replace assertEquals in {ours}.", output)


@pytest.mark.parametrize(
    ("message", "ours", "theirs"),
    [
        ("ModuleNotFoundError: No module named '{}'", "yaml", "requests"),
        ("ImportError: cannot import name '{}' from 'werkzeug.urls'", "url_quote", "secure"),
        ("error: the deployment manifest lacks the secret '{}'", "MAIL_KEY", "BANK_KEY"),
        ("{}: rounded totals differ between ledger and invoice", "test_refund", "test_tax"),
    ],
)
def test_a_name_that_tells_problems_apart_must_agree_unexplained(message, ours, theirs):
    assert not recognises(message.format(ours), "Pin Werkzeug.", message.format(theirs))


def test_a_card_without_a_fix_keeps_its_names():
    assert not recognises(UNGROUPED.format("orders.total"), "", UNGROUPED.format("u.name"))


def test_a_prefix_is_needed_only_if_the_card_explains_it():
    quote, output = f"psycopg2.errors.InFailedSqlTransaction: {ABORTED}", f"ERROR:  {ABORTED}"
    assert recognises(quote, "Roll back first.", output)
    assert not recognises(quote, "Turn on autocommit in psycopg2.", output)


def test_a_last_sentence_with_only_the_incidents_names_is_not_needed():
    error = "fatal: the ledger refuses unsigned batches from remote branches."
    assert recognises(f"{error} Sign 'march' first.", "Set a key.", error)


def test_the_card_whose_names_agree_fits_best():
    output = Output(UNGROUPED.format("u.name"))

    def fit(column):
        texts = quoted_symptoms(f"`{UNGROUPED.format(column)}`", {"fix": "Group by it."})
        return max(output.fit(one) for one in map(Symptom, texts) if output.holds(one))

    assert fit("u.name") > fit("orders.total")


@pytest.mark.parametrize("words", ["on every start", "whenever we deploy"])
def test_an_error_in_prose_ends_where_the_author_says_how_often(words):
    error = "TypeError: ledger.seal is not a function"
    assert quoted_symptoms(f"We got {error} {words}.", {}) == [error]
