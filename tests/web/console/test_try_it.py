import pytest
from playwright.sync_api import expect

from streamer.settings import Settings
from tests.scoring.test_meaning import SUBJECTS, UNSEEN
from tests.web.console.actions import click, confirm, visit
from tests.web.running_app import MARKUP

pytestmark = pytest.mark.browser


def test_try_it_explains_as_one_types(page, serve):
    trained = serve(input={"clean": []})
    trained.command("edit_glossary", action="set", shorts=["RWY"], long="runway")
    trained.learn()
    visit(page, trained, "try")
    page.get_by_label("Text", exact=True).fill(f"{MARKUP} smoke on the rwy")
    reading = page.get_by_role("region", name="How it was read")
    expect(reading.locator(".text")).to_have_text(f"{MARKUP} smoke on the runway")
    expect(reading.locator(".text mark:not(.against)")).to_have_text(["smoke"])
    best = trained.post("explain", {"text": f"{MARKUP} smoke on the rwy"})["profiles"][0]
    expect(page.get_by_role("region", name="Scores")).to_contain_text(best["arithmetic"])


def test_a_pasted_text_is_labelled(page, trained):
    visit(page, trained, "try")
    page.get_by_label("Text", exact=True).fill("smoke in a pasted text")
    click(page, "Label this text")
    page.get_by_role("radio", name="Yes").check()
    expect(page.locator(".problem .note")).to_have_count(0)
    confirm(page, "Save")
    expect(page.get_by_role("list", name="Answers")).to_contain_text("Yesfireby you")
    page.reload()
    expect(page.get_by_label("Text", exact=True)).to_have_value("smoke in a pasted text")


def test_a_document_opens_in_a_new_tab_and_back_closes_a_dialog(page, trained):
    trained.publish({"id": "tabbed", "text": "smoke and geese at the gate"})
    other = trained.post("score", {"text": "smoke and geese at the gate"})["labels"][-1]
    visit(page, trained, "try")
    visit(page, trained, "feed", profile=other, search="tabbed")
    tab = page.context.new_page()
    tab.goto(page.get_by_role("link", name="Explain").evaluate("link => link.href"))
    expect(tab.get_by_text("This is document tabbed")).to_be_visible()
    expect(tab.get_by_label("Text", exact=True)).to_have_value("smoke and geese at the gate")
    tab.close()

    click(page, "Label")
    expect(page.get_by_role("dialog").get_by_label("Profile", exact=True)).to_have_value(other)
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_word_evidence_is_one_sum_with_its_strongest_words_marked(page, app):
    weights = {"feather": 4.0, "dent": 2.0, "pillow": -1.0, "report": 0.01}
    profile = {"name": "birds", "bias": -0.5, "rules": [], "evidence": {"weights": weights}}
    app.command("import_profiles", export={"schema": 2, "profiles": [profile]})
    text = "report: a feather in the dent, no pillow"
    visit(page, app, "try")
    page.get_by_label("Text", exact=True).fill(text)
    [explained] = app.post("explain", {"text": text})["profiles"]
    words = page.locator(".breakdown li").filter(has_text="All the words together")
    expect(words.locator("> .weight")).to_have_text(f"{explained['evidence']['weight']:+.2f}")
    expect(words.locator("bdi")).to_have_text(["feather", "dent", "pillow"])
    expect(page.locator(".text mark:not(.against)")).to_have_text(["feather", "dent"])
    expect(page.locator(".text mark.against")).to_have_text(["pillow"])

    app.publish({"id": "worded", "text": text})
    visit(page, app, "feed")
    expect(page.get_by_role("article").locator("mark")).to_have_text(["feather", "dent"])


def test_a_profile_that_cannot_learn_yet_shows_no_arithmetic_and_claims_no_rebuild(page, app):
    app.post("profiles", {"profile": "new", "like": [{"text": "two swans"}], "by": "ann"})
    visit(page, app, "try")
    page.get_by_label("Text", exact=True).fill("two swans")
    expect(page.locator(".breakdown")).to_contain_text("by ann. The profile has no rules yet")
    expect(page.locator(".breakdown .weight")).to_have_count(0)
    page.get_by_role("link", name="Edit the rules").click()
    click(page, "Rebuild")
    expect(page.locator("#toasts")).to_contain_text("Nothing was learned")


def test_meaning_is_one_part_with_its_nearest_examples(page, serve, encoder):
    app = serve(scoring={"semantic": True}, teacher={"encoder": Settings().teacher.encoder})
    app.learn(
        {"id": word, "text": f"{word} near the home", "labels": [name]}
        for name, words in SUBJECTS.items()
        for word in words.split()
    )
    app.command("settle", taught=True)
    best = app.post("explain", {"text": UNSEEN[0]})["profiles"][0]["meaning"]
    visit(page, app, "try")
    page.get_by_label("Text", exact=True).fill(UNSEEN[0])
    part = page.locator(".breakdown li").filter(has_text="Its meaning")
    expect(part.locator(".weight")).to_have_text(f"{best['weight']:+.2f}")
    part.get_by_role("link").first.click()
    expect(page.get_by_text(f"This is document {best['nearest'][0]['id']}")).to_be_visible()
