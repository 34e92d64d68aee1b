"""The steps of cleaning, in their order."""

from collections.abc import Collection
from dataclasses import replace
from typing import get_args

from streamer.formats.cleaning.markup import html_to_text, may_have_html
from streamer.formats.cleaning.quotes import own_parts
from streamer.formats.cleaning.reply_headers import may_have_header
from streamer.formats.cleaning.signatures import without_signature
from streamer.settings.input import CleaningStep
from streamer.values.document import Document


def clean_document(document: Document, steps: Collection[CleaningStep]) -> Document:
    """A document that is marked `cleaned` stays as it is: `&lt;b&gt;` must not lose its `<b>`."""
    if document.cleaned or (
        not needs_every_text(steps) and is_plain(document.text, document.title)
    ):
        return document
    title = html_to_text(document.title) if "html" in steps else document.title
    text = clean_text(document.text, steps, title)
    if text == document.text and title == document.title:
        return document
    return replace(document, text=text, title=title, cleaned=True, original=document)


def clean_text(text: str, steps: Collection[CleaningStep], title: str = "") -> str:
    """Where a text is nothing but markup, a quote or a signature, that stays."""
    if "html" in steps:
        text = html_to_text(text, "signature" in steps) or text
    parts = [text]
    if "quotes" in steps or ("replies" in steps and may_have_header(text)):
        parts = own_parts(text, title, needs_header="quotes" not in steps)
    if "signature" in steps:
        parts = list(map(without_signature, parts))
    return "\n\n".join(filter(None, parts)) or text


def needs_every_text(steps: Collection[CleaningStep]) -> bool:
    """Whether these steps may change a text that `is_plain`."""
    return "quotes" in steps or "signature" in steps


def is_plain(text: str, title: str) -> bool:
    """Whether `html` and `replies` surely change nothing. Most of a feed costs only this test."""
    return not (may_have_html(text) or may_have_header(text) or (title and may_have_html(title)))


def steps_that_apply(text: str) -> set[CleaningStep]:
    """Those that would change this text, each after the ones before it."""
    steps: list[CleaningStep] = list(get_args(CleaningStep))
    results = [clean_text(text, steps[:count]) for count in range(len(steps) + 1)]
    return {step for n, step in enumerate(steps) if results[n] != results[n + 1]}
