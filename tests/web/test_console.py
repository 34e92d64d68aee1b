import json
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.fixtures.daemons import until
from tests.web.site import BIRDS, MARKUP

pytestmark = pytest.mark.browser


def visit(page, site, name, **query):
    page.goto(f"{site.server.url}/#/{name}?{urlencode(query)}")


def click(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def confirm(page, name, **fields):
    dialog = page.get_by_role("dialog")
    for label, value in fields.items():
        dialog.get_by_label(label).first.fill(value)
    click(dialog, name)
    expect(dialog).to_have_count(0)


def answers(site, id):
    return site.command("look_up", ids=[id])["answers"].get(id, {})


def test_the_feed_marks_words_by_code_point_and_keeps_markup_as_text(page, taught):
    visit(page, taught, "feed")
    taught.publish({"id": MARKUP, "title": MARKUP, "text": f"🐦𝒰 {MARKUP} GS on the RWY"})
    card = page.get_by_role("article", name=f"Document {MARKUP}")
    expect(card.locator(".text")).to_have_text(f"🐦𝒰 {MARKUP} GEESE on the RUNWAY")
    expect(card.locator("mark")).to_have_text(["GEESE"])
    click(card, "Show original")
    expect(card.locator(".expansion")).to_have_text(["GS", "RWY"])

    card.get_by_role("link", name="Explain").click()
    expect(page.get_by_role("region", name="Scores")).to_contain_text("reaches the threshold")
    page.get_by_role("link", name="Edit the rules").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{BIRDS} Active")


def test_a_paused_feed_holds_new_documents_back(page, taught):
    taught.publish({"id": "early", "text": "delay"})
    visit(page, taught, "feed")
    expect(page.get_by_role("article").first).to_contain_text("early")
    click(page, "Pause")
    taught.publish({"id": "late", "text": "smoke"})
    click(page, "Show 1 new document")
    expect(page.get_by_role("article").first).to_contain_text("late")
    page.get_by_role("combobox", name="Profile").select_option("fire")
    expect(page.get_by_role("article")).to_have_count(1)


def test_try_it_explains_as_one_types(page, taught):
    visit(page, taught, "try")
    page.get_by_label("Text", exact=True).fill(f"{MARKUP} smoke on the rwy")
    reading = page.get_by_role("region", name="How it was read")
    expect(reading.locator(".text")).to_have_text(f"{MARKUP} smoke on the runway")
    expect(reading.locator(".text mark:not(.against)")).to_have_text(["smoke"])
    best = taught.post("explain", {"text": f"{MARKUP} smoke on the rwy"})["profiles"][0]
    expect(page.get_by_role("region", name="Scores")).to_contain_text(best["arithmetic"])


def test_every_page_fits_a_narrow_window_and_names_its_controls(page, taught):
    taught.publish({"id": "w" * 200, "text": "geese " + "w" * 300})
    page.set_viewport_size({"width": 360, "height": 700})
    for name, query, shown in [
        ("feed", {}, "article"),
        ("review", {"profile": BIRDS}, "article"),
        ("profiles", {}, "table"),
        ("profiles", {"profile": BIRDS}, ".plot rect"),
        ("try", {}, "textarea"),
        ("glossary", {}, "table.glossary"),
    ]:
        visit(page, taught, name, **query)
        expect(page.locator(shown).first).to_be_visible()
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360, name
        unnamed = r"- (button|link|textbox|searchbox|combobox|checkbox|slider|img)(?! \")"
        assert not re.search(unnamed, page.locator("main").aria_snapshot()), name


def test_the_theme_follows_the_system_until_one_is_chosen(page, taught):
    def background():
        return page.evaluate("() => getComputedStyle(document.body).backgroundColor")

    visit(page, taught, "feed")
    light = background()
    page.emulate_media(color_scheme="dark")
    until(lambda: background() != light)
    click(page, "Switch to the light theme")
    page.reload()
    assert background() == light


def test_a_newcomer_starts_a_profile_and_teaches_it_by_keyboard(page, site):
    visit(page, site, "review")
    page.get_by_role("link", name="Find a document").click()
    expect(page.get_by_text("No documents yet")).to_be_visible()
    site.publish(*({"id": f"d{n}", "text": f"coffee spilled in row {n}"} for n in range(5)))
    site.publish({"id": "first", "title": "Strike", "text": "geese ahead"})
    page.reload()
    click(page.get_by_role("article", name="Document first"), "Label")
    confirm(page, "Save", Name=BIRDS)

    question = page.get_by_role("article")
    expect(question).to_contain_text(f"Does this belong to {BIRDS}?")
    expect(page.get_by_text("No rules can be learned yet")).to_be_visible()

    def press(key):
        id = question.locator(".origin").inner_text()
        page.keyboard.press(key)
        expect(question.locator(".origin")).not_to_have_text(id)
        return id

    learned = page.get_by_role("region", name="What was learned")
    skipped, first, second = press("s"), press("n"), press("n")
    expect(learned.locator(".changes").first).to_contain_text("New")
    assert [answers(site, id).get("no") for id in (skipped, first, second)] == [
        None,
        [BIRDS],
        [BIRDS],
    ]

    mistaken = press("y")
    until(lambda: answers(site, mistaken))
    press("u")
    expect(question.locator(".origin")).to_have_text(mistaken)
    until(lambda: not answers(site, mistaken))

    page.get_by_role("searchbox").press_sequentially("yn")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert not answers(site, mistaken)


def test_rules_are_edited(page, site):
    site.teach()
    visit(page, site, "profiles", profile=BIRDS)
    rules = page.get_by_role("region", name="Rules")
    click(rules, "Examples of geese")
    expect(rules).to_contain_text("geese reported during")

    click(rules, "Add a rule")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Rule").fill("swan OR duck")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("column 6")
    confirm(page, "Add rule", Rule='swan AND NOT "black swan"')
    expect(rules.get_by_role("row", name="swan and not black swan")).to_contain_text("Pinned")
    assert site.post("score", {"text": "a swan"})["labels"] == [BIRDS]

    click(rules, "Pin geese")
    click(rules, "Unpin geese")
    click(rules, "Disable geese")
    learning = page.get_by_role("region", name="Learning")
    expect(learning.get_by_role("button", name="Enable geese")).to_be_visible()
    assert [rule["text"] for rule in site.profile(BIRDS)["controls"]["disabled"]] == ["geese"]
    click(learning, "Enable geese")
    click(learning, "Ban a word")
    confirm(page, "Ban", Word="reported")
    assert site.profile(BIRDS)["controls"]["banned"] == ["reported"]
    click(learning, "Allow reported")
    learning.get_by_label("Rules may test").click()
    until(lambda: not site.profile(BIRDS)["controls"]["negations"])
    learning.get_by_label("Method").select_option("hybrid")
    confirm(page, "Switch")
    expect(page.get_by_role("img", name="Scores of 8 yes")).to_have_count(2)
    controls = site.profile(BIRDS)["controls"]
    assert (controls["method"], controls["banned"], controls["disabled"]) == ("hybrid", [], [])


def test_a_threshold_is_set_and_rolled_back(page, site):
    site.teach()
    before = site.profile(BIRDS)
    visit(page, site, "profiles", profile=BIRDS)
    training = page.get_by_role("group", name="On the training examples")
    expect(training).to_contain_text("8 right, 0 wrong")
    page.get_by_role("slider").press("Home")
    expect(training).to_contain_text("25%8 right, 24 wrong")
    assert site.profile(BIRDS)["threshold"] == before["threshold"]
    click(page, "Set threshold")
    until(lambda: site.profile(BIRDS)["threshold"] == 0)

    click(page, f"Compare version {before['version']}")
    expect(page.get_by_role("group", name="Changes")).to_contain_text("Threshold50% → 0%")
    confirm(page, f"Roll back to version {before['version']}")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Frozen")
    assert site.profile(BIRDS)["threshold"] == before["threshold"]


def test_a_profile_is_frozen_rebuilt_exported_retired_and_imported(page, site):
    site.teach()
    visit(page, site, "profiles", profile=BIRDS)
    heading = page.get_by_role("heading", level=1)
    click(page, "Freeze")
    expect(heading).to_contain_text("Frozen")
    click(page, "Resume learning")
    click(page, "Rebuild")
    expect(page.get_by_text("Learned afresh")).to_be_visible()
    with page.expect_download() as download:
        click(page, "Export")
    saved = download.value.path()
    assert [profile["name"] for profile in json.loads(saved.read_bytes())["profiles"]] == [BIRDS]
    click(page, "Retire")
    confirm(page, "Retire")
    expect(heading).to_contain_text("Retired")
    assert site.post("score", {"text": "geese"})["labels"] == []

    page.get_by_role("link", name="All profiles").click()
    click(page, "Import")
    page.get_by_label("Exported file").set_input_files(saved)
    confirm(page, "Import")
    expect(page.get_by_role("row").filter(has_text=BIRDS)).to_contain_text("Frozen")
    assert site.post("score", {"text": "geese"})["labels"] == [BIRDS]


def test_glossary_entries_are_approved_corrected_and_blocked(page, site):
    def expanded():
        return site.post("score", {"text": "the rwy"})["expanded_text"]

    visit(page, site, "glossary")
    expect(page.get_by_text("The glossary is empty")).to_be_visible()
    texts = [f"<b>we</b> landed on the {word} at night" for word in ("rwy", "runway")] * 20
    site.command("learn_glossary", texts=texts)
    glossary = site.get("glossary")
    expect(page.get_by_text(glossary["notice"])).to_be_visible()
    row = page.get_by_role("row").filter(has=page.get_by_role("cell", name="rwy", exact=True))
    expect(row).to_contain_text("Waiting")
    expect(row).to_contain_text("</b> landed on the rwy")
    assert expanded() == "the rwy"

    click(row, "Approve rwy")
    expect(row).to_contain_text("In use")
    assert expanded() == "the runway"
    click(row, "Correct rwy")
    confirm(page, "Save", Stands=MARKUP)
    expect(row).to_contain_text(MARKUP)
    assert expanded() == f"the {MARKUP}"
    click(row, "Block rwy")
    expect(row).to_contain_text("Blocked")
    assert expanded() == "the rwy"

    click(page, "Import")
    file = {"name": "g.csv", "mimeType": "text/csv", "buffer": b"short;long\r\nrwy;railway\r\n"}
    page.get_by_label("CSV file").set_input_files(file)
    confirm(page, "Import")
    assert expanded() == "the railway"


def test_an_answer_that_cannot_be_sent_is_not_lost_or_passed_off_as_sent(page, taught):
    taught.publish({"id": "pending", "text": "unsent words"})
    visit(page, taught, "review", profile="fire")
    page.get_by_role("searchbox").fill("unsent")
    expect(page.get_by_role("article")).to_contain_text("unsent words")
    page.context.set_offline(True)
    click(page, "Yes")
    expect(page.get_by_role("status")).to_contain_text("cannot be reached")
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    expect(page.get_by_role("article")).to_contain_text("unsent words")
    page.context.set_offline(False)
    expect(page.get_by_text("Connected")).to_be_visible()
    assert not answers(taught, "pending")


def test_a_protected_console_asks_for_its_token(page, serve):
    site = serve(http={"token": "correct-horse"})
    visit(page, site, "feed")
    page.get_by_label("Token", exact=True).fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That token was not accepted.")).to_be_visible()
    confirm(page, "Sign in", Token="correct-horse")
    expect(page.get_by_text("No documents yet")).to_be_visible()
    page.reload()
    expect(page.get_by_text("No documents yet")).to_be_visible()
