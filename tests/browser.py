"""Fixtures that open pages in Chromium."""

import os
import shutil
from urllib.parse import urlsplit

import pytest

from tests.requirements import unavailable

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    """Chromium from PATH, or from the path in the CHROMIUM variable."""
    found = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not found:
        unavailable("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    # Playwright runs an event loop in this thread, so it must stop before other modules' tests.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=QUIET)


@pytest.fixture
def page(browser):
    """A page that fails its test on a console error, a dialog or a request off this machine.

    The faults gather in `page.faults`, from which a test removes those that it expects.
    """
    page = browser.new_page()
    page.faults = faults = []

    def keep_local(route):
        address = urlsplit(route.request.url)
        if address.scheme == "file" or address.hostname in ("127.0.0.1", "localhost"):
            route.continue_()
        else:
            faults.append(f"outside request: {route.request.url}")
            route.abort()

    page.route("**/*", keep_local)
    page.on("console", lambda entry: entry.type == "error" and faults.append(entry.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    yield page
    page.close()
    assert faults == []
