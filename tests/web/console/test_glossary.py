import pytest
from playwright.sync_api import expect

from tests.web.console.actions import click, confirm, confirm_warned, visit
from tests.web.running_app import MARKUP

pytestmark = pytest.mark.browser


def test_glossary_entries_are_approved_corrected_and_blocked(page, serve):
    app = serve(input={"clean": []})

    def expanded():
        return app.post("score", {"text": "the rwy"})["expanded_text"]

    visit(page, app, "glossary")
    expect(page.get_by_text("The glossary is empty")).to_be_visible()
    texts = [f"<b>we</b> landed on the {word} at night" for word in ("rwy", "runway")] * 20
    app.command("learn_glossary", texts=texts)
    glossary = app.get("glossary")
    expect(page.get_by_text(glossary["notice"])).to_be_visible()
    row = page.get_by_role("row").filter(has=page.get_by_role("cell", name="rwy", exact=True))
    expect(row).to_contain_text("Waiting")
    expect(row).to_contain_text("</b> landed on the rwy")
    assert expanded() == "the rwy"

    click(row, "Approve rwy")
    expect(row).to_contain_text("In use")
    assert expanded() == "the runway"
    click(row, "Correct rwy")
    confirm_warned(page, "Save", "rwy stands for “runway”", Stands=MARKUP)
    expect(row).to_contain_text(MARKUP)
    assert expanded() == f"the {MARKUP}"
    click(row, "Block rwy")
    confirm(page, "Block")
    expect(row).to_contain_text("Blocked")
    assert expanded() == "the rwy"

    click(page, "Import")
    file = {"name": "g.csv", "mimeType": "text/csv", "buffer": b"short;long\r\nrwy;railway\r\n"}
    page.get_by_label("CSV file").set_input_files(file)
    confirm_warned(page, "Import", "rwy is blocked")
    assert expanded() == "the railway"


def entries(app):
    return {e["short"]: (e["long"], e["status"]) for e in app.get("glossary")["entries"]}


def test_adding_over_an_entry_asks_first(page, app):
    app.command("edit_glossary", action="set", shorts=["R&D"], long="research")
    visit(page, app, "glossary")
    click(page, "Add an entry")
    page.get_by_label("Short form").fill("r&d")
    page.get_by_label("Stands for").fill("rest and dinner")
    click(page, "Save")
    consequences = page.get_by_role("group", name="Consequences")
    expect(consequences).to_contain_text("R&D stands for “research”")
    assert entries(app) == {"R&D": ("research", "active")}
    confirm(page, "Save")
    click(page, "Remove R&D")
    expect(consequences).to_contain_text("R&D stands for “rest and dinner”")
    assert entries(app) == {"R&D": ("rest and dinner", "active")}
    confirm(page, "Remove")
    assert entries(app) == {}


def test_the_queue_is_worked_by_keyboard_commonest_first(page, app):
    rows = ["GEN,general,0.5,70", "RWY,runway,0.5,90", "QRH,,0,80", "BOS,boss,0.3,60"]
    rows += ["AUX,auxiliary,0.9,50", "HYD,hydraulic,0.4,40"]
    csv = "short,long,confidence,count,status\n" + "".join(f"{row},suggested\n" for row in rows)
    app.command("import_glossary", csv=csv)
    visit(page, app, "glossary")
    click(page, "Answer one by one")
    queue = page.get_by_role("region", name="Queue")
    expect(queue.get_by_role("heading")).to_have_text("RWY: runway")
    # Typed in one go, with no wait for an answer to be saved. GEN is approved, then taken back.
    page.keyboard.type("ytquick handbook\nyutgenerator\nnss")
    expect(queue).to_contain_text("No more suggestions")
    expect(page.get_by_role("button", name="Blocked 1")).to_be_visible()
    click(page, "Approve many")
    expect(page.get_by_role("dialog")).to_contain_text("This approves 1 suggestion.")
    confirm(page, "Approve")
    assert entries(app) == {
        "RWY": ("runway", "active"),
        "QRH": ("quick handbook", "active"),
        "GEN": ("generator", "active"),
        "BOS": ("boss", "blocked"),
        "AUX": ("auxiliary", "active"),
        "HYD": ("hydraulic", "suggested"),
    }
