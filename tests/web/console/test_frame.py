import re

import pytest
from playwright.sync_api import expect

from streamer.errors import Unavailable
from streamer.runtime.learner.loop import Learner
from tests.fixtures.daemons import until
from tests.web.console.actions import click, confirm, visit
from tests.web.running_app import BIRDS

pytestmark = pytest.mark.browser


def test_every_page_fits_a_narrow_window_and_names_its_controls(page, trained):
    trained.publish({"id": "w" * 200, "text": "geese " + "w" * 300})
    page.set_viewport_size({"width": 360, "height": 700})
    for name, query, shown in [
        ("feed", {}, "article"),
        ("review", {"profile": BIRDS}, "article"),
        ("answers", {}, "article"),
        ("profiles", {}, "table"),
        ("profiles", {"profile": BIRDS}, ".plot rect"),
        ("groups", {}, ".empty"),
        ("try", {}, "textarea"),
        ("glossary", {}, "table.glossary"),
    ]:
        visit(page, trained, name, **query)
        expect(page.locator(shown).first).to_be_visible()
        assert page.evaluate("() => document.getElementById('content').scrollWidth") <= 360, name
        unnamed = r"- (button|link|textbox|searchbox|combobox|checkbox|slider|img)(?! \")"
        assert not re.search(unnamed, page.locator("main").aria_snapshot()), name


def test_the_theme_follows_the_system_until_one_is_chosen(page, trained):
    def background():
        return page.evaluate("() => getComputedStyle(document.body).backgroundColor")

    visit(page, trained, "feed")
    light = background()
    page.emulate_media(color_scheme="dark")
    until(lambda: background() != light)
    click(page, "Switch to the light theme")
    page.reload()
    assert background() == light


def test_a_protected_console_asks_for_its_token(page, serve):
    app = serve(http={"token": "correct-horse"})
    visit(page, app, "feed")
    page.get_by_label("Token", exact=True).fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That token was not accepted.")).to_be_visible()
    confirm(page, "Sign in", Token="correct-horse")
    expect(page.get_by_text("No documents yet")).to_be_visible()
    page.reload()
    expect(page.get_by_text("No documents yet")).to_be_visible()


def test_a_reviewer_sees_authors_and_no_button_of_an_admin(page, serve, tmp_path):
    tokens = tmp_path / "tokens.toml"
    tokens.write_text(
        'ana = {role = "admin", token = "ana-token"}\nbo = {role = "label", token = "bo-token"}'
    )
    app = serve(http={"tokens_file": tokens})
    app.http.headers["authorization"] = "Bearer ana-token"
    for name in ("fire", "birds"):
        app.command("create_profile", profile=name, keywords=[name])
    app.command("set_options", profile="fire", threshold=0.6)
    app.command("set_group", name="queue", all=True)
    app.command("import_glossary", csv="short,long,status\nRWY,runway,suggested\n")
    buttons = page.locator("main").get_by_role("button")

    visit(page, app, "groups")
    confirm(page, "Sign in", Token="bo-token")
    expect(page.get_by_role("region", name="queue")).to_be_visible()
    expect(buttons).to_have_count(0)
    visit(page, app, "glossary")
    expect(buttons).to_have_text(["Export", "All 1", "Waiting 1", "In use 0", "Blocked 0"])
    visit(page, app, "profiles", profile="fire")
    expect(page.get_by_role("region", name="Versions")).to_contain_text("set options by ana")
    click(page, "Compare version 1")
    expect(page.get_by_role("group", name="Changes")).to_contain_text("50% → 60%")
    expect(page.get_by_role("dialog").get_by_role("button")).to_have_text(["Close"])
    confirm(page, "Close")

    tokens.write_text('ana = {role = "admin", token = "ana-token"}')
    confirm(page, "Sign in", Token="ana-token")
    expect(page.locator("#user")).to_contain_text("ana is an admin")
    expect(page.get_by_role("button", name="Retire")).to_be_visible()
    click(page, "Sign out")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    expect(page.locator("#user")).to_be_empty()


def test_a_stuck_learner_names_its_cause(page, app, monkeypatch):
    def fail(*_):
        raise Unavailable("disk_full", "The disk of learner.scratch_dir is full.")

    visit(page, app, "feed")
    expect(page.get_by_text("Connected")).to_be_visible()
    monkeypatch.setattr(Learner, "step", fail)
    expect(page.get_by_role("alert")).to_contain_text("The learner is stuck. The disk of learner")
