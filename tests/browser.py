"""A page in the Chromium on the PATH, which records its complaints and requests."""

import shutil
from contextlib import contextmanager

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def open_page(width=1280, height=900):
    """Yields the page, and a list of its console errors and of its requests for anything but files."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        page, trouble = browser.new_page(viewport={"width": width, "height": height}), []
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on(
            "request",
            lambda it: it.url.startswith(("file:", "blob:", "data:")) or trouble.append(it.url),
        )
        yield page, trouble
        browser.close()
