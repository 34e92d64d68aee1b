"""The command that erases documents."""

import unicodedata
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from streamer.formats.records.values import field_values
from streamer.values.document import Document, Fields
from streamer.values.edits import Change

_Text = Annotated[str, Field(pattern=r"\S", max_length=1000)]
_Pair = Annotated[str, Field(pattern=r"^[^=]+=.*\S", max_length=1000)]


class Erase(Change):
    """Remove the documents that meet any condition, with all that was made of them.

    Reply: `ids`; how many were `labelled`; the `records` of each topic; `stays`, each
    `topic` whose disks may still hold them, and `until` when, which is null without a bound.
    """

    after_labels = True
    command: Literal["erase"] = "erase"
    ids: list[str] = Field(default=[], max_length=1_000_000, fail_fast=True)
    containing: list[_Text] = Field(default=[], max_length=1000, fail_fast=True)
    """Pieces of text, in any case, anywhere in a record."""
    fields: list[_Pair] = Field(default=[], max_length=1000, fail_fast=True)
    """`NAME=VALUE`, with a name of `input.fields` or a path in the record."""
    texts: list[str] = Field(default=[], max_length=1_000_000, fail_fast=True)
    """More texts of these documents, whose words are to go too. Those in the topics are added."""

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if not (self.ids or self.containing or self.fields):
            raise ValueError("say what to erase: ids, containing or fields")
        return self

    def is_in(self, text: str) -> bool:
        """Whether a text holds one of the pieces."""
        return bool(self._pieces) and any(map(fold(text).__contains__, self._pieces))

    def has_field(self, fields: Fields) -> bool:
        return any((name, fold(str(value))) in self._values for name, value in fields)

    def selects(self, document: Document) -> bool:
        texts = document.id, document.title, document.text, *(str(v) for _, v in document.fields)
        return self.has_field(document.fields) or any(map(self.is_in, texts))

    @cached_property
    def field_names(self) -> set[str]:
        return {name for name, _ in self._values}

    @cached_property
    def _pieces(self) -> list[str]:
        return list(map(fold, self.containing))

    @cached_property
    def _values(self) -> set[tuple[str, str]]:
        pairs = (field_values(dict([pair.split("=", 1)])) for pair in self.fields)
        return {(name.strip(), fold(str(value))) for pair in pairs for name, value in pair}


def fold(text: str) -> str:
    """Without case, Unicode form and line breaks, none of which hides a name from a reader."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
