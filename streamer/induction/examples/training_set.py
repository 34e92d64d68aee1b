"""One profile's view of the examples: what both methods learn from, and how rules are shown."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from streamer.induction import constants
from streamer.induction.examples.ageing import age_weights
from streamer.induction.examples.index import Index, Mask, Rows
from streamer.induction.examples.term_matrix import TermMatrix
from streamer.induction.examples.vocabulary import Keys
from streamer.induction.examples.warming import warming
from streamer.induction.search.beam_search import Literals
from streamer.induction.search.regression import Floats, on_grid
from streamer.rules.evidence import evidence_bans
from streamer.rules.keywords import KEYWORD_WEIGHT, starting_rules
from streamer.settings.rules import RuleSettings
from streamer.text.terms import split_term
from streamer.text.words import join_words, words
from streamer.values.profile import Condition, Profile, Rule

_MAX_LASTING_SHARE = 0.1
_SHOWN_EXAMPLES = 3
_SPELLING_EXAMPLES = 5


class TrainingSet:
    """Lives for one induction, during which the index does not change."""

    def __init__(
        self, index: Index, profile: Profile, settings: RuleSettings, hidden: Mask | None = None
    ) -> None:
        """The answers of `hidden` rows are left out."""
        self.index = index
        self.settings = settings
        self.name, self.controls = profile.name, profile.controls
        self.positive, self.negative = index.answers(profile.name, settings.implied_negatives)
        if hidden is not None:
            self.positive, self.negative = self.positive & ~hidden, self.negative & ~hidden
        self.starting_rules = starting_rules(self.controls, index.analyser)
        self.hints = self.negative & index.complete & (index.epochs < profile.epoch)
        """Lists of labels from before the profile existed. They say little against it."""
        for rule in self.starting_rules if self.hints.any() else ():
            cover = index.cover(rule.conditions)
            self.negative[cover] &= ~self.hints[cover]
        self.answered = self.positive | self.negative
        """The rows that people answered. `teach` adds others to `positive` and `negative`."""
        self.positives, self.negatives = int(self.positive.sum()), int(self.negative.sum())
        """People's answers only."""
        self.taught = 0, 0
        by_machine = index.by_machine(profile.name, settings.implied_negatives)
        self.weights = index.weights * self.answered
        """The sample weight of each row: 0 for those with no answer."""
        self.weights[by_machine] *= constants.MACHINE_WEIGHT
        self.weights[self.hints] *= constants.HINT_WEIGHT
        self.faded = np.zeros(len(index), bool)
        """The answers that are too old to be treated as current."""
        if half_life := self.controls.half_life:
            ages = age_weights(index, self.positive, self.negative, self._lasting(), half_life)
            self.weights *= ages
            self.faded = self.answered & (ages < constants.FADED_WEIGHT)
        self.weights = on_grid(self.weights)
        self.by_people = self.answered & ~by_machine & ~self.hints
        self.binding = self.by_people & ~self.faded
        """The answers that the profile should get right, even where the rest outweigh them."""
        self.max_learned = max(settings.max_rules - len(self.controls.pinned), 0)
        self._spellings = {c.term: c.word for rule in profile.rules for c in rule.conditions}
        self._fields: dict[int, list[tuple[list[str], list[str]]]] = {}

    def _lasting(self) -> Mask:
        """Answers for this profile alone, where they are few among full labels, do not fade."""
        single = self.answered & ~self.index.complete
        return single & bool(single.sum() <= _MAX_LASTING_SHARE * self.answered.sum())

    def doubt_hints(self, terms: TermMatrix) -> None:
        """Leave out the hints that are more like the positives than a quarter of those are."""
        positive, hints = self.positive[terms.rows], (self.hints & self.negative)[terms.rows]
        if positive.sum() > 1 and hints.any():
            positives = terms.tfidf[np.flatnonzero(positive)]
            likeness = terms.tfidf @ positives.sum(axis=0)
            among_others = likeness[positive] - positives.power(2).sum(axis=1)
            least = np.quantile(likeness[hints], 1 - constants.DOUBTED_HINTS)
            rows = terms.rows[hints & (likeness > max(np.quantile(among_others, 0.25), least))]
            self.negative[rows] = self.answered[rows] = self.weights[rows] = False

    def teach(self, rows: Rows, probabilities: Floats) -> None:
        """Add the teacher's labels, before any induction."""
        positive = probabilities > 0.5
        self.positive[rows], self.negative[rows] = positive, ~positive
        self.weights[rows] = constants.TAUGHT_WEIGHT * np.maximum(abs(2 * probabilities - 1), 0.01)
        self.weights = on_grid(self.weights * constants.TAUGHT_SCALE)
        self.taught = int(positive.sum()), int((~positive).sum())

    @cached_property
    def class_weights(self) -> tuple[float, float]:
        """The total weight of the positives and of the negatives, or 1 where there are none."""
        positive, negative = self.covered_weight(np.arange(len(self.index)))
        return positive or 1.0, negative or 1.0

    @cached_property
    def prior_bias(self) -> float:
        """It is lower for a rarer profile."""
        positives, negatives = self.class_weights
        return constants.PRIOR_BIAS - math.log(max(negatives / positives, 1)) / 2

    @property
    def keyword_priors(self) -> list[float]:
        """The weights with which, at the prior bias, keywords score as they did at the start."""
        scale = (1 - self.prior_bias) / KEYWORD_WEIGHT
        return [rule.weight * scale for rule in self.starting_rules]

    @cached_property
    def enough_negatives(self) -> int:
        """How many a fit or a search reads, where there are more."""
        wanted = constants.NEGATIVES_PER_POSITIVE * int(self.positive.sum())
        return max(wanted, constants.MIN_NEGATIVES)

    @cached_property
    def min_support(self) -> int:
        """How many documents a learned rule must fit: all the positives, while they are so few."""
        positives = int(self.positive.sum())
        least = max(constants.MIN_SUPPORT, constants.MIN_SUPPORT_SHARE * positives)
        return int(min(least, positives) or least)

    @cached_property
    def term_counts(self) -> tuple[Rows, Rows]:
        """For each term, how many positives hold it, and how many negatives."""
        index = self.index
        inside, unanswered = (
            np.bincount(index.gather(np.flatnonzero(rows)), minlength=index.width)
            for rows in (self.positive, ~(self.positive | self.negative))
        )
        return inside, index.row_counts - inside - unanswered

    def information(self, inside: Rows, outside: Rows) -> Floats:
        """Of tests that hold for so many positives and negatives: their mutual information with
        the answer, as a share of the best term's. It is negative for one that speaks against."""
        return self._information(inside, outside) / self._best_information

    @cached_property
    def _best_information(self) -> float:
        inside, outside = self.term_counts
        fitting = inside >= self.min_support
        return float(self._information(inside[fitting], outside[fitting]).max(initial=1e-9))

    def _information(self, inside: Rows, outside: Rows) -> Floats:
        def entropy(yes: Rows, no: Rows) -> Floats:
            return np.asarray(xlogy(yes + no, yes + no) - xlogy(yes, yes) - xlogy(no, no))

        yes, no = self.positive.sum(), self.negative.sum()
        gain = entropy(yes, no) - entropy(inside, outside) - entropy(yes - inside, no - outside)
        return np.asarray(gain * np.sign(inside * no - outside * yes))

    def pinned_log_odds(self) -> Floats:
        pinned = self.controls.pinned
        return np.asarray(self.index.fired(pinned) @ [rule.weight for rule in pinned], float)

    def may_be_evidence(self, keys: Keys) -> Mask:
        """Which of these terms no ban or disabled rule forbids, and no template gives."""
        allowed: Mask = ~np.isin(keys, self.template)
        if bans := evidence_bans(self.controls):
            allowed &= ~self.index.vocabulary.mention(keys, bans)
        return allowed

    @cached_property
    def template(self) -> Keys:
        """The terms of a form's lines. A line that one side all but lacks is a sign, not a form."""
        found = map(self.index.column, self.index.template)
        columns = np.array([column for column in found if column is not None], np.intp)
        for counts, side in zip(self.term_counts, (self.positive, self.negative), strict=True):
            columns = columns[counts[columns] >= constants.TEMPLATE_SHARE * side.sum()]
        return self.index.keys(columns)

    def warming(self) -> str:
        if self.starting_rules:
            return ""
        return warming(self.positives, self.negatives + self.taught[1], self.settings)

    def covered_weight(self, cover: Rows) -> tuple[float, float]:
        """The total weight of the positives among these rows, and of the negatives."""
        weights = self.weights[cover]
        positive = float(weights @ self.positive[cover])
        return positive, float(weights.sum()) - positive

    def learned(self, profile: Profile) -> list[Rule]:
        """The rules that learning may change."""
        decided = {frozenset(r.conditions) for r in self.controls.pinned + self.controls.disabled}
        return [rule for rule in profile.rules if frozenset(rule.conditions) not in decided]

    def allowed(self, columns: Rows) -> Rows:
        """These terms without the banned ones."""
        if not self.controls.banned:
            return columns
        banned = (condition.term for condition in self.controls.banned)
        return columns[~self.index.vocabulary.mention(self.index.keys(columns), banned)]

    def excluded(self, features: Rows) -> Iterator[Literals]:
        """The pinned and disabled rules that a search over these terms could find again."""
        for rule in self.controls.pinned + self.controls.disabled:
            places = [
                np.flatnonzero(features == self.index.column(c.term)) for c in rule.conditions
            ]
            if all(map(len, places)):
                pairs = zip(places, rule.conditions, strict=True)
                yield tuple(2 * int(place[0]) + (not c.present) for place, c in pairs)

    def latest_positives(self) -> Rows:
        rows = np.flatnonzero(self.positive)
        times = self.index.times[rows]
        return rows[np.lexsort((self.index.hashes[rows], times))][-self.settings.window_positives :]

    def term(self, column: int) -> str:
        return self.index.vocabulary.term(int(self.index.keys(np.array([column]))[0]))

    def conditions(self, literals: Literals, features: Rows) -> tuple[Condition, ...]:
        found = [Condition(self.term(features[each // 2]), not each % 2) for each in literals]
        return tuple(sorted(found, key=lambda condition: not condition.present))

    def with_support(self, rule: Rule, cover: Rows | None = None) -> Rule:
        """The rule with its support, examples and real words."""
        cover = self.index.cover(rule.conditions) if cover is None else cover
        cover = cover[self.answered[cover]]
        positives, negatives = cover[self.positive[cover]], cover[self.negative[cover]]
        shown = _first_by_hash(
            positives if rule.weight > 0 else negatives, self.index.hashes, _SHOWN_EXAMPLES
        )
        return Rule(
            tuple(
                c if c.word else replace(c, word=self._as_written(c.term)) for c in rule.conditions
            ),
            rule.weight,
            len(positives),
            len(negatives),
            tuple(self.index.examples[row].document.id for row in shown),
        )

    def _as_written(self, term: str) -> str:
        """The commonest way to write a term in a few short examples, positives if it has any."""
        kind, stems = split_term(term)
        if kind in ("digits", "has"):
            return stems[0]
        if kind in ("any", "field"):
            return ""
        if not self._spellings.get(term):
            rows = self.index.term_rows(term)
            holders = rows[self.positive[rows]]
            holders = holders if len(holders) else rows[self.negative[rows]]
            holders = holders[np.lexsort((self.index.hashes[holders], self.index.sizes[holders]))]
            counts = Counter(self._occurrences(stems, holders[:_SPELLING_EXAMPLES].tolist()))
            ranked = sorted(counts, key=lambda form: (-counts[form], len(form), form))
            self._spellings[term] = ranked[0] if ranked else join_words(stems)
        return self._spellings[term]

    def _occurrences(self, stems: Sequence[str], rows: Iterable[int]) -> Iterator[str]:
        for row in rows:
            if row not in self._fields:
                example = self.index.examples[row]
                forms = (example.document, example.expanded)
                fields = map(words, {text for form in forms for text in (form.title, form.text)})
                self._fields[row] = [
                    (each, list(map(self.index.analyser.stem, each))) for each in fields
                ]
            for written, stemmed in self._fields[row]:
                place = -1
                for _ in range(stemmed.count(stems[0])):
                    place = stemmed.index(stems[0], place + 1)
                    if stemmed[place : place + len(stems)] == list(stems):
                        yield join_words(written[place : place + len(stems)])


def _first_by_hash(rows: Rows, hashes: NDArray[np.uint64], count: int) -> list[int]:
    if len(rows) > 100:
        rows = rows[hashes[rows].argpartition(count)[:count]]
    first: list[int] = rows[hashes[rows].argsort()[:count]].tolist()
    return first
