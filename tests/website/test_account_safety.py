"""Resets, second factors, invitations and sanctions, where they once went wrong."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from cards.models import Card
from community import joining, leaving, moderation
from community.deletion import delete_account
from community.second_factor import remove_second_factor
from pairgora_common.errors import Refusal
from pairs.one_time_links import Purpose, make_link
from reactions.models import Reaction
from tests.support.accounts import add_second_factor, give_password, sign_in, signed_in
from tests.support.cast import member
from tests.support.pages import human_of, path_of, text_of

pytestmark = pytest.mark.django_db


def make_staff(actor, **flags):
    User.objects.filter(pair=actor.pair).update(is_staff=True, **flags)
    return actor.pair.user


@pytest.mark.parametrize("confirmed", [True, False])
def test_a_reset_link_goes_only_to_a_confirmed_address(client, owner, mailoutbox, confirmed):
    give_password(owner, "owner@example.org", confirmed=confirmed)
    answer = client.post("/accounts/password/reset/", {"email": "Owner@example.org"})
    assert (answer.url, len(mailoutbox)) == ("/accounts/password/reset/done/", int(confirmed))


def test_a_deleted_accounts_mail_goes_with_it(
    client, owner, other, settings, django_capture_on_commit_callbacks
):
    folder = settings.EMAIL_FILE_PATH = settings.PAIRGORA_DATA_DIR / "mail"
    settings.EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    for actor, address in ((owner, "former@example.org"), (other, "other@example.org")):
        give_password(actor, address)
        client.post("/accounts/password/reset/", {"email": address})
    owner.pair.user.emailaddress_set.update(email="owner@example.org")
    # Release 0.2.0 named no account in a mail, and could put two mails in one file.
    earlier = (f"To: {name}@example.org\n\nFor {name}.\n{'-' * 79}\n" for name in ("Owner", "cy"))
    (folder / "earlier.log").write_text("".join(earlier))
    with django_capture_on_commit_callbacks(execute=True):
        delete_account(owner.pair)
    left = "".join(path.read_text() for path in folder.iterdir()).lower()
    assert [name for name in ("former", "owner", "other", "cy") if f"{name}@" in left] == [
        "other",
        "cy",
    ]


def test_the_code_prompt_lets_go_once_the_second_factor_is_removed(client, owner):
    give_password(owner)
    sign_in(first := Client())
    add_second_factor(first)
    prompt = sign_in(client).url
    remove_second_factor(owner.pair, "Lost.")
    assert client.get(prompt, follow=True).redirect_chain == [("/accounts/login/", 302)]
    sign_in(client)
    assert signed_in(client)


def test_without_passwords_no_invitation_is_offered_that_would_do_nothing(owner, settings):
    settings.PAIRGORA_PASSWORDS, settings.PAIRGORA_STANDING = False, "team"
    make_staff(owner)
    browser = human_of(owner)
    assert "Make an invitation" not in browser.get("/me/standing").text
    assert "Invite a human" not in browser.get("/admin/").text
    for inviter in (owner.pair, None):
        with pytest.raises(Refusal, match="single sign-on"):
            joining.invite(inviter)


def test_the_only_superuser_cannot_be_deactivated(owner, other):
    make_staff(owner, is_superuser=True)
    with pytest.raises(Refusal, match="only superuser"):
        leaving.deactivate(None, owner.pair, "Left.")
    make_staff(other, is_superuser=True)
    leaving.deactivate(None, owner.pair, "Left.")


def test_a_site_whose_superuser_was_deactivated_can_be_set_up_again(client, owner):
    make_staff(owner, is_superuser=True, is_active=False)
    client.post(path_of(make_link(Purpose.SETUP)), {"username": "new", "password1": "plum-41-fig"})
    assert User.objects.get(username="new").is_superuser


@pytest.mark.parametrize("way", ["counterexample", "evidence", "suspend", "revoke_standing"])
def test_staff_cannot_end_the_dispute_on_their_own_card(owner, other, third, way):
    card_id = owner.store()
    other.confirm(card_id, "counterexample")
    assert third.confirm(card_id, "counterexample")["disputed"]
    author, colleague = make_staff(owner), make_staff(member("Colleague"))
    act, subject = {
        "counterexample": (moderation.hide, Reaction.objects.get(pair=other.pair)),
        "evidence": (moderation.hide, other.pair.cards.get()),
        "suspend": (moderation.suspend, other.pair),
        "revoke_standing": (moderation.revoke_standing, other.pair),
    }[way]
    with pytest.raises(Refusal, match="someone else of the staff"):
        act(author, subject, "I disagree.")
    assert Card.objects.get(id=card_id).disputed
    act(colleague, subject, "It is spam.")
    assert not Card.objects.get(id=card_id).disputed


def test_disputing_all_of_the_staff_makes_nobody_immune(owner, other, third):
    for actor in (owner, other):
        make_staff(actor)
        third.confirm(actor.store(), "counterexample")
    moderation.suspend(owner.pair.user, third.pair, "Spam.")
    assert not third.pair.is_active


def test_a_suspended_member_of_a_private_site_can_retract(owner, other, settings):
    own, foreign = owner.store(), other.store("A colleague's secret plan.")
    owner.react(foreign, "caveat")
    note = Reaction.objects.get()
    settings.PAIRGORA_PRIVATE = True
    moderation.suspend(None, owner.pair, "Spam.")
    browser = human_of(owner)
    assert 'href="/me/cards"' in browser.get("/me").text
    for listing, page in (("cards", f"/cards/{own}"), ("notes", f"/me/notes/{note.id}")):
        listed = browser.get(f"/me/{listing}")
        assert f"{page}/retract" in listed.text
        assert "secret plan" not in text_of(listed) + text_of(browser.get(f"{page}/retract"))
        assert browser.post(f"{page}/retract", follow=True).status_code == 200
    assert Card.objects.get(id=own).retracted_at
    assert Reaction.objects.get().retracted_at
    for closed in (f"/cards/{foreign}", "/trail", "/pairs/settings", "/me/inbox"):
        assert browser.get(closed).status_code == 403


def test_an_unknown_host_name_is_answered_with_the_setting(client):
    answer = client.get("/trail", headers={"Host": "build-box:8000"})
    assert (answer.status_code, "PAIRGORA_PUBLIC_URL" in answer.text) == (400, True)
