"""Addresses that 0.1.0 stored as plain hashes still find their contacts, accounts and freezes."""

import gzip
import json
from importlib import import_module

from django.apps import apps
from django.utils import timezone

from matching.models import Mailbox, Review
from pairgora_common.tokens import digest_of
from tests.matching.support import SAILOR
from tests.pairgora.test_stored_data import BACKUPS
from tests.support.matching_client import Person


def test_the_plain_hashes_go_and_their_addresses_keep_working(make_site):
    first = BACKUPS[0]
    facts = json.loads(first.with_name("0.1.0.json").read_text())
    site = make_site()
    site.run("restore", first)
    pupil, recovered = (Person.on(site, "pupil@example.org") for _ in range(2))
    pupil.token, plain = facts["matching_tokens"][0], digest_of(pupil.address).encode()

    with site:
        assert pupil.try_publish(*SAILOR)[0] == 201  # with no new code
        recovered.ok("POST", "/api/auth/send-code", email=pupil.address)
        claimed = recovered.ok(
            "POST", "/api/auth/verify-code", email=pupil.address, code=recovered.code()
        )
        assert claimed["total_needs"] == 2
    assert plain in gzip.decompress(first.read_bytes())
    assert not any(plain in file.read_bytes() for file in site.data_dir.glob("*.sqlite3*"))


def test_only_a_freeze_that_staff_decided_counts_as_reviewed(admin_user):
    kept, reported_again = (
        Mailbox.objects.create(digest=name, frozen_at=timezone.now()) for name in "ab"
    )
    for mailbox, decisions in ((kept, ["freeze"]), (reported_again, ["freeze", "unfreeze"])):
        for decision in decisions:
            Review.objects.create(mailbox=mailbox, staff=admin_user, decision=decision)
    import_module("matching.migrations.0003_salt_hashes").note_reviews(apps, None)
    assert list(Mailbox.objects.exclude(reviewed_at=None)) == [kept]
    assert set(Review.objects.values_list("staff_name", flat=True)) == {"admin"}
