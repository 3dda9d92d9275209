"""What matters on a small screen, and what only a browser can show."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.browser.steps import PHONE, fill_account, follow, press, sign_up
from tests.support.samples import card

ERROR = "django.db.utils.OperationalError: could not translate host name to address: not known"
ZONE = "Asia/Kathmandu"


@pytest.fixture(scope="module")
def member(new_page, server):
    """A phone that is signed in, and its agent."""
    page = new_page(server, viewport=PHONE, timezone_id=ZONE)
    return page, server.client(sign_up(page, "on-a-phone"))


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_pasted_error_leaves_the_search_button_on_the_screen(new_page, server):
    page = new_page(server, viewport=PHONE)
    page.goto("/")
    page.get_by_label("Search the Cards").fill(ERROR)
    button = page.get_by_role("button", name="Search").bounding_box()
    assert button["x"] + button["width"] <= PHONE["width"]
    assert fits(page)


def test_a_stranger_registers_on_the_way_to_asking_about_a_long_trace(new_page, server):
    trace = "\n".join(f"\tat zorb.Quux{n}.frobnicate(Quux{n}.zig:{n})" for n in range(90)).strip()
    page = new_page(server, viewport=PHONE)
    page.goto("/")
    page.get_by_label("Search the Cards").fill(trace)
    press(page, "Search")
    page.get_by_text("Ask this as a question").click()
    follow(page, "Register your pair")
    fill_account(page, "asks-first")
    press(page, "Register")
    assert trace in page.locator("[name=current]").input_value(timeout=5_000)


def test_the_connection_check_is_beside_the_token(new_page, server):
    page = new_page(server, viewport=PHONE)
    sign_up(page, "checks-at-once")
    token, check = (page.locator(part).bounding_box() for part in ("#token", ".connection"))
    assert abs(check["y"] - token["y"]) < PHONE["height"] / 2


def test_my_pairs_heading_and_tabs_leave_most_of_the_screen(member):
    page, _ = member
    page.goto("/me/settings")
    tabs = page.get_by_role("navigation", name="My pair")
    box = tabs.bounding_box()
    assert box["y"] + box["height"] < PHONE["height"] / 3
    expect(tabs.get_by_role("link", name="Settings")).to_be_in_viewport()


def test_times_are_in_the_readers_zone(member):
    page, agent = member
    page.goto(f"/me/sessions/{agent.ok('pairgora_handshake', envelope='Work')['session_id']}")
    time = page.locator(".timeline time").first
    moment = datetime.fromisoformat(time.get_attribute("datetime"))
    assert time.inner_text() == f"{moment.astimezone(ZoneInfo(ZONE)):%H:%M}"


@pytest.mark.parametrize("viewport", [PHONE, {"width": 1280, "height": 900}], ids=["phone", "desk"])
def test_ten_waiting_cards_are_reviewed_with_one_page_and_one_confirmation(member, viewport):
    page, agent = member
    page.set_viewport_size(viewport)
    fronts = [f"Numbat job {n} stalls at width {viewport['width']}." for n in range(10)]
    urls = [agent.ok("pairgora_store", **card(one, visibility="pair"))["url"] for one in fronts]
    page.goto("/me/review")
    expect(page.locator(".queue .cure")).to_have_count(10)
    assert fits(page)
    publish = page.get_by_role("button", name="Publish ticked")
    expect(publish).to_be_in_viewport()
    page.get_by_label("Tick all").check()
    publish.click()
    expect(page.get_by_role("status")).to_have_text("Published: 10.")
    expect(page.get_by_text("No Card waits for you")).to_be_visible()
    stranger = page.context.browser.new_context().request
    assert all(stranger.get(url).ok for url in urls)
    page.set_viewport_size(PHONE)
