import json

import pytest

from pairgora_client.readers.transcripts import READERS, Run
from tests.client.history.transcripts import START, Said, Wrote, events_of, write

STEPS = [("make", "no rule\nfor it"), Wrote("Makefile"), "make", Said("It builds.")]


def read(client, path):
    transcript = READERS[client](path)
    events = list(transcript.events())
    for event in events:
        if isinstance(event, Run):
            event.folder = event.folder.rstrip("/")
    return events, transcript.unreadable


@pytest.mark.parametrize("client", READERS)
def test_every_client_gives_the_same_events(client, tmp_path):
    path = write(client, tmp_path, "/shop", STEPS, start=START)
    assert read(client, path) == (list(events_of(STEPS)), 0)


@pytest.mark.parametrize("client", READERS)
def test_damaged_lines_are_counted_and_the_rest_is_read(client, tmp_path):
    path = write(client, tmp_path, "/shop", STEPS, start=START)
    lines = path.read_bytes().splitlines(keepends=True)
    odd = {"type": "assistant", "message": 3, "call_id": 1, "messages": 4, "x": "gemini"}
    damaged = [b"\xff\x00 noise\n", b"[1]\n", json.dumps(odd).encode() + b"\n"]
    unknown = b'{"type": "something-new"}\r\n\n'
    path.write_bytes(b"".join([lines[0], *damaged, unknown, *lines[1:], lines[-2][:40]]))
    assert read(client, path) == (list(events_of(STEPS)), 4)


def test_a_command_that_claude_code_refused_did_not_fail(tmp_path):
    path = write("claude-code", tmp_path, "/shop", [("rm -r build", "Permission to use Bash")])
    path.write_text(path.read_text().replace("Exit code 2\\n", ""))
    assert read("claude-code", path) == ([], 0)


def test_codex_gives_a_long_commands_output_in_parts(tmp_path):
    path = write("codex", tmp_path, "/shop", [("make", "first\n"), ("poll", "last")])
    records = [json.loads(line) for line in path.read_text().splitlines()]
    records[2]["payload"]["output"] = "Process running with session ID 97\nOutput:\nfirst\n"
    records[3]["payload"] |= {"name": "write_stdin", "arguments": '{"session_id": 97}'}
    path.write_text("\n".join(map(json.dumps, records)))
    ((run,), _) = read("codex", path)
    assert (run.command, run.output, run.failed) == ("make", "first\nlast", True)


def test_an_older_gemini_session_is_one_document(tmp_path):
    path = write("gemini-cli", tmp_path, "/shop", STEPS, start=START)
    head, *records = map(json.loads, path.read_text().splitlines())
    messages = {record["id"]: record for record in records if "id" in record}
    older = path.with_suffix(".json")
    older.write_text(json.dumps(head | {"messages": list(messages.values())}, indent=2))
    assert read("gemini-cli", older) == (list(events_of(STEPS)), 0)
