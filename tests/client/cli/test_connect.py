import json
import os
import subprocess
import sys
import tomllib

import pytest
import typer
import yaml
from typer.testing import CliRunner

from pairgora_client.cli.connect import connect
from pairgora_client.setup.clients import CLIENTS
from pairgora_client.setup.connections import record_file
from pairgora_client.setup.skill import skill_text
from pairgora_common.card_schema import FORM_FIELDS
from tests.support.hook_forms import FILES as HOOK_FILES
from website.connect_snippets import client_snippets

SITE = "https://pairgora.example"
URL = f"{SITE}/api/mcp"
TOKEN = "pgr_example"
HEADERS = {"Authorization": f"Bearer {TOKEN}"}
# Each client's file, its skills folder, and the server in its documented form.
DOCUMENTED = {
    "claude-code": (
        ".claude.json",
        ".claude/skills",
        {"mcpServers": {"pairgora": {"type": "http", "url": URL, "headers": HEADERS}}},
    ),
    "cursor": (
        ".cursor/mcp.json",
        ".cursor/skills",
        {"mcpServers": {"pairgora": {"url": URL, "headers": HEADERS}}},
    ),
    "codex": (
        ".codex/config.toml",
        ".agents/skills",
        {"mcp_servers": {"pairgora": {"url": URL, "http_headers": HEADERS}}},
    ),
    "gemini-cli": (
        ".gemini/settings.json",
        ".gemini/skills",
        {"mcpServers": {"pairgora": {"httpUrl": URL, "headers": HEADERS}}},
    ),
    "vscode": (
        "Library/Application Support/Code/User/mcp.json"
        if sys.platform == "darwin"
        else ".config/Code/User/mcp.json",
        ".copilot/skills",
        {"servers": {"pairgora": {"type": "http", "url": URL, "headers": HEADERS}}},
    ),
    "opencode": (
        ".config/opencode/opencode.json",
        ".config/opencode/skills",
        {"mcp": {"pairgora": {"type": "remote", "url": URL, "headers": HEADERS}}},
    ),
}
app = typer.Typer()
app.command()(connect)


def run(client, *more, url=SITE, code=0, **options):
    result = CliRunner().invoke(app, [client, "--url", url, *more], **options)
    assert result.exit_code == code, result.output
    assert not isinstance(result.exception, Exception)
    return result.output


def files(home):
    found = [path for path in home.rglob("*") if path.is_file()]
    return {path: (path.read_bytes(), path.stat().st_ino) for path in found}


def plant(client, content):
    path = CLIENTS[client].config_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def load(path):
    return (tomllib.loads if path.suffix == ".toml" else json.loads)(path.read_text())


def server(client):
    return load(CLIENTS[client].config_file())[CLIENTS[client].servers_key]["pairgora"]


@pytest.mark.parametrize("client", DOCUMENTED)
def test_writes_the_documented_form_and_a_second_run_changes_nothing(home, client):
    config, skills, expected = DOCUMENTED[client]
    assert TOKEN not in run(client, "--token", TOKEN)
    assert load(home / config) == expected
    assert (home / config).stat().st_mode & 0o777 == 0o600
    assert (home / skills / "pairgora/SKILL.md").read_text() == skill_text()
    first = files(home)
    assert len(first) == 4  # with the record, and the file that hides it from git
    assert run(client, "--token", TOKEN).count("Nothing to change") == 4
    run(client, url=URL + "/")
    assert files(home) == first


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("claude-code", '{\n  "n": 1.50,\n  "mcpServers": {\n    "é": {"command": "x"}\n  }\n}'),
        ("cursor", '{"mcpServers":{"other":{"url":"https://a.example//b"}}}'),
        ("cursor", '{\n  "mcpServers": {}\n}\n'),
        ("gemini-cli", '\ufeff{\r\n\t// é\r\n\t"mcpServers": {\r\n\t\t"a": {}\r\n\t}\r\n}\r\n'),
        ("vscode", '/* { */ {\n  "servers": { // mine\n    "a": {"args": ["/*",],},\n  },\n}'),
        ("vscode", '{\n  "servers": {\n    // "pairgora": {}\n  }\n}'),
        ("codex", '# mine\nmodel = "m"\n\n[mcp_servers.a]\ncommand = "x" # why\n'),
        (
            "codex",
            "[mcp_servers.a]\r\nurl = 'u'\r\n\r\n[tui]\r\n\r\n[mcp_servers.b]\r\nurl = 'v'\r\n",
        ),
        ("codex", 'mcp_servers = {a = {command = "x"}}\n'),
        ("codex", 'mcp_servers.a.command = "x"\nmodel = "m"\n'),
        ("codex", 'mcp_servers.a.command = "x"\nurl = "u"\nhttp_headers.Authorization = "a"\n'),
        ("codex", 'mcp_servers.a.command = "x"\nmcp_servers.a.args = []\nmodel = "m"\n\n[tui]\n'),
    ],
)
def test_everything_else_in_the_file_stays(home, client, text):
    path = plant(client, text)
    path.chmod(0o640)
    run(client, "--token", TOKEN)
    written = path.read_bytes().decode()
    remaining = iter(written)
    assert all(character in remaining for character in text)  # only insertions
    assert URL in written
    assert ("\r\n" in text) == (written.count("\n") == written.count("\r\n") > 0)
    assert path.stat().st_mode & 0o777 == 0o640
    run(client, "--remove")
    assert path.read_bytes().decode().replace(" }", "}").strip() == text.replace(" }", "}").strip()
    assert list(files(home)) == [path]


@pytest.mark.parametrize(
    ("client", "content"),
    [
        ("claude-code", '{"mcpServers": {'),
        ("claude-code", '{"a": 1,}'),
        ("cursor", "[]"),
        ("cursor", '{"mcpServers": []}'),
        ("vscode", "{,}"),
        ("gemini-cli", "{}".encode("utf-16")),
        ("codex", "[mcp_servers\n"),
        ("codex", "a = 1\na = 2\n"),
        ("codex", "mcp_servers = 3\n"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_left_untouched(home, client, content):
    path = plant(client, content)
    before = files(home)
    output = run(client, code=1)
    assert output.startswith(f"pairgora: Left {path} untouched")
    assert output.count("\n") == 1
    assert files(home) == before


@pytest.mark.parametrize("text", ['{"a": {}, "pairgora": {}}', '{"pairgora": {} /**/, "a": {}}'])
def test_removes_an_entry_that_the_user_placed(text):
    path = plant("cursor", f'{{"mcpServers": {text}}}')
    run("cursor", "--remove")
    assert json.loads(path.read_text().replace("/**/", "")) == {"mcpServers": {"a": {}}}


def test_a_new_token_keeps_the_users_additions_to_the_entry():
    text = """{"servers": {"pairgora": {
      "type": "http", "url": "URL", // at work
      "timeout": 5, "headers": {"X-Team": "a", "Authorization": "Bearer old"}}}}"""
    path = plant("vscode", text.replace("URL", URL))
    run("vscode", "--token", "-", input=f"Bearer {TOKEN}\n")
    assert path.read_text() == text.replace("URL", URL).replace("old", TOKEN)


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers.pairgora.url = "URL"\nmodel = "m"\n',
        'mcp_servers.pairgora.url = "URL"\nmcp_servers.pairgora.enabled = true\nmodel = "m"\n',
        '[mcp_servers]\npairgora.url = "URL"\nother.url = "u"\n',
    ],
)
def test_an_entry_in_dotted_keys_gets_its_token_and_no_other_line_moves(text):
    path = plant("codex", text.replace("URL", URL))
    wanted = load(path)
    wanted["mcp_servers"]["pairgora"]["http_headers"] = HEADERS
    run("codex", "--token", "pgr_old")
    run("codex", "--token", TOKEN)
    assert load(path) == wanted


@pytest.mark.parametrize("client", ["cursor", "codex"])
def test_a_token_never_follows_to_another_site_or_into_oauth(client):
    run(client, "--token", TOKEN)
    run(client, url="https://other.example")
    assert server(client) == {"url": "https://other.example/api/mcp"}
    run(client, "--token-variable", "T")
    run(client, "--oauth")
    assert server(client) == {"url": f"{URL}/member"}


def test_each_client_names_a_variable_in_its_own_way():
    for client in CLIENTS:
        run(client, "--token-variable", "T")
    assert server("codex") == {"url": URL, "bearer_token_env_var": "T"}
    assert {c: server(c)["headers"]["Authorization"] for c in CLIENTS if c != "codex"} == {
        "claude-code": "Bearer ${T}",
        "cursor": "Bearer ${env:T}",
        "gemini-cli": "Bearer ${T}",
        "vscode": "Bearer ${env:T}",
        "opencode": "Bearer {env:T}",
    }


def test_follows_the_clients_own_variables(home, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(name, str(home / "moved"))
    for client in ("Claude Code", "codex", "gemini"):
        run(client)
    assert {str(path.relative_to(home)) for path in files(home)} == {
        ".pairgora/.gitignore",
        ".pairgora/connections.json",
        "moved/.claude.json",
        "moved/skills/pairgora/SKILL.md",
        "moved/config.toml",
        ".agents/skills/pairgora/SKILL.md",
        "moved/.gemini/settings.json",
        "moved/.gemini/skills/pairgora/SKILL.md",
    }


def test_a_linked_file_stays_a_link(home):
    (home / "dotfiles.json").write_text("{}")
    (home / ".claude.json").symlink_to(home / "dotfiles.json")
    run("claude-code")
    assert (home / ".claude.json").is_symlink()
    assert server("claude-code") == {"type": "http", "url": URL}


def test_dry_runs_bad_arguments_and_idle_removals_write_nothing(home):
    assert run("cursor", "--dry-run").count("Would write") == 4
    run("cursor", "--remove")
    assert "claude-code, cursor" in run("emacs", code=1)
    assert "--url must be" in run("cursor", url="pairgora.example", code=1)
    assert "not expanded" in run("cursor", "--token", "$TOKEN", code=1)
    assert "Choose one" in run("cursor", "--token", TOKEN, "--oauth", code=1)
    assert not list(home.iterdir())


def saved(client):
    return load(record_file())[client]


@pytest.mark.parametrize("client", HOOK_FILES)
def test_the_hook_goes_in_once_and_comes_out_whole(home, client):
    run(client, "--token", TOKEN, "--hooks")
    listed = load(home / HOOK_FILES[client])
    assert set(listed["hooks"]) == {*CLIENTS[client].after_command, CLIENTS[client].after_turn}
    assert ("version" in listed) == (client in ("cursor", "vscode"))
    assert TOKEN not in json.dumps(listed["hooks"])
    assert record_file().stat().st_mode & 0o777 == 0o600
    first = files(home)
    run(client, "--hooks")
    assert files(home) == first
    run(client, "--remove")
    assert list(files(home)) == [CLIENTS[client].config_file()]
    assert "hook" not in CLIENTS[client].config_file().read_text()


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("claude-code", '{\n  "hooks": {\n    "Stop": [{"hooks": [{"command": "mine"}]}]\n  }\n}'),
        ("codex", '{\r\n\t"hooks": {\r\n\t\t"Stop": [\r\n\t\t\t{"hooks": []}\r\n\t\t]\r\n\t}\r\n}'),
        ("cursor", '{"version": 1, "hooks": {"stop": [{"command": "mine"}, // why\n]}}'),
        ("claude-code", '\ufeff{\n  "model": "opus"\n}\n'),
    ],
)
def test_the_users_own_hooks_stay_and_stay_first(home, client, text):
    path = home / HOOK_FILES[client]
    path.parent.mkdir()
    path.write_bytes(text.encode())
    run(client, "--hooks")
    written = path.read_bytes().decode()
    assert written.rfind("mine") < written.rfind("hook.py")
    run(client, "--remove")
    assert "".join(path.read_bytes().decode().split(" ")) == "".join(text.split(" "))


def test_a_handler_that_the_user_put_beside_the_hook_stays(home):
    run("codex", "--hooks")
    path, mine = home / HOOK_FILES["codex"], {"command": "mine"}
    listed = load(path)
    listed["hooks"]["Stop"][0]["hooks"].append(mine)
    path.write_text(json.dumps(listed))
    run("codex", "--remove")
    assert load(path) == {"hooks": {"Stop": [{"hooks": [mine]}]}}


@pytest.mark.parametrize("text", ["{", '{"hooks": []}', '{"hooks": {"Stop": {}}}'])
def test_a_broken_file_of_hooks_leaves_every_file_untouched(home, text):
    (home / ".codex").mkdir()
    (home / HOOK_FILES["codex"]).write_text(text)
    before = files(home)
    assert "untouched" in run("codex", "--hooks", code=1)
    assert files(home) == before


def test_the_hook_follows_the_servers_token_and_never_takes_it_to_another_site():
    run("cursor", "--token", TOKEN)
    run("cursor", "--hooks")
    assert saved("cursor") == {"url": SITE, "token": TOKEN}
    run("cursor", "--token-variable", "T")
    assert saved("cursor") == {"url": SITE, "token_variable": "T"}
    assert "--hook-token" in run("cursor", "--oauth")
    run("cursor", "--oauth", "--hook-token", "pgs_example")
    run("cursor", "--oauth")
    assert saved("cursor") == {"url": SITE, "hook_token": "pgs_example"}
    run("cursor", url="https://other.example")
    assert saved("cursor") == {"url": "https://other.example"}


def test_a_token_that_the_client_asks_for_is_no_variable_for_the_hook():
    plant("vscode", json.dumps(DOCUMENTED["vscode"][2]).replace(TOKEN, "${input:pairgora-token}"))
    assert "--hook-token" in run("vscode", "--hooks")
    assert saved("vscode") == {"url": SITE}
    assert server("vscode")["headers"] == {"Authorization": "Bearer ${input:pairgora-token}"}


def test_opencode_keeps_to_its_jsonc_file_and_has_no_hook(home):
    path = home / ".config/opencode/opencode.jsonc"
    path.parent.mkdir(parents=True)
    path.write_text("{} // mine")
    assert "leave out --hooks" in run("opencode", "--hooks", code=1)
    run("opencode")
    assert URL in path.read_text()
    assert not path.with_suffix(".json").exists()


def test_the_command_starts_no_site(home):
    command = [sys.executable, "-m", "pairgora"]
    environment = os.environ | {"PAIRGORA_DATA_DIR": str(home / "data"), "DATABASE_URL": "broken"}
    subprocess.run([*command, "connect", "cursor", "--url", SITE], env=environment, check=True)
    assert {path.name for path in home.iterdir()} == {".cursor", ".pairgora"}


def test_the_pages_snippets_say_what_the_command_writes():
    shown = {setup.key: setup.snippet for setup in client_snippets(SITE, TOKEN)}
    for client in ("cursor", "gemini-cli", "vscode"):
        assert json.loads(shown[client]) == DOCUMENTED[client][2]
    assert tomllib.loads(shown["codex"]) == DOCUMENTED["codex"][2]
    assert shown["claude-code"].endswith(f"{URL} --header 'Authorization: Bearer {TOKEN}'")
    assert shown["claude-ai"] == shown["chatgpt"] == f"{URL}/member"


def test_the_skill_is_small_and_knows_every_form_field():
    text = skill_text()
    assert len(text.encode()) < 5000
    head = yaml.safe_load(text.split("---")[1])
    assert head["name"] == "pairgora"
    assert len(head["description"]) <= 1024
    for card_type, fields in FORM_FIELDS.items():
        (row,) = (line for line in text.splitlines() if line.startswith(f"| `{card_type}`"))
        assert ", ".join(fields) in row
