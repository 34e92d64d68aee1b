import json
import re

import pytest
from playwright.sync_api import expect

from tests.fixtures.daemons import until
from tests.web.console.actions import click, confirm, confirm_warned, visit
from tests.web.running_app import BIRDS

pytestmark = pytest.mark.browser


def test_rules_are_edited(page, app):
    app.learn()
    visit(page, app, "profiles", profile=BIRDS)
    rules = page.get_by_role("region", name="Rules")
    click(rules, "Examples of geese")
    expect(rules).to_contain_text("geese reported during")

    click(rules, "Add a rule")
    dialog = page.get_by_role("dialog")
    dialog.get_by_text("What a rule can say").click()
    examples = dialog.locator("td code").all_inner_texts()
    assert "valve NEAR/3 stuck" in examples
    for text in examples:
        app.get("backtest", profile=BIRDS, edit=json.dumps({"command": "add_rule", "text": text}))
    dialog.get_by_label("Rule").fill("swan duck")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("column 6")
    confirm(page, "Add rule", Rule='swan AND NOT "black swan"')
    expect(rules.get_by_role("row", name="swan and not black swan")).to_contain_text("Pinned")
    assert app.post("score", {"text": "a swan"})["labels"] == [BIRDS]
    app.command("add_rule", profile=BIRDS, text="wing NEAR/2 dent* AND NEGATED fuel AND HAS URL")
    page.reload()
    expect(rules).to_contain_text("wing within 2 words of dent* and negated fuel and any url")

    app.command("add_rule", profile=BIRDS, text="simulator", weight=-9)
    click(rules, "Add a rule")
    confirm_warned(page, "Add rule", "`simulator` had the weight -9", Rule="simulators")

    click(rules, "Pin geese")
    click(rules, "Unpin geese")
    expect(page.get_by_role("group", name="Consequences")).to_contain_text("no longer pinned")
    confirm(page, "Unpin")
    click(rules, "Disable geese")
    confirm(page, "Disable")
    learning = page.get_by_role("region", name="Learning")
    expect(learning.get_by_role("button", name="Enable geese")).to_be_visible()
    assert [rule["text"] for rule in app.profile(BIRDS)["controls"]["disabled"]] == ["geese"]
    click(learning, "Enable geese")
    confirm(page, "Enable")
    click(learning, "Ban a word")
    confirm(page, "Ban", Word="reported")
    assert app.profile(BIRDS)["controls"]["banned"] == ["reported"]
    click(learning, "Allow reported")
    confirm(page, "Allow")
    learning.get_by_label("Rules may test").click()
    confirm(page, "Save")
    until(lambda: not app.profile(BIRDS)["controls"]["negations"])
    learning.get_by_label("Score by the rules alone").click()
    confirm(page, "Save")
    assert app.profile(BIRDS)["controls"]["rules_only"]
    expect(rules).to_contain_text("adds up the rules that fit it.")
    learning.get_by_label("Method").select_option("hybrid")
    confirm(page, "Switch")
    expect(page.get_by_role("img", name="Scores of 8 yes")).to_have_count(2)
    controls = app.profile(BIRDS)["controls"]
    assert (controls["method"], controls["banned"], controls["disabled"]) == ("hybrid", [], [])


def test_a_threshold_is_set_and_rolled_back(page, app):
    app.learn()
    app.publish({"id": "doubtful", "text": "coffee reported during climb today"})
    before = app.profile(BIRDS)
    visit(page, app, "profiles", profile=BIRDS)
    training = page.get_by_role("group", name="On the training examples")
    expect(training).to_contain_text("8 of 8 yes and 0 of 24 no")
    page.get_by_role("slider").press("Home")
    expect(training).to_contain_text("8 of 8 yes and 24 of 24 no")
    assert app.profile(BIRDS)["threshold"] == before["threshold"]
    click(page, "Set threshold")
    until(lambda: app.profile(BIRDS)["threshold"] == 0)

    lowered = app.profile(BIRDS)["version"]
    app.command("add_rule", profile=BIRDS, text="swan")
    app.command("set_options", profile=BIRDS, threshold=0.5)
    app.publish({"id": "white", "text": "a swan"})
    expect(page.get_by_role("button", name=f"Compare version {lowered + 1}")).to_be_visible()
    click(page, f"Compare version {before['version']}")
    changes = page.get_by_role("group", name="Changes")
    preview = page.get_by_role("dialog").get_by_role("group", name="Preview")
    expect(changes).to_contain_text("Newswan")
    expect(preview).to_contain_text("1 gained, 0 lost")
    expect(preview).to_contain_text("Gained a swan")
    page.get_by_label("To", exact=True).select_option(str(lowered))
    expect(changes).to_have_text("SetThreshold50% → 0%")
    expect(preview).to_contain_text("2 gained, 0 lost")
    click(page, f"Roll back to version {before['version']}…")
    expect(preview).to_contain_text("0 gained, 1 lost")
    confirm(page, "Roll back")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Frozen")
    assert app.profile(BIRDS)["threshold"] == before["threshold"]


def test_a_profile_is_frozen_rebuilt_exported_retired_and_imported(page, app):
    app.learn()
    visit(page, app, "profiles", profile=BIRDS)
    heading = page.get_by_role("heading", level=1)
    click(page, "Freeze")
    expect(heading).to_contain_text("Frozen")
    click(page, "Resume learning")
    click(page, "Rebuild")
    expect(page.get_by_text(re.compile("Learned afresh|as they were"))).to_be_visible()
    with page.expect_download() as download:
        click(page, "Export")
    saved = download.value.path()
    assert [profile["name"] for profile in json.loads(saved.read_bytes())["profiles"]] == [BIRDS]
    click(page, "Retire")
    confirm(page, "Retire")
    expect(heading).to_contain_text("Retired")
    assert app.post("score", {"text": "geese"})["labels"] == []

    page.get_by_role("link", name="All profiles").click()
    click(page, "Import")
    page.get_by_label("Exported file").set_input_files(saved)
    confirm(page, "Import")
    expect(page.get_by_role("row").filter(has_text=BIRDS)).to_contain_text("Frozen")
    assert app.post("score", {"text": "geese"})["labels"] == [BIRDS]
