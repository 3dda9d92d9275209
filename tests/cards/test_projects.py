import pytest

from cards.models import Card, CardInterior
from tests.support.pages import human_of
from tests.support.samples import card

SHOP, BLOG = "github.com/acme/shop", "github.com/acme/blog"
ERROR = "ImportError: cannot import name 'OrderV2' from 'generated.models'"


def fix(text, **more):
    fields = {"problem": ERROR, "root_cause": "Stale code.", "repro": "make test", "fix": text}
    return card(f"The tests stop with `{ERROR}`.", form_fields=fields, tags=[], **more)


def seek(actor, project="", focus=ERROR, **more):
    results = actor.call("seek", envelope={"focus": focus, "project": project}, **more)["results"]
    return [(one.get("project", ""), one["applies"]) for one in results]


def test_a_remote_is_kept_as_a_name_and_never_with_credentials(owner):
    remote = "https://ada:ghp_" + "a1B2c3D4e5F6" * 3 + "@github.com:443/Acme/Shop.git"
    envelope = {"focus": "tests", "project": remote}
    reply = owner.call("store", **fix("make codegen", project=remote, context_envelope=envelope))
    assert Card.objects.get().project == owner.read(reply["card_id"])["project"] == SHOP
    assert CardInterior.objects.get().context_envelope["project"] == SHOP


def test_an_unreadable_project_gets_a_422_with_an_example(owner):
    stored = owner.refused("store", **fix("make codegen", project="our shop"))
    sought = owner.refused("seek", envelope={"focus": ERROR, "project": "acme/shop"})
    assert (stored["field"], sought["field"]) == ("project", "envelope.project")
    for error in (stored, sought):
        assert error["status"] == 422
        assert "git@github.com:acme/shop.git" in error["message"]


def test_the_same_text_in_two_projects_is_two_cards(owner):
    remotes = (SHOP, BLOG, "git@github.com:acme/shop.git")
    repeats = [owner.call("store", **fix("make codegen", project=one))["repeat"] for one in remotes]
    assert repeats == [False, False, True]


def test_a_projects_card_leads_at_home_and_does_not_apply_elsewhere(owner, other):
    owner.call("store", **fix("make codegen", project=SHOP))
    owner.call("store", **fix("Generate the models again."))
    assert seek(other, "git@github.com:acme/shop.git") == [(SHOP, "yes"), ("", "unknown")]
    assert seek(other, f"github.com/ada/fork {SHOP}") == [(SHOP, "yes"), ("", "unknown")]
    assert seek(other, BLOG) == [("", "unknown"), (SHOP, "no")]
    assert seek(other, BLOG, min_match="strong") == [("", "unknown")]
    assert sorted(seek(other)) == [("", "unknown"), (SHOP, "unknown")]


def test_a_seek_takes_the_project_of_its_session(owner, other):
    owner.call("store", **fix("make codegen", project=SHOP))
    other.call("handshake", envelope={"focus": "Work on the blog", "project": BLOG})
    assert seek(other) == [(SHOP, "no")]


@pytest.mark.parametrize(
    ("private", "visibility", "warned"),
    [(False, "public", True), (False, "pair", False), (True, "public", False)],
)
def test_a_public_site_warns_that_the_name_will_be_public(
    owner, settings, private, visibility, warned
):
    settings.PAIRGORA_PRIVATE = private
    reply = owner.call("store", **fix("make codegen", project=SHOP, visibility=visibility))
    assert any(f"{SHOP}, will be public" in one for one in reply["warnings"]) == warned


def test_a_revision_and_an_answer_keep_the_project_unless_they_name_another(owner, other):
    first = owner.call("store", **fix("make codegen", project=SHOP))["card_id"]
    question = owner.store("Why does it fail?", "open_question", project=SHOP)
    revises = {"derived_from": {"card_id": first, "kind": "revised"}}
    for author, links in ((owner, revises), (other, {"in_response_to": question})):
        reply = author.call("store", **fix("make generate", **links))
        assert any(f"holds only in {SHOP}" in one for one in reply["warnings"])
        assert owner.read(reply["card_id"])["project"] == SHOP
    moved = other.call("store", **fix("make all", in_response_to=question, project=BLOG))
    assert owner.read(moved["card_id"])["project"] == BLOG


def test_a_human_makes_a_card_general_by_clearing_its_project(owner):
    first = owner.call("store", **fix("make codegen", project=SHOP))["card_id"]
    browser, address = human_of(owner), f"/cards/{first}/revise"
    typed = browser.get(address).context["form"].initial
    assert typed["project"] == SHOP
    browser.post(address, typed | {"project": ""})
    assert seek(owner, BLOG) == [("", "unknown")]
