"""What one label does: to its document's history, to the counts, and to the profiles."""

from collections import Counter

from streamer.errors import BadInput
from streamer.induction.examples.warming import warming
from streamer.labels.history import LabelEvent, LabelHistory
from streamer.settings.rules import RuleSettings
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.profile import Profile

_CLOCK_SKEW_MICROSECONDS = 60_000_000


def apply_label(
    history: LabelHistory, event: LabelEvent, document: Document | None, now: float
) -> LabelHistory:
    """The history with one more label. A label by id keeps the text that is already there."""
    if event.machine and event.forgets_document:
        raise BadInput("bad_answer", "Only a person may have a document forgotten.")
    # Stored labels may be dated in the future, where nothing could overrule them.
    limit = now * 1e6 + _CLOCK_SKEW_MICROSECONDS
    if history.events and history.events[-1].at > limit:
        history = history.rewritten(lambda e: e._replace(at=event.at - 1) if e.at > limit else e)
    history = history.add(event, document)
    if history.document is None and history.answers:
        raise BadInput("missing_text", "A document's first label must carry its text.")
    return history


def empty_profile(name: str, settings: RuleSettings) -> Profile:
    return Profile(name, method=settings.method, warming=warming(0, 0, settings))


class ExampleCounts:
    """Each profile's positives and negatives."""

    def __init__(self, implied_negatives: bool) -> None:
        self._implied = implied_negatives
        self._positives: Counter[str] = Counter()
        # Most examples are a no for every profile that they do not name, so they are counted once.
        self._no_for_all = 0
        self._negatives_beyond: Counter[str] = Counter()

    def of(self, profile: str) -> tuple[int, int]:
        return self._positives[profile], self._no_for_all + self._negatives_beyond[profile]

    def add(self, answers: Answers, step: int = 1) -> None:
        """Count an example. A `step` of -1 takes it out again."""
        for name in answers.yes:
            self._positives[name] += step
        if answers.complete or (self._implied and answers.yes):
            self._no_for_all += step
            for name in answers.yes | answers.forgotten:
                self._negatives_beyond[name] -= step
        else:
            for name in answers.no:
                self._negatives_beyond[name] += step
