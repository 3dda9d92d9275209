"""A scripted model behind the three makers' APIs, for running real agent clients with no account.

It runs a command, and goes on only by what the client then shows it: it reads the Card whose id a
hint names, and reports an outcome once it has seen that Card's fix.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Step = tuple[str, Json]  # a tool's name and its arguments; "" ends the turn, with a `text`

HINT = re.compile(r"strongly matches this failure: ([0-9a-f-]{36})")
_SHELLS = {"Bash": "command", "run_shell_command": "command", "exec_command": "cmd"}


class MockModel(ThreadingHTTPServer):
    def __init__(self, command: str, fix: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.command, self.fix = command, fix
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Json] = []
        self.done: list[str] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_step(self, request: Json) -> Step:
        self.requests.append(request)
        shown, tools = json.dumps(request), _tools_in(request)
        shell = next((name for name in tools if name in _SHELLS), None)
        hint = HINT.search(shown)
        if shell and "command" not in self.done:
            self.done.append("command")
            return shell, {_SHELLS[shell]: self.command}
        if shell and hint and "pairgora_seek" not in self.done:
            return self._call(tools, "pairgora_seek", {"envelope": {"focus": hint[1]}})
        if shell and hint and self.fix in shown and "pairgora_react" not in self.done:
            outcome = {"reaction_type": "outcome", "outcome_status": "worked", "card_id": hint[1]}
            return self._call(tools, "pairgora_react", outcome | {"note": "Applied it; it runs."})
        return "", {}

    def _call(self, tools: list[str], wanted: str, arguments: Json) -> Step:
        if name := next((name for name in tools if name.endswith(wanted)), None):
            self.done.append(wanted)
            return name, arguments
        search = next((name for name in tools if name in ("ToolSearch", "tool_search")), None)
        if search is None or f"load {wanted}" in self.done:
            return "", {}
        self.done.append(f"load {wanted}")
        return search, {"query": wanted}


class ScriptedModel(MockModel):
    """Plays a fixed script, and ends the turn with `closing`.

    A step is a command, `{"write": path, "text": ...}`, or `{"tool": name, "arguments": ...}`.
    """

    def __init__(self, script: list[str | Json], folder: Path, closing: str = "Done.") -> None:
        super().__init__("", "")
        self.script, self.folder, self.closing = list(script), folder, closing

    def next_step(self, request: Json) -> Step:
        self.requests.append(request)
        tools = _tools_in(request)
        shell = next((name for name in tools if name in _SHELLS), None)
        if shell is None or not self.script:
            return "", {"text": self.closing}
        step = self.script.pop(0)
        if isinstance(step, str):
            return shell, {_SHELLS[shell]: step}
        if "write" in step:
            return self._write(step, tools)
        name, arguments = self._call(tools, step["tool"], step["arguments"])
        if name and not name.endswith(step["tool"]):  # the tool had to be loaded first
            self.script.insert(0, step)
        return name, arguments

    def _write(self, step: Json, tools: list[str]) -> Step:
        path = self.folder / step["write"]
        if "apply_patch" in tools:
            added = "".join(f"+{line}\n" for line in step["text"].splitlines())
            patch = f"*** Begin Patch\n*** Add File: {step['write']}\n{added}*** End Patch\n"
            return "apply_patch", {"patch": patch}
        if "Read" in tools and path.exists() and "is_read" not in step:  # Claude Code insists
            self.script.insert(0, step | {"is_read": True})
            return "Read", {"file_path": str(path)}
        tool = "Write" if "Write" in tools else "write_file"
        return tool, {"file_path": str(path), "content": step["text"]}


def _tools_in(request: Json) -> list[str]:
    """The names of the tools that the model may call. One in a namespace is `space/name`."""
    listed = list(request.get("tools", []))
    listed += [tool for item in request.get("input", []) for tool in item.get("tools", [])]
    names = []
    for tool in listed:
        names += [one["name"] for one in tool.get("functionDeclarations", [])]
        names += [f"{tool['name']}/{one['name']}" for one in tool.get("tools", [])]
        names.append(tool.get("name") or tool.get("type", ""))
    return names


def _anthropic(name: str, arguments: Json, call_id: str) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": arguments.get("text", "Done.")}
    if name:
        block = {"type": "tool_use", "id": f"toolu_{call_id}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "content": []}
    ending = {"stop_reason": "tool_use" if name else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"model": "mock", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(name: str, arguments: Json, call_id: str) -> list[Json]:
    text = {"type": "output_text", "text": arguments.get("text", "Done.")}
    item: Json = {"type": "message", "role": "assistant", "content": [text]}
    if name == "tool_search":
        item = {"type": "tool_search_call", "execution": "client", "arguments": arguments}
    elif name == "apply_patch":
        item = {"type": "custom_tool_call", "name": name, "input": arguments["patch"]}
    elif name:
        space, _, name = name.rpartition("/")
        item = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
        item |= {"namespace": space} if space else {}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item | {"call_id": call_id}},
        {"type": "response.completed", "response": {"id": call_id}},
    ]


def _gemini(name: str, arguments: Json, call_id: str) -> list[Json]:
    text = {"text": arguments.get("text", "Done.")}
    part = {"functionCall": {"name": name, "args": arguments}} if name else text
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


class _Handler(BaseHTTPRequestHandler):
    server: MockModel

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        apis = {"/messages": _anthropic, "/responses": _openai, "streamGenerateContent": _gemini}
        events = next((api for end, api in apis.items() if path.endswith(end)), None)
        if events is None:
            self.send_error(404)
            return
        name, arguments = self.server.next_step(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(name, arguments, f"call{len(self.server.requests)}"):
            label = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{label}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass
