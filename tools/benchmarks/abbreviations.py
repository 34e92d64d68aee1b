"""Measure abbreviation expansion: accuracy, harm, cost and its worth to the classifier."""

import multiprocessing
import random
import resource
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property
from pathlib import Path

from streamer import Model
from streamer.abbreviations.edits import merge
from streamer.abbreviations.expander import Expander
from streamer.abbreviations.glossary import Entry, Glossary
from streamer.abbreviations.learning.candidates import LetterIndex, possible_short_forms
from streamer.abbreviations.learning.pipeline import build_glossary, learn_glossary
from streamer.abbreviations.learning.ranker import rank
from streamer.abbreviations.learning.spelling import has_in_order
from streamer.abbreviations.learning.statistics import CorpusStatistics
from streamer.evaluation.glossary_accuracy import Accuracy, measure
from streamer.formats.files.glossary_csv import export_csv
from streamer.settings import Settings
from streamer.settings.abbreviations import AbbreviationSettings
from streamer.values.document import Document
from tools import corpora
from tools.benchmarks import ambiguity, glossary_review
from tools.benchmarks.glossary_review import live_from
from tools.training.cross_validation import DEFAULTS, CrossValidation
from tools.training.passes import Training
from tools.training.training_sets import Aviation, texts_of

PAPER = {1: "24.2 / 39.5", 2: "50.0 / 42.1", 3: "52.1 / 42.5", 4: "56.3 / 42.5", 5: "70.6 / 36.8"}
"""Table 4 of the paper: precision and recall by type over its whole document set."""
INSTALLS = {"Default install": False, "With `semantic`": True}
FIGURES = ("Type P / R", "Token P / R", "Unjudged types / tokens")


def figures(accuracy: Accuracy) -> list[str]:
    both = (accuracy.by_type, accuracy.by_token)
    return [
        *(f"{100 * counts.precision:.1f} / {100 * counts.recall:.1f}" for counts in both),
        " / ".join(f"{counts.unjudged:,}" for counts in both),
    ]


class Benchmark:
    """Each public method prints one table."""

    def __init__(self, data: Path, cache: Path | None) -> None:
        self._data = data
        training = Training(data, cache)
        self._aviation = training.aviation
        self._cross_validation = CrossValidation(training)
        self._training = training

    @cached_property
    def _without_reference(self) -> dict[str, Glossary]:
        """Learned with no reference and no acronym list."""
        learn, texts = self._cross_validation.learn, self._aviation.abbreviated
        return {name: learn(texts, with_model=with_model) for name, with_model in INSTALLS.items()}

    @cached_property
    def _orders(self) -> list[dict]:
        return corpora.rows(self._data, "maintnorm/orders")

    @cached_property
    def _orders_without_reference(self) -> dict[str, Glossary]:
        """By the shipped trees, which have seen no work order."""
        texts, glossaries = [" ".join(order["tokens"]) for order in self._orders], {}
        for name, with_model in INSTALLS.items():
            stats = CorpusStatistics(texts, [], DEFAULTS.max_words)
            scored = rank(stats, self._training.model if with_model else None)
            glossaries[name] = build_glossary(stats, *scored, (), (), DEFAULTS)
        return glossaries

    @cached_property
    def _glossary(self) -> Glossary:
        aviation = self._aviation
        return self._cross_validation.learn(
            aviation.abbreviated, aviation.reference, aviation.acronyms
        )

    def _figures(self, glossary: Glossary, texts: list[str] | None = None) -> list[str]:
        aviation = self._aviation
        judged = texts or aviation.abbreviated
        return figures(measure(glossary, judged, aviation.gold, aviation.leave_alone))

    def asrs(self) -> None:
        aviation = self._aviation
        stats = CorpusStatistics(aviation.abbreviated, aviation.reference, DEFAULTS.max_words)
        rules = self._cross_validation.by_rules(stats, aviation.acronyms)
        corpora.print_table(
            ["Method", *FIGURES, "The paper's type P / R"],
            [
                ["Most frequent candidate", *self._figures(most_frequent(stats)), ""],
                *([f"Rule {n}", *self._figures(rules[n]), PAPER[n]] for n in rules),
                ["Ranker", *self._figures(self._glossary), ""],
            ],
        )

    def references(self) -> None:
        aviation = self._aviation
        short, both = aviation.abbreviated, aviation.abbreviated + aviation.plain
        pairings = {
            "NTSB and plain ASRS": (short, aviation.reference),
            "NTSB alone": (short, aviation.ntsb),
            "150 plain ASRS reports": (short, random.Random(1).sample(aviation.plain, 150)),
            "One corpus as both: abbreviated and plain ASRS together": (both, both),
            "One corpus as both: abbreviated ASRS alone": (short, short),
            "Reuters": (short, texts_of(self._data, "reuters21578/train")),
        }
        body = []
        for name, pairing in pairings.items():
            learned = self._cross_validation.learn(*pairing, aviation.acronyms)
            approved = live_from(learned, DEFAULTS.confidence)
            status = "suggested" if learned.notice else "live"
            body.append([name, status, *self._figures(approved)[:2]])
        corpora.print_table(["Reference", "Entries", *FIGURES[:2]], body)

    def unreferenced(self) -> None:
        orders, body = self._orders, []
        for name, learned in self._without_reference.items():
            unseen = self._orders_without_reference[name]
            aviation, mining = (live_from(g, DEFAULTS.confidence) for g in (learned, unseen))
            body.append([name, *self._figures(aviation), *by_aligned_tokens(mining, orders)])
        corpora.print_table(["No reference", *FIGURES, "MaintNorm token P / R", "Strict P"], body)

    def approval(self) -> None:
        stops, body = (0, 25, 50, 100), []
        for name, learned in self._without_reference.items():
            steps = list(glossary_review.answered(learned, self._aviation, stops))
            rest = [live_from(step, DEFAULTS.confidence) for step in steps]
            for live, glossaries in {"Answers only": steps, "And the confident rest": rest}.items():
                body.append([name, live, *(self._figures(each)[1] for each in glossaries)])
        corpora.print_table(["Token P / R", "Live", *(f"{n} answers" for n in stops)], body)

    def reliability(self) -> None:
        normalised = defaultdict(Counter)
        for order in self._orders:
            for token, gold in zip(order["tokens"], order["gold"], strict=True):
                normalised[token.lower()][gold.lower()] += 1
        mining = {token: [golds.most_common(1)[0][0]] for token, golds in normalised.items()}
        fields = [
            ("MaintNorm", self._orders_without_reference, mining),
            ("ASRS", self._without_reference, self._aviation.answers),
            ("ASRS", {"With a reference": self._glossary}, self._aviation.answers),
        ]
        corpora.print_table(
            ["Text", "Learned", *(f"{low} to {high}" for low, high in glossary_review.BINS)],
            (
                [field, name, *glossary_review.reliability(glossary, answers)]
                for field, glossaries, answers in fields
                for name, glossary in glossaries.items()
            ),
        )

    def stream(self) -> None:
        aviation = self._aviation
        shuffled = random.Random(1).sample(aviation.abbreviated, len(aviation.abbreviated))
        body = []
        for order, feed in {"File": aviation.abbreviated, "Shuffled": shuffled}.items():
            glossary = Glossary()
            for size in (20, 100, 500):
                learned = self._cross_validation.learn(
                    feed[:size], aviation.reference, aviation.acronyms
                )
                glossary = merge(glossary, learned, replace=False)
                seen = self._figures(glossary, feed[:size])
                body.append([order, size, *seen[:2], *self._figures(glossary, feed[size:])[:2]])
        sides = [f"{side}: {name}" for side in ("So far", "The rest") for name in FIGURES[:2]]
        corpora.print_table(["Order", "Documents", *sides], body)

    def senses(self) -> None:
        plain = self._aviation.plain
        reference = plain[1::2] + self._aviation.ntsb
        shorts = ambiguity.ambiguous_forms(plain[::2])
        cuts = [ambiguity.cut(text, shorts) for text in plain[::2]]
        texts = [text for text, _ in cuts]
        total = sum(len(answers) for _, answers in cuts)
        body = [
            [
                "The commonest sense",
                f"{ambiguity.commonest_sense(cuts, shorts) / total:.1%}",
                "100%",
            ]
        ]
        for name, glossary in {
            "Context, the two senses given": ambiguity.with_senses_given(texts, reference, shorts),
            "Context, the senses learned too": self._cross_validation.learn(texts, reference),
        }.items():
            right, expanded = ambiguity.count_right(glossary, cuts)
            body.append([name, f"{right / expanded:.1%}", f"{expanded / total:.0%}"])
        title = f"{len(shorts) // 2} forms, {total:,} occurrences"
        corpora.print_table([title, "Right, of those expanded", "Expanded"], body)

    def maintnorm(self) -> None:
        orders = self._orders
        texts = [" ".join(order["tokens"]) for order in orders]
        reference = texts_of(self._data, "maintnorm/reference")
        stats = CorpusStatistics(texts, reference, DEFAULTS.max_words)
        glossaries = {"Most frequent candidate": most_frequent(stats)} | {
            method: learn_glossary(texts, reference, [], [], AbbreviationSettings(method=method))
            for method in ("rule1", "rule3", "ranker")
        }
        corpora.print_table(
            ["MaintNorm", "Token P / R", "P if only plain words can be right"],
            ([name, *by_aligned_tokens(glossary, orders)] for name, glossary in glossaries.items()),
        )

    def harm(self) -> None:
        stories = [*map(corpora.document, corpora.rows(self._data, "reuters21578/test"))]
        texts, reference = (
            [f"{story.title}\n{story.text}" for story in stories],
            self._aviation.reference,
        )
        glossaries = {
            "Learned from them, with no reference": self._cross_validation.learn(texts),
            "Learned from them, with the aviation reference": learn_glossary(
                texts, reference, [], [], DEFAULTS
            ),
            "The aviation glossary": self._glossary,
        }
        body = []
        for name, glossary in glossaries.items():
            found = [expansions for _, expansions in map(Expander(glossary).expand, stories)]
            counts = Counter(f"{e.short} {e.long}" for expansions in found for e in expansions)
            commonest = ", ".join(f"{pair} ({count})" for pair, count in counts.most_common(8))
            body.append([name, sum(map(bool, found)), counts.total(), commonest])
        title = f"Glossary for {len(stories):,} Reuters stories"
        corpora.print_table([title, "Stories changed", "Expansions", "Commonest"], body)

    def gain(self) -> None:
        plain, short = (
            corpora.rows(self._data, f"aviation/asrs_{n}") for n in ("plain", "abbreviated")
        )
        aviation = self._aviation
        # The plain reports are tested on in one direction, so they are in no reference here.
        referenced = self._cross_validation.learn(aviation.abbreviated, aviation.ntsb)
        glossaries = {"None": Glossary(), "NTSB as the reference": referenced} | {
            f"No reference: {name}": live_from(learned, DEFAULTS.confidence)
            for name, learned in self._without_reference.items()
        }
        corpora.print_table(
            ["Glossary", "Plain to abbreviated: macro / micro-F1", "Abbreviated to plain"],
            (
                [n, transfer(g, plain, short), transfer(g, short, plain)]
                for n, g in glossaries.items()
            ),
        )

    def cost(self) -> None:
        body = []
        for name, work in {
            "TF-IDF + LinearSVC on Reuters": fit_peer,
            "The glossary": learn,
        }.items():
            runs = []
            for _ in range(3):
                # A spawned process would report this one's peak memory as its own.
                with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as fresh:
                    runs.append(fresh.submit(work, self._data).result())
            body.append((name, *sorted(runs)[1]))
        corpora.print_table(
            ["Learning, median of 3", "CPU seconds", "Ratio", "Peak MB"],
            ([name, f"{cpu:.1f}", f"{cpu / body[0][1]:.2f}", peak] for name, cpu, peak in body),
        )


def transfer(glossary: Glossary, train: list[dict], test: list[dict]) -> str:
    """Macro- and micro-F1 on one style of report, after learning from the other."""
    from sklearn.metrics import f1_score

    model = Model(Settings(teacher={"encoder": "none"}))
    model.import_glossary(export_csv(glossary))
    model.learn(train)
    names = sorted({name for row in train for name in row["labels"]})
    expected, found = (
        [[name in row["labels"] for name in names] for row in rows]
        for rows in (test, model.score_many({"text": row["text"]} for row in test))
    )
    f1 = (f1_score(expected, found, average=a, zero_division=0) for a in ("macro", "micro"))
    return " / ".join(f"{value:.3f}" for value in f1)


def most_frequent(stats: CorpusStatistics) -> Glossary:
    """Each unknown word becomes the commonest longer word of the reference with its letters."""
    words, counts = stats.words, stats.in_reference
    known = [
        word for word in (-counts).argsort(kind="stable") if counts[word] and stats.is_word[word]
    ]
    index = LetterIndex(stats.words, known, by_first_letter=True)
    return Glossary(
        entries={
            words[short]: Entry(words[short], words[long])
            for short in possible_short_forms(stats)
            if not stats.is_word[short]
            for long in index.containing(words[short], len(words[short]), 1)
        }
    )


def by_aligned_tokens(glossary: Glossary, orders: list[dict]) -> list[str]:
    """Recall is over the words whose gold is one longer word; precision over all that changed."""
    expander, counts = Expander(glossary), Counter()
    for order in orders:
        text, end = " ".join(order["tokens"]), -1
        expansions = expander.expand(Document("", text))[1]
        for token, gold in zip(order["tokens"], map(str.lower, order["gold"]), strict=True):
            start, end = end + 1, end + 1 + len(token)
            inside = [e for e in expansions if start <= e.start < end]
            for expansion in reversed(inside):
                token = (
                    token[: expansion.start - start]
                    + expansion.long
                    + token[expansion.end - start :]
                )
            written = text[start:end].lower()
            is_short = (written + gold).isalpha() and len(gold) > len(written)
            is_short = is_short and has_in_order(gold, written.replace("x", ""))
            right = bool(inside) and token.lower() == gold
            counts.update(
                short=is_short, changed=bool(inside), right=right, found=right and is_short
            )
    precision, strict = (
        100 * counts[name] / max(counts["changed"], 1) for name in ("right", "found")
    )
    return [f"{precision:.1f} / {100 * counts['found'] / counts['short']:.1f}", f"{strict:.1f}"]


def learn(data: Path) -> tuple[float, int]:
    aviation = Aviation(data)
    start = time.process_time()
    learn_glossary(aviation.abbreviated, aviation.reference, [*aviation.acronyms], [], DEFAULTS)
    return time.process_time() - start, peak_megabytes()


def fit_peer(data: Path) -> tuple[float, int]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.preprocessing import MultiLabelBinarizer
    from sklearn.svm import LinearSVC

    train, test = (corpora.rows(data, f"reuters21578/{name}") for name in ("train", "test"))
    labels = set.intersection(
        *({n for row in rows for n in row["labels"]} for rows in (train, test))
    )
    answers = MultiLabelBinarizer().fit_transform(labels.intersection(r["labels"]) for r in train)
    texts = [f"{row.get('title', '')} {row.get('text', '')}" for row in train]
    start = time.process_time()
    vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    OneVsRestClassifier(LinearSVC()).fit(vectors, answers)
    return time.process_time() - start, peak_megabytes()


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def main() -> None:
    tables = [name for name in vars(Benchmark) if not name.startswith("_")]
    parser = corpora.parser(__doc__)
    parser.add_argument(
        "--cache", type=Path, help="a folder for each fold's trees and the model's outputs"
    )
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(tables)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables).difference(tables):
        parser.error(f"there is no table {unknown.pop()}")
    benchmark = Benchmark(arguments.data, arguments.cache)
    for table in arguments.tables or tables:
        getattr(benchmark, table)()


if __name__ == "__main__":
    main()
