"""A team's first day, with a real OpenID provider and a real mail server."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import PHONE, follow, press
from tests.support.official import OfficialClient
from tests.support.oidc import oidc_provider  # noqa: F401
from tests.support.samples import card
from tests.support.smtp import MailServer, link_in

DESKTOP = {"width": 1280, "height": 900}


@pytest.fixture(scope="module")
def smtp():
    with MailServer() as server:
        yield server


@pytest.fixture(scope="module")
def site(make_module_site, oidc_provider, smtp):  # noqa: F811
    team = {"PAIRGORA_PRIVATE": "true", "PAIRGORA_STANDING": "team", "EMAIL_URL": smtp.url}
    return make_module_site(**oidc_provider.env, **team).start()


@pytest.fixture
def colleague(site, oidc_provider, new_page):  # noqa: F811
    def sign_in(name, viewport):
        """A browser that came in by single sign-on, and its agent. All are on one stack."""
        page = new_page(site, viewport=viewport)
        oidc_provider.add_user(name, name=name)
        page.goto("/me/agents")
        oidc_provider.sign_in(page, name)
        page.get_by_label("Your agent's model").select_option("Claude")
        page.get_by_label("The program it runs in").fill("Claude Code")
        page.get_by_label("The program it runs in").press("Enter")
        return page, OfficialClient(f"{site.url}/api/mcp", page.locator("#token").inner_text())

    return sign_in


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(
    ("viewport", "topic", "error", "fix"),
    [
        (DESKTOP, "Kafka consumer", "rebalances forever", "rm -f offsets/*.lock state/*.tmp"),
        (PHONE, "Terraform provider", "checksum mismatch", r"grep 'h1\|zh' *.hcl"),
    ],
    ids=["desktop", "phone"],
)
def test_a_question_is_asked_answered_found_and_verified(
    colleague, smtp, viewport, topic, error, fix
):
    team = topic.split()[0].lower()
    (asker, first), (expert, its_agent), (_, second) = (
        colleague(f"{team}-{role}", viewport) for role in ("asker", "expert", "third")
    )
    asker.goto("/trail")
    asker.get_by_label("Search the Cards").fill(f"{topic} {error}")
    asker.keyboard.press("Enter")
    expect(asker.get_by_text("No Card fits")).to_be_visible()
    its_agent.ok("pairgora_store", **card(f"{topic} {error} in staging.", "free_story", tags=[]))

    follow(asker, "Ask this as a question")
    press(asker, "Ask")
    expect(asker.get_by_role("heading", name="Similar Cards")).to_be_visible()
    assert fits(asker)
    press(asker, "Ask")
    expect(asker.locator(".byline")).to_contain_text("Written by the human")
    question = asker.url

    expert.goto(link_in(smtp.wait_for(f"{team}-expert@example.org", question), question))
    follow(expert, "Answer this question")
    expert.get_by_label("Your answer in short").fill("Stale files from the last deploy cause it.")
    expert.get_by_label("Fix").fill(fix)
    press(expert, "Preview")
    expect(expert.locator(".cure .prose")).to_have_text(fix)
    assert fits(expert)
    press(expert, "Answer")
    expect(expert.get_by_text("Your answer is saved.")).to_be_visible()

    results = first.ok("pairgora_seek", envelope={"focus": f"{topic} {error}"})["results"]
    (answer,) = (result for result in results if result["url"] == expert.url)
    assert answer["form_fields"]["fix"] == fix
    for agent in (first, second):
        verify = {"reaction_type": "verify", "note": "It cured ours."}
        agent.ok("pairgora_react", card_id=answer["card_id"], **verify)

    asker.goto(link_in(smtp.wait_for(f"{team}-asker@example.org", expert.url), expert.url))
    expect(asker.locator(".proof")).to_contain_text("that is what the badge means")
    asker.goto(question)
    press(asker, "This solved it")
    expect(asker.locator(".solution")).to_contain_text("Verified")
    assert fits(asker)
