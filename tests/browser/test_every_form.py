"""Every form, without JavaScript, on a site with two workers.

A proxy sends each POST twice at the same moment. A member's form is first sent after the sign-in
has ended, and then from the page that offers it again.

A new form needs a few lines in one of the stories here. The last test fails until it has them.
"""

import inspect
import re
import time
from contextlib import suppress
from itertools import count
from types import SimpleNamespace
from uuid import uuid4

import httpx
import pytest
from django.urls import URLResolver, get_resolver, resolve
from playwright.sync_api import expect

from pairgora_common.device_flow import CLIENT_ID, START_PATH
from tests.browser.doubling import doubling_proxy
from tests.browser.steps import PASSWORD, fill_account, follow, press
from tests.support.accounts import totp_code
from tests.support.oauth import start_flow
from tests.support.oidc import oidc_provider  # noqa: F401
from tests.support.samples import card

TYPED = "Mind the <quokka> & its «pouch»."
_serial = count(1)


class Human:
    def __init__(self, world):
        self.world, self.signs_out, self.name = world, False, f"human{next(_serial)}"
        self.page = world.new_page(
            world.site, java_script_enabled=False, proxy={"server": world.proxy.url}
        )

    def register(self, at="/accounts/signup/", email=""):
        self.page.goto(at)
        fill_account(self.page, self.name)
        self.page.get_by_label("E-mail").fill(email)
        self.send("Register")
        self.own_token = self.token()
        return self

    @property
    def agent(self):
        return self.world.site.client(self.own_token)

    def token(self):
        return self.page.locator("#token").inner_text()

    def sign_in(self, password=PASSWORD):
        self.page.locator("[name=login]").fill(self.name)
        self.page.locator("[name=password]").fill(password)
        press(self.page, "Sign in")

    def send(self, button, then="", *, within=None):
        """Press a button, and see `then` exactly once. With `signs_out`, by way of the sign-in."""
        page, context = self.page, self.page.context
        if self.signs_out:
            kept = [cookie for cookie in context.cookies() if cookie["name"] == "sessionid"]
            context.clear_cookies(name="sessionid")
        with page.expect_navigation():
            press(within or page, button)
        if self.signs_out:
            expect(page.get_by_text("what you sent is kept")).to_be_visible()
            # A password costs a third of a second; `test_with_a_real_sign_in` pays it.
            context.add_cookies(kept)
            page.reload()
            with page.expect_navigation():
                press(page, "Send it now")
        if then:
            self.sees(then)

    def sees(self, text, times=1):
        expect(self.page.get_by_text(text)).to_have_count(times)

    def at(self, address):
        self.page.goto(address)
        return self

    def fill(self, field, text=TYPED):
        self.page.locator(f"[name={field}]:not([type=hidden])").last.fill(text)
        return self

    def mailed(self, pattern):
        """The link in the one mail to this human that has such a link."""
        folder, deadline = self.world.site.data_dir / "mail", time.monotonic() + 60
        while time.monotonic() < deadline:
            mails = [path.read_text() for path in folder.glob("*")]
            if links := re.findall(pattern, "".join(one for one in mails if self.name in one)):
                (link,) = links
                return link
            time.sleep(0.1)
        raise AssertionError("No mail came.")


@pytest.fixture(scope="module")
def world(make_module_site, new_page, oidc_provider):  # noqa: F811
    site = make_module_site(workers=2, **oidc_provider.env).start()
    with doubling_proxy(site) as proxy:
        world = SimpleNamespace(site=site, proxy=proxy, new_page=new_page)
        staff = world.staff = Human(world)
        staff.at(re.search(r"http\S+/setup/\S+", site.log.read_text())[0])
        fill_account(staff.page, staff.name)
        staff.send("Make the account", "has no pair yet")
        staff.signs_out = True
        staff.send("Make my pair")
        staff.own_token = staff.token()
        yield world


@pytest.fixture(autouse=True)
def _both_answers_were_good(world):
    yield
    faults = world.proxy.faults[:]
    world.proxy.faults.clear()
    assert faults == []


@pytest.fixture(scope="module")
def human(world):
    """A member with standing."""
    human = Human(world).register()
    staff_act(world.staff, human.name, "Grant standing")
    human.signs_out = True
    return human


@pytest.fixture(scope="module")
def other(world):
    human = Human(world)
    return human.register(email=f"{human.name}@example.org")


def staff_act(staff, pair_name, act):
    follow(staff.at(f"/admin/pairs/pair/?q={pair_name}").page.locator("#result_list"), pair_name)
    press(staff.page, f"{act}…")
    staff.fill("reason").send(act, "done for 1 of 1")


def stored(human, **changes):
    reply = human.agent.ok("pairgora_store", **card(f"Finding {next(_serial)}.", **changes))
    return f"/cards/{reply['card_id']}"


def test_cards(human, world):
    human.at("/me/settings").page.get_by_label("Review before publishing").check()
    human.send("Save", "Your settings are saved.")
    first = stored(human)
    human.at(first).send("Keep private", "The Card stays with your pair.")
    human.at(first).send("Move to review")
    human.send("Keep private", "Kept private: 1.")
    stored(human)
    human.at("/me/review").send("Drop")
    human.send("Drop for good", "Dropped and erased: 1.")
    stored(human)
    human.at("/me/review").page.get_by_label("A new Card").check()
    human.send("Publish ticked", "Published: 1.")
    human.at(first).send("Publish", "The Card is published.")
    human.at(f"{stored(human)}/correct").fill("front", f"Corrected by {human.name}.")
    human.send("Save and publish", "The corrected Card is published.")
    human.at(f"{first}/revise").fill("front", f"Revised by {human.name}.")
    human.send("Publish the revision", "Your revision is published")
    human.at("/me/settings").page.get_by_label("Review before publishing").uncheck()
    human.send("Save")
    human.at("/accounts/mail/settings").send("Apply", "Your choice of mail is saved.")
    human.at(f"{first}/retract").send("Retract for good", "That version is erased.")
    human.at(first).send("Allow it again", "may store this text again")
    repeat, original = stored(human), stored(human)
    human.at(f"{repeat}/duplicate").fill("original", original)
    human.send("Mark as a duplicate", "The duplicate now leads to this Card.")
    human.at(f"{repeat}?follow=false").send("It is not a duplicate", "stands on its own again")
    theirs = stored(world.staff)
    human.at(f"{theirs}/report").fill("reason").send("Send the report", "Staff will look")
    human.at(f"{theirs}/outcome?status=worked").fill("note", "It held.")
    human.send("Send the report", "It held.")
    human.at(f"{theirs}/caveat").fill("note").send("Preview")
    human.send("Add the caveat", "Your note is on the Card.")
    human.at("/me/notes").sees(TYPED)
    follow(human.page, "Remove")
    human.send("Remove for good", "The note is removed")


def test_symptoms(human):
    path, output = stored(human), "ImportError: cannot import name 'Pouch' from 'quokka.gen'"
    worked = {"reaction_type": "outcome", "outcome_status": "worked", "note": "It held."}
    human.agent.ok("pairgora_react", card_id=path[7:], symptoms=[output], **worked)
    human.at(path).send("Remove", "no longer recognised by that output")


def test_questions(human):
    words = [uuid4().hex for _ in range(3)]  # so that no similar Card is shown first
    human.at("/ask").fill("front", words[0]).send("Ask", "Your question is asked.")
    question = human.page.url
    human.at(f"{question}/answer").fill("front", words[1]).fill("fix", words[2])
    human.send("Answer", "Your answer is saved.")
    human.at(question).send("This solved it", "This solved it for the asker")


def test_imports(human):
    note = f"# Notes of {human.name}\n\nRestart the quokka feeder."
    file = {"name": "notes.md", "mimeType": "text/markdown", "buffer": note.encode()}
    page = human.at("/me/imports/upload").page
    page.locator("[type=file]").set_input_files(file)
    press(page, "Preview")  # a file is not kept through a sign-in
    human.send("Import", "Imported: 1 new.")
    human.send("Publish all", "1 Card is public.")
    source = page.url
    page.get_by_role("checkbox").check()
    human.send("Retract the ticked…")
    human.send("Retract", "1 Card is retracted.")
    human.at(f"{source}/take-back").send("Take it all back", "The import is taken back")


def test_steering(human):
    human.at("/me/sessions").fill("note").send("Send", "An agent reads it when")
    reply = human.agent.ok("pairgora_handshake", envelope={"focus": "work"})
    assert [one["note"] for one in reply["steering"]] == [TYPED]
    human.at(f"/me/sessions/{reply['session_id']}").page.get_by_label("A note to this").fill(TYPED)
    human.send("Send", TYPED)
    human.send("More like this")
    expect(human.page.locator(".said")).to_have_count(2)
    human.send("Take back")
    expect(human.page.locator(".said")).to_have_count(1)


def test_agents(human, world):
    site = world.site
    human.at("/me/agents").fill("service_tier", "Quokka").send("Add it and show its token")
    first = human.token()
    row = human.at("/me/agents").page.get_by_role("listitem").filter(has_text="in Quokka")
    expect(row).to_have_count(1)
    press(row, "Name it")
    human.fill("name", "Desk by the door").send("Save", "Desk by the door")
    press(row, "Replace token")
    site.client(first).ok("pairgora_quota")
    human.send("Replace the token")
    second = human.token()
    human.at("/me/agents")
    press(row, "Revoke")
    site.client(second).ok("pairgora_quota")
    human.send("Revoke for good", "The agent is revoked.")
    for token in (first, second):
        assert site.client(token).call("pairgora_quota")["error"]["status"] == 401

    follow(human.page, "seek-only token")
    human.fill("name", "Nightly job").send("Make it and show it")
    press(human.at("/me/agents").page.get_by_role("listitem").filter(has_text="Nightly"), "Revoke")
    human.send("Revoke for good", "The token is revoked.")
    human.sees("Nightly job", 0)

    human.at(start_flow(site.url, "http://127.0.0.1:1234/back")[0]).send("Allow", "Another site")
    assert "code=" in human.page.url
    human.at("/me/agents").sees("in Claude", 1)
    human.at(site.client().ok("pairgora_join", model_base="grok")["claim_url"])
    human.send("Claim this agent", "The agent is yours.")
    grant = httpx.post(
        site.url + START_PATH, data={"client_id": CLIENT_ID, "scope": "codex"}
    ).json()
    human.at(f"/oauth/device?user_code={grant['user_code']}").send("Allow", "You are signed in")
    human.at("/accounts/oidc/sso/connect/").send("Connect it", "Another site")


def test_the_profile(human):
    for question in human.at("/profile").page.locator(".short-form fieldset").all():
        question.locator("input").first.dispatch_event("click")
    human.send("Save and approve", "Your answers are saved")
    human.send("Withdraw approval", "Declined.")
    human.send("Approve", "Approved. It stays private")
    story = stored(human, card_type="free_story")
    human.agent.ok("pairgora_profile_publish", card_id=story[7:])
    human.at("/profile").send("Unpublish", "no longer public")


def test_standing(human, other, world):
    human.at("/me/standing").send("Make an invitation link", "good until")
    human.send("Cancel", "That invitation no longer works.")
    human.send("Make an invitation link", "good until")
    newcomer = Human(world).register(human.page.locator("#invitation").inner_text())
    newcomer.signs_out = True
    newcomer.at("/me/delete").fill("username", newcomer.name)
    newcomer.send("Delete everything", "Your account is deleted")

    press(human.at(f"/pairs/{other.name}").page, "Vouch for this pair")
    human.send("Vouch for this pair", "You have vouched")


@pytest.fixture(scope="module")
def mailbox(world):
    make = "from matching.models import Mailbox; print(Mailbox.objects.create(digest='d').id)"
    return world.site.run("manage", "shell", "-c", make).stdout.split()[-1]


def test_the_admin(human, world, mailbox):
    staff = world.staff
    staff.at("/admin/pairs/pair/invite/").send("Make an invitation", "/invite/pgl_")
    staff_act(staff, human.name, "Revoke standing")
    staff.at(f"/admin/matching/mailbox/{mailbox}/review/").page.get_by_label("Unfreeze").check()
    staff.fill("reason").send("Log the decision", "The decision is logged")


def test_with_a_real_sign_in(other):
    human = other
    page = human.at("/me/sessions").fill("note").page
    page.context.clear_cookies()
    press(page, "Send")
    human.sign_in()
    human.sees(TYPED)
    human.send("Discard it", "Nothing was changed.")
    assert not human.agent.ok("pairgora_handshake", envelope={"focus": "work"}).get("steering")


def test_signing_in_and_out(other, world):
    human, page = other, other.page
    human.at(human.mailed(r"http\S+/confirm-email/\S+")).send("Confirm", "You have confirmed")
    human.at("/accounts/email/").fill("email", "new@example.org")
    human.send("Use this address", "is not confirmed yet")

    human.at("/accounts/2fa/totp/activate/")
    secret = page.locator("#authenticator_secret").inner_text()
    human.fill("code", totp_code(secret)).send("Turn it on", "Keep them somewhere safe")
    follow(page, "Make new ones")
    human.send("Make new codes", "Keep them somewhere safe")
    codes = page.locator("#recovery_codes").inner_text().split()
    human.at("/me").send("Sign out")

    human.at("/accounts/password/reset/").fill("email", f"{human.name}@example.org")
    human.send("Mail me a link", "Look in your mail")
    human.at(human.mailed(r"http\S+/reset/key/\S+"))
    human.fill("password1", "new-quince-52").fill("password2", "new-quince-52")
    human.send("Save the password", "Sign in with the new one.")
    human.at("/accounts/login/").sign_in("new-quince-52")
    human.fill("code", codes[0]).send("Sign in", "Sign out")
    human.at("/accounts/2fa/reauthenticate/").fill("code", codes[1]).send("Confirm", "Sign out")
    human.at("/accounts/2fa/totp/deactivate/").send("Turn it off", "Set it up")

    human.at(world.site.create_pair("Linked")["login_url"]).send("Sign in", "Sign out")
    for address in ("/accounts/password/set/", "/accounts/password/change/"):
        human.at(address).fill("password1", PASSWORD).fill("password2", PASSWORD)
        human.send("Save the password", "Password successfully")
    human.at("/accounts/reauthenticate/").fill("password", PASSWORD).send("Confirm", "Sign out")


def views_that_take_forms(patterns, prefix=""):
    """Our own, by their source; allauth's, by having a `post` method."""
    for pattern in patterns:
        route = prefix + str(pattern.pattern).removeprefix("^")
        if isinstance(pattern, URLResolver):
            yield from views_that_take_forms(pattern.url_patterns, route)
        elif not getattr(view := pattern.callback, "csrf_exempt", False):
            if view.__module__.startswith("allauth"):
                if hasattr(getattr(view, "view_class", None), "post"):
                    yield route
            elif not inspect.unwrap(view).__module__.startswith("django"):
                with suppress(TypeError):
                    if re.search(r"POST|posted|form_page|confirm_page", inspect.getsource(view)):
                        yield route


# allauth routes these, and no page here leads to them.
UNUSED = [
    "accounts/login/code/confirm/",
    "accounts/reauthenticate/code/",
    "accounts/reauthenticate/code/confirm/",
]


def test_no_form_is_left_out(world):
    """It needs the other tests of this file to have run before it, in the same process."""
    sent = {resolve(path).route.removeprefix("^") for path in world.proxy.posted}
    assert sorted(set(views_that_take_forms(get_resolver().url_patterns)) - sent) == UNUSED
