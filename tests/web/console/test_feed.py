import pytest
from playwright.sync_api import expect

from tests.web.console.actions import click, visit
from tests.web.running_app import BIRDS, MARKUP

pytestmark = pytest.mark.browser


def test_the_feed_marks_words_by_code_point_and_keeps_markup_as_text(page, trained):
    visit(page, trained, "feed")
    text = f"🐦𝒰 {MARKUP} GS on the RWY"
    trained.publish({"id": MARKUP, "title": MARKUP, "text": text, "cleaned": True})
    card = page.get_by_role("article", name=f"Document {MARKUP}")
    expect(card.locator(".text")).to_have_text(f"🐦𝒰 {MARKUP} GEESE on the RUNWAY")
    expect(card.locator("mark")).to_have_text(["GEESE"])
    click(card, "Show original")
    expect(card.locator(".expansion")).to_have_text(["GS", "RWY"])

    card.get_by_role("link", name="Explain").click()
    expect(page.get_by_role("region", name="Scores")).to_contain_text("reaches the threshold")
    page.get_by_role("link", name="Edit the rules").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{BIRDS} Active")


def test_a_paused_feed_holds_new_documents_back(page, trained):
    trained.publish({"id": "early", "text": "delay"})
    visit(page, trained, "feed")
    expect(page.get_by_role("article").first).to_contain_text("early")
    click(page, "Pause")
    trained.publish({"id": "late", "text": "smoke"})
    click(page, "Show 1 new document")
    expect(page.get_by_role("article").first).to_contain_text("late")
    page.get_by_role("combobox", name="Profile").select_option("fire")
    expect(page.get_by_role("article")).to_have_count(1)
