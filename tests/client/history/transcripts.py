"""Transcripts in the forms that the real clients write, which `bench.history` checks them against.

A step is `(command, output)` for a failure, a command for a pass, `Wrote(path)` or `Said(text)`.
"""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count

from pairgora_client.readers.transcripts import Edit, Remark, Run

START = datetime(2026, 3, 1, 9, tzinfo=UTC)
_sessions = count()


class Wrote(str):
    pass


class Said(str):
    pass


@dataclass
class Piped:
    """A command that exits with 0 whatever it prints."""

    command: str
    output: str


def events_of(steps, folder="/shop", start=START, gap=10):
    for number, step in enumerate(steps):
        time = (start + timedelta(seconds=gap * number)).isoformat()
        if isinstance(step, Wrote):
            yield Edit(f"{folder}/{step}", time)
        elif isinstance(step, Said):
            yield Remark(str(step), time)
        elif isinstance(step, Piped):
            yield Run(step.command, step.output, False, folder, time)
        elif isinstance(step, str):
            yield Run(step, "", False, folder, time)
        else:
            yield Run(*step, True, folder, time)


def write(client, home, folder, steps, *, start=None, gap=10):
    """Write one session of a client below a home folder, and return its file."""
    number = next(_sessions)
    events = events_of(steps, str(folder), start or START + timedelta(minutes=number), gap)
    session = f"session-{number}"
    place, records = _WRITERS[client]
    path = home / place.format(session)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(one)}\n" for one in records(session, folder, events)))
    if client == "gemini-cli":
        path.parent.with_name(".project_root").write_text(str(folder))
    return path


def _claude_code(session, folder, events):
    def line(kind, time, block):
        message = {"role": kind, "content": [block]}
        return {"type": kind, "message": message, "timestamp": time} | common

    common = {"cwd": str(folder), "sessionId": session}
    yield {"type": "queue-operation", "operation": "enqueue"}
    for number, event in enumerate(events):
        if isinstance(event, Remark):
            yield line("assistant", event.time, {"type": "text", "text": event.text})
            continue
        call = {"type": "tool_use", "id": f"toolu_{number}"}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": "Written."}
        if isinstance(event, Edit):
            call |= {"name": "Edit", "input": {"file_path": event.path}}
        else:
            call |= {"name": "Bash", "input": {"command": event.command}}
            text = "Exit code 2\n" * event.failed + event.output
            result |= {"content": text or "(Bash completed with no output)"}
            result |= {"is_error": event.failed}
        yield line("assistant", event.time, call)
        yield line("user", event.time, result)


def _codex(session, folder, events):
    yield {"type": "session_meta", "payload": {"id": session, "cwd": str(folder)}}
    for number, event in enumerate(events):
        call = {"call_id": f"call{number}"}
        if isinstance(event, Remark):
            content = [{"type": "output_text", "text": event.text}]
            items = [{"type": "message", "role": "assistant", "content": content}]
        elif isinstance(event, Edit):
            done = f"Exit code: 0\nOutput:\nSuccess. Updated the following files:\nM {event.path}\n"
            items = [
                call | {"type": "custom_tool_call", "name": "apply_patch", "input": "*** Begin"},
                call | {"type": "custom_tool_call_output", "output": done},
            ]
        else:
            arguments = json.dumps({"cmd": event.command})
            output = f"Process exited with code {event.failed:d}\nOutput:\n{event.output}"
            items = [
                call | {"type": "function_call", "name": "exec_command", "arguments": arguments},
                call | {"type": "function_call_output", "output": output},
            ]
        for item in items:
            yield {"timestamp": event.time, "type": "response_item", "payload": item}


def _gemini_cli(session, folder, events):
    yield {"sessionId": session, "kind": "main"}
    for number, event in enumerate(events):
        message = {"id": f"message{number}", "timestamp": event.time, "type": "gemini"}
        if isinstance(event, Remark):
            yield from [message | {"content": event.text}] * 2
            continue
        call = {"id": f"call{number}", "timestamp": event.time}
        if isinstance(event, Edit):
            call, output = call | {"name": "replace", "args": {"file_path": event.path}}, "Done."
        else:
            call |= {"name": "run_shell_command", "args": {"command": event.command}}
            status = "Exit Code: 1\n" * event.failed + "Process Group PGID: 7"
            output = f"Output: {event.output or '(empty)'}\n{status}"
            output = f"<untrusted_context>\n{output}\n</untrusted_context>"
        result = [{"functionResponse": {"response": {"output": output}}}]
        yield message | {"toolCalls": [call | {"status": "scheduled"}]}
        yield from [message | {"toolCalls": [call | {"status": "success", "result": result}]}] * 2
        yield {"$set": {"lastUpdated": event.time}}


_WRITERS = {
    "claude-code": (".claude/projects/-work/{}.jsonl", _claude_code),
    "codex": (".codex/sessions/2026/03/01/rollout-{}.jsonl", _codex),
    "gemini-cli": (".gemini/tmp/{0}/chats/{0}.jsonl", _gemini_cli),
}
