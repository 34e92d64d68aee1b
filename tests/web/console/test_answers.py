"""The tests share one daemon, and each answers for documents of its own."""

import pytest
from playwright.sync_api import expect

from tests.fixtures.daemons import until
from tests.web.console.actions import answers, click, confirm, review, visit

pytestmark = pytest.mark.browser


def feed_card(page, app, id, text):
    app.publish({"id": id, "text": text})
    visit(page, app, "feed", search=id)
    return page.get_by_role("article", name=f"Document {id}")


def label(page, scope, answer, button="Label"):
    click(scope, button)
    page.get_by_role("radio", name=answer).check()
    confirm(page, "Save")


def test_a_card_shows_the_answer_that_stands_and_what_it_changed(page, trained):
    card = feed_card(page, trained, "toast", "smoke from the toaster")
    message = page.get_by_role("status")
    click(card, "Label")
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    click(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("Choose yes or no")
    click(page, "Cancel")

    label(page, card, "No")
    expect(message).to_contain_text("now scores")
    expect(card.get_by_role("list", name="Answers")).to_contain_text("Nofireby you")
    click(card, "Label")
    expect(page.get_by_role("dialog")).to_contain_text("The answer that stands is no")
    page.get_by_role("radio", name="No").check()
    confirm(page, "Save")
    expect(message).to_contain_text("Nothing changed")
    bar, content = message.bounding_box(), page.locator("#content").bounding_box()
    assert content["y"] + content["height"] <= bar["y"] + 0.5

    click(card, "Change to yes for fire")
    until(lambda: answers(trained, "toast").get("yes") == ["fire"])


def test_undo_withdraws_only_ones_own_answer(page, trained):
    shown = review(page, trained, "zebra", 2)
    id = shown.inner_text()
    page.keyboard.press("y")
    expect(page.get_by_role("region", name="What was learned")).to_contain_text("Saved.")
    trained.learn([{"id": id, "profile": "fire", "match": False, "by": "console"}])
    page.keyboard.press("u")
    expect(page.get_by_text("Your answer is withdrawn")).to_be_visible()
    assert [row["match"] for row in trained.get("labels", ids=id, overruled=True)["labels"]] == [
        False
    ]

    expect(page.get_by_role("list", name="Answers")).to_contain_text("Nofireby console")
    click(page, "Undo for fire")
    confirm(page, "Undo their answer")
    assert not answers(trained, id)


def test_a_double_click_answers_once_and_no_key_is_dropped(page, trained):
    shown = review(page, trained, "yak", 5)
    page.route("**/v1/answers", lambda route: None)  # Held until it is unrouted.
    ids = [shown.inner_text()]
    page.get_by_role("button", name="Yes", exact=True).dblclick()
    for key in "nyn":  # The Yes button has the focus, and no answer is saved yet.
        ids.append(shown.inner_text())
        page.keyboard.press(key)
    last = shown.inner_text()
    page.unroute("**/v1/answers")
    expect(page.get_by_text("Saved.")).to_have_count(4)
    assert [answers(trained, id)["yes"] for id in ids] == [["fire"], [], ["fire"], []]
    assert not answers(trained, last)


def test_past_answers_are_searched_undone_and_exported(page, trained):
    trained.learn([{"id": "old", "text": "a walrus on the apron", "labels": ["fire"], "by": "ann"}])
    visit(page, trained, "answers")
    expect(page.get_by_role("article")).to_have_count(30)
    click(page, "Show older")
    expect(page.get_by_role("article", name="Document geese-climb")).to_be_visible()
    page.get_by_role("searchbox", name="Search").fill("apron WALRUS")
    expect(page.get_by_role("article")).to_have_count(1)
    click(page, "Export")
    with page.expect_download() as download:
        confirm(page, "Download")
    _, row = download.value.path().read_text().splitlines()
    assert "a walrus on the apron" in row
    click(page, "Undo for all profiles")
    expect(page.get_by_role("dialog")).to_contain_text("by ann")
    confirm(page, "Undo their answer")
    expect(page.get_by_text("No answer fits")).to_be_visible()


def test_try_it_says_when_an_edit_leaves_the_document_and_clears_on_failure(page, trained):
    feed_card(page, trained, "edited", "smoke\r\nat the gate").get_by_text("Explain").click()
    text, scores = page.get_by_label("Text", exact=True), page.get_by_role("region", name="Scores")
    expect(page.get_by_text("This is document edited")).to_be_visible()
    text.fill("smoke at the door")
    expect(page.get_by_text("no longer document edited")).to_be_visible()
    expect(page.locator(".document")).to_contain_text("at the door")
    click(page, "Restore its text")
    label(page, scores, "Yes", "Label this text")
    assert answers(trained, "edited")["yes"] == ["fire"]

    page.route("**/v1/explain", lambda route: route.abort())
    text.fill("coffee")
    expect(page.get_by_text("cannot be reached")).to_be_visible()
    expect(scores).to_have_count(0)


def test_a_new_profile_cannot_take_a_name_in_use(page, trained):
    card = feed_card(page, trained, "named", "a quiet flight")
    click(card, "Label")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Profile").select_option("A new profile…")
    for name, refusal in [(" ", "Give the profile a name"), ("Fire ", "already a profile")]:
        dialog.get_by_label("Name").fill(name)
        click(dialog, "Save")
        expect(dialog.get_by_role("alert")).to_contain_text(refusal)
    assert not answers(trained, "named")


def test_the_feed_has_older_pages_and_drops_what_the_daemon_no_longer_has(page, trained):
    trained.publish(*({"id": f"page-{n}", "text": "paged"} for n in range(35)))
    visit(page, trained, "feed", search="paged")
    expect(page.get_by_role("article")).to_have_count(30)
    click(page, "Show older")
    expect(page.get_by_role("article")).to_have_count(35)
    page.route("**/v1/scores*", lambda route: route.fulfill(json={"scores": [], "older": None}))
    expect(page.get_by_role("article")).to_have_count(0)


def test_a_hung_daemon_is_not_shown_as_connected(page, trained):
    # The console's time-outs, twenty times as fast.
    page.add_init_script("""{
        const timeout = AbortSignal.timeout.bind(AbortSignal);
        AbortSignal.timeout = (ms) => timeout(window.hung ? ms / 20 : ms);
    }""")
    visit(page, trained, "try")
    expect(page.get_by_text("Connected")).to_be_visible()
    page.evaluate("window.hung = true")
    page.route("**/v1/status", lambda route: None)
    expect(page.get_by_text("Not answering")).to_be_visible(timeout=10_000)


def test_answers_are_found_by_author_and_long_form_and_say_what_overrules_them(page, trained):
    answer = {"text": "a moose on the RWY", "profile": "fire"}
    trained.learn([answer | {"id": "moose-1", "match": True, "by": "cy"}])
    trained.learn([answer | {"id": "moose-2", "match": False, "by": "di"}])
    visit(page, trained, "answers", search="moose runway")
    expect(page.get_by_role("article")).to_have_count(2)
    page.get_by_role("combobox", name="Author").select_option("cy")
    expect(page.get_by_role("article")).to_have_count(1)
    expect(page.get_by_role("article")).to_contain_text("For fire it is overruled by the answer")
