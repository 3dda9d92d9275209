import json
import subprocess
import sys

import pytest

from pairgora_common.errors import Refusal
from pairgora_common.secrets.checks import find_secret, privacy_warnings, refuse_secrets
from pairgora_common.secrets.masking import mask_secrets
from tests.support.planted_secrets import LOOK_ALIKES, PLACES, named_secrets, planted_secrets

PLANTED = planted_secrets(seed=1)
TOKEN = next(text for kind, text, _ in PLANTED if kind == "a GitHub token")
SURROUNDINGS = ("{}", "It failed with `{}`.", '{{"log": "line\\n{}"}}', "?q=a%20{}&b", "密钥{}。")


def refusal_of(value):
    with pytest.raises(Refusal) as caught:
        refuse_secrets(value)
    return caught.value.as_reply()["error"]


@pytest.mark.parametrize(("kind", "text", "value"), PLANTED, ids=[row[0] for row in PLANTED])
def test_a_planted_secret_is_named_refused_and_masked(kind, text, value):
    for surrounding in SURROUNDINGS:
        written = surrounding.format(text)
        assert find_secret(written) == kind
        masked = mask_secrets(written)
        assert value[:8] not in masked
        assert value[-8:] not in masked
        assert find_secret(masked) is None
    error = refusal_of({"front": "Fine.", "refs": [{"title": "Fine."}, {"url": text}]})
    assert (error["status"], error["code"]) == (422, "secret_detected")
    assert error["field"] == "refs[1].url"
    assert kind in error["message"]
    assert value not in json.dumps(error)


@pytest.mark.parametrize("place", PLACES)
def test_a_random_value_is_masked_whole_wherever_a_secret_stands(place):
    texts = [text for text, value in named_secrets(1) if text == place.replace("{}", value)]
    assert {mask_secrets(f"İ {text}") for text in texts} == {"İ " + place.replace("{}", "[secret]")}


def test_a_generated_password_is_known_after_any_name():
    assert mask_secrets("SMTP_LOGIN=" + "k9#Vq2!xTz7$Lm4&Rw8*Hb3p") == "SMTP_LOGIN=[secret]"


@pytest.mark.parametrize("text", LOOK_ALIKES)
def test_a_look_alike_passes_unchanged(text):
    assert find_secret(text) is None
    assert mask_secrets(text) == text
    refuse_secrets({"front": text})


def test_masking_keeps_the_rest_and_merges_overlaps():
    text = f"git clone https://me:{TOKEN}@host/repo failed, also with {TOKEN}."
    assert (
        mask_secrets(text) == "git clone https://me:[secret]@host/repo failed, also with [secret]."
    )


def test_a_placeholder_does_not_shield_a_secret_after_it():
    assert find_secret(f"ghp_{'x' * 36} {TOKEN}") == "a GitHub token"


@pytest.mark.parametrize(
    ("value", "field"),
    [
        ({"form_fields": {TOKEN: "text"}}, "form_fields"),
        ({TOKEN: {"inner": TOKEN}}, "arguments"),
        ({"back_evidence": {"x9Yz81Kq": [TOKEN]}}, "back_evidence.(name withheld)[0]"),
        ({"back_evidence": {"db_password": TOKEN[4:]}}, "back_evidence.db_password"),
    ],
)
def test_keys_are_read_and_never_repeated(value, field):
    error = refusal_of(value)
    assert error["field"] == field
    assert TOKEN[4:] not in json.dumps(error)


def test_warnings_name_the_field_and_not_the_detail():
    card = {
        "front": "Ask mira.k@corp-mail.io or jo@corp-mail.io.",
        "form_fields": {"repro": r"cd C:\Users\mira\app", "fix": "rm /home/mira/.cache"},
    }
    assert privacy_warnings(card) == [
        "`front` holds an e-mail address; check that it may be public.",
        "`form_fields.repro` holds a home path with a user name; check that it may be public.",
        "`form_fields.fix` holds a home path with a user name; check that it may be public.",
    ]


def test_impersonal_addresses_and_paths_give_no_warning():
    text = (
        "a@example.com git@github.com:o/r icon@2x.png react@18.2.0 /home/user/app /Users/<name>/x "
        "/home/runner/work https://site.test/home/news postgres://u:password@db.corp.io"
    )
    assert privacy_warnings({"front": text}) == []


def test_plain_text_does_not_load_the_library():
    script = (
        "import sys; from pairgora_common.secrets.checks import find_secret;"
        "find_secret('A plain sentence.');"
        "sys.exit('detect_secrets' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
