import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from streamer.settings import Settings
from tests.web.site import changed, running_site


@pytest.fixture
def serve(embedded_settings):
    """Starts a site, by default on the embedded log, with some sections of its settings changed."""
    with ExitStack() as cleanup:
        yield lambda settings=embedded_settings, **sections: cleanup.enter_context(
            running_site(changed(settings, **sections))
        )


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """One site for a whole module, whose tests leave its profiles and glossary as they are."""
    settings = Settings(data_dir=tmp_path_factory.mktemp("data"), listen="127.0.0.1:0")
    with running_site(changed(settings)) as site:
        site.command("edit_glossary", action="set", shorts=["RWY"], long="runway")
        site.command("edit_glossary", action="set", shorts=["GS"], long="geese")
        site.teach()
        yield site


# Playwright keeps an event loop running in this thread, so it must not outlive its module.
@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(chromium):
    """A page that fails its test if a script throws or the security policy is broken."""
    faults = []
    with chromium.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        yield page
        assert page.locator("main img, dialog img, main script").count() == 0
    assert not faults
