"""From an empty home to a first hint, by one command and a sign-in in the browser."""

import json
import subprocess
import sys

from playwright.sync_api import expect

from tests.browser.steps import PHONE, fill_account, press
from tests.client.support import FAILURE, store_known_failure
from tests.support.hook_forms import FILES, PATIENCE, SH, after_command, listed_command


def test_a_newcomer_joins_from_a_machine_without_a_browser(make_site, new_page, tmp_path):
    site, home = make_site().start(), tmp_path / "home"
    card_id = store_known_failure(site)
    home.mkdir()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "claude").touch(0o755)
    env = {"HOME": str(home), "PATH": str(tmp_path / "bin"), PATIENCE: "20"}
    command = [sys.executable, "-m", "pairgora", "connect", "--url", site.url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=env, **pipes) as connect:
        try:
            address = next(line.strip() for line in connect.stdout if "user_code=" in line)
            page = new_page(site, viewport=PHONE)
            page.goto(address)
            page.get_by_role("main").get_by_role("link", name="Register").click()
            fill_account(page, "newcomer")
            press(page, "Register")
            expect(page.get_by_role("main")).to_contain_text(address.rpartition("=")[2])
            press(page, "Allow")
            expect(page.get_by_role("heading", level=1)).to_have_text("You are signed in")
            said, _ = connect.communicate("y\n", timeout=120)
        finally:
            connect.kill()
    assert connect.returncode == 0
    assert said.endswith("Found no problem.\n")

    event = json.dumps(after_command("claude-code", "s", "npm run build", FAILURE, 1))
    hook = [*SH, listed_command(home / FILES["claude-code"])]
    assert card_id in subprocess.check_output(hook, input=event, env=env, text=True)
