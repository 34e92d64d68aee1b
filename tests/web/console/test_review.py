import pytest
from playwright.sync_api import expect

from tests.fixtures.daemons import until
from tests.web.console.actions import answers, click, confirm, visit
from tests.web.running_app import BIRDS, NDJSON, lines

pytestmark = pytest.mark.browser


def test_a_newcomer_starts_a_profile_and_trains_it_by_keyboard(page, app):
    visit(page, app, "review")
    page.get_by_role("link", name="Find a document").click()
    expect(page.get_by_text("No documents yet")).to_be_visible()
    app.publish(*({"id": f"d{n}", "text": f"coffee spilled in row {n}"} for n in range(5)))
    app.publish({"id": "first", "title": "Strike", "text": "geese ahead"})
    page.reload()
    click(page.get_by_role("article", name="Document first"), "Label")
    confirm(page, "Save", Name=BIRDS)

    item = page.get_by_role("article")
    expect(item).to_contain_text(f"Does this belong to {BIRDS}?")
    expect(page.get_by_text("No rules can be learned yet")).to_be_visible()

    def press(key):
        id = item.locator(".id").inner_text()
        page.keyboard.press(key)
        expect(item.locator(".id")).not_to_have_text(id)
        return id

    learned = page.get_by_role("region", name="What was learned")
    skipped, first, second = press("s"), press("n"), press("n")
    until(lambda: answers(app, first) and answers(app, second))
    expect(learned.locator(".changes").first).to_contain_text("New")
    assert [answers(app, id).get("no") for id in (skipped, first, second)] == [
        None,
        [BIRDS],
        [BIRDS],
    ]

    mistaken = press("y")
    until(lambda: answers(app, mistaken))
    press("u")
    expect(item.locator(".id")).to_have_text(mistaken)
    until(lambda: not answers(app, mistaken))

    page.get_by_role("searchbox").press_sequentially("yn")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert not answers(app, mistaken)


def test_an_answer_that_cannot_be_sent_is_not_lost_or_passed_off_as_sent(page, trained):
    trained.publish({"id": "pending", "text": "unsent words"})
    visit(page, trained, "review", profile="fire")
    with page.expect_response(lambda response: "search=unsent" in response.url):
        page.get_by_role("searchbox").fill("unsent")
    expect(page.get_by_role("article")).to_contain_text("unsent words")
    page.context.set_offline(True)
    click(page, "Yes")
    expect(page.get_by_role("status")).to_contain_text("cannot be reached")
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    expect(page.get_by_role("article")).to_contain_text("unsent words")
    page.context.set_offline(False)
    expect(page.get_by_text("Connected")).to_be_visible()
    assert not answers(trained, "pending")


def test_seven_profiles_under_review_each_search_a_large_feed_to_its_end(page, app):
    names = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu"]
    feed = [{"id": f"d{n}", "text": f"coffee {n}"} for n in range(7000)]
    feed[::875] = [{"id": name, "text": f"a {name} on board"} for name in [*names, "yak"]]
    app.http.post("/v1/documents", content=lines(feed), headers=NDJSON).raise_for_status()
    profiles = [{"name": name, "rules": [{"text": name, "weight": 8}]} for name in names]
    app.command("import_profiles", export={"schema": 1, "profiles": profiles})
    tabs = [page, *(page.context.new_page() for _ in names[1:])]
    for tab, name in zip(tabs, names, strict=True):
        visit(tab, app, "review", profile=name, search=name)
    for tab, name in zip(tabs, names, strict=True):
        expect(tab.get_by_text("Chosen from 7,000 documents")).to_be_visible()
        expect(tab.get_by_role("article").locator(".id")).to_have_text(name)
