"""The inside of a worker: its copy of the working set, and the jobs that it runs on it.

It follows the engine's records by their revisions, so a job is only a few names, and a worker that
replaces another needs no special care.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import orjson

from streamer.abbreviations.edits import same_expansions
from streamer.abbreviations.expander import Expander
from streamer.abbreviations.glossary import Glossary
from streamer.engine.affected_profiles import affected_profiles
from streamer.engine.scheduling import jobs
from streamer.engine.scheduling.jobs import Job, Outcome, Trained
from streamer.engine.state.sample import read_sampled
from streamer.engine.storage import Storage
from streamer.induction.bans import AbbreviationBans
from streamer.induction.examples.working_set import select
from streamer.induction.teacher.vector_cache import VectorCache
from streamer.induction.trainer import Trainer
from streamer.labels.draws import graded_draws
from streamer.labels.examples import LabelledText, labelled_texts
from streamer.labels.history import LabelHistory
from streamer.protocol.models import Snapshot
from streamer.protocol.table import Row
from streamer.rules.choice import Flags, Floats
from streamer.scoring.scorer import Scorer
from streamer.settings import Settings
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.example import Example
from streamer.values.profile import Profile

_SLACK = 1.1
"""Between rebuilds the working set may outgrow its bound by this, so that it is seldom drawn."""
_SNIPPET = 300
_EXPANDED_A_JOB = {jobs.UpdateProfiles: 25, jobs.RecountProfiles: 200}
"""How many examples a short job brings up to a new glossary. An update does not wait for the rest,
and a recount runs again until there are none."""
_ENCODING_SHARE = 0.1
"""Of a job's time limit. Encoding that takes longer goes on in the next job."""


class _Candidate(NamedTuple):
    """An example without its text."""

    record: str
    sequence: int
    answers: Answers
    at: int
    content: int
    """A hash of all that it teaches."""


class WorkerState:
    def __init__(
        self,
        storage: Storage,
        settings: Settings,
        open_vectors: Callable[[], tuple[VectorCache | None, str]],
        recent_texts: Callable[[], list[str]] = list,
    ) -> None:
        """`open_vectors` gives the encoder's cache, or why there is none."""
        self._storage = storage
        self._settings = settings
        self._open_vectors, self._recent_texts = open_vectors, recent_texts
        self._vectors: tuple[VectorCache | None, str] | None = None
        self._trainer = Trainer(
            settings.rules, settings.input.language, semantic=settings.scoring.semantic
        )
        self._models = Snapshot()
        self._expander, self._bans = Expander(Glossary()), AbbreviationBans(Glossary())
        self._revisions: defaultdict[str, int] = defaultdict(int)
        self._sequence = 0
        self._candidates: dict[str, _Candidate] = {}
        self._ids_of: dict[str, list[str]] = {}
        """The ids of each record's examples."""
        self._expanded: dict[str, int] = {}
        """For each example in the working set, a hash of its expanded text."""
        self._to_expand: list[str] = []
        """The ids of the examples that are still expanded by an earlier glossary."""
        self._is_drawn = True
        """Whether the working set is just what `select` gives."""
        self._sample: dict[str, tuple[Document, Document]] = {}

    def run(self, job: Job) -> Outcome:
        if isinstance(job, jobs.InduceGlossary):
            return Outcome(self._induce_glossary(job))
        with self._storage.unchanging():
            self._read_models()
            if isinstance(job, jobs.FindAffectedProfiles):
                return Outcome(self._find_affected(job.glossary))
            self._read_examples(exact=isinstance(job, jobs.RebuildProfiles | jobs.ScoreHeldOut))
            self._expand_again(_EXPANDED_A_JOB.get(type(job)))
            if job.with_sample:
                self._read_sample()
        if self._to_expand and isinstance(job, jobs.RecountProfiles):
            return Outcome()
        if not job.with_sample:
            return Outcome(self._result(job))
        vectors, warning = self._vectors = self._vectors or self._open_vectors()
        self._trainer.encode = vectors
        if vectors:
            vectors.keep_only(texts := self._trainer.texts())
            seconds = _ENCODING_SHARE * self._settings.learner.job_timeout_seconds
            if not vectors.prepare(texts, seconds):
                return Outcome()
        return Outcome(self._result(job), warning=warning)

    def _result(self, job: Job) -> object:
        trainer, known = self._trainer, self._models.published
        # A profile may have been renamed or deleted since the job was given out.
        profiles = [known[name] for name in job.profiles if name in known]
        match job:
            case jobs.SummarizeProfile():
                return self._summarize(profiles[0]) if profiles else {}
            case jobs.ScoreHeldOut(fold=fold, folds=folds):
                return [trainer.held_out(self._bans.widen(p), fold, folds) for p in profiles]
            case jobs.ScoreSample(ids=ids):
                return self._score_sample(job.profiles, ids)
            case jobs.RebuildProfiles():
                changed = [trainer.rebuild(self._bans.widen(p)) for p in profiles]
            case jobs.RecountProfiles():
                changed = list(map(trainer.recount, profiles))
            case jobs.UpdateProfiles(learned=learned):
                changed = self._update(profiles, dict(zip(job.profiles, learned, strict=True)))
            case _:
                changed = []
        return Trained(changed, self._sequence)

    def _changes(self, kind: str) -> Iterator[tuple[str, Any]]:
        for revision, name, value in self._storage.items(kind, self._revisions[kind]):
            self._revisions[kind] = revision
            yield name, orjson.loads(value)

    def _read_models(self) -> None:
        old = self._models
        held = {"evidence": old.evidence, "profile": old.published, "group": old.groups}
        rows = [
            Row(kind, name, None)
            for kind, values in held.items()
            for name in values.keys() - set(self._storage.names(kind))
        ]
        changed = (Row(k, *change) for k in (*held, "glossary") for change in self._changes(k))
        new = self._models = old.after(self._settings.models_topic, chain(rows, changed))
        if new.glossary is not old.glossary and not same_expansions(old.glossary, new.glossary):
            expander = self._expander = Expander(new.glossary)
            self._bans = AbbreviationBans(new.glossary)
            self._sample = {id: (d, expander.expand(d)[0]) for id, (d, _) in self._sample.items()}
            self._to_expand = list(self._expanded)

    def _expand_again(self, limit: int | None) -> None:
        ids = self._to_expand[:limit]
        del self._to_expand[:limit]
        again = self._load(id for id in ids if id in self._expanded)
        self._put(e for e in again if hash(e.expanded) != self._expanded[e.document.id])

    def _read_examples(self, exact: bool) -> None:
        """Catch up. An `exact` working set depends on the surviving examples alone."""
        outdated: list[str] = []
        new = []
        for record, stored in self._changes("example"):
            self._sequence = max(self._sequence, stored["sequence"])
            old = {id: self._candidates.pop(id) for id in self._ids_of.pop(record, ())}
            for text in self._texts(record, stored):
                id, at = text.document.id, _labelled_at(text)
                content = hash(
                    (
                        text.document,
                        text.answers,
                        text.answers.epoch,
                        text.of_people,
                        at,
                        self._drawn(text),
                    )
                )
                self._candidates[id] = _Candidate(
                    record, stored["sequence"], text.answers, at, content
                )
                self._ids_of.setdefault(record, []).append(id)
                if id in old and old[id].content == content:
                    del old[id]
                else:
                    new.append(id)
            outdated += old
        self._remove(outdated)
        bound = self._settings.rules.working_set
        if new or outdated:
            self._is_drawn = len(self._expanded) + len(new) == len(self._candidates) <= bound
        if len(self._expanded) + len(new) > bound * _SLACK or (exact and not self._is_drawn):
            listed = ((id, each.answers, each.at) for id, each in self._candidates.items())
            chosen, self._is_drawn = select(listed, self._settings.rules), True
            self._remove(self._expanded.keys() - chosen)
            new = [id for id in self._candidates if id in chosen and id not in self._expanded]
        self._put(self._load(new))

    def _read_sample(self) -> None:
        for id, stored in self._changes("sample"):
            document = read_sampled(stored)
            self._sample[id] = document, self._expander.expand(document)[0]
        self._sample = {id: self._sample[id] for id in sorted(self._storage.names("sample"))}
        self._trainer.set_sample(self._sample.values())

    def _texts(self, record: str, stored: dict[str, Any]) -> list[LabelledText]:
        history = LabelHistory.from_json(record, stored["history"])
        return labelled_texts(history, self._models.groups.values())

    def _load(self, ids: Iterable[str]) -> Iterator[Example]:
        """One whose record has changed since it was read may be left out."""
        for id in ids:
            record = self._candidates[id].record
            stored = self._storage.get("example", record)
            for text in self._texts(record, orjson.loads(stored)) if stored else ():
                if (document := text.document).id == id:
                    expanded = self._expander.expand(document)[0]
                    yield Example(
                        document,
                        expanded,
                        text.answers,
                        _labelled_at(text),
                        of_people=text.of_people,
                        drawn=self._drawn(text),
                    )

    def _drawn(self, text: LabelledText) -> frozenset[str]:
        graded = graded_draws(text.history, self._models.groups.values())
        random = (each.draw.subject for each in graded)
        return frozenset(name for kind, name in random if kind == "profile")

    def _put(self, examples: Iterable[Example]) -> None:
        listed = list(examples)
        self._expanded.update((each.document.id, hash(each.expanded)) for each in listed)
        if listed:
            self._trainer.put(listed)

    def _remove(self, ids: Iterable[str]) -> None:
        if held := [id for id in ids if self._expanded.pop(id, None) is not None]:
            self._trainer.remove(held)

    def _update(self, profiles: list[Profile], learned: dict[str, int]) -> list[Profile]:
        by_start, implied = defaultdict(list), self._settings.rules.implied_negatives
        for profile in profiles:
            by_start[learned[profile.name]].append(self._bans.widen(profile))
        first = min(learned.values())
        recent = [(id, c) for id in self._expanded if (c := self._candidates[id]).sequence > first]
        changed = []
        for start, group in by_start.items():
            window = [
                id
                for id, each in recent
                if each.sequence > start
                and any(each.answers.of(p.name, implied) is not None for p in group)
            ]
            changed += self._trainer.update(group, window)
        return changed

    def _score_sample(self, names: Sequence[str], ids: Iterable[str]) -> tuple[Floats, Flags]:
        """A profile that does not score has a row of zeros."""
        models, stored = self._models, (self._storage.get("sample", id) for id in ids)
        documents = [read_sampled(orjson.loads(each)) for each in stored if each]
        profiles = (models.published[name] for name in names if name in models.published)
        scorer = Scorer(profiles, models.glossary, self._settings.scoring)
        rows = [names.index(profile.name) for profile in scorer.scoring]
        scores, matched = np.zeros((2, len(names), len(documents)))
        if matrices := list(scorer.score_matrices(documents)):
            scores[rows] = np.hstack([matrix.scores for matrix in matrices])
            matched[rows] = np.hstack([matrix.matched for matrix in matrices])
        return scores, matched > 0

    def _summarize(self, profile: Profile) -> dict[str, Any]:
        ids = {id for rule in profile.rules for id in rule.examples if id in self._expanded}
        documents = {
            d.id: {"title": d.title[:_SNIPPET], "text": d.text[:_SNIPPET]}
            for d in (example.document for example in self._load(sorted(ids)))
        }
        return {**self._trainer.summarize(profile), "documents": documents}

    def _find_affected(self, glossary: Glossary) -> set[str]:
        """It reads the examples one at a time, and needs no index."""
        stored = self._storage.items("example")
        texts = (t for _, record, value in stored for t in self._texts(record, orjson.loads(value)))
        return affected_profiles(self._models, glossary, texts)

    def _induce_glossary(self, job: jobs.InduceGlossary) -> Glossary:
        # Imported here so that a worker that only induces rules never loads the lexicon.
        from streamer.abbreviations.learning.pipeline import learn_glossary

        stored = self._storage.items("source")
        sources = {name: orjson.loads(value) for _, name, value in stored} | job.sources
        reference, acronyms, codes = (
            sources.get(name, []) for name in ("reference", "acronyms", "codes")
        )
        texts = self._recent_texts() if job.texts is None else job.texts
        settings = self._settings.abbreviations
        if job.texts is None:  # The model would keep a worker from labels for a minute, unasked.
            settings = settings.model_copy(update={"language_model": ""})
        return learn_glossary(texts, reference, acronyms, codes, settings)


def _labelled_at(text: LabelledText) -> int:
    return max(event.at for event in text.history.events)
