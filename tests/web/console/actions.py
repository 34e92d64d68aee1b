"""Steps that the browser tests share."""

from urllib.parse import urlencode

from playwright.sync_api import expect


def visit(page, app, name, **query):
    page.goto(f"{app.http.base_url.join('/')}#/{name}?{urlencode(query)}")


def click(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def confirm(page, name, **fields):
    dialog = page.get_by_role("dialog")
    for label, value in fields.items():
        dialog.get_by_label(label).first.fill(value)
    click(dialog, name)
    expect(dialog).to_have_count(0)


def confirm_warned(page, name, warning, **fields):
    """Submit the dialog, read the warning that this brings, and go on."""
    dialog = page.get_by_role("dialog")
    for label, value in fields.items():
        dialog.get_by_label(label).first.fill(value)
    click(dialog, name)
    expect(dialog.get_by_role("group", name="Consequences")).to_contain_text(warning)
    confirm(page, name)


def answers(app, id):
    return app.command("look_up", ids=[id])["answers"].get(id, {})


def review(page, app, word, count):
    """The queue for `fire`, narrowed to some new documents. Returns the id that is shown."""
    app.publish(*({"id": f"{word}-{n}", "text": f"{word} in row {n}"} for n in range(count)))
    visit(page, app, "review", profile="fire", search=word)
    shown = page.get_by_role("article").locator(".id")
    expect(shown).to_contain_text(word)
    return shown
