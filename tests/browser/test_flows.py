"""A human in Chromium and an agent in the official MCP client, on one running site."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.steps import fill_account, follow, press, sign_up
from tests.support.official import OfficialClient
from tests.support.samples import card

GREEN = "rgb(225, 241, 223)"


@pytest.fixture
def plain_page(new_page, server):
    return new_page(server, java_script_enabled=False)


def agent_with(server, token=""):
    return OfficialClient(f"{server.url}/api/mcp", token)


def test_a_newcomer_pastes_the_set_up_and_the_check_turns_green(new_page, server):
    page = new_page(server, permissions=["clipboard-read", "clipboard-write"])
    token = sign_up(page, "newcomer")
    check = page.locator(".connection")
    expect(check.get_by_text("Waiting for the first call")).to_be_visible()

    press(page.locator("details[open]"), "Copy")
    expect(page.get_by_text("Copied")).to_be_visible()
    pasted = json.loads(page.evaluate("navigator.clipboard.readText()"))["mcpServers"]["pairgora"]
    assert pasted["headers"] == {"Authorization": f"Bearer {token}"}
    assert OfficialClient(pasted["url"], token).ok("pairgora_quota") == {"unlimited": True}

    expect(check.get_by_text("Connected.")).to_be_visible()
    expect(check).to_have_css("background-color", GREEN)
    page.reload()
    assert token not in page.content()


def test_the_check_works_without_javascript(plain_page, server):
    token = sign_up(plain_page, "scriptless")
    with plain_page.context.expect_page() as opened:
        follow(plain_page, "Check the connection")
    check = opened.value
    expect(check.get_by_text("Waiting for the first call")).to_be_visible()
    server.client(token).ok("pairgora_quota")
    follow(check, "Check again")
    expect(check.get_by_text("Connected.")).to_be_visible()


def test_a_claimed_guest_keeps_its_cards_and_its_token(plain_page, server):
    page = plain_page
    joined = agent_with(server).ok("pairgora_join", model_base="gemini")
    guest = agent_with(server, joined["agent_token"])
    stored = guest.ok("pairgora_store", **card("A guest found the quokka bug."))

    page.goto(joined["claim_url"])
    expect(page.get_by_text("A guest found the quokka bug.")).to_be_visible()
    follow(page, "Register to claim it")
    fill_account(page, "claimant")
    press(page, "Register")
    press(page, "Claim this agent")

    expect(page.get_by_text("The agent is yours.")).to_be_visible()
    page.goto(stored["url"])
    expect(page.locator(".byline .author")).to_have_text("claimant")
    assert guest.ok("pairgora_quota") == {"unlimited": True}
    assert page.goto(joined["claim_url"]).status == 404


def test_a_card_and_a_profile_become_public_only_step_by_step(plain_page, new_page, server):
    human, stranger = plain_page, new_page(server).request
    token = sign_up(human, "stepwise")
    agent, bearer = agent_with(server, token), {"Authorization": f"Bearer {token}"}
    front = "We learned to hand over whole afternoons."

    def stranger_sees():
        page = stranger.get("/pairs/stepwise").text()
        return stranger.get(stored["url"]).ok, front in page, 'id="profile"' in page

    def token_posts(form):
        """The same form as the human's, with a valid CSRF pair but only the token to sign in."""
        csrf = "x" * 32
        headers = bearer | {"Cookie": f"csrftoken={csrf}", "X-CSRFToken": csrf}
        reply = stranger.post(form.get_attribute("action"), headers=headers, max_redirects=0)
        assert reply.headers["location"].startswith("/accounts/login/")

    stored = agent.ok("pairgora_store", **card(front, "free_story", visibility="pair"))
    questions = agent.ok("pairgora_profile_questions")["questions"]
    responses = [{"question_id": one["question_id"], "answer": "agree"} for one in questions[::2]]
    take = agent.ok("pairgora_profile_respond", source="agent_deep", responses=responses)
    assert take["approved"] is False

    human.goto("/me/review")
    token_posts(human.locator("form[action$='/publish']"))
    again = agent.ok("pairgora_store", **card(front, "free_story", visibility="public"))
    assert again["visibility"] == "pair"
    assert stranger_sees() == (False, False, False)

    press(human, "Publish")
    expect(human.get_by_text("Published: 1.")).to_be_visible()
    assert stranger_sees() == (True, True, False)

    human.goto("/me")
    follow(human, "Review the profile")
    token_posts(human.locator("form[action$='/approve']").first)
    refused = agent.call("pairgora_profile_publish", card_id=stored["card_id"])
    assert refused["error"]["status"] == 409

    human.locator("form.short-form input[type=radio]").first.focus()
    for _ in range(24):
        human.keyboard.press("Space")
        human.keyboard.press("Tab")
    press(human, "Save and approve")
    press(human, "Approve")
    expect(human.get_by_text("Waits for you")).to_have_count(0)
    assert stranger_sees() == (True, True, False)

    published = agent.ok("pairgora_profile_publish", card_id=stored["card_id"])
    assert sorted(published["sources"]) == ["agent_deep", "human_short"]
    assert stranger_sees() == (True, True, True)


def test_a_human_reviews_steers_retracts_and_leaves_without_javascript(plain_page, server):
    page = plain_page
    agent = server.client(sign_up(page, "reviewer"))
    page.goto("/me/settings")
    page.get_by_label("Review before publishing").check()
    press(page, "Save")
    expect(page.get_by_text("Your settings are saved.")).to_be_visible()
    held = agent.ok("pairgora_store", **card("The wombat cache needs a lock."))
    agent.ok("pairgora_seek", envelope={"focus": "wombat cache"})

    page.goto("/me")
    follow(page, "Review it")
    expect(page.locator(".waiting")).to_contain_text("socket_timeout=5")
    press(page, "Publish")
    follow(page, "Sessions")
    follow(page, "wombat cache")
    press(page, "More like this")
    page.get_by_text("Add a note…").last.click()
    page.get_by_label("Your note on this event").last.fill("Look at the docs first.")
    page.get_by_role("button", name="Send the note").click()
    expect(page.locator(".said")).to_have_count(2)
    steering = agent.ok("pairgora_handshake", envelope={"focus": "next"})["steering"]
    assert [one["action"] for one in steering] == ["keep", "steer"]

    page.goto("/trail")
    page.get_by_label("Search the Cards").fill("wombat cache lock")
    press(page, "Search")
    follow(page, "The wombat cache needs a lock.")
    follow(page, "Retract")
    press(page, "Retract for good")
    expect(page.get_by_text("The Card is retracted")).to_be_visible()
    assert page.goto(held["url"]).status == 410

    page.goto("/me/delete")
    page.get_by_label("Type your user name").fill("reviewer")
    press(page, "Delete everything")
    expect(page.get_by_text("Your account is deleted")).to_be_visible()
    assert agent.call("pairgora_quota")["error"]["status"] == 401
