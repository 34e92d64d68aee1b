"""One browser for every test in this package, and a new tab for each."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

# Tests that wait for the console to notice a change need not wait for its two seconds.
QUICK_POLLS = """{
    const later = setTimeout;
    setTimeout = (work, ms, ...rest) => later(work, work.name === "poll" ? 700 : ms, ...rest);
}"""


# Playwright keeps an event loop running in this thread, so it must not outlive its package.
@pytest.fixture(scope="package")
def window():
    """A new window costs more than most tests do, so they take turns in one."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        context = browser.new_context(reduced_motion="reduce")
        context.add_init_script(QUICK_POLLS)
        context.new_page()  # It keeps the window open.
        yield context


@pytest.fixture
def page(window):
    """A tab that fails its test if a script throws or the security policy is broken."""
    faults = []
    page = window.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Policy" in message.text and faults.append(message.text))
    yield page
    try:
        assert page.locator("main img, dialog img, main script").count() == 0
        page.evaluate("() => window.origin === 'null' || localStorage.clear()")
    finally:
        window.set_offline(False)
        for tab in window.pages[1:]:
            tab.close()
    assert not faults
