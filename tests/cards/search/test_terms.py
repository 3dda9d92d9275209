import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cards.search.text import terms
from cards.search.text.terms import MAX_TERM, terms_of


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("c++ C# F#", ["c++", "c#", "f#"]),
        ("Objective-C++", ["object", "c++"]),
        ("page#top", ["page", "top"]),
        ("pre-commit", ["precommit", "pre", "commit"]),
        ("std::vector", ["stdvector", "std", "vector"]),
        ("won't Django's", ["wont", "django"]),
        ("HTTPServer getURLs", ["httpserver", "http", "server", "geturl", "get", "url"]),
        ("ERR_OSSL_EVP", ["errosslevp", "err", "ossl", "evp"]),
        ("TS2345 iOS", ["ts2345", "ts", "2345", "ios"]),
        ("v1.2.3.GA", ["1.2.3", "1.2", "ga"]),
        ("flumpy-3.12.1 python3.9", ["flumpi", "3.12.1", "3.12", "python", "3.9"]),
        ("重启nginx", ["重启", "重", "启", "nginx"]),
        ("배포가", ["배포", "포가", "배"]),
        ("हिन्दी", ["हिन्दी"]),
        ("___ -- ' 🙂", []),
    ],
)
def test_terms(text, expected):
    assert terms_of(text) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Café Straße Łódź", "cafe STRASSE lodz"),
        ("ＮＧＩＮＸ ｶﾞｲﾄﾞ", "nginx ガイド"),
        ("won’t", "WON'T"),
        ("migrations failing", "migration failed"),
        ("table_view", "TableView"),
        ("배포 ガイド é", unicodedata.normalize("NFD", "배포 ガイド é")),
    ],
)
def test_spellings_that_are_the_same(one, other):
    assert terms_of(one) == terms_of(other)


@settings(max_examples=300)
@given(st.text(st.characters() | st.sampled_from("aB1._-:'+# 迁ﾞ\u0301\ud800\x1c"), max_size=200))
def test_any_text_gives_terms_that_the_index_can_hold(text):
    for term in terms_of(text):
        assert term.split() == [term]
        assert "/" not in term  # which ends the prefix of a pair's own terms
        assert len(term.encode()) <= 4 * 3 * MAX_TERM


@settings(max_examples=40)
@given(st.text("aA1._-:'+#迁\u0316\u0301\u0f73\ufdfa", min_size=1, max_size=4))
def test_the_work_on_a_hostile_text_is_linear(unit):
    """Only normalising is not linear by construction, so it must get short pieces."""
    text = (unit * 20_000)[:20_000]
    assert max(map(len, terms._PIECE.findall(text))) <= 400
    assert "".join(terms._PIECE.findall(text)) == text
    assert sum(map(len, terms_of(text))) <= 20 * len(text)
