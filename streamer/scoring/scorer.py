"""Scoring documents against one set of profiles and one glossary."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import Any

import orjson

from streamer.abbreviations.expander import Expander
from streamer.abbreviations.glossary import Glossary
from streamer.scoring.answered import AnsweredTexts, explain_overrides, note_overrides
from streamer.scoring.choices import Chooser
from streamer.scoring.compiled_model import CompiledModel, ScoreMatrix
from streamer.scoring.compiled_profile import UNIT
from streamer.scoring.explanation import explain_profiles
from streamer.scoring.json_text import parsed
from streamer.scoring.match_counts import MatchCounts
from streamer.scoring.messages import build_messages, encode_messages
from streamer.settings.scoring import ScoringSettings
from streamer.values.answers import Answers
from streamer.values.document import Document, small_batches
from streamer.values.group import Group
from streamer.values.profile import Profile


class Scorer:
    """Its results never change, and threads may share it.

    Given the scorer that it replaces, it takes over the words that one has read and the profiles
    that have stayed the same.
    """

    def __init__(
        self,
        profiles: Iterable[Profile],
        glossary: Glossary,
        settings: ScoringSettings,
        previous: "Scorer | None" = None,
        answered: AnsweredTexts | None = None,
        groups: Iterable[Group] = (),
    ) -> None:
        """Without `answered`, it gives what the rules alone give."""
        self.answered = AnsweredTexts() if answered is None else answered
        self.profiles = tuple(sorted(profiles, key=lambda profile: profile.name))
        self.scoring = tuple(profile for profile in self.profiles if profile.scores)
        """The profiles that take part, in the order of the rows of `score_matrices`."""
        self._warming = {p.name: p for p in self.profiles if not (p.scores or p.controls.retired)}
        self.choosers = [
            Chooser(group, self.scoring, list(self._warming.values()))
            for group in sorted(groups, key=lambda group: group.name)
        ]
        self.glossary = glossary
        self._settings = settings
        same_glossary = previous and previous.glossary.entries is glossary.entries
        self._expander: Expander = (
            previous._expander if previous and same_glossary else Expander(glossary)
        )
        earlier = previous._model if previous else None
        self._model: CompiledModel = CompiledModel(
            self.scoring, self._expander, earlier, settings.semantic
        )

    def require_encoders(self) -> None:
        """Raises `Unavailable` if `scoring.semantic` needs a model that is not here."""
        if self._model.meaning:
            self._model.meaning.require_encoders()

    def with_profiles(self, profiles: Iterable[Profile]) -> "Scorer":
        """The same glossary and answers, with these profiles alone."""
        return Scorer(profiles, self.glossary, self._settings, self, self.answered)

    def with_answers(self, answered: AnsweredTexts) -> "Scorer":
        """The same rules, which need not be compiled again."""
        scorer = copy(self)
        scorer.answered = answered
        return scorer

    def score(self, documents: Sequence[Document]) -> list[dict[str, Any]]:
        """The score message of each document."""
        return list(map(orjson.loads, self.encode(documents)[0]))

    def encode(
        self,
        documents: Sequence[Document],
        sources: Sequence[tuple[str, int, int]] | None = None,
        limit: int | None = None,
        counts: MatchCounts | None = None,
    ) -> tuple[list[bytes], int]:
        """Each score message as JSON of at most `limit` bytes, and the number of expansions.

        `sources` are the documents' topics, partitions and offsets. Matches are added to `counts`.
        """
        encoded: list[bytes] = []
        expansion_count = 0
        for part in small_batches(documents):
            theirs = None if sources is None else sources[len(encoded) : len(encoded) + len(part)]
            details = self._score_slice(part)
            messages = self._messages(part, details)
            expansion_count += sum(each.expansion_count for each in details.expanded.values())
            if counts:
                counts.add(self._model.names, details, messages if self.choosers else ())
            encoded += encode_messages(messages, theirs, limit)
            del messages, details  # One long document's should not wait beside the next one's.
        return encoded, expansion_count

    def score_matrices(self, documents: Sequence[Document]) -> Iterator[ScoreMatrix]:
        """The scores of all the profiles as matrices, for one run of documents after another."""
        return (self._score_slice(part, spell=False) for part in small_batches(documents))

    def explain(self, document: Document) -> dict[str, Any]:
        """The score message, with the arithmetic of every score under `profiles`, best first."""
        details = self._score_slice([document])
        [message] = self._messages([document], details)
        expanded = self._expander.expand(document)
        message["profiles"] = explain_profiles(self._model, details, document, expanded)
        answers = self.answered.get(document) or Answers()
        answered = (p.name for p in self.profiles if answers.given(p) is not None)
        authors = {name: author for name in answered if (author := answers.author(name))}
        explain_overrides(message["profiles"], details.overrides, authors)
        explanation: dict[str, Any] = parsed(message)
        return explanation

    def _score_slice(self, documents: Sequence[Document], spell: bool = True) -> ScoreMatrix:
        """Every score passes through here, so steps that adjust the matrix belong here."""
        details = self._model.score(documents, spell)
        details.overrides.extend(
            self.answered.apply(
                documents, self.scoring, self._warming, details.scores, details.matched
            )
        )
        return details

    def _messages(
        self, documents: Sequence[Document], details: ScoreMatrix
    ) -> list[dict[str, Any]]:
        """Every message passes through here, so further fields are added here."""
        messages = build_messages(
            self._model, details, documents, self._settings.floor, self.glossary.version
        )
        note_overrides(messages, details.overrides)
        for (row, column), part in details.meanings.items():
            messages[row].setdefault("meaning", {})[self._model.names[column]] = part.units / UNIT
        if self.choosers:
            found = enumerate(map(self.answered.get, documents))
            answered = {column: answers for column, answers in found if answers}
            for chooser in self.choosers:
                chooser.add_to(messages, chooser.choose(details.scores, details.matched, answered))
        return messages
