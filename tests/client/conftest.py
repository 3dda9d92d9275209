import os

import pytest

from pairgora_client.setup.clients import CLIENTS
from tests.client.support import store_known_failure


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A scratch home, and no variable that could lead to this machine's own settings."""
    monkeypatch.setenv("HOME", str(tmp_path))
    moving = {client.home_variable for client in CLIENTS.values()}
    moving |= {"PAIRGORA_URL", "PAIRGORA_TOKEN", "BROWSER", "DISPLAY", "WAYLAND_DISPLAY"}
    for name in list(os.environ):
        if name in moving or name.startswith("XDG_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    assert all(client.config_file().is_relative_to(tmp_path) for client in CLIENTS.values())
    return tmp_path


@pytest.fixture(scope="session")
def known_card(server):
    """The id of a Card on the shared site that quotes `support.FAILURE`."""
    return store_known_failure(server)
