"""Enters labels among the examples, and sets off the learning that they call for."""

import time
from collections.abc import Callable, Iterable

from streamer.daemon.learner.catalogue import Catalogue
from streamer.daemon.learner.examples import Examples
from streamer.daemon.learner.grading import Grading
from streamer.daemon.learner.history import History, Mark
from streamer.daemon.learner.inductions import Inductions
from streamer.daemon.learner.tenure import Tenure
from streamer.rules.profile import Controls, Profile
from streamer.rules.warming import warming
from streamer.text.document import Document


class Ledger:
    def __init__(self, tenure: Tenure, catalogue: Catalogue, examples: Examples) -> None:
        self.catalogue = catalogue
        self.examples = examples
        self.inductions = Inductions(tenure, catalogue, examples)
        self.grading = Grading(tenure, catalogue, examples)
        self.frozen = False
        """Whether new profiles start frozen."""
        self._rules = tenure.settings.rules

    def enter(self, id: str, mark: Mark, document: Document | None, read_at: float) -> bool:
        """Returns whether the label changed anything. A refused one raises `BadInput`."""
        self._create([name for name in mark.yes if name not in self.catalogue.profiles])
        before = self.examples.get(id)
        return self._change(before, before.add(mark, document), read_at)

    def retract(self, before: History, retracted: Callable[[Mark], bool]) -> int:
        """Returns how many of the document's labels went."""
        after = before.without(retracted)
        if gone := len(before.marks) - len(after.marks):
            self._change(before, after, time.monotonic())
        return gone

    def frozen_among(self, names: Iterable[str | None]) -> set[str]:
        profiles = (self.catalogue.profiles.get(name or "") for name in names)
        return {profile.name for profile in profiles if profile and profile.status == "frozen"}

    def _create(self, names: list[str]) -> None:
        self.catalogue.check_room(len(names))
        for name in names:
            profile = Profile(
                name,
                method=self._rules.method,
                controls=Controls(frozen=self.frozen),
                warming=warming(0, 0, self._rules),
            )
            self.catalogue.publish(profile, "created")
            self.grading.export(name)
            self.inductions.demand_rebuild([name])

    def _change(self, before: History, after: History, read_at: float) -> bool:
        old, new = before.answers, after.answers
        new_text = bool(new) and before.document != after.document
        changed = old != new or new_text
        self.examples.save(after, changed)
        if not changed:
            return False
        self.inductions.window.add(self.examples.sequence, read_at, time.monotonic())
        if old:
            # An induction can add what an example teaches, but only a rebuild takes it away.
            implied = self._rules.implied_negatives
            self.inductions.demand_rebuild(
                name
                for name in self.catalogue.profiles
                if (was := old.of(name, implied)) is not None
                and (new_text or new.of(name, implied) != was)
            )
        return True
