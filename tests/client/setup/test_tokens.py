"""Where a token is kept, and where it never goes."""

import json
import subprocess
import sys

import pytest

from pairgora_client.cli.remote import Remote
from pairgora_client.setup.clients import CLIENTS
from pairgora_client.setup.connections import record_file, saved_connections
from pairgora_common.errors import Refusal
from tests.client.support import run

SITE, OTHER_SITE, TOKEN = "https://pairgora.example", "https://other.example", "pgr_example"


def git(folder, *arguments):
    return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True).stdout


def dotfiles_with(home, name):
    """A repository into which the folder of this name is linked."""
    (home / "dotfiles" / name).mkdir(parents=True)
    (home / name).symlink_to(home / "dotfiles" / name)
    git(home / "dotfiles", "init")
    return home / "dotfiles"


def files_added_with(repository, text):
    git(repository, "add", "--all")
    return git(repository, "grep", "--cached", "-l", text).split()


def test_the_hooks_token_stays_out_of_a_linked_claude_folder(home):
    dotfiles = dotfiles_with(home, ".claude")
    run("connect", "claude-code", "--url", SITE, "--token", TOKEN, "--hooks")
    assert ".claude/settings.json" in files_added_with(dotfiles, "hook.py")
    assert files_added_with(dotfiles, TOKEN) == []


def test_a_token_is_refused_for_a_file_that_git_would_add(home):
    dotfiles = dotfiles_with(home, ".codex")
    refusal = run("connect", "codex", "--url", SITE, "--token", TOKEN, "--hooks", code=1)
    assert "--oauth or --token-variable" in refusal
    assert not list((home / ".codex").iterdir())
    assert not record_file().exists()
    (dotfiles / ".gitignore").write_text("config.toml\n")
    run("connect", "codex", "--url", SITE, "--token", TOKEN, "--hooks")
    assert files_added_with(dotfiles, TOKEN) == []


def test_an_empty_folder_named_git_is_no_repository(home):
    (home / ".git").mkdir()
    assert "Wrote" in run("connect", "codex", "--url", SITE, "--token", TOKEN)


def test_the_record_stays_out_of_a_home_that_is_a_repository_and_is_owner_only(home):
    git(home, "init")
    run("connect", "codex", "--url", SITE, "--oauth", "--hook-token", TOKEN)
    assert files_added_with(home, TOKEN) == []
    record_file().chmod(0o644)
    run("connect", "codex")
    assert record_file().stat().st_mode & 0o777 == 0o600
    assert saved_connections()["codex"].hook_token == TOKEN


def test_a_file_that_everyone_could_read_becomes_owner_only_when_a_token_goes_in():
    run("connect", "cursor", "--url", SITE)
    file = CLIENTS["cursor"].config_file()
    file.chmod(0o644)
    run("connect", "cursor", "--token-variable", "T")
    run("connect", "cursor", "--token", TOKEN, "--dry-run")
    assert file.stat().st_mode & 0o777 == 0o644
    run("connect", "cursor", "--token", TOKEN)
    assert file.stat().st_mode & 0o777 == 0o600


def test_commands_use_the_newest_site_and_a_token_only_for_its_own_site():
    assert Remote.find() is None
    run("connect", "cursor", "--url", SITE, "--token", TOKEN)
    run("connect", "codex", "--url", SITE, "--oauth", "--hook-token", "pgs_example")
    assert Remote.find() == Remote(SITE, TOKEN)
    assert Remote.find(OTHER_SITE) == Remote(OTHER_SITE, "")
    run("connect", "codex", "--url", OTHER_SITE)
    assert Remote.find() == Remote(OTHER_SITE, "")
    assert Remote.find(f"{SITE}/api/mcp") == Remote(SITE, TOKEN)
    assert Remote.find("", "pgr_given") == Remote(OTHER_SITE, "pgr_given")


def test_without_a_record_a_clients_own_file_serves_and_a_damaged_one_is_named():
    run("connect", "cursor", "--url", SITE, "--token", TOKEN)
    record_file().unlink()
    assert Remote.find() == Remote(SITE, TOKEN)
    record_file().write_text("[")
    with pytest.raises(Refusal, match="is damaged"):
        Remote.find()
    run("connect", "cursor")
    assert saved_connections()["cursor"].token == TOKEN


def test_connecting_again_updates_what_the_last_release_installed(home):
    client, mine = CLIENTS["claude-code"], {"type": "command", "command": "mine"}
    old = {
        "type": "command",
        "command": f"/usr/bin/python3 -I -S {client.hook_program()} claude-code",
    }
    listed = {
        "PostToolUseFailure": [{"matcher": "Bash", "hooks": [old | {"timeout": 9}]}],
        "PostToolUse": [{"matcher": "Bash", "hooks": [old, mine]}],
        "Stop": [{"hooks": [old]}],
    }
    client.hook_program().parent.mkdir(parents=True)
    client.hook_program().write_text("old")
    client.hook_list().write_text(json.dumps({"hooks": listed}))
    old_settings = client.hook_program().with_name("hook.json")
    old_settings.write_text(json.dumps({"url": SITE, "token": "pgs_example"}))

    run("connect", "claude-code", "--url", SITE, "--oauth")

    hooks = json.loads(client.hook_list().read_text())["hooks"]
    (failure,), (own, ours), (stop,) = hooks.values()
    assert own == {"matcher": "Bash", "hooks": [mine]}
    assert failure["matcher"] == ours["matcher"] == "Bash|PowerShell"
    assert failure["hooks"][0]["timeout"] == 9
    assert all(one["hooks"][0]["command"].endswith("exit 0") for one in (failure, ours, stop))
    assert not old_settings.exists()
    assert saved_connections()["claude-code"].hook_token == "pgs_example"


def test_a_piped_token_is_read_without_a_warning():
    command = [sys.executable, "-m", "pairgora", "connect", "cursor", "--url", SITE, "--token", "-"]
    piped = f"\ufeff{TOKEN}\r\n".encode()  # as PowerShell pipes it
    done = subprocess.run(command, input=piped, capture_output=True, start_new_session=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert saved_connections()["cursor"].token == TOKEN
