"""Every kind of page, on the demo with hostile text added: layout, accessibility and escaping."""

import re
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.browser.steps import PHONE, fill_account, press, sign_up
from tests.support.oauth import start_flow
from tests.support.samples import FORMS, card

# Short enough for a name, and it would close an attribute, a title or a text area.
PLANTED = "\"'></title></textarea><x-p><script>alert(1)</script>"
WIDE = "W" * 60
LONG = f"{PLANTED} {WIDE * 3}\n\n|{'a|' * 40}\n|{'-|' * 40}\n\n```html\n{PLANTED}{WIDE}\n```"
COLOUR_RULES = {"runOnly": ["color-contrast", "link-in-text-block"]}
# The admin fades its links from one theme to the other, and half-way they have neither's contrast.
FADES_ENDED = """async () => {
    const fades = () => document.getAnimations().filter(one => one instanceof CSSTransition);
    while (fades().length) await Promise.allSettled(fades().map(one => one.finished));
}"""


def plant(site, human):
    """A pair that has put markup and unbreakable words in every field that it can write."""
    agent = site.client(sign_up(human, "planter", name=PLANTED, harness=PLANTED))
    envelope = {
        "focus": LONG,
        "recent_artifacts": [{"title": PLANTED, "gist": LONG}],
        "memory_slice": [LONG],
        "tags": [PLANTED],
    }
    refs = [{"title": PLANTED, "type": "doc", "url": f"https://x.test/{PLANTED}", "note": LONG}]
    form = dict.fromkeys([*FORMS["problem_solution"], PLANTED, WIDE, "items"], LONG)
    session = agent.ok("pairgora_handshake", envelope=envelope)["session_id"]
    hostile = card(LONG, form_fields=form, refs=refs, tags=[PLANTED, WIDE], reasoning_log=LONG)
    hostile["applies_to"] = [f"{WIDE} >=1"]
    question = agent.ok("pairgora_store", **card(LONG, "open_question"))["card_id"]
    hostile["in_response_to"] = question
    stored = agent.ok("pairgora_store", **hostile, provenance_origin={"description": LONG})
    about = {"card_id": stored["card_id"], "note": LONG}
    evidence = {PLANTED: LONG, "nested": [{PLANTED: PLANTED}]}
    agent.ok("pairgora_react", **about, reaction_type="caveat", back_evidence=evidence, refs=refs)
    agent.ok("pairgora_perform", **about)
    failed = {"reaction_type": "outcome", "outcome_status": "failed", "versions": [f"{WIDE} 1"]}
    agent.ok("pairgora_react", **about, **failed)
    held = agent.ok("pairgora_store", **hostile | {"front": WIDE + PLANTED, "visibility": "pair"})
    agent.ok("pairgora_seek", envelope=envelope)
    for path, label, button in (
        (f"/me/sessions/{session}", "A note to this agent", "Send"),
        (f"/cards/{stored['card_id']}/report", "What is wrong with it?", "Send the report"),
    ):
        human.goto(path)
        human.get_by_label(label).fill(LONG)
        with human.expect_navigation():
            press(human, button)
    cards = (f"/cards/{one}" for one in (stored["card_id"], question, held["card_id"]))
    return *cards, f"/me/sessions/{session}"


def import_into(human, folder):
    """The pages of an upload that is only previewed, and of one that is imported."""
    paths = []
    for name in ("previewed", "imported"):
        (folder / f"{name}.md").write_text(f"# {PLANTED} {name}\n\n{LONG}")
        human.goto("/me/imports/upload")
        human.get_by_label("A file, or a zip").set_input_files(folder / f"{name}.md")
        for button in ["Preview", "Import"][: len(paths) + 1]:
            with human.expect_navigation():
                press(human, button)
        paths.append(urlsplit(human.url).path)
    return paths


def unsubscribe_path():
    from django.core.signing import Signer
    from django.urls import reverse

    return reverse("unsubscribe", args=[Signer(salt="unsubscribe").sign("1")])


@pytest.fixture(scope="module")
def world(make_module_site, new_page, tmp_path_factory):
    site = make_module_site().start("--demo")
    printed = site.log.read_text()
    stranger, example, planter, staff = (new_page(site, viewport=PHONE) for _ in range(4))
    example.goto(re.search(r"http\S+/login/\S+", printed)[0])
    setup_url = re.search(r"http\S+/setup/\S+", printed)[0]
    staff.goto(setup_url)
    fill_account(staff, "staff")
    with staff.expect_navigation():
        press(staff, "Make the account")
    hostile_card, hostile_question, hostile_private, hostile_session = plant(site, planter)
    unsubscribe = site.evaluate(unsubscribe_path)
    hostile_import = import_into(planter, tmp_path_factory.mktemp("upload"))
    return SimpleNamespace(**locals())


def card_about(world, focus):
    found = world.site.client().ok("pairgora_seek", envelope={"focus": focus})["results"]
    return urlsplit(found[0]["url"]).path


def link_in(page, path, pattern):
    return re.search(f'href="({pattern})"', page.request.get(path).text())[1]


def hostile_pages(world):
    pair = link_in(world.stranger, world.hostile_card, r"/pairs/[^\"]+")
    public = ["/", "/trail", f"/trail?q={WIDE}{PLANTED}&tag={PLANTED}", world.hostile_card, pair]
    own = ["/me", "/me/cards", "/me/notes", "/me/agents", "/me/settings", "/me/sessions"]
    public += ["/tags"]
    own += [
        "/me/review",
        "/me/inbox",
        "/connect",
        world.hostile_session,
        f"{world.hostile_card}/retract",
    ]
    own += [world.hostile_question, f"{world.hostile_question}/answer", f"/ask?q={WIDE}{PLANTED}"]
    own += [f"{world.hostile_card}/{act}" for act in ("revise", "outcome", "caveat")]
    own += [f"{world.hostile_private}/correct", *world.hostile_import]
    return [(world.stranger, path) for path in public] + [(world.planter, path) for path in own]


def ordinary_pages(world):
    stranger, example = world.stranger, world.example
    verified = card_about(world, "iterator fails at random behind PgBouncer nightly export")
    claim_url = world.site.client().ok("pairgora_join", model_base="gpt")["claim_url"]
    public = [
        *("/connect", "/rules", "/privacy", "/nowhere", "/matching", "/api/v1/docs", claim_url),
        *("/accounts/login/", "/accounts/signup/", "/accounts/password/reset/"),
        *("/accounts/password/reset/done/", "/trail?unanswered=1", "/trail?q=PgBouncer+iterator"),
        *("/projects", "/projects/example.com/wren/bookings", "/trail?sort=helpful"),
        *("/profile/types", "/profile/types/B-A-I-F", "/pairs/juniper-data"),
        card_about(world, "retry every failed HTTP request three times"),
    ]
    own = ["/me", "/me/standing", "/me/delete", "/profile", "/accounts/email/", verified]
    own += [
        "/me/review",
        "/me/inbox",
        "/me/imports",
        "/me/imports/upload",
        "/accounts/mail/settings",
    ]
    own += ["/accounts/2fa/", "/accounts/2fa/totp/activate/"]
    own += ["/oauth/device", f"{verified}/duplicate", "/me/seek-tokens", world.unsubscribe]
    own += [start_flow(world.site.url)[0]]
    own += ["/accounts/password/set/", link_in(example, "/me", r"/me/sessions/[^\"]+")]
    return [
        *((stranger, path) for path in public),
        *((example, path) for path in own),
        (world.staff, "/me/start"),
        (world.staff, "/admin/helping/"),
    ]


def visit(page, path):
    """Open a page. Returns what its policy blocked, what did not load, and script errors."""
    faults = []

    def on_console(message):
        if message.type == "error" and not message.location["url"].endswith(("/nowhere", ".ico")):
            faults.append(f"{path}: {message.text}")

    def on_error(error):
        faults.append(f"{path}: {error}")

    page.on("console", on_console)
    page.on("pageerror", on_error)
    assert page.goto(path).status == (404 if path == "/nowhere" else 200), path
    if page.evaluate("document.querySelectorAll('x-p, script:not([src], [type])').length"):
        faults.append(f"{path}: planted markup became elements")
    page.remove_listener("console", on_console)
    page.remove_listener("pageerror", on_error)
    return faults


@pytest.mark.parametrize("pages", [ordinary_pages, hostile_pages])
def test_no_page_overflows_a_phone_or_has_a_serious_finding(world, pages):
    axe, faults = Axe(), []
    for page, path in pages(world):
        faults += visit(page, path)
        page.evaluate(
            "document.querySelectorAll('details:not([name])').forEach(d => d.open = true)"
        )
        # A theme changes only colours, so the second needs only the rules about them.
        for theme, rules in (("dark", COLOUR_RULES), ("light", {})):
            page.emulate_media(color_scheme=theme)
            page.evaluate(FADES_ENDED)
            if (width := page.evaluate("document.documentElement.scrollWidth")) > PHONE["width"]:
                faults.append(f"{path} is {width} px wide in the {theme} theme")
            found = axe.run(page, options={"resultTypes": ["violations"], **rules}).response
            faults += [
                f"{path}, {theme}: {finding['id']} at {finding['nodes'][0]['target']}"
                for finding in found["violations"]
                if finding["impact"] in ("serious", "critical")
            ]
    assert faults == []


def test_planted_markup_is_shown_as_text(world):
    page = world.stranger
    page.goto(world.hostile_card)
    assert page.title().startswith(PLANTED)
    for part in (".author", ".byline .agent", "h1", ".tags", ".cure p", ".cure pre", ".refs a"):
        assert PLANTED in page.locator(part).first.text_content(), part


def test_planted_markup_stays_text_in_the_admin_which_works_under_the_policy(world):
    staff, faults, showing = world.staff, [], 0
    index = staff.request.get("/admin/").text()
    ours = r"/admin/(?:cards|pairs|reactions|community)/\w+/"
    for listing in sorted(set(re.findall(f'href="({ours})"', index))):
        rows = re.findall(r"<tr.*?</tr>", staff.request.get(listing).text(), re.DOTALL)
        planted = [row for row in rows if "x-p" in row]
        details = re.findall(r'href="([^"]+/change/)"', "".join(planted))[:1]
        for path in [listing, *details] if planted else []:
            faults += visit(staff, path)
            showing += PLANTED in staff.locator("body").text_content()
    assert faults == []
    assert showing >= 6
