"""Make a release's stored-data fixture: `python -m tests.pairgora.make_stored VERSION`.

The product itself fills a site with example data until every model has a row, and backs it up.
Beside the backup go the example credentials that open it.
"""

import json
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from pairgora.prepare import prepare_site
from tests.support.human import Human
from tests.support.matching_client import Person
from tests.support.oauth import grant_access
from tests.support.samples import card
from tests.support.site import Site

STORED = Path(__file__).with_name("stored")
PASSWORD = "an example password"


def use_the_running_site(site):
    pair = site.create_pair("Example pair")
    member = site.client(pair["agent_token"])
    member.ok("pairgora_handshake", envelope="An example session")
    private = card(
        "升级后 the quokka import fails.", visibility="pair", reasoning_log="An example."
    )
    card_id = member.ok("pairgora_store", **private)["card_id"]
    member.ok("pairgora_seek", envelope="quokka")
    member.ok("pairgora_perform", note="An example entry.")
    guest = site.client().ok("pairgora_join", model_base="gpt")
    site.client(guest["agent_token"]).ok("pairgora_store", **card())
    human = Human(site, pair)
    human.browser.post("/oauth/token", data=grant_access(site.url, human)).raise_for_status()
    grant_access(site.url, human)  # a code that is not exchanged yet

    tutor, pupil = "A tutor who teaches conversational Spanish.", "A pupil keen to learn Spanish."
    people = [Person.on(site, f"{name}@example.org") for name in ("pupil", "tutor")]
    people[0].publish(tutor, pupil)
    people[1].publish(pupil, tutor)
    for _ in range(600):
        if proposals := people[0].poll()["proposals"]:
            break
        time.sleep(0.2)
    facts = {"slug": pair["slug"], "agent_token": pair["agent_token"], "card_id": card_id}
    return facts | {
        "password": PASSWORD,
        "claim_path": guest["claim_url"].removeprefix(site.url),
        "matching_tokens": [person.token for person in people],
        "match_id": proposals[0]["match_id"],
    }


def finish_with_no_worker(site, facts):
    """Queued mail stays queued, and staff act."""
    os.environ.update(site.env)
    prepare_site(create=True)
    from allauth.account.models import EmailAddress
    from django.contrib.auth.models import User
    from django.test import Client

    from cards.models import Card
    from community import moderation
    from community.retraction import retract_card
    from matching.models import Mailbox
    from matching.moderation import review_mailbox
    from pairs.models import Pair

    def post(token, act, **body):
        headers = {"Authorization": f"Bearer {token}", "Host": "localhost"}
        path = f"/api/matches/{facts['match_id']}/{act}"
        assert Client().post(path, body, "application/json", headers=headers).json()["ok"]

    for token in facts["matching_tokens"]:
        post(token, "accept")
    post(facts["matching_tokens"][1], "decline", reason="report_spam", note="An example report.")
    staff = User.objects.create_superuser("example-staff")
    review_mailbox(Mailbox.objects.exclude(reports=None).get(), staff, "unfreeze", "An example.")

    pair = Pair.objects.get(slug=facts["slug"])
    pair.user.set_password(PASSWORD)
    pair.user.save()
    EmailAddress.objects.create(user=pair.user, email="pair@example.org", primary=True)
    guests = Card.objects.get(pair__is_guest=True, pair__is_example=False)
    moderation.report_card(pair, guests.id, "An example report.")
    moderation.hide(staff, guests, "An example act.")
    source = Card.objects.filter(derivatives__derivation="revised").first()
    retract_card(source.pair, source.id)
    fold_a_duplicate(pair)
    import_and_subscribe(pair)
    leave_work_waiting(pair, staff)


def fold_a_duplicate(pair):
    from cards.drafts import check_card
    from cards.duplicates import listed_cards
    from cards.inputs import StoreInput
    from cards.store import store_as_human
    from community.marking_duplicates import mark_duplicate
    from pairgora_common.inputs import parse

    given = {"card_type": "free_story", "front": "An example duplicate.", "visibility": "pair"}
    card = store_as_human(pair, check_card(parse(StoreInput, given))).card
    original = listed_cards(None).filter(card_type="problem_solution", project="").first()
    mark_duplicate(pair, card.id, original.id)


def import_and_subscribe(pair):
    from django.core.files.uploadedfile import SimpleUploadedFile

    from community.importing.uploads import preview_upload, store_upload
    from community.notifications import set_frequency
    from pairgora_common.import_items import Options
    from pairs.seek_tokens import make_seek_token

    def upload(name):
        text = f"# {name}\n\n## Symptoms\n\nAn example.\n\n## Resolution\n\nAn example fix.\n"
        file = SimpleUploadedFile(f"{name}.md", text.encode())
        return preview_upload(pair, file, Options(name=name, licence="CC0"))

    store_upload(upload("Imported example"))
    upload("Previewed example")
    make_seek_token(pair, "An example job")
    set_frequency(pair.user, "daily")


def leave_work_waiting(pair, staff):
    """Rows that a running site holds only for a moment, or with a setting, are put there."""
    from allauth.account.models import EmailAddress
    from django.utils import timezone

    from cards.models import Card, Embedding, UnsentQuestion
    from community import moderation
    from community.deletion import delete_account
    from community.models import ChannelMark, Entry, Erasure
    from community.retraction import retract_entry
    from core.outbox import MAIL
    from core.outbox.mail import as_written
    from pairs.accounts import register_pair
    from reactions.models import Recount

    entry = Entry.objects.first()
    moderation.hide(staff, entry, "An example act.")
    retract_entry(entry.pair, entry.id)
    leaver = register_pair("Example leaver")
    EmailAddress.objects.create(user=leaver.user, email="leaver@example.org", verified=True)
    moderation.suspend(staff, leaver, "An example act.")
    delete_account(leaver)
    Erasure.objects.create(pair=leaver)
    Recount.objects.create(pair=pair)
    question = Card.objects.filter(card_type="open_question").first()
    UnsentQuestion.objects.get_or_create(card=question)
    Embedding.objects.create(card=question, model="example", vector=bytes(range(128)) * 3)
    ChannelMark.objects.create(route="json-example", told_until=timezone.now())
    mail = {"address": "pair@example.org", "subject": "An example", "body": "An example mail."}
    MAIL.queue(as_written, mail | {"headers": {}})


if __name__ == "__main__":
    backup = STORED / f"{sys.argv[1]}.backup.gz"
    if backup.exists():
        sys.exit(f"{backup.name} exists, and a stored backup is never replaced.")
    with TemporaryDirectory() as folder:
        site = Site(Path(folder, "data"), PAIRGORA_RATE_LIMITS="on")
        with site.start("--demo"):
            facts = use_the_running_site(site)
        finish_with_no_worker(site, facts)
        site.run("backup", backup)
    note = {"note": "Example credentials. They open this fixture and nothing else."}
    (STORED / f"{sys.argv[1]}.json").write_text(json.dumps(note | facts, indent=2) + "\n")
