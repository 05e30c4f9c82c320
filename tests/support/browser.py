"""The system's Chromium, headless, kept off every network but loopback."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

PHONE, DESKTOP = {"width": 360, "height": 800}, {"width": 1280, "height": 800}
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def browsing(missing):
    """Yield a function that opens a file as a Playwright page. An error in a script fails."""
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None) or missing("needs Chromium")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=FLAGS, chromium_sandbox=not is_root
        )
        context, errors = browser.new_context(), []
        context.set_default_timeout(120_000)
        context.on("weberror", lambda error: errors.append(error.error))

        def open_page(path, size=DESKTOP):
            page = context.new_page()
            page.set_viewport_size(size)
            page.goto(Path(path).resolve().as_uri())
            return page

        yield open_page
        assert errors == []


def downloaded(page, button):
    """Press a button, and return the path of the file that the page saves."""
    with page.expect_download() as saving:
        page.get_by_role("button", name=button).click()
    path = Path(saving.value.suggested_filename)
    saving.value.save_as(path)
    return path
