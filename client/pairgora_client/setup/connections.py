"""The one record of site and token, which `connect` writes and the hook and the commands read.

It lies outside the clients' folders and `~/.config`, since people keep those in git. It has one
connection for each agent client, because each is an agent with a token of its own.
"""

import json
import os
from pathlib import Path

from pairgora_common.addresses import TOKEN_VARIABLE, URL_VARIABLE

TYPE_CHECKING = False  # importing `typing` would slow every run of the hook
if TYPE_CHECKING:
    from pairgora_client.setup.userfiles import Changes

FOLDER = "~/.pairgora"


class Connection:
    """A site's address, with a token or the name of the variable that holds one.

    `hook_token` is for a client that keeps its own credential to itself, as under OAuth.
    """

    def __init__(
        self, url: str, token: str = "", token_variable: str = "", hook_token: str = ""
    ) -> None:
        self.url = url
        self.token = token
        self.token_variable = token_variable
        self.hook_token = hook_token

    def agent_token(self) -> str:
        return self.token or os.environ.get(self.token_variable, "").strip()

    def token_for_hook(self) -> str:
        if self.hook_token or self.token or self.token_variable:
            return self.hook_token or self.agent_token()
        # The usual variable is not read if the environment says that it is another site's.
        is_ours = f"{os.environ.get(URL_VARIABLE) or self.url}/".startswith(f"{self.url}/")
        return os.environ.get(TOKEN_VARIABLE, "").strip() if is_ours else ""


def record_file() -> Path:
    return Path(FOLDER).expanduser() / "connections.json"


def saved_connections() -> dict[str, Connection]:
    """Each client's connection, the newest last. Raises `ValueError` if the record is damaged."""
    try:
        return _parse(record_file().read_bytes())
    except FileNotFoundError:
        return {}


def _parse(content: bytes) -> dict[str, Connection]:
    try:
        return {
            client: Connection(**{name: str(value) for name, value in fields.items()})
            for client, fields in json.loads(content).items()
        }
    except (ValueError, TypeError, AttributeError):
        raise ValueError(f"{record_file()} is damaged; run `pairgora connect` again.") from None


def planned_connections(changes: "Changes") -> dict[str, Connection]:
    """The record as it will be after `changes`. A damaged one is started afresh."""
    try:
        return _parse(changes.content_of(record_file()) or b"{}")
    except ValueError:
        return {}


def save_connection(changes: "Changes", client: str, connection: Connection | None) -> None:
    """Plan to record a client's connection as the newest, or with None to forget it."""
    record = planned_connections(changes)
    if connection is None:
        if record.pop(client, None) is None:
            return
    else:
        is_same = client in record and vars(record[client]) == vars(connection)
        if not (is_same and list(record.values())[-1].url == connection.url):
            record.pop(client, None)
            record[client] = connection
    fields = {key: {n: v for n, v in vars(one).items() if v} for key, one in record.items()}
    # With this file git adds nothing of the folder, even where the whole home is a repository.
    changes.wanted[record_file().with_name(".gitignore")] = b"*\n" if record else None
    changes.wanted[record_file()] = f"{json.dumps(fields, indent=2)}\n".encode() if record else None
    changes.owner_only.add(record_file())
