import pytest
from playwright.sync_api import expect

from tests.discovery.feeds import rows, with_new_subject
from tests.web.console.actions import click, confirm, visit

pytestmark = pytest.mark.browser


def test_a_subject_is_dismissed_for_good_and_another_becomes_a_profile(page, serve):
    app = serve(input={"time_field": "time"}, teacher={"enabled": False})
    documents = [{**row, "text": f"{row['text']} <img src=x>"} for row in rows(with_new_subject())]
    for start in range(0, len(documents), 200):
        app.publish(*documents[start : start + 200])
    new, other, *_ = app.get("discover")["topics"]
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, app, "discover")
    expect(page.locator(".subjects > *").first).to_contain_text("Emerging 15 since")
    assert page.evaluate("() => document.getElementById('content').scrollWidth") <= 360
    click(page, f"Dismiss {other['name']}")
    expect(page.locator(".subjects > *")).to_have_count(3)
    assert other["name"] not in [topic["name"] for topic in app.get("discover")["topics"]]
    page.reload()
    expect(page.get_by_role("button", name="Restore")).to_have_count(1)
    click(page, f"Make it a profile {new['name']}")
    confirm(page, "Create", Name="batteries")
    expect(page.get_by_role("article").locator(".id")).to_contain_text("battery-")
