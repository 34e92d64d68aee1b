"""Texts that people have answered. Where the rules disagree with an answer, the answer wins.

A text is known by a digest of its title, text and fields, without surrounding white space. The
digest follows a cheap checksum, so that only a text that is probably answered is hashed in full.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

from streamer.scoring.json_text import parsed
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.profile import Profile

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_SHARDS = 256
"""A label copies one shard, so its cost does not grow with the number of answered texts."""
_CHECKSUM_CHARACTERS = 64


def _checksum(text: str) -> int:
    text = text.strip()
    return crc32(text[:_CHECKSUM_CHARACTERS].encode(errors="replace"), len(text))


def text_key(document: Document) -> str:
    """Stored, so it must never change."""
    title, text = document.title.strip(), document.text.strip()
    pairs = ((name, v if isinstance(v, str) else float(v)) for name, v in document.fields)
    fields = "".join(sorted(f"\0{name}={value}" for name, value in pairs))
    content = f"{len(title)}:{len(text)}:{title}{text}{fields}".encode(errors="replace")
    return f"{_checksum(text):08x}{hashlib.sha256(content).hexdigest()[:24]}"


class Override(NamedTuple):
    """An answer that took the place of the rules' verdict."""

    document: int
    profile: Profile
    match: bool
    rules_score: float | None
    """None where the profile is warming up, and has no row in the score matrix."""


class AnsweredTexts:
    """An immutable map from `text_key` to answers."""

    def __init__(self) -> None:
        self._answers: list[dict[str, Answers]] = [{}] * _SHARDS
        self._checksums: list[frozenset[int]] = [frozenset()] * _SHARDS
        self._size = 0
        self._former_names: Mapping[str, str] = {}

    def __len__(self) -> int:
        return self._size

    def items(self) -> Iterator[tuple[str, Answers]]:
        names = self._former_names
        return (
            (key, each.renamed(names)) for shard in self._answers for key, each in shard.items()
        )

    def updated(
        self, changes: Mapping[str, Answers | None], former_names: Mapping[str, str] | None = None
    ) -> "AnsweredTexts":
        """A copy with these keys set, or removed where the value is None.

        After a rename, stored answers hold one of the `former_names` until they are rewritten.
        """
        by_shard: defaultdict[int, dict[str, Answers | None]] = defaultdict(dict)
        for key, answers in changes.items():
            by_shard[int(key[:8], 16) % _SHARDS][key] = answers
        new = AnsweredTexts()
        new._former_names = former_names or {}
        new._answers, new._checksums = list(self._answers), list(self._checksums)
        for n, changed in by_shard.items():
            shard = {k: a for k, a in {**self._answers[n], **changed}.items() if a is not None}
            new._answers[n], new._checksums[n] = shard, frozenset(int(k[:8], 16) for k in shard)
        new._size = sum(map(len, new._answers))
        return new

    def get(self, document: Document) -> Answers | None:
        """An answer that named no fields holds for the text with any fields."""
        checksum = _checksum(document.text)
        if checksum not in self._checksums[checksum % _SHARDS]:
            return None
        shard = self._answers[checksum % _SHARDS]
        found = shard.get(text_key(document))
        if document.fields and (bare := shard.get(text_key(replace(document, fields=())))):
            bare = bare.renamed(self._former_names)
            return found.renamed(self._former_names).over(bare) if found else bare
        return found and found.renamed(self._former_names)

    def apply(
        self,
        documents: Sequence[Document],
        scoring: Sequence[Profile],
        warming: Mapping[str, Profile],
        scores: "NDArray[np.float64]",
        matched: "NDArray[np.bool_]",
    ) -> list[Override]:
        """Correct the matrices in place. They have a row for each `scoring` profile."""
        overrides: list[Override] = []
        rows: dict[str, int] = {}
        for column, answers in enumerate(map(self.get, documents) if self._size else ()):
            if answers is None:
                continue
            rows = rows or {profile.name: row for row, profile in enumerate(scoring)}
            matches = set(matched[:, column].nonzero()[0].tolist())
            wrong = [row for row in matches if answers.given(scoring[row]) is False]
            wrong += {rows[name] for name in answers.yes if name in rows} - matches
            for row in sorted(wrong):
                match = row not in matches
                overrides.append(Override(column, scoring[row], match, float(scores[row, column])))
                scores[row, column] = matched[row, column] = match
            unscored = sorted(answers.yes & warming.keys()) if warming else []
            overrides += (Override(column, warming[name], True, None) for name in unscored)
        return overrides


def note_overrides(messages: Sequence[dict[str, Any]], overrides: Sequence[Override]) -> None:
    """Say in each message which of its scores follow an answer."""
    for document, profile, match, rules_score in overrides:
        message, name = messages[document], profile.name
        message.setdefault("answered", {})[name] = {"match": match, "rules_score": rules_score}
        if rules_score is None:
            entry = {"profile": name, "version": profile.version, "rules": []}
            message["labels"] = [name, *parsed(message["labels"])]
            message["scores"] = {name: 1.0, **parsed(message["scores"])}
            message["matches"] = [entry, *parsed(message["matches"])]


def explain_overrides(
    entries: list[dict[str, Any]], overrides: Sequence[Override], authors: Mapping[str, str]
) -> None:
    """Say so in the entries of one document's explanation too, and who answered, by profile."""
    for _, profile, match, rules_score in overrides:
        if rules_score is None:
            rules = "The profile is still warming up"
            entry: dict[str, Any] = {"profile": profile.name, "version": profile.version}
            entry |= {"method": profile.method, "threshold": profile.threshold, "rules": []}
            entries.insert(0, entry)
        else:
            entry = next(each for each in entries if each["profile"] == profile.name)
            steps = entry["arithmetic"].rpartition(" = ")[0]
            rules = f"The {'rules and words' if 'evidence' in entry else 'rules alone'} give"
            rules += f" {steps} = {rules_score:g}"
        author = authors.get(profile.name, "A person")
        entry |= {
            "score": float(match),
            "match": match,
            "answered": {"match": match, "rules_score": rules_score},
            "arithmetic": f"{author} answered {'yes' if match else 'no'} for this text. {rules}.",
        }
    for entry in entries:
        if entry["profile"] in authors:
            entry["answered_by"] = authors[entry["profile"]]
