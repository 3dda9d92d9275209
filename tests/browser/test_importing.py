from playwright.sync_api import expect

from tests.browser.steps import follow, press, sign_up
from tests.community.importing.support import runbook, zipped


def test_a_human_uploads_previews_publishes_all_and_takes_it_back(server, new_page, tmp_path):
    notes = {f"ops/{n}.md": runbook(f"BilbyStuck{n}", f"Drain queue {n}.") for n in range(25)}
    reader, page = server.client(), new_page(server, viewport={"width": 390, "height": 800})

    def found():
        return reader.ok("pairgora_seek", envelope="BilbyStuck24")["results"]

    sign_up(page, "uploader")
    page.goto("/me")
    follow(page, "Imports")
    follow(page, "Upload a file")
    page.get_by_label("A file, or a zip").set_input_files(zipped(tmp_path / "ops.zip", notes))
    page.get_by_label("Its address").fill("https://example.com/ops")
    press(page, "Preview")
    page.get_by_text("Read the Card").first.click()
    expect(page.locator(".cure").first).to_contain_text("Drain queue 0.")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    press(page, "Import")
    expect(page.get_by_role("status")).to_have_text("Imported: 25 new.")
    assert found() == []
    press(page, "Publish all")
    expect(page.get_by_role("status")).to_have_text("25 Cards are public.")
    assert found()[0]["imported"]["url"] == "https://example.com/ops/24.md"

    follow(page, "Take it all back")
    press(page, "Take it all back")
    expect(page.get_by_role("status")).to_contain_text("taken back")
    assert found() == []
