"""The schema of the commands' replies. Each command's own schema names the fields that it gives."""

from typing import Any

from streamer.web.routes.groups import Group
from streamer.web.routes.labels import ListedLabel
from streamer.web.schemas import Schema


class DocumentAnswers(Schema):
    yes: list[str]
    no: list[str]
    complete: bool
    """Whether a list of labels says no for other profiles."""
    forgotten: list[str]


class KeptVersion(Schema):
    version: int
    at: str | None
    cause: str
    by: str | None
    profile: dict[str, Any]
    """In its stored form."""


class Excerpt(Schema):
    title: str
    text: str


class KeptBytes(Schema):
    topic: str
    until: str | None


class CommandReply(Schema):
    """One type for all commands, since a reply does not name its command."""

    warnings: list[str] | None = None
    notes: list[str] | None = None

    profile: str | None = None
    profiles: list[str] | None = None
    version: int | None = None
    versions: list[KeptVersion] | None = None
    rule: str | None = None
    still_frozen: list[str] | None = None
    documents: int | dict[str, Excerpt] | None = None
    members: list[int] | None = None
    others: list[int] | list[str] | None = None
    member_strengths: list[int] | None = None
    other_strengths: list[int] | None = None

    name: str | None = None
    group: Group | None = None
    dismissed: list[list[str]] | None = None
    overruled: int | None = None

    answers: int | dict[str, DocumentAnswers] | None = None
    labels: list[ListedLabel] | None = None
    authors: list[str] | None = None
    next: str | None = None
    retracted: int | None = None
    applied: int | None = None
    repeated: int | None = None
    waiting: int | None = None
    refused: int | None = None
    refusals: list[str] | None = None
    frozen: list[str] | None = None

    ids: list[str] | None = None
    labelled: int | None = None
    records: dict[str, int] | None = None
    stays: list[KeptBytes] | None = None

    sample: int | None = None
    approved: int | None = None
    model: dict[str, Any] | None = None
    """The content of a model file."""
