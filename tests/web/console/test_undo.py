"""An answer is changed or withdrawn only as the screen shows it."""

import pytest
from playwright.sync_api import expect

from tests.fixtures.daemons import until
from tests.web.console.actions import answers, click, confirm, review, visit
from tests.web.running_app import BIRDS

pytestmark = pytest.mark.browser


def test_undo_in_a_list_of_one_profile_keeps_the_rest_of_the_label(page, trained):
    trained.learn([{"id": "both", "text": "an ibis", "labels": [BIRDS], "by": "ann"}])
    visit(page, trained, "answers", profile="fire", search="ibis")
    expect(page.get_by_role("list", name="Answers")).to_contain_text("Nofire")
    click(page, "Undo for fire")
    confirm(page, "Undo their answer")
    left = answers(trained, "both")
    assert (left["yes"], left["forgotten"]) == ([BIRDS], ["fire"])


def test_a_failed_undo_is_tried_again_and_the_answer_before_it_stays(page, trained):
    shown = review(page, trained, "lemur", 3)
    ids = []
    for key in "yn":
        ids.append(shown.inner_text())
        page.keyboard.press(key)
    expect(page.get_by_text("Saved.")).to_have_count(2)
    page.route("**/v1/commands", lambda route: route.abort())
    page.keyboard.press("u")
    expect(page.get_by_role("status")).to_contain_text("was not undone")
    page.unroute("**/v1/commands")
    page.keyboard.press("u")
    expect(page.get_by_text("Your answer is withdrawn")).to_be_visible()
    assert answers(trained, ids[0])["yes"] == ["fire"]
    assert not answers(trained, ids[1])


def test_undo_also_withdraws_an_answer_whose_reply_was_lost(page, trained):
    shown = review(page, trained, "okapi", 2)
    id = shown.inner_text()
    page.route("**/v1/answers", lambda route: (route.fetch(), route.abort()), times=1)
    page.keyboard.press("y")
    expect(page.get_by_role("status")).to_contain_text("not confirmed")
    assert answers(trained, id)["yes"] == ["fire"]
    assert shown.inner_text() != id  # The next key is meant for the document that took its place.
    page.keyboard.type("syu")
    expect(page.get_by_text("Your answer is withdrawn")).to_be_visible()
    assert not answers(trained, id)


def test_cards_stay_under_the_pointer_when_someone_else_answers(page, trained):
    def answer(id):
        trained.learn([{"id": id, "text": f"tapir {id}", "profile": "fire", "match": False}])

    answer("aimed")
    visit(page, trained, "answers", search="tapir")
    page.get_by_role("button", name="Change to yes for fire").hover()
    answer("newer")
    expect(page.get_by_role("button", name="Show the changes")).to_be_visible()
    page.mouse.down()
    page.mouse.up()
    until(lambda: answers(trained, "aimed")["yes"] == ["fire"])
    assert answers(trained, "newer")["no"] == ["fire"]


def test_the_feed_stays_under_a_resting_pointer(page, trained):
    trained.publish({"id": "rested", "text": "a gnu"})
    visit(page, trained, "feed", search="gnu")
    page.get_by_role("article").hover()
    trained.publish({"id": "pushing", "text": "another gnu"})
    expect(page.get_by_role("button", name="Show 1 new document")).to_be_visible()
    expect(page.get_by_role("article")).to_have_count(1)
    page.mouse.move(0, 0)
    expect(page.get_by_role("article")).to_have_count(2)


def test_keys_answer_from_the_profile_list_and_on_a_cyrillic_layout(page, trained):
    shown = review(page, trained, "dingo", 3)
    first = shown.inner_text()
    page.get_by_role("combobox", name="Profile").focus()
    page.keyboard.press("y")
    second = shown.inner_text()
    page.locator("main").dispatch_event("keydown", {"key": "т", "code": "KeyN"})
    expect(page.get_by_text("Saved.")).to_have_count(2)
    assert [answers(trained, id)["yes"] for id in (first, second)] == [["fire"], []]
    page.keyboard.type("ny")
    expect(page.get_by_role("status")).to_contain_text("nothing was answered")


def test_a_key_does_not_answer_for_a_document_that_has_only_just_come(page, trained):
    review(page, trained, "quoll", 1)
    page.keyboard.press("n")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    page.evaluate("""() => new MutationObserver((_, observer) => {
        if (!document.querySelector("article")) return;
        observer.disconnect();
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "n", bubbles: true }));
    }).observe(document.body, { childList: true, subtree: true })""")
    trained.publish({"id": "sudden", "text": "a quoll that came late"})
    trained.learn([{"id": "other", "text": "tea", "labels": []}])  # Review then looks at once.
    expect(page.get_by_role("status")).to_contain_text("nothing was answered")
    click(page, "Yes")
    expect(page.get_by_text("Saved.")).to_have_count(2)
    assert [
        row["match"] for row in trained.get("labels", ids="sudden", overruled=True)["labels"]
    ] == [True]
