"""Whether an output holds a symptom. All outputs here are made up."""

import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairgora_common.symptoms import Output, Symptom, clean_lines


def holds(output, excerpt):
    """The judgement, checked against the fingerprint that must lead to it."""
    printed, symptom = Output(output), Symptom(excerpt)
    is_held = printed.holds(symptom)
    assert not is_held or printed.phrases.issuperset(symptom.fingerprint)
    return is_held


SAME = {
    "numbers": (
        "pool exhausted after 3 tries (1.5s, 20 MB)",
        "pool exhausted after 12 tries (40ms, 2 GiB)",
    ),
    "hashes": ("blob 3f2a9c1d7e is corrupt", "blob deadbeefcafe is corrupt"),
    "ids": (
        "lease 3f2504e0-4f89-41d3-9a0c-0305e82c3301 of web-7d9f8b6c5d-xk2lp lapsed",
        "lease abcdabcd-beef-face-cafe-abcdabcdabcd of web-5c4b7f9d88-qwrtz lapsed",
    ),
    "times": (
        "certificate expired on Mon, 05 Jan 2026 10:00:00 GMT for ledger",
        "certificate expired on Sat, 14 Mar 2026 23:59:01 UTC for ledger",
    ),
    "directories": (
        "Unable to create '/home/ada/shop/.git/index.lock': File exists",
        r"fatal: Unable to create 'C:\Users\Bo Lund\new\.git\index.lock': File exists.",
    ),
    "a directory alone": (
        "detected dubious ownership in repository at '/srv/shop'",
        "fatal: detected dubious ownership in repository at '/home/bo/blog'",
    ),
    "a program's path": ("ld: cannot find -lsodium", "/usr/bin/ld: cannot find -lsodium"),
    "temporary files": (
        "/tmp/ccMmXGTe.o: relocation truncated to fit",
        "/tmp/ccqndqnz.o: relocation truncated to fit",
    ),
    "colours": ("error: ledger is sealed", "\x1b[1;31merror\x1b[0m: led\x1b[1mger is sealed"),
    "a box": (
        "the ledger was sealed before the batch closed",
        "╭─ Error ─────────────────╮\n│ the ledger was sealed   │\n│ before the batch closed │\n",
    ),
    "a break within a word": (
        "Unable to find repository 'TeamGallery'",
        "Unable to find repository 'TeamGal\nlery'.",
    ),
    "a prefix on each wrapped line": (
        "the ledger was sealed before the batch closed",
        "web-1  | 2026-01-05 10:00:00 ERROR the ledger was sealed\n"
        "web-1  | 2026-01-05 10:00:00 ERROR before the batch closed",
    ),
    "a prefix in the symptom": (
        "2026-01-05 10:00:00,123 [main] ERROR c.acme.Ledger - batch was sealed twice",
        "Jan  6 11:00:00 node7 ledger[12]: batch was sealed twice",
    ),
    "Rich's logger": (
        "the ledger was sealed before the batch closed",
        "[10:00:01] ERROR    the ledger was sealed before    books.py:4\n"
        "                    the batch closed",
    ),
    "Java's introductions": (
        'Exception in thread "main" java.lang.IllegalStateException: ledger sealed',
        "Caused by: java.lang.IllegalStateException: ledger sealed",
    ),
    "npm's old prefix": ("npm ERR! code ERESOLVE", "npm error code ERESOLVE"),
    "an unknown prefix": (
        "Type check failed\nmissing export useLedger",
        "web:build: Type check failed\nweb:build: missing export useLedger",
    ),
    "a wrapped line that starts like a prefix": (
        "ledger rejected the state [sealed] of this batch",
        "ledger rejected the state\n[sealed] of this batch",
    ),
    "a progress bar": (
        "Resolving shards\nshard manifest is unsigned",
        "Resolving shards\n"
        + "\r 40%|████      | 4/10 [00:01<00:02, 3it/s]" * 30
        + "shard manifest is unsigned",
    ),
    "stack frames": (
        'Traceback (most recent call last):\n  File "a.py", line 3, in load\n    rates[code]\n'
        "KeyError: 'DATABASE_URL'",
        "  File \"b.py\", line 9, in boot\n    env[name]\nKeyError: 'DATABASE_URL'",
    ),
    "JSON escapes": (
        'relation "größe" is sealed\nHINT: unseal it',
        json.dumps({"level": "error", "msg": 'relation "größe" is sealed\nHINT: unseal it'}),
    ),
    "a JSON escape before a dotted name": (
        "Startup failed\njava.lang.IllegalStateException: ledger sealed",
        json.dumps("Startup failed\njava.lang.IllegalStateException: ledger sealed"),
    ),
    "a label apart from its message": (
        "TypeError: Do not know how to serialize a BigInt",
        "  error: 'Do not know how to serialize a BigInt'\n  name: 'TypeError'",
    ),
    "an exception's package": (
        "ImproperlyConfigured: ledger backend is unset",
        "django.core.exceptions.ImproperlyConfigured: ledger backend is unset",
    ),
    "Japanese, wrapped": (
        "台帳の署名鍵が失効しています",
        "エラー: 台帳の署名\n鍵が失効しています。",
    ),
    "a name of the user's own": (
        "'…' object has no attribute 'assertEquals'",
        "AttributeError: 'CartTests' object has no attribute 'assertEquals'. Did you mean",
    ),
    "three dots": (
        "cannot import name '...' from 'collections'",
        "cannot import name 'Mapping' from 'collections' (/usr/lib/collections/__init__.py)",
    ),
    "a line that was cut off": (
        "module 'numpy' has no attri...",
        "module 'numpy' has no attribute 'int'",
    ),
    "lines left out": (
        "FAIL test_refund\n…\nledger is sealed",
        "FAIL test_refund\n" + "some other line\n" * 20 + "ledger is sealed",
    ),
}
OTHER = {
    "a name": ("No module named 'yaml'", "No module named 'toml'\nimport yaml"),
    "a longer name": ("Cannot find module 'react'", "Cannot find module 'react-dom'"),
    "a submodule": ("No module named 'google'", "No module named 'google.protobuf'"),
    "an underscore": ("No module named 'ssl'", "No module named '_ssl'"),
    "the start of a name": ("ledger is sealed", "subledger is sealed"),
    "a scope": ("Cannot find module '@babel/core'", "Cannot find module '@angular/core'"),
    "a file": ("Python.h: No such file", "/usr/include/ffi.h: No such file"),
    "a code": ("error TS2345: bad ledger type", "error TS2322: bad ledger type"),
    "a Windows code": ("Setup failed: 0x80070005", "Setup failed: 0x80070002"),
    "an HTTP status": ("upload failed with status code 413", "upload failed with status code 401"),
    "a selector": (
        "-[NSNull length]: unrecognized selector",
        "-[NSURL count]: unrecognized selector",
    ),
    "a label": ("TypeError: ledger batch is sealed", "ValueError: ledger batch is sealed"),
    "a carriage return": (r"env: 'bash\r': No such file", "env: 'bash': No such file"),
    "the order": ("ledger sealed\nbatch closed", "batch closed\nledger sealed"),
    "half of it": ("test_refund\nledger is sealed", "test_order\nledger is sealed"),
    "lines far apart": (
        "FAIL test_refund\nledger is sealed",
        "FAIL test_refund\n" + "some other line\n" * 20 + "ledger is sealed",
    ),
    "beside a wildcard": (
        "'…' object has no attribute 'assertEquals'",
        "'CartTests' object has no attribute 'assertEqualsIgnoringCase'",
    ),
    "all that sets it apart": ("/dev/kvm: Permission denied", "/dev/fuse: Permission denied"),
    "no words": ("12:00:01 ... 404", "12:00:01 ... 404"),
}


@pytest.mark.parametrize("case", SAME)
def test_what_varies_between_incidents_is_passed_over(case):
    excerpt, output = SAME[case]
    assert holds(f"Starting up\n{output}\nDone in 2s", excerpt)
    assert not Symptom(excerpt).is_common


@pytest.mark.parametrize("case", OTHER)
def test_a_look_alike_does_not_match(case):
    excerpt, output = OTHER[case]
    assert not holds(output, excerpt)


@pytest.mark.parametrize(
    "excerpt",
    [
        "Error",
        "webpack",
        "ERRORED: 5",
        "java.lang.NullPointerException",
        "Permission denied",
        "bash: …: command not found",
        "[ERROR] Process completed with exit code 1.",
        "Traceback (most recent call last):",
        "ModuleNotFoundError: No module named '…'",
        "make: *** [Makefile:3: all] Error 1",
        "npm ERR! code ELIFECYCLE",
        "Segmentation fault (core dumped)",
        "Failed asserting that two strings are equal.",
        "FileNotFoundError: [Errno 2] No such file or directory",
    ],
)
def test_what_countless_failures_print_is_too_common(excerpt):
    assert Symptom(excerpt).is_common


@pytest.mark.parametrize(
    "excerpt", ["ERR_OSSL_EVP_UNSUPPORTED", "EADDRINUSE", "KeyError: 'region'"]
)
def test_one_code_or_name_is_enough(excerpt):
    assert not Symptom(excerpt).is_common


def test_spellings_of_one_symptom_have_one_key():
    one = Symptom("10:00:00 ERROR lock /srv/a/ledger.db held for 3s")
    assert one.key == Symptom("lock C:\\b\\ledger.db\n  held for 40s").key
    assert one.key != Symptom("lock /srv/a/orders.db held for 3s").key


def test_numbers_decide_between_symptoms_that_are_otherwise_the_same():
    output = Output("Unsupported class file major version 65")
    near, far = (Symptom(f"Unsupported class file major version {n}") for n in (65, 61))
    assert output.fit(near) > output.fit(far)


@pytest.mark.parametrize(
    ("printed", "versions"),
    [
        ("webpack 5.114.4 compiled with 1 error", ["webpack 5.114.4"]),
        ("└── webpack@4.47.0\nNode.js v20.20.2", ["webpack 4.47.0", "node 20.20.2"]),
        ("Removed in webpack 5.0. It requires node 18.0", []),
        ("webpack-cli 6.0.1, my-webpack 1.2.3, node 10.0.0.5", []),
    ],
)
def test_only_a_printed_version_of_a_named_package_is_read(printed, versions):
    assert Output(printed).versions_of(["webpack", "node"]) == versions


MESSAGE = "quillcore refused the manifest of tarnlib because its signature_scheme is withdrawn"


@settings(max_examples=60)
@given(
    width=st.integers(24, 90),
    prefix=st.sampled_from(["", "    ", "E   ", "│ ", "npm ERR! ", "#8 1.25 ", "[10:00:01] "]),
    within_words=st.booleans(),
    as_json=st.booleans(),
)
def test_no_wrapping_hides_a_symptom_or_a_changed_name(width, prefix, within_words, as_json):
    def printed(message):
        cut = [message[at : at + width] for at in range(0, len(message), width)]
        lines = cut if within_words else textwrap.wrap(message, width)
        text = "\n".join(prefix + line for line in lines)
        return json.dumps({"log": f"\n{text}"}) if as_json else text

    assert holds(printed(MESSAGE), MESSAGE)
    assert not holds(printed(MESSAGE.replace("tarnlib", "fernlib")), MESSAGE)


def test_clean_lines_keeps_the_messages_alone():
    output = "\x1b[31m[10:00:01] ERROR ledger is sealed\x1b[0m\n    at seal (a.js:1:2)\n\n 50%|██ |"
    assert clean_lines(output) == ["ledger is sealed"]
