"""Holds the working set in a worker, and learns profiles from it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from streamer.induction import hybrid, weighted
from streamer.induction.examples.index import Index, Mask
from streamer.induction.examples.term_matrix import TermMatrix, presence
from streamer.induction.examples.training_set import TrainingSet
from streamer.induction.examples.vocabulary import KINDS, kinds
from streamer.induction.scored_rows import ScoredRows
from streamer.induction.search.regression import Floats
from streamer.induction.teacher.conditions import MIN_SAMPLE, can_teach
from streamer.induction.teacher.features import FeedFeatures
from streamer.induction.teacher.teacher import Teacher
from streamer.induction.teacher.vector_cache import VectorCache
from streamer.induction.thresholds.calibration import FOLDS, group_folds, profile_cutoff
from streamer.rules.choice import base_score
from streamer.rules.conversion import convert_profile
from streamer.rules.keywords import with_keywords
from streamer.rules.relevance import logistic, relevance
from streamer.settings.rules import RuleSettings
from streamer.text.analyser import Analyser
from streamer.text.encoder import encoder_text
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.evidence import NO_EVIDENCE
from streamer.values.example import Example
from streamer.values.profile import UNLEARNED_BIAS, Profile

_BINS = 100
_SEARCHED_TERMS = 3_000_000
"""A search for rules reads every example, so a window gets as many as read about so many terms."""


class Trainer:
    """A rebuilt profile depends only on the examples, the sample, its controls and the settings."""

    def __init__(
        self,
        settings: RuleSettings,
        language: str = "english",
        encode: VectorCache | None = None,
        semantic: bool = False,
    ) -> None:
        """`encode` serves the teacher. If `semantic`, profiles learn a meaning from it too."""
        self._semantic = semantic
        self._settings = settings
        self._analyser = Analyser(language)
        self._index = Index(self._analyser)
        self._others: dict[str, Trainer] = {}
        """With the same examples, for the profiles that keep another language."""
        self.encode = encode
        self._sample: dict[str, Example] = {}
        self._term_matrices: dict[bool, TermMatrix] = {}
        self._features: FeedFeatures | None = None
        self._teacher: tuple[object, Teacher] | None = None

    def __len__(self) -> int:
        return len(self._index.row_of) - len(self._sample)

    def __contains__(self, id: str) -> bool:
        return id in self._index.row_of

    def ids(self) -> set[str]:
        return self._index.row_of.keys() - self._sample.keys()

    def set_examples(self, examples: Iterable[Example]) -> None:
        """Replace all the examples. Those that are unchanged are not read again."""
        index, wanted = self._index, {example.document.id: example for example in examples}
        held = {id: index.examples[index.row_of[id]] for id in self.ids()}
        self.remove(held.keys() - wanted.keys())
        self.put(each for id, each in wanted.items() if held.get(id) != each)

    def set_sample(self, documents: Iterable[tuple[Document, Document]]) -> None:
        """Replace the sample of the feed. Each document comes with its expanded form."""
        sample = {}
        for document, expanded in documents:
            # Labelled documents keep their own ids, and may be in the sample too.
            own = replace(document, id=f"\0sample {document.id}")
            sample[own.id] = Example(own, replace(expanded, id=own.id), Answers(), 0, 1, "teacher")
        if sample != self._sample:
            self.remove(self._sample.keys() - sample.keys())
            self.put(each for id, each in sample.items() if self._sample.get(id) != each)
            self._sample, self._features, self._others = sample, None, {}

    def texts(self) -> list[str]:
        """Every text that the teacher may have the encoder read."""
        index = self._index
        return [encoder_text(index.examples[row].expanded) for row in index.row_of.values()]

    def put(self, examples: Iterable[Example]) -> None:
        """Add examples, or replace those with the same document id."""
        latest = {example.document.id: example for example in examples}
        self.remove(latest)
        self._index.add(list(latest.values()))
        for other in self._others.values():
            other.put(latest.values())

    def remove(self, ids: Iterable[str]) -> None:
        index, self._teacher, self._term_matrices = self._index, None, {}
        ids = list(ids)
        for id in ids:
            index.remove(id)
        for other in self._others.values():
            other.remove(ids)
        if len(index) > 1.5 * len(index.row_of):
            kept = [index.examples[row] for row in index.row_of.values()]
            index = self._index = Index(self._analyser)
            index.add(kept)
            self._features = None

    def update(self, profiles: Sequence[Profile], window: Sequence[str]) -> list[Profile]:
        """Learn from the examples with these ids. Returns the profiles that changed."""

        @cache
        def read(index: Index) -> ScoredRows:
            rows = sorted({index.row_of[id] for id in window if id in index.row_of})
            return ScoredRows(index, np.array(rows, np.intp))

        changed: list[Profile] = []
        searches = max(_SEARCHED_TERMS // (int(self._index.sizes.sum()) + 1), 1)
        # New rules are likeliest for the profiles with the fewest positives, so those go first.
        for profile in sorted(profiles, key=lambda each: each.positives):
            if not (profile.controls.frozen or profile.controls.retired):
                trainer, current = self._in_language_of(profile)
                learned = trainer._update(current, read(trainer._index), len(changed) < searches)
                changed += [learned] * (learned is not current and learned != current)
        return changed

    def rebuild(self, profile: Profile) -> Profile:
        """Learn a profile from scratch."""
        trainer, profile = self._in_language_of(profile)
        return trainer._at_precision(trainer._rebuild(replace(profile, cutoff=None), None))

    def _in_language_of(self, profile: Profile) -> tuple["Trainer", Profile]:
        """The trainer that reads text as the profile is to, and the profile in its terms."""
        trainer, language = self, profile.language
        if language != self._analyser.language and (profile.keeps_language or profile.imported):
            if language not in self._others:
                other = self._others[language] = Trainer(self._settings, language)
                other.put(self._index.examples[row] for row in self._index.row_of.values())
                other._sample = self._sample
            trainer, profile = self._others[language], replace(profile, keeps_language=True)
        return trainer, convert_profile(profile, trainer._analyser)

    def _at_precision(self, profile: Profile) -> Profile:
        """With the threshold that gave the precision in cross-validation, if one is asked for."""
        if profile.controls.precision is None:
            return profile
        index = self._index
        strengths = np.zeros(len(index))
        for fold in range(FOLDS):
            ids, _, held_out = self.held_out(profile, fold, FOLDS)
            strengths[[index.row_of[id] for id in ids]] = held_out
        answers = TrainingSet(index, profile, self._settings)
        examples = [index.examples[row] for row in np.flatnonzero(answers.by_people)]
        drawn = np.array([profile.name in each.drawn for each in examples], bool)
        # The rules were fitted to the labelled documents, whose scores are therefore too sure.
        labelled = {each.document.text for each in examples}
        sample = [
            index.row_of[id] for id, e in self._sample.items() if e.document.text not in labelled
        ]
        feed = self._scores(profile)[1][sample] if len(sample) >= MIN_SAMPLE else None
        held_out, positive = strengths[answers.by_people], answers.positive[answers.by_people]
        precision, least = profile.controls.precision, base_score(profile)
        cutoff = profile_cutoff(precision, held_out, positive, least, feed, drawn)
        return replace(profile, threshold=cutoff.threshold, cutoff=cutoff)

    def held_out(
        self, profile: Profile, fold: int, folds: int | None = None
    ) -> tuple[list[str], Floats, Floats]:
        """The ids, scores and strengths of a fold of the examples, by what is learned without it.

        A frozen import has learned from none of them.
        """
        trainer, profile = self._in_language_of(profile)
        index, hidden = trainer._index, (fold, folds or group_folds(len(self)))
        rows = np.flatnonzero(trainer._hidden(hidden))
        rows = rows[np.argsort(index.hashes[rows])]
        if not (profile.imported and profile.controls.frozen):
            profile = trainer._rebuild(profile, hidden)
        scores, strengths = trainer._scores(profile)
        ids = [index.examples[row].document.id for row in rows.tolist()]
        return ids, scores[rows], strengths[rows]

    def _rebuild(self, profile: Profile, fold: tuple[int, int] | None) -> Profile:
        settings, controls = self._settings, profile.controls
        method = controls.method or settings.method
        threshold = settings.threshold if method == "weighted" else settings.hybrid_threshold
        blank = replace(
            profile,
            method=method,
            threshold=threshold if controls.threshold is None else controls.threshold,
            scheme=settings.hybrid_scheme,
            rules=controls.pinned,
            bias=UNLEARNED_BIAS,
            features=(),
            evidence=NO_EVIDENCE,
            adjustments=NO_EVIDENCE,
        )
        training_set = TrainingSet(self._index, blank, settings, fold and self._hidden(fold))
        if method == "weighted" and training_set.hints.any():
            training_set.doubt_hints(self._terms(False))
        counts = training_set.positives, training_set.negatives
        if len(self._sample) >= MIN_SAMPLE and can_teach(
            blank, counts, settings, bool(self.encode)
        ):
            self._teach(training_set, fold)
        positives, negatives = training_set.taught
        blank = replace(blank, taught_positives=positives, taught_negatives=negatives)
        blank = replace(blank, warming=training_set.warming())
        if blank.warming:
            return self.recount(blank)
        if not training_set.weights.any():
            return with_keywords(blank, controls.keywords, controls.description)
        if method == "hybrid":
            return hybrid.rebuild(training_set, blank)
        terms = partial(self._terms, any(training_set.taught))
        return weighted.rebuild(training_set, blank, terms, self.encode if self._semantic else None)

    def _terms(self, with_sample: bool) -> TermMatrix:
        if with_sample not in self._term_matrices:
            rows = np.fromiter(self._index.row_of.values(), np.intp)
            rows = rows[self._index.labelled[rows] | with_sample]
            self._term_matrices[with_sample] = TermMatrix(self._index, rows)
        return self._term_matrices[with_sample]

    def _teach(self, training_set: TrainingSet, fold: tuple[int, int] | None) -> None:
        index = self._index
        if self._features is None:
            rows = np.array([index.row_of[id] for id in self._sample])
            self._features = FeedFeatures(index, rows, self.encode)
        if self._teacher is None or self._teacher[0] != fold:
            self._teacher = fold, Teacher(index, self._features, fold and self._hidden(fold))
        rows, probabilities = self._teacher[1].label(training_set)
        if (probabilities <= 0.5).any():
            training_set.teach(rows, probabilities)

    def _hidden(self, fold: tuple[int, int]) -> Mask:
        hidden: Mask = self._index.labelled & (self._index.hashes % fold[1] == fold[0])
        return hidden

    def recount(self, profile: Profile) -> Profile:
        """Bring the rules' support up to date. Under `hybrid` their Laplace values follow it."""
        trainer, _ = self._in_language_of(profile)
        if profile.language != trainer._analyser.language:  # Its stems are not the index's.
            return profile
        training_set = TrainingSet(trainer._index, profile, self._settings)
        if profile.method == "hybrid" and not profile.controls.frozen:
            return hybrid.recount(training_set, profile)
        return replace(profile, rules=tuple(map(training_set.with_support, profile.rules)))

    def summarize(self, profile: Profile) -> dict[str, list[int]]:
        """Histograms of the examples' scores, and of what the threshold is compared with."""
        trainer, profile = self._in_language_of(profile)
        scores, strengths = trainer._scores(profile)
        members, others = trainer._index.answers(profile.name, self._settings.implied_negatives)
        values = {
            "members": scores[members],
            "others": scores[others],
            "member_strengths": strengths[members],
            "other_strengths": strengths[others],
        }
        return {name: np.histogram(v, _BINS, (0, 1))[0].tolist() for name, v in values.items()}

    def _scores(self, profile: Profile) -> tuple[Floats, Floats]:
        """Each row's score, and the strength that the threshold is compared with."""
        index = self._index
        if profile.method == "weighted":
            scores = logistic(ScoredRows(index).log_odds(profile, self.encode))
            return scores, scores
        weights = np.array([rule.weight for rule in profile.rules])
        best = (index.fired(profile.rules) * weights).max(axis=1, initial=0)
        return relevance(best, self._vector(profile), profile.threshold, profile.scheme), best

    def _vector(self, profile: Profile) -> Floats:
        """For each row, the share of its distinct words that are features of the profile."""
        index = self._index
        shared = np.zeros(len(index))
        for feature in profile.features:
            shared[index.rows(index.column(feature))] += 1
        is_word = kinds(index.keys(np.arange(index.width))) == KINDS.index("word")
        words: Floats = presence(index.frequencies) @ is_word
        return shared / np.maximum(words, 1)

    def _update(self, profile: Profile, window: ScoredRows, search: bool) -> Profile:
        examples, implied = self._index.examples, self._settings.implied_negatives
        answers = [examples[row].answers.of(profile.name, implied) for row in window.rows.tolist()]
        if not (is_answered := np.array([each is not None for each in answers], bool)).any():
            return profile
        has_learned = profile.rules or profile.features or profile.evidence
        if profile.warming or (profile.bias == UNLEARNED_BIAS and not has_learned):
            return self.rebuild(profile)
        method = hybrid if profile.method == "hybrid" else weighted
        is_hard = is_answered & method.needs_update(profile, window, np.array(answers, bool))
        if not is_hard.any():
            return profile
        training_set = TrainingSet(self._index, profile, self._settings)
        # Examples may have been removed since it was built. A taught profile needs no negatives.
        if training_set.warming() and not profile.taught_negatives:
            return self.rebuild(profile)
        if method is hybrid:
            return hybrid.update(training_set, profile, window.rows[is_hard])
        return weighted.update(training_set, profile, window.rows[is_hard], search)
