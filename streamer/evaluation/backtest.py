"""What a profile matches among past documents, and what a draft of it would change."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import reduce
from typing import Annotated, Any

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import Field, TypeAdapter, ValidationError

from streamer.errors import BadInput
from streamer.evaluation import matches
from streamer.evaluation.matches import MatchRows, Row
from streamer.rules.edits import apply_edit
from streamer.scoring.scorer import Scorer
from streamer.values.document import Batch, Document
from streamer.values.edits import AddRule, BanTerm, MarkRule, ProfileEdit, SetOptions
from streamer.values.estimate import wilson
from streamer.values.profile import Profile
from streamer.values.validation import describe_errors

_EDIT: TypeAdapter[ProfileEdit] = TypeAdapter(
    Annotated[AddRule | MarkRule | BanTerm | SetOptions, Field(discriminator="command")]
)


def parse_edit(profile: str, command: Mapping[str, Any] | str) -> ProfileEdit:
    """A command such as `{"command": "add_rule", "text": "smoke"}`, or its JSON."""
    try:
        fields = orjson.loads(command) if isinstance(command, str) else command
        return _EDIT.validate_python({**fields, "profile": profile})
    except ValidationError as error:
        raise BadInput("bad_command", describe_errors(error.errors(), skip=1)) from None
    except (TypeError, orjson.JSONDecodeError):
        raise BadInput("bad_command", "An edit is a JSON object with a `command`.") from None


def make_draft(profile: Profile, edits: Iterable[ProfileEdit]) -> Profile:
    """The profile as it would be right after the edits, before any rebuild."""
    return reduce(apply_edit, edits, profile)


def matched(scorer: Scorer, documents: Sequence[Document]) -> NDArray[np.bool_]:
    """Whether each document matches the scorer's one profile."""
    parts = [matrix.matched.any(axis=0) for matrix in scorer.score_matrices(documents)]
    return np.concatenate([np.zeros(0, bool), *parts])


def require_scoring(profile: Profile) -> Profile:
    """A retired profile can be tried as if it were revived."""
    revived = replace(profile, controls=replace(profile.controls, retired=False))
    if not revived.scores:
        raise BadInput("not_scoring", f"{profile.name} has no rules yet. {profile.warming}")
    return revived


class _Version:
    """One side of the comparison."""

    def __init__(self, scorer: Scorer, profile: Profile) -> None:
        self.profile = profile
        self.scorer = scorer.with_profiles([profile])
        self.rows = MatchRows(self.scorer)
        self.matches = 0
        self._outcomes: Counter[tuple[bool, bool]] = Counter()

    def add(self, documents: Sequence[Document], unseen: Mapping[int, bool]) -> NDArray[np.bool_]:
        found = matched(self.scorer, documents)
        self._outcomes.update((bool(found[index]), answer) for index, answer in unseen.items())
        self.matches += int(found.sum())
        return found

    def summary(self) -> dict[str, Any]:
        tp, fp, fn = (self._outcomes[key] for key in ((True, True), (True, False), (False, True)))
        figures = {"precision": wilson(tp, tp + fp), "recall": wilson(tp, tp + fn)}
        return {
            "version": self.profile.version,
            "matches": self.matches,
            **{name: figure and figure.estimate for name, figure in figures.items()},
            "quality": {name: figure and asdict(figure) for name, figure in figures.items()},
        }


class Backtest:
    """Takes one batch after another, and keeps only counts."""

    def __init__(
        self,
        scorer: Scorer,
        profile: Profile,
        draft: Profile | None = None,
        list_kept: bool = False,
    ) -> None:
        """`scorer` gives the glossary and people's answers.

        With a draft, the rows are the documents `gained` and `lost`, and with `list_kept` also
        those that match either way.
        """
        self.columns = (*matches.COLUMNS, "answer", *(["change"] if draft else []))
        self._scorer = scorer
        self._current = _Version(scorer, profile if draft else require_scoring(profile))
        self._draft = draft and _Version(scorer, draft)
        self._list_kept = list_kept
        self._counts: Counter[str] = Counter()

    def add(self, batch: Batch, limit: int | None = None) -> list[Row]:
        """The batch's rows in order, up to `limit` for each kind of change. All are counted."""
        documents, name = batch.documents, self._current.profile.name
        learned = list(map(self._scorer.answered.get, documents))
        given = {i: each for i, each in enumerate(batch.answers or ()) if each is not None}
        # The rules were fitted to the texts that were learned, so those measure nothing.
        unseen = {index: answer for index, answer in given.items() if learned[index] is None}
        known = ((index, each.of(name)) for index, each in enumerate(learned) if each)
        answers = {index: answer for index, answer in known if answer is not None} | given
        self._counts.update(documents=len(documents), answered=len(answers), unseen=len(unseen))
        before = self._current.add(documents, unseen)
        kinds = [("", before, self._current)]
        if self._draft:
            after = self._draft.add(documents, unseen)
            kinds = [
                ("gained", after & ~before, self._draft),
                ("lost", before & ~after, self._current),
                ("kept", before & after & self._list_kept, self._draft),
            ]
        rows: dict[int, Row] = {}
        for change, mask, version in kinds:
            indexes = np.flatnonzero(mask).tolist()
            listed = indexes[: None if limit is None else max(0, limit - self._counts[change])]
            self._counts[change] += len(indexes)
            found = version.rows.of([documents[index] for index in listed])
            for index, [row] in zip(listed, found, strict=True):
                row["answer"] = answers.get(index)
                if change:
                    row["change"] = change
                if batch.columns:
                    row["columns"] = batch.columns[index]
                rows[index] = row
        return [rows[index] for index in sorted(rows)]

    def summary(self) -> dict[str, Any]:
        counts, draft = self._counts, self._draft
        return {
            "profile": self._current.profile.name,
            "documents": counts["documents"],
            "answered": counts["answered"],
            "unseen": counts["unseen"],
            "current": self._current.summary(),
            "draft": draft and draft.summary() | {n: counts[n] for n in ("gained", "lost")},
        }
