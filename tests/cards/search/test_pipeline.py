"""Which words find a Card, and which find nothing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cards.search import catch_up, find_similar
from tests.cards.search.conftest import FRONTS

ASYNC_ERROR = "django.core.exceptions.SynchronousOnlyOperation"
FINDS = {
    "Linking c++ code fails": ["c++", "C++17"],
    "Records in c# compare by value": ["c#"],
    "The pre-commit hook skips staged files": ["pre-commit", "precommit"],
    "Upgrading node.js breaks the addon": ["node.js", "NodeJS"],
    "The simulator won't boot": ["won't", "won’t"],
    "Too many open descriptors": ['"open', "(open OR", "open*"],
    "A std::vector invalidates its iterators": ["std::vector"],
    "Adding a NOT NULL column": ["NOT"],
    f"A view raises {ASYNC_ERROR}": [
        "SynchronousOnlyOperation",
        "synchronousonlyoperation",
        "SynchronusOnlyOperation",
        ASYNC_ERROR,
    ],
    "The compiler reports TS2345": ["TS2345", "I keep getting ts2345 whenever my colleague saves"],
    "Kubernetes evicts the pod": ["kuberntes", "kubernetse", "kubernetess pod", "cubernetes"],
    "升级后数据库迁移失败": ["迁移", "数据库迁移为什么失败", "库"],
    "배포가 실패했습니다": ["배포", "배포를"],
    "重启nginx之后": ["nginx", "ＮＧＩＮＸ", "ngnix"],
    "デプロイ後にキャッシュが消える": ["キャッシュ", "ｷｬｯｼｭ"],
    "Le déploiement échoue": ["DEPLOIEMENT", "echoue"],
}


def test_each_query_finds_its_card_first(shelf):
    shelf.add_many(FINDS)
    firsts = {
        focus: [card.front for card in shelf.seek(focus)[:1]]
        for focuses in FINDS.values()
        for focus in focuses
    }
    assert firsts == {focus: [front] for front, focuses in FINDS.items() for focus in focuses}


def test_languages_that_differ_by_a_sign_stay_apart(shelf):
    plus, sharp, plain = shelf.add_many(["Linking c++", "Linking c#", "Linking C"])
    assert [shelf.seek(focus) for focus in ("c++", "c#", "c")] == [[plus], [sharp], [plain]]


def test_all_that_a_card_shows_is_searched(shelf):
    ref = {"title": "Zookeeper manual", "url": "https://example.org/quorum"}
    card = shelf.add("Leader election", "Raise tickTime.", tags=["consensus"], refs=[ref])
    for focus in "ticktime", "consensus", "zookeeper", "quorum":
        assert shelf.seek(focus) == [card]


def test_terms_are_ored_and_ranked(shelf):
    both, one = shelf.add_many(["Varnish purges memcached", "Varnish purges sessions"])
    assert shelf.seek("varnish memcached") == [both, one]
    assert set(shelf.seek("varnish haproxy")) == {both, one}


@pytest.mark.parametrize(
    ("front", "last_line"),
    [
        ("SynchronousOnlyOperation in a consumer", f"{ASYNC_ERROR}: use a thread or sync_to_async"),
        ("Too many open files", "OSError: [Errno 24] Too many open files"),
    ],
)
def test_a_long_stack_trace_finds_its_card(shelf, front, last_line):
    card = shelf.add(front)
    shelf.add("Another crash", 'Traceback: File "/srv/app/module1.py", line 1, in step1(request)')
    frames = "".join(
        f'  File "/srv/app/module{n}.py", line {n}, in step{n}\n    return step{n + 1}(request)\n'
        for n in range(300)
    )
    focus = f"Traceback (most recent call last):\n{frames[:19_800]}\n{last_line}"
    assert shelf.seek(focus)[0] == card


@pytest.mark.parametrize(
    "focus",
    [
        "sourdough",
        "How do I keep my sourdough starter alive when I am out of the house?",
        "My bread is dense\nIt never rises, and after an hour in the oven it is still wet.",
        "红烧肉怎么做",
        "?!",
        "",
    ],
)
def test_an_off_topic_query_finds_nothing(bare, focus):
    bare.add_many(FRONTS, "It is what we saw when I ran it, and how to keep it out of the way.")
    assert bare.seek(focus) == []


def test_the_only_card_of_a_new_site_is_found(bare):
    assert bare.seek("redis") == []
    card = bare.add(FRONTS[0])
    assert bare.seek("redis") == [card]
    assert bare.seek("Why do my workers lose their Redis connection at peak traffic?") == [card]
    assert bare.seek("sourdough under a towel") == []


def test_a_word_that_every_card_holds_still_finds_them(shelf):
    shelf.add_many(f"Android crash {n}" for n in range(250))
    assert len(shelf.seek("android", limit=200)) == 200


def test_the_tool_suggests_an_open_question_when_nothing_is_found(owner):
    owner.store()
    reply = owner.call("seek", envelope={"focus": "sourdough starter"})
    assert reply["results"] == []
    assert "open_question" in reply["next"]


def test_any_text_can_be_stored_and_sought(bare):
    @settings(max_examples=12)
    @given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=60), st.text())
    def check(front, other):
        card = bare.add(f"{front} zeppelin", tags=[front])
        find_similar(None, card)
        bare.seek(other, context=[other], boost_tags=[other], session_text=other, tags=[other])
        assert card in bare.seek(f"{front} zeppelin", limit=200)

    check()
    catch_up()
    assert bare.seek("zeppelin")


def test_a_card_without_any_term_does_no_harm(bare):
    card = bare.add("🙂")
    catch_up()
    assert (bare.seek("🙂"), bare.seek("redis"), find_similar(None, card)) == ([], [], [])
