import pytest
from playwright.sync_api import expect

from tests.web.console.actions import click, confirm, visit
from tests.web.running_app import BIRDS

pytestmark = pytest.mark.browser


def statuses(app):
    return {profile["name"]: profile["status"] for profile in app.get("status")["profiles"]}


def test_profiles_are_created_paused_renamed_merged_and_deleted(page, app):
    heading = page.get_by_role("heading", level=1)
    app.publish({"id": "deer", "text": "a deer ahead"}, {"id": "tea", "text": "tea was served"})
    visit(page, app, "feed")
    click(page, "New profile")
    confirm(page, "Create", Name="wildlife", Keywords="deer, wild boar")
    expect(page.get_by_role("article")).to_contain_text("Likely match")
    expect(page.get_by_role("article").locator("mark")).to_have_text("deer")

    app.learn()
    app.command("freeze", profile="fire")
    visit(page, app, "profiles")
    click(page, "Freeze all learning")
    click(page, "Resume all learning")
    expect(page.get_by_role("status")).to_contain_text("stays so: fire")
    assert statuses(app) == {BIRDS: "active", "fire": "frozen", "wildlife": "active"}

    visit(page, app, "profiles", profile="wildlife")
    click(page, "Rename")
    confirm(page, "Rename", New="animals")
    expect(heading).to_have_text("animals Active")
    click(page, "Merge")
    page.get_by_label("Merge with").select_option(BIRDS)
    page.get_by_label("Name of the result").fill("fire")
    click(page.get_by_role("dialog"), "Merge")
    expect(page.get_by_role("dialog")).to_contain_text("fire is a profile too")
    assert "fire" in statuses(app)
    confirm(page, "Merge", Name="animals")
    assert app.post("score", {"text": "geese"})["labels"] == ["animals"]
    expect(page.get_by_role("link", name="8 yes and")).to_be_visible()
    app.command("set_group", name="queue", all=True)
    click(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("The group queue loses animals")
    expect(page.get_by_role("dialog")).to_contain_text("for good")
    confirm(page, "Delete")
    expect(heading).to_have_text("Profiles")
    assert list(statuses(app)) == ["fire"]


def test_a_group_is_made_shown_on_cards_edited_and_removed(page, app):
    app.learn()
    visit(page, app, "groups")
    click(page, "New group")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill("queue")
    dialog.get_by_label("Every profile").uncheck()
    dialog.get_by_label("fire").check()
    click(dialog, "Save")
    expect(dialog.get_by_role("alert")).to_contain_text("two profiles or more")
    dialog.get_by_label(BIRDS).check()
    page.route("**/v1/commands", lambda route: None)  # Held until it is unrouted.
    click(dialog, "Save")
    expect(dialog.get_by_role("button", name="Cancel")).to_be_disabled()
    page.keyboard.press("Escape")
    expect(dialog).to_be_visible()
    page.unroute("**/v1/commands")
    group = page.get_by_role("region", name="queue")
    expect(group.locator("a.chip")).to_have_text([BIRDS, "fire"])

    app.command("settle")
    app.publish({"id": "sure", "text": "smoke ahead"}, {"id": "unsure", "text": "tea"})
    visit(page, app, "feed")
    expect(page.get_by_role("article", name="Document sure")).to_contain_text("queue: fire")
    expect(page.get_by_role("article", name="Document unsure")).to_contain_text("queue: unsure")

    visit(page, app, "groups")
    app.command("set_options", profile="fire", retired=True)
    page.reload()
    click(page, "Edit queue")
    confirm(page, "Save")
    app.command("set_options", profile="fire", retired=False)
    assert app.get("groups")["groups"][0]["profiles"] == [BIRDS, "fire"]
    click(page, "Edit queue")
    confirm(page, "Save", Precision="95")
    expect(group).to_contain_text("Too few labels to promise a precision of 0.95")
    click(page, "Remove queue")
    confirm(page, "Remove")
    expect(page.get_by_text("No groups yet")).to_be_visible()
    assert "choices" not in app.post("score", {"text": "smoke"})
