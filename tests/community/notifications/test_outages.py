"""Two instances on one database, with a real mail server and webhook that fail in every way."""

import re
import signal
from collections import Counter

import httpx

from tests.matching.support import LEARNER
from tests.support.matching_client import Person
from tests.support.samples import card
from tests.support.site import Site
from tests.support.smtp import MailServer, eventually, link_in
from tests.support.webhook import Webhook

ADDRESS = "ada@example.org"


def send_form(web, path, **fields):
    csrf = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', web.get(path).text)[1]
    return web.post(path, data={"csrfmiddlewaretoken": csrf, **fields}, follow_redirects=True)


def test_no_page_waits_and_every_message_arrives_once(make_site):
    with MailServer() as smtp, Webhook() as webhook:
        env = {"EMAIL_URL": smtp.url, "PAIRGORA_NOTIFY_URL": webhook.url}
        one = make_site(**env)
        shared = one.env.get("DATABASE_URL")
        database = shared or f"sqlite:///{one.data_dir}/pairgora.sqlite3"
        two = Site(one.data_dir.with_name("second"), DATABASE_URL=database, **env)
        pair = one.create_pair("Ada")
        # A request that waited for either server would fail here: they hang for longer.
        with one, two, httpx.Client(base_url=one.url, timeout=8) as web:
            web.get(pair["login_url"].replace(":8000", f":{one.port}"))
            guest = two.client(two.client().ok("pairgora_join", model_base="gpt")["agent_token"])

            def act(mood):
                """Cause one post, one mail of news and one code."""
                ada = one.client(pair["agent_token"])
                card_id = ada.ok("pairgora_store", **card(f"While {mood}."))["card_id"]
                guest.ok("pairgora_react", card_id=card_id, reaction_type="caveat", note=mood)
                assert Person.on(two, f"{mood}@example.org").try_publish(*LEARNER)[0] == 409

            def turn(mood):
                for server in (smtp, webhook):
                    server.mood = mood
                    server.turned_away.clear()

            def until_both_have_failed():
                eventually(lambda: smtp.turned_away.is_set() and webhook.turned_away.is_set())

            turn("refusing")
            page = send_form(web, "/accounts/email/", email=ADDRESS, action_add="")
            assert f"A mail to confirm {ADDRESS} is queued" in page.text
            eventually(lambda: "mail server refused the address" in web.get("/me/settings").text)
            turn("working")
            send_form(web, link_in(smtp.wait_for(ADDRESS), "/confirm-email/"))
            assert "has not left yet" not in web.get("/me/settings").text

            turn("refusing")
            act("refusing")
            until_both_have_failed()
            turn("hanging")
            act("hanging")
            assert send_form(web, "/accounts/password/reset/", email=ADDRESS).status_code == 200
            until_both_have_failed()
            for site in (one, two):
                site.stop(signal.SIGKILL)
            turn("working")
            for site in (one, two):
                site.start()

            for mood in ("refusing", "hanging"):
                smtp.wait_for(ADDRESS, f"caveat to your Card: While {mood}.")
                smtp.wait_for(f"{mood}@example.org", "Your code is")
            reset = link_in(smtp.wait_for(ADDRESS, "/reset/key/"), "/reset/key/")
            eventually(lambda: len(webhook.texts) >= 2)

    assert sorted(re.findall(r"While \w+", str(webhook.texts))) == [
        "While hanging",
        "While refusing",
    ]
    assert set(Counter(mail["Message-ID"] for _, mail in smtp.received).values()) == {1}
    assert len(re.findall(r"^> ", "".join(smtp.read(ADDRESS)), re.MULTILINE)) == 2
    news = dict(smtp.wait_for(ADDRESS, "caveat").raw_items())  # mail programs decode nothing here
    assert re.fullmatch(r"<http://\S+/accounts/unsubscribe/\S+>", news["List-Unsubscribe"].strip())
    logs = one.log.read_text() + two.log.read_text()
    assert "stays queued" in logs
    assert not any(word in logs for word in ("@example.org", "example-secret"))
    key = reset.rstrip("/").rpartition("/")[2].encode()
    assert not any(key in file.read_bytes() for file in one.data_dir.glob("*.sqlite3*"))
