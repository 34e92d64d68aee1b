"""Previews of edits, the trend, and the download."""

import pytest
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from tests.web.console.actions import click, confirm, visit
from tests.web.running_app import BIRDS

pytestmark = pytest.mark.browser


def test_an_edit_is_previewed_and_a_correction_shows_what_changed(page, app):
    app.learn()
    app.publish(
        {"id": "a", "text": "geese on the taxiway"},
        {"id": "b", "text": "a white <img src=x> swan was ingested today"},
        {"id": "c", "text": "a white swan was ingested today"},
    )
    version = app.profile(BIRDS)["version"]
    visit(page, app, "profiles", profile=BIRDS)
    expect(page.get_by_role("button", name="; new version")).to_have_text("▲")
    preview = page.get_by_role("dialog").get_by_role("group", name="Preview")
    click(page, "Add a rule")
    page.get_by_role("dialog").get_by_label("Rule").fill("swan")
    expect(preview).to_contain_text("2 gained, 0 lost of 3 recent documents")
    expect(preview).to_contain_text("a white <img src=x> swan")
    click(page.get_by_role("dialog"), "Cancel")
    click(page, "Disable geese")
    expect(preview).to_contain_text("Lost geese on the taxiway")
    click(page.get_by_role("dialog"), "Cancel")
    page.get_by_role("slider").press("Home")
    expect(page.get_by_role("group", name="Preview")).to_contain_text("2 gained")
    assert app.profile(BIRDS)["version"] == version

    visit(page, app, "feed")
    card = page.get_by_role("article", name="Document c")
    card.get_by_role("button", name="Label").click()
    page.get_by_role("dialog").get_by_label("Profile", exact=True).select_option(BIRDS)
    page.get_by_role("dialog").get_by_role("radio", name="Yes").check()
    confirm(page, "Save")
    click(page, "1 other recent document changed with it")
    expect(page.get_by_role("dialog")).to_contain_text("Gained a white <img src=x> swan")
    confirm(page, "Close")
    click(page, "Dismiss")
    click(card, f"Change to no for {BIRDS}")
    click(page, "1 other recent document changed with it")
    expect(page.get_by_role("dialog")).to_contain_text("Lost a white <img src=x> swan")


def test_a_bar_leads_to_its_documents_and_they_are_downloaded(page, serve):
    app = serve(input={"time_field": "time"})
    app.learn()
    app.publish(
        {"id": "a", "text": "=geese on the taxiway", "time": "2026-01-05T10:00:00Z"},
        {"id": "b", "text": "late bags", "time": "2026-01-05T11:00:00Z"},
        {"id": "c", "text": "more geese", "time": "2026-01-07T10:00:00Z"},
    )
    visit(page, app, "profiles", profile=BIRDS)
    click(page, "2026-01-05: 1 match of 2 documents")
    behind = page.get_by_role("group", name="Matches of 2026-01-05")
    expect(behind.get_by_role("listitem")).to_have_count(1)
    click(page, "Download matches")
    with page.expect_download() as download:
        confirm(page, "Download", Further="text, id, tail")
    expect(page.locator("#toasts")).to_contain_text("No record has a value for 'tail'")
    with download.value.path().open("rb") as file:
        header, row = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0).to_python()
    assert dict(zip(header, row, strict=True))["text"] == "=geese on the taxiway"

    page.get_by_label("Old answers").select_option(label="Count half after 30 days")
    confirm(page, "Save")
    assert app.profile(BIRDS)["controls"]["half_life"] == 30 * 86400

    click(page, "Aim for a precision")
    confirm(page, "Save", Precision="99.9")
    expect(page.get_by_role("region", name="Threshold")).to_contain_text("Too few labels")
    click(page, "2 recent documents changed with it")
    expect(page.get_by_role("dialog")).to_contain_text("Lost more geese")
