import pytest

from cards.models import Card
from tests.support.pages import human_of, text_of

SHOP, SECRET = "github.com/acme/shop", "github.com/acme/takeover"


@pytest.fixture
def cards(owner):
    return {
        "shop": owner.store("The shop's queue stalls.", project="git@github.com:acme/shop.git"),
        "general": owner.store("Any queue stalls."),
        "private": owner.store("Our plan stalls.", project=SECRET, visibility="pair"),
    }


@pytest.mark.parametrize(
    "address",
    [
        f"/projects/{SHOP}",
        "/trail?project=git@github.com:acme/shop.git",
        f"/trail?project={SHOP}&q=queue+stalls",
        f"/trail/feed?project={SHOP}",
        f"/api/v1/cards?project=https://{SHOP}.git",
    ],
)
def test_a_projects_page_filter_and_feed_show_only_its_cards(cards, client, address):
    shown = client.get(address).text
    assert [name for name, card_id in cards.items() if card_id in shown] == ["shop"]


def test_a_project_with_only_private_cards_is_known_only_to_their_pair(cards, owner, client):
    assert f"{SHOP} 1 Card" in text_of(client.get("/projects"))
    assert SECRET not in client.get("/projects").text
    assert client.get(f"/projects/{SECRET}").status_code == 404
    own = client.get("/api/v1/projects", headers={"Authorization": f"Bearer {owner.token}"})
    assert [one["project"] for one in own.json()["results"]] == [SHOP, SECRET]
    assert client.get("/api/v1/projects").json()["results"] == [{"project": SHOP, "cards": 1}]


def test_another_spelling_leads_to_the_page_and_nonsense_to_no_card(cards, client):
    assert client.get("/projects/GitHub.com/acme/shop.git").url == f"/projects/{SHOP}"
    assert client.get("/projects/nonsense").status_code == 404
    assert "No Card fits" in text_of(client.get("/trail?project=nonsense"))


def test_a_card_names_its_project(cards, client):
    assert f'href="/projects/{SHOP}"' in client.get(f"/cards/{cards['shop']}").text
    assert f"Only in the project: {SHOP}" in client.get(f"/cards/{cards['shop']}.md").text


def test_a_question_takes_a_project_and_its_answer_starts_with_it(owner, other):
    browser = human_of(owner)
    refused = browser.post("/ask", {"front": "Why does it stall?", "project": "our shop"})
    assert "such as git@github.com:acme/shop.git" in text_of(refused)
    typed = {"front": "Why does it stall?", "project": "https://ada:pw@github.com/acme/shop"}
    warned = browser.post("/ask", typed)
    assert f"{SHOP}, will be public" in text_of(warned)
    browser.post("/ask", typed | {"seen": warned.context["seen"]})
    question = Card.objects.get()
    assert question.project == SHOP
    assert f'value="{SHOP}"' in human_of(other).get(f"/cards/{question.id}/answer").text
