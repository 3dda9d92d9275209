from datetime import timedelta

import pytest
from django.utils import timezone

from core.outbox import MAIL
from matching.identities import create_oauth_identity, resolve_identity
from matching.mailboxes import read_address
from matching.models import Match, Need
from pairgora_common.tokens import digest_of
from tests.matching.support import LEARNER, SAILOR, TEACHER, everything_stored

WRONG = "000000"


def verify(person, code, kind="contact"):
    return person.call("POST", f"/api/{kind}/verify-code", email=person.address, code=code)


def claim(person):
    person.ok("POST", "/api/auth/send-code", email=person.address)
    reply = person.ok("POST", "/api/auth/verify-code", email=person.address, code=person.code())
    person.token = reply.get("anonymous_token", person.token)
    return reply


def needs_of(person):
    return {need["need_id"] for need in person.ok("GET", "/api/needs")["needs"]}


def test_the_first_use_of_an_address_keeps_nothing_and_mails_one_code(ann, mailoutbox):
    status, reply = ann.try_publish(*LEARNER)
    assert (status, reply["ok"], reply["error_code"]) == (409, False, "NEEDS_EMAIL_VERIFICATION")
    assert ann.token.startswith("pgm_")
    assert "details" not in ann.try_publish(*LEARNER)[1]
    assert len(mailoutbox) == 1
    stored = everything_stored()
    assert not any(secret in stored for secret in ("Quillon", ann.address, ann.token))
    assert f"'{ann.code()}'" not in stored

    assert verify(ann, int(ann.code()))[1]["verified"] is True
    assert verify(ann, ann.code())[1]["error_code"] == "INVALID_CODE"
    assert ann.try_publish(*LEARNER)[0] == 201


def test_a_code_has_five_tries(ann):
    ann.try_publish(*LEARNER)
    assert [verify(ann, WRONG)[0] for _ in range(5)] == [422] * 5
    assert verify(ann, ann.code())[1]["error_code"] == "TOO_MANY_ATTEMPTS"
    ann.try_publish(*LEARNER)
    assert verify(ann, f"{ann.code()[:3]} {ann.code()[3:]}")[0] == 200


def test_a_code_lasts_ten_minutes(ann, time_machine):
    ann.try_publish(*LEARNER)
    time_machine.move_to(timezone.now() + timedelta(minutes=10))
    assert verify(ann, ann.code())[0] == 422


def test_a_code_serves_only_its_token_its_address_and_its_purpose(ann, bob):
    ann.try_publish(*LEARNER)
    bob.try_publish(*LEARNER)
    anns, bobs = ann.code(), bob.code()
    assert verify(ann, anns, "auth")[0] == 422
    bob.address = ann.address
    assert [verify(bob, code)[0] for code in (anns, bobs) * 3] == [422] * 6
    assert verify(ann, anns)[0] == 200


def test_an_address_cannot_be_flooded_from_many_tokens_networks_or_spellings(
    person, mailoutbox, time_machine
):
    time_machine.move_to(timezone.now())
    for expected in (5, 10, 10):
        for number in range(7):
            sender = person(f"victim+{number}@example.com", f"192.0.2.{number}")
            assert sender.try_publish(*LEARNER)[0] == 409
            sender.ok("POST", "/api/auth/send-code", email=sender.address)
        assert len(mailoutbox) == expected
        time_machine.shift(timedelta(hours=1))


def test_replies_are_the_same_for_a_known_and_an_unknown_address(ann, person):
    ann.publish(*LEARNER)
    claim(ann)

    def replies_about(address):
        asker = person(address, "192.0.2.9")
        replies = [asker.try_publish(*LEARNER)]
        for kind in ("contact", "auth") * 3:
            replies += [asker.call("POST", f"/api/{kind}/send-code", email=asker.address)]
            replies += [verify(asker, WRONG, kind)]
        return [
            (status, reply.get("error_code"), reply["message"][:60]) for status, reply in replies
        ]

    known = replies_about("ann")
    assert known == replies_about("nobody")
    assert [status for status, *_ in known[1::2]] == [200, 200, 200, 200, 429, 429]


def test_a_code_waits_sealed_for_the_mail_server_and_the_caller_is_told(
    ann, settings, tmp_path, time_machine
):
    working = settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    settings.EMAIL_FILE_PATH = tmp_path / "a file"
    settings.EMAIL_FILE_PATH.touch()
    assert "is queued" in ann.try_publish(*LEARNER)[1]["message"]
    assert "has not taken the mail" in ann.try_publish(*LEARNER)[1]["message"]
    ann.ok("POST", "/api/contact/send-code", email=ann.address)
    stored = everything_stored()

    settings.EMAIL_BACKEND = working
    time_machine.move_to(timezone.now() + timedelta(seconds=5))
    MAIL.job.catch_up()
    assert len(ann.read_mail(ann.address)) == 1  # the code that was replaced never leaves
    assert not any(secret in stored for secret in (ann.address, f"is {ann.code()}"))
    assert verify(ann, ann.code())[0] == 200


@pytest.mark.parametrize(
    "text",
    [
        "a@example.com, b@example.com",
        "a@example.com\nBcc: b@example.com",
        '"a"@example.com',
        "a%example.org@example.com",
        "=?utf-8?q?a?=@example.com",
        "a@[192.0.2.1]",
        "a@example.com.",
        "example.com",
    ],
)
def test_only_one_plain_address_is_taken(text):
    with pytest.raises(ValueError, match="one e-mail address"):
        read_address(text)


def test_addresses_are_read_as_people_paste_them():
    assert read_address("<O'Neil@Bücher.example>") == "o'neil@xn--bcher-kva.example"


def test_an_account_is_recovered_from_a_new_token(ann, person, catch_up):
    first = ann.publish(*LEARNER)
    claimed = claim(ann)
    assert claimed["merged_needs_count"] == 1

    laptop = person("work")
    second = laptop.publish(*TEACHER)
    catch_up()
    assert Match.objects.count() == 1
    old_id = Need.objects.get(pk=second).identity_id
    laptop.address = ann.address
    recovered = claim(laptop)
    assert recovered["identity_id"] == claimed["identity_id"] == str(resolve_identity(old_id).pk)
    assert (recovered["merged_needs_count"], recovered["total_needs"]) == (1, 2)
    assert needs_of(ann) == needs_of(laptop) == {first, second}
    assert not Match.objects.exists()
    assert ann.try_publish(*SAILOR, contact="work@example.com")[0] == 201


def test_recovery_without_a_claim_takes_only_the_needs_of_that_address(ann, person):
    first = ann.publish(*LEARNER)
    ann.address = "other@example.com"
    second = ann.publish(*SAILOR)
    tokenless = person("ann")
    assert claim(tokenless)["merged_needs_count"] == 1
    assert (needs_of(tokenless), needs_of(ann)) == ({first}, {second})


def test_a_token_is_the_account_of_one_address(ann):
    claim(ann)
    assert claim(ann)["merged_needs_count"] == 0
    assert ann.call("POST", "/api/auth/send-code", email="other@example.com")[0] == 409


def test_only_identities_that_verified_nothing_are_discarded(ann, bob, catch_up, time_machine):
    ann.publish(*LEARNER)
    bob.try_publish(*TEACHER)
    consent = create_oauth_identity()
    time_machine.move_to(timezone.now() + timedelta(days=7))
    catch_up()
    assert [one.call("GET", "/api/needs")[0] for one in (ann, bob)] == [200, 401]
    assert resolve_identity(consent.pk) == consent
    assert "code_digest" not in everything_stored()


def test_no_plain_hash_of_an_address_is_stored(ann):
    ann.publish(*LEARNER)
    claim(ann)
    assert digest_of(ann.address) not in everything_stored()


def revoke(person):
    old, person.token = person.token, person.ok("POST", "/api/auth/revoke")["anonymous_token"]
    return old


def test_a_token_is_replaced_by_revoking_it(ann, person):
    need, twin, thief = ann.publish(*LEARNER), person("ann"), person("thief")
    twin.publish(*SAILOR)
    thief.token = revoke(ann)
    assert thief.call("GET", "/api/needs")[1]["error_code"] == "INVALID_TOKEN"
    assert needs_of(ann) == {need}
    assert twin.call("GET", "/api/needs")[0] == 200  # only an account speaks for its address
    assert ann.call("POST", "/api/auth/revoke", email=ann.address)[0] == 422


def test_an_account_revokes_every_token_of_its_address_and_no_other(ann, bob, person):
    lost, laptop, phone = ann, person("ann"), person("ann")
    need = lost.publish(*LEARNER)
    bob.publish(*TEACHER)
    claim(laptop)
    claim(phone)
    revoke(phone)
    statuses = [one.call("GET", "/api/needs")[0] for one in (lost, laptop, phone, bob)]
    assert statuses == [401, 401, 200, 200]
    assert needs_of(phone) == {need}
    assert phone.try_publish(*SAILOR)[0] == 201
