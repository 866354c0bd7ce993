"""Fixtures that open pages in a real browser."""

import os
import shutil

import pytest


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium. Without it tests skip, unless FIELDCRAFT_REQUIRE_BROWSER is set."""
    give_up = pytest.fail if os.environ.get("FIELDCRAFT_REQUIRE_BROWSER") else pytest.skip
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        give_up("there is no Chromium on PATH")
    from playwright.sync_api import Error, sync_playwright

    with sync_playwright() as playwright:
        try:
            chromium = playwright.chromium.launch(executable_path=program)
        except Error as error:
            give_up(f"Chromium does not start: {error}")
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if a page complains on the console, or asks for anything but itself."""
    context, complaints = browser.new_context(offline=True), []

    def open_file(path, fragment="", size=(1280, 800), ready=True):
        page = context.new_page()
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or complaints.append(request.url))
        page.goto(path.as_uri() + fragment)
        if ready:
            page.wait_for_selector("html[data-ready], .failure", state="attached")
        return page

    open_file.complaints = complaints
    yield open_file
    context.close()
    assert complaints == []
