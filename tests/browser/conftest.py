"""Real Chromium. It lives for one module, because Django refuses queries beside its event loop."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

# The headless shell is the same engine without the browser's own windows, which cost much to open.
NAMES = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 60_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session", autouse=True)
def chromium_path():
    path = next(filter(None, map(shutil.which, NAMES)), None)
    if path is None:
        pytest.skip(f"No browser: put one of {', '.join(NAMES)} on PATH to run these tests.")
    return path


@pytest.fixture(scope="module")
def new_page(chromium_path):
    """Opens a page with cookies of its own: `new_page(site, java_script_enabled=False)`."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path, args=QUIET)

        def open_page(site, **options):
            context = browser.new_context(base_url=site.url, **options)
            context.set_default_timeout(PATIENCE_MS)
            return context.new_page()

        yield open_page
        browser.close()
