"""Keeps the published answers of texts in step with the examples."""

import heapq
import logging
from collections.abc import Collection, Iterator, Mapping

from streamer.engine.context import Context
from streamer.engine.state.examples import Examples
from streamer.labels.answered import latest_answers, with_authors
from streamer.labels.renaming import NewNames
from streamer.scoring.answered import text_key
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.profile import Profile

logger = logging.getLogger(__name__)

_IMPORTED_PRIORITY = "1"
"""Above a file's labels, and below every correction made here."""


class AnsweredTexts:
    """A text's answers are published in the transaction that stores its label.

    All answers are published, not only those that the rules get wrong today, so they hold under
    every later version of the rules. Those of a model file have no text, and give way to labels.
    A text that only machines labelled is published with no answer, so that no figure counts it.
    """

    def __init__(self, context: Context, examples: Examples) -> None:
        self._journal = context.journal
        self._limit = context.settings.learner.answered_texts
        self._examples = examples
        self._imported = set(self._journal.stored_names("imported_answers"))
        self._priorities = {k: self._priority(k) for k in self._journal.stored_names("answered")}
        """Of each published text."""
        self._has_warned = False

    def published(self, profiles: Collection[Profile]) -> dict[str, Answers]:
        """By `text_key`, each with no answer for the profiles that came after it."""
        self.publish(profiles)
        stored = {key: self._journal.get("answered", key) for key in self._priorities}
        return {key: Answers.from_json(each).given_for(profiles) for key, each in stored.items()}

    def of(self, document: Document) -> Answers:
        """What is published for its text."""
        key = text_key(document)
        is_published = key in self._priorities
        return Answers.from_json(self._journal.get("answered", key)) if is_published else Answers()

    def check_all(self) -> None:
        self._examples.changed_texts.update(
            self._examples.text_keys(), self._priorities, self._imported
        )

    def replace_imported(self, answers: Mapping[str, Answers]) -> int:
        """Returns how many texts had imported answers, and have none now."""
        dropped = self._imported - answers.keys()
        for key in dropped:
            self.forget_imported(key)
        for key, each in answers.items():
            self._journal.put("imported_answers", key, each.to_json())
        self._imported = set(answers)
        self._examples.changed_texts.update(answers)
        return len(dropped)

    def forget_imported(self, key: str) -> None:
        if key in self._imported:
            self._imported.remove(key)
            self._journal.delete("imported_answers", key)
            self._examples.changed_texts.add(key)

    def rename(self, names: NewNames) -> None:
        renamed = {key: self._read_imported(key).renamed(names) for key in self._imported}
        self.replace_imported(renamed)

    def publish(self, profiles: Collection[Profile]) -> None:
        for key in self._take_changed():
            copies = [copy for copy in self._examples.with_text(key) if copy.of_people]
            answers = latest_answers([(c.history.of_people(), c.of_people) for c in copies])
            if key in self._imported:
                answers = answers.given_for(profiles).over(
                    self._read_imported(key).given_for(profiles)
                )
            if answers or key in self._imported or self._examples.with_text(key):
                answers = with_authors(answers, [copy.history.of_people() for copy in copies])
                self._priorities[key] = self._priority(key)
                if self._journal.get("answered", key) != answers.to_json():
                    self._journal.put("answered", key, answers.to_json())
            elif key in self._priorities:
                self._withdraw(key)
        if len(self._priorities) > self._limit:
            self._drop_excess()

    def _take_changed(self) -> Iterator[str]:
        """During a rename, reading one text's examples can change their other texts."""
        while keys := self._examples.changed_texts:
            self._examples.changed_texts = set()
            yield from sorted(keys)

    def _drop_excess(self) -> None:
        if self._limit and not self._has_warned:
            self._has_warned = True
            logger.warning(
                "Over %d texts are answered (learner.answered_texts). The oldest are still "
                "learned from, but now get the rules' scores.",
                self._limit,
            )
        priorities = self._priorities
        excess = len(priorities) - self._limit
        for key in heapq.nsmallest(excess, priorities, priorities.__getitem__):
            self._withdraw(key)

    def _withdraw(self, key: str) -> None:
        del self._priorities[key]
        self._journal.delete("answered", key)

    def _priority(self, key: str) -> str:
        imported = _IMPORTED_PRIORITY if key in self._imported else "0"
        return max(imported, self._examples.priority(key))

    def _read_imported(self, key: str) -> Answers:
        return Answers.from_json(self._journal.get("imported_answers", key))
