"""Checking a profile or a group, and settling doubtful answers."""

import pytest
from playwright.sync_api import expect

from tests.web.console.actions import answers, click, visit
from tests.web.running_app import BIRDS, PLACES

pytestmark = pytest.mark.browser


def test_a_profile_and_a_group_are_checked_without_a_hint_of_their_scores(page, app):
    app.learn()
    app.command("freeze", profile="fire")
    app.publish(*({"id": f"d{n}", "text": f"smoke reported in row {n}"} for n in range(4)))
    visit(page, app, "profiles", profile="fire")
    quality = page.get_by_role("group", name="Quality on the feed")
    expect(quality).to_contain_text("Precision–Not measured")
    page.get_by_role("link", name="Check this profile").click()
    item = page.get_by_role("article")
    page.route("**/v1/answers", lambda route: None)  # No key waits for the answer before it.
    for place, key in enumerate("ynn", 1):
        expect(item).to_contain_text(f"{place} of 4")
        assert item.locator("mark").count() == 0
        last = item.locator(".id").inner_text()
        page.keyboard.press(key)
    page.unroute("**/v1/answers")
    expect(quality).to_contain_text("Precision33%6% to 80%, 3 answers")
    page.keyboard.press("u")
    expect(quality).to_contain_text("Precision50%9% to 91%, 2 answers")
    assert not answers(app, last)
    visit(page, app, "profiles")
    expect(page.get_by_role("row", name="fire")).to_contain_text("50%9% to 91%, 2 answers")

    app.command("set_group", name="queue", profiles=["fire", BIRDS])
    visit(page, app, "groups")
    page.get_by_role("link", name="Check this group").click()
    given = []
    for place, choice in enumerate(("fire", "None of these"), 1):
        expect(item).to_contain_text(f"{place} of 2")
        given.append(item.locator(".id").inner_text())
        click(page, choice)
    expect(page.get_by_text("Nothing more to check")).to_be_visible()
    assert answers(app, given[0])["yes"] == ["fire"]
    assert answers(app, given[1])["no"] == [BIRDS, "fire"]
    expect(quality).to_contain_text("Precision50%9% to 91%, 2 answers")


def test_a_machines_doubtful_answer_is_settled(page, app):
    labels = [
        {"id": f"{word} {n}", "text": f"{word} on {PLACES[n % 8]} {n}", "labels": names}
        for word, names in (("smoke", ["fire"]), ("coffee", []))
        for n in range(24)
    ]
    wrong = {"id": "wrong", "text": "smoke on taxi", "labels": [], "machine": True, "by": "llm"}
    app.learn([*labels, wrong])
    visit(page, app, "answers")
    click(page, "Find doubtful answers")
    card = page.get_by_role("article").first
    expect(card).to_contain_text("Nofireby llm (a machine)")
    click(card, "It belongs")
    expect(card).to_contain_text("Yesfiresettled by you")
    assert answers(app, "wrong")["yes"] == ["fire"]
    click(page, "Look again")
    expect(page.get_by_text("No doubtful answers")).to_be_visible()
