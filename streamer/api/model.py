"""The daemon's learning and scoring in one object, with no log, thread or process."""

import random
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, get_args

from streamer.abbreviations import glossary as glossaries
from streamer.api.messages import MessageReader, items_of
from streamer.discovery.sample import take_sample
from streamer.engine.commands import apply_command
from streamer.engine.engine import Engine
from streamer.engine.storage import MemoryStorage
from streamer.errors import BadInput
from streamer.evaluation.backtest import Backtest, make_draft, parse_edit
from streamer.evaluation.trend import trend
from streamer.formats.files import glossary_csv
from streamer.formats.records.headers import BATCH
from streamer.induction.examples.feed_sample import draw_sample, require_teacher
from streamer.labels.audit import AuditSample, review_item
from streamer.labels.review import Candidate
from streamer.protocol.commands import Command, ListLabels
from streamer.protocol.envelope import FORMAT, check_format
from streamer.protocol.label_pages import all_labels
from streamer.protocol.model_file import read_model_file, with_file_settings, write_model_file
from streamer.protocol.models import ScorerCache
from streamer.rules import export
from streamer.rules.groups import describe_groups
from streamer.runtime.inline import InlineLearner
from streamer.settings import Settings
from streamer.values.document import Batch
from streamer.values.draw import Subject
from streamer.values.periods import Period, parse_half_life
from streamer.values.records import Record

Json = dict[str, Any]


class Model:
    """Profiles and a glossary in memory. It takes and gives the daemon's messages, as dicts.

    Wrong input raises `BadInput` and changes nothing. Threads may score at the same time.

    >>> model = Model()
    >>> model.learn(
    ...     {"text": f"{what} on flight {n}", "labels": labels}
    ...     for what, labels in [("Cabin smoke", ["fire"]), ("Late bags", []), ("No meal", [])]
    ...     for n in range(10)
    ... )
    >>> model.score("Thick cabin smoke")["labels"]
    ['fire']
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self._open(settings or Settings(), MemoryStorage(), 0)

    @classmethod
    def load(
        cls, path: str | PathLike[str], settings: Settings | None = None, freeze: bool = True
    ) -> Self:
        """A model from a model file. The file's settings replace those that affect scores.

        The file holds no labels, so unless it is frozen, a rebuild replaces its rules by those of
        the labels given here.
        """
        fields = read_model_file(Path(path))
        model = cls(with_file_settings(settings or Settings(), fields))
        model._ask("import_model", model=fields, freeze=freeze)
        return model

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file: all that scores depend on, and no text of documents."""
        write_model_file(Path(path), self._ask("export_model")["model"])

    def __getstate__(self) -> Json:
        """The engine's records, from which a daemon would restore too."""
        with self._lock:
            records, settings = self._learner.storage.all(), self._settings
        return {
            "format": FORMAT,
            "settings": settings,
            "records": records,
            "read": self._labels_read,
        }

    def __setstate__(self, state: Json) -> None:
        check_format(state["format"])
        storage = MemoryStorage()
        storage.write(state["records"])
        self._open(state["settings"], storage, state["read"])

    def command(self, command: Mapping[str, Any]) -> Json:
        """Carry out any command of `POST /v1/commands`, and return its reply."""
        return self._run(self._reader.command(command))

    def learn(
        self,
        labels: Iterable[Mapping[str, Any]],
        unlabelled: Iterable[str | Mapping[str, Any]] | None = None,
    ) -> None:
        """Take label messages, and learn from them as the daemon would.

        A sample of the `unlabelled` texts or document messages is kept, and learned from too.
        """
        # Read first, since the caller's iterators may use this model.
        messages, sample = list(items_of(labels)), None
        if unlabelled is not None:
            require_teacher(teacher := self._settings.teacher)
            sample = draw_sample(
                map(self._reader.document, items_of(unlabelled)), teacher.sample_size
            )
        with self._learning(), self._learner.transaction() as engine:
            self._take_labels(engine, messages)
            for document in sample or ():
                engine.document(document, time.time())
            if sample is not None:
                engine.state.training.teach_again()

    def create_profile(
        self,
        name: str,
        keywords: Iterable[str] = (),
        description: str = "",
        like: Iterable[str | Mapping[str, Any]] = (),
    ) -> None:
        """Start a profile that matches at once. Each document of `like` is a yes for it."""
        fields = {"profile": name, "keywords": list(items_of(keywords)), "description": description}
        command = self._reader.command({"command": "create_profile", **fields})
        messages = [{"text": each} if isinstance(each, str) else each for each in items_of(like)]
        with self._learning(), self._learner.transaction() as engine:
            apply_command("", command, engine.state)
            answer = {"labels": None, "profile": name.strip(), "match": True}
            self._take_labels(engine, ({**message, **answer} for message in messages))

    def labels(self, profile: str | None = None, by: str | None = None) -> list[Json]:
        """The labels that stand, oldest first. `learn` reads them back to the same profiles."""
        return list(all_labels(self._run, ListLabels(profile=profile, by=by)))

    def suspects(self, profile: str | None = None, limit: int = 50) -> list[Json]:
        """The labels that held-out scores contradict, the likeliest first."""
        return list(self._ask("list_labels", profile=profile, limit=limit, suspect=True)["labels"])

    def audit(
        self,
        documents: Iterable[str | Mapping[str, Any]],
        profile: str | None = None,
        group: str | None = None,
        limit: int = 45,
        seed: int | None = None,
    ) -> list[Json]:
        """Review items drawn from a feed. Learn each one's answer with its `audit`."""
        subject, models = Subject.of(profile, group), self._learner.snapshot
        room, rng = self._settings.http.recent_scores_bytes, random.Random(seed)
        sample = AuditSample(self._scorer, subject, models.basis(subject), room, rng)
        for batch in self._reader.batches(documents):
            sample.add(list(map(Candidate, batch)))
        drawn = sample.draw(
            limit,
            models.quality(subject)["audited"],
            lambda ids: self._ask("look_up", ids=ids, machines=True)["answers"],
        )
        return [review_item(candidate, "audit", draw) for candidate, draw in drawn]

    def quality(self, profile: str | None = None, group: str | None = None) -> Json:
        """Precision and recall by the answers to audits, as `GET /v1/quality` gives them."""
        return deepcopy(self._learner.snapshot.quality(Subject.of(profile, group)))

    def retract(self, profile: str | None = None, by: str | None = None) -> int:
        """Withdraw the labels that meet every given condition. Returns their number."""
        return int(self._ask("retract", profile=profile, by=by)["retracted"])

    def erase(
        self, ids: Iterable[str] = (), containing: Iterable[str] = (), fields: Iterable[str] = ()
    ) -> list[str]:
        """Remove the documents that meet any condition, and their words. Returns their ids.

        Each of `fields` is `NAME=VALUE`.
        """
        given = {"ids": ids, "containing": containing, "fields": fields}
        return list(self._ask("erase", **{n: list(items_of(v)) for n, v in given.items()})["ids"])

    def rename_profile(self, old: str, new: str) -> None:
        """Its examples and edits go with it, and later labels may still use the old name."""
        self._ask("rename_profile", profile=old, to=new)

    def merge_profiles(self, names: Iterable[str], into: str) -> None:
        """A document is a yes if it was for any of them, and else a no if it was for any."""
        self._ask("merge_profiles", profiles=list(items_of(names)), into=into)

    def delete_profile(self, name: str) -> None:
        """Remove a profile with its answers."""
        self._ask("delete_profile", profile=name)

    def set_options(
        self,
        profile: str,
        threshold: float | None = None,
        precision: float | None = None,
        half_life: str | None = None,
        rules_only: bool | None = None,
    ) -> Json:
        """Fix a profile's threshold, keep it at a precision, or set a half-life such as "30d".

        With `rules_only`, it scores without word evidence. Returns the profile.
        """
        options = {"threshold": threshold, "precision": precision, "rules_only": rules_only}
        self._ask("set_options", profile=profile, **options, half_life=parse_half_life(half_life))
        return self.rules()[profile]

    def set_group(
        self,
        name: str,
        profiles: Iterable[str] = (),
        all: bool = False,
        precision: float | None = None,
    ) -> Json:
        """Choose one of these profiles, or of `all`, for each document. Returns the group."""
        self._ask(
            "set_group", name=name, profiles=list(items_of(profiles)), all=all, precision=precision
        )
        return self.groups()[name]

    def remove_group(self, name: str) -> None:
        """Its profiles and their labels stay."""
        self._ask("remove_group", name=name)

    def groups(self) -> dict[str, Json]:
        """Each group by name, as `streamer groups list --json` gives it."""
        models = self._learner.snapshot
        return {each["name"]: each for each in describe_groups(models.groups, models.published)}

    def score(self, document: str | Mapping[str, Any]) -> Json:
        """The score message of a text, or of a document message."""
        return self.score_many([document])[0]

    def score_many(self, documents: Iterable[str | Mapping[str, Any]]) -> list[Json]:
        """The score messages, in order. Several times as fast as one at a time."""
        return self._scorer.score([self._reader.document(each) for each in items_of(documents)])

    def explain(self, document: str | Mapping[str, Any]) -> Json:
        """The score message, with each profile's fired rules and arithmetic under `profiles`."""
        return self._scorer.explain(self._reader.document(document))

    def backtest(
        self,
        profile: str,
        documents: Iterable[str | Mapping[str, Any]],
        edits: Iterable[Mapping[str, Any]] = (),
    ) -> Json:
        """What `streamer backtest --json` prints. `edits` are commands that make a draft."""
        current = self._learner.snapshot.profile(profile)
        draft = [parse_edit(profile, edit) for edit in items_of(edits)]
        test = Backtest(self._scorer, current, make_draft(current, draft) if draft else None)
        rows = [row for batch in self._reader.batches(documents) for row in test.add(Batch(batch))]
        return test.summary() | {"rows": rows}

    def trend(
        self, profile: str, documents: Iterable[Mapping[str, Any]], by: Period = "day"
    ) -> Json:
        """What `streamer trend --json` prints, for documents that have a `time`."""
        if by not in get_args(Period):
            raise BadInput("bad_option", f"`by` is one of {', '.join(get_args(Period))}.")
        return trend(
            self._scorer,
            self._learner.snapshot.profile(profile),
            self._reader.batches(documents),
            by,
        )

    def discover(self, documents: Iterable[str | Mapping[str, Any]], all: bool = False) -> Json:
        """What `streamer discover --json` prints: the subjects of what no profile matches."""
        from streamer.discovery.subjects import discover  # It loads scikit-learn.

        sample = take_sample(each for batch in self._reader.batches(documents) for each in batch)
        dismissed = self._learner.snapshot.dismissed
        return discover(sample, self._scorer, self._settings, dismissed, all)

    def dismiss(self, keywords: Iterable[str], undo: bool = False) -> None:
        """Leave the subject with these keywords out of `discover`."""
        self._ask("dismiss_subject", keywords=list(items_of(keywords)), undo=undo)

    def rules(self) -> dict[str, Json]:
        """Each profile by name, as `streamer rules list --json` gives it."""
        return {
            name: export.describe(each) for name, each in self._learner.snapshot.profiles.items()
        }

    def export_rules(self) -> Json:
        """What `streamer rules import` reads, once written as JSON."""
        models = self._learner.snapshot
        return export.export_profiles(models.profiles.values(), models.groups)

    def import_rules(self, exported: Mapping[str, Any], freeze: bool = True) -> None:
        """Add or replace profiles. Unless frozen, the next rebuild replaces their rules."""
        self._ask("import_profiles", export=exported, freeze=freeze)

    def learn_abbreviations(
        self,
        texts: Iterable[str],
        reference: Iterable[str] = (),
        acronyms: Iterable[str] = (),
        codes: Iterable[str] = (),
    ) -> None:
        """Learn the glossary from abbreviated texts, and plain ones of the same field."""
        given = {"texts": texts, "reference": reference, "acronyms": acronyms, "codes": codes}
        self._ask("learn_glossary", **{n: list(items_of(v)) for n, v in given.items()})

    def glossary(self) -> Json:
        """The glossary, as `streamer abbreviations list --json` gives it."""
        return glossaries.describe(self._scorer.glossary)

    def edit_glossary(
        self,
        action: Literal["set", "approve", "block", "remove"],
        shorts: Iterable[str],
        long: str | None = None,
        overwrite: bool = True,
    ) -> list[str]:
        """Change entries. Gives notes on what was replaced, and where an entry will not apply."""
        fields = {"shorts": list(items_of(shorts)), "long": long, "overwrite": overwrite}
        return list(self._ask("edit_glossary", action=action, **fields)["notes"])

    def approve_suggestions(self, min_confidence: float = 0) -> None:
        """Approve the glossary's suggestions that have a guess and at least this confidence."""
        self._ask("approve_suggestions", min_confidence=min_confidence)

    def export_glossary(self) -> str:
        """The CSV that `streamer abbreviations import` reads."""
        return glossary_csv.export_csv(self._scorer.glossary)

    def import_glossary(self, csv: str, overwrite: bool = True) -> None:
        """Add or replace entries from CSV with the columns `short` and `long`."""
        self._ask("import_glossary", csv=csv, overwrite=overwrite)

    def _open(self, settings: Settings, storage: MemoryStorage, labels_read: int) -> None:
        self._settings = settings
        self._reader = MessageReader(settings.input)
        self._learner = InlineLearner(settings, storage)
        self._lock = threading.Lock()
        self._labels_read = labels_read
        self._scorers = ScorerCache(settings.scoring)
        self._scorer = self._scorers.scorer(self._learner.snapshot)

    def _take_labels(self, engine: Engine, messages: Iterable[Mapping[str, Any]]) -> None:
        """As one batch, so that a list is a no for every profile that any of them names."""
        now, headers = time.time_ns() // 1_000_000, [(BATCH, str(self._labels_read).encode())]
        for number, message in enumerate(messages, 1):
            self._labels_read += 1
            try:
                value, label = self._reader.label(message)
                record = Record("", 0, self._labels_read, now, None, value, headers)
                engine.label(record, label, can_wait=False)
            except BadInput as error:
                raise BadInput(error.reason, f"Label {number}: {error.detail}") from None

    def _ask(self, command: str, /, **fields: Any) -> Json:
        return self.command({"command": command, **fields})

    def _run(self, command: Command) -> Json:
        if command.only_reads:
            with self._lock:
                return self._learner.ask(command)
        with self._learning():
            return self._learner.ask(command)

    @contextmanager
    def _learning(self) -> Iterator[None]:
        """Afterwards all that is due is learned. Even after an error, scores follow the rules."""
        with self._lock:
            try:
                yield
                self._learner.settle()
            finally:
                self._scorer = self._scorers.scorer(self._learner.snapshot)
