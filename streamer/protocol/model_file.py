"""One JSON file with all that a score depends on. It holds digests of texts, and no text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import orjson

from streamer.abbreviations.glossary import Glossary, glossary_from_json, glossary_to_json
from streamer.errors import BadInput, BadState
from streamer.formats.files.replacing import write_file
from streamer.protocol.models import Snapshot
from streamer.rules.export import profile_from_json, profile_to_json
from streamer.rules.groups import Groups, group_from_json, group_to_json
from streamer.scoring.answered import AnsweredTexts
from streamer.settings import Settings
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.profile import Profile

VERSION = 1
_KIND = "streamer model"
_SCORE_SETTINGS: dict[str, Any] = {"input": {"clean", "language"}, "scoring": True}
_PROBE = Document("", "a text")
_TEXT_KEY = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class ModelFile:
    settings: Mapping[str, Mapping[str, Any]]
    """Those that affect scores, by section."""
    profiles: Sequence[Profile]
    authors: Mapping[str, str]
    """Who made each profile's version, where a person did."""
    groups: Groups
    glossary: Glossary
    answers: Mapping[str, Answers]
    """By `text_key`. A list is a no for every profile here that it does not name."""

    def to_json(self) -> dict[str, Any]:
        # An entry's contexts are quoted from documents.
        entries = {key: replace(e, contexts=()) for key, e in self.glossary.entries.items()}
        return {
            "kind": _KIND,
            "version": VERSION,
            "settings": self.settings,
            "profiles": [profile_to_json(replace(each, epoch=0)) for each in self.profiles],
            "authors": self.authors,
            "groups": [group_to_json(group) for _, group in sorted(self.groups.items())],
            "glossary": glossary_to_json(replace(self.glossary, entries=entries)),
            "answers": {
                k: replace(a, epoch=0, authors=()).to_json()
                for k, a in sorted(self.answers.items())
            },
        }

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "ModelFile":
        settings = with_file_settings(Settings(), fields)
        with _refusing_damage():
            groups = map(group_from_json, fields["groups"])
            model = cls(
                score_settings(settings),
                list(map(profile_from_json, fields["profiles"])),
                {name: str(author) for name, author in fields["authors"].items()},
                # The exporter's count of labels means nothing here.
                {g.name: replace(g, calibration=replace(g.calibration, labels=0)) for g in groups},
                glossary_from_json(fields["glossary"]),
                {key: Answers.from_json(each) for key, each in fields["answers"].items()},
            )
            if not all(map(_TEXT_KEY.fullmatch, model.answers)):
                raise ValueError("a text's digest is malformed")
            # What cannot be scored with must never reach the scorers.
            model.snapshot().scorer(settings.scoring).explain(_PROBE)
        return model

    def snapshot(self) -> Snapshot:
        profiles = {profile.name: profile for profile in self.profiles}
        answered = AnsweredTexts().updated(self.answers)
        return Snapshot(profiles, self.glossary, answered=answered, groups=self.groups)


def with_file_settings(settings: Settings, fields: Mapping[str, Any]) -> Settings:
    """These settings, with a model file's in place of the ones that affect scores."""
    if fields.get("kind") != _KIND:
        raise BadInput("bad_model", "This is no model file. `streamer model export` writes one.")
    if (version := fields.get("version")) != VERSION:
        detail = f"The model file has version {version!r}; this release reads {VERSION}."
        raise BadInput("bad_model", f"{detail} Upgrade streamer.")
    with _refusing_damage():
        own = Settings.model_validate(fields["settings"])
    input = {name: getattr(own.input, name) for name in _SCORE_SETTINGS["input"]}
    changes = {"input": settings.input.model_copy(update=input), "scoring": own.scoring}
    return settings.model_copy(update=changes)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (BadState, LookupError, TypeError, ValueError, AttributeError) as error:
        cause = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise BadInput("bad_model", f"The model file is damaged: {cause}") from None


def score_settings(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(mode="json", include=_SCORE_SETTINGS)


def require_same_settings(model: ModelFile, settings: Settings) -> None:
    """A command cannot change a daemon's settings, and under others the scores would differ."""
    for section, values in score_settings(settings).items():
        for name, here in values.items():
            if (there := model.settings[section][name]) != here:
                was, now = (orjson.dumps(value).decode() for value in (there, here))
                detail = f"The model was made with {section}.{name} = {was}, but here it is {now}."
                raise BadInput("other_settings", f"{detail} Set it the same, and import again.")


def read_model_file(path: Path) -> dict[str, Any]:
    try:
        fields = orjson.loads(path.read_bytes())
    except OSError as error:
        raise BadInput("bad_file", f"Cannot read {path}: {error.strerror}.") from None
    except orjson.JSONDecodeError:
        fields = None
    if not isinstance(fields, dict):
        raise BadInput("bad_model", f"{path} is no model file: it is not a JSON object.")
    return fields


def write_model_file(path: Path, fields: Mapping[str, Any]) -> None:
    write_file(path, orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE))
