"""Whether intervals and promised precisions hold under four ways of labelling, and how well
suspect labels are found. The corpora's labels stand in for people's answers."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

from streamer import Model, Settings
from streamer.abbreviations.glossary import Glossary
from streamer.evaluation.quality import figures
from streamer.labels.review import Candidate, CandidatePool
from streamer.rules.export_file import import_profiles
from streamer.values.draw import Draw, Graded
from tools import corpora
from tools.benchmarks.labelled import Rows

CORPORA = ("banking77", "mine_injuries", "trec", "thucnews")
WAYS = ("at random", "by review", "errors and unsure", "three of many")
PRECISION = 0.9
_FEED = 1200
_DOCUMENTS = 4000
_AUDIT, _GROUP_AUDIT = 45, 150
_NOISE, _NOISY_LABELS, _SUSPECTS = 0.15, 1500, 150

Results = defaultdict[str, list[float]]


def _model() -> Model:
    return Model(Settings(teacher={"encoder": "none"}))


def _message(row: dict[str, Any]) -> dict[str, Any]:
    return {key: row[key] for key in ("id", "title", "text") if key in row}


class Run:
    """A group of three of a corpus's subjects, on a feed of which a tenth or more is others."""

    def __init__(self, rows: Rows, way: str, seed: int) -> None:
        rng = self.rng = random.Random(seed)
        rows = rng.sample(rows, len(rows))
        common = [name for name, _ in Counter(row["labels"][0] for row in rows).most_common(8)]
        self.names = sorted(rng.sample(common, 3))
        if way != "three of many":
            inside = [row for row in rows if row["labels"][0] in self.names]
            outside = [row for row in rows if row["labels"][0] not in self.names]
            rows = inside + outside[: len(inside) // 9]
            rng.shuffle(rows)
        self.rows = {row["id"]: row for row in rows}
        self.population = [_message(row) for row in rows[:_DOCUMENTS]]
        self.feed = self.population[:_FEED]
        self.labelled: set[str] = set()
        self.model = _model()
        self.model.learn([], self.feed)
        self._label(way, rows[::-1])
        self.model.set_group("queue", self.names, precision=PRECISION)

    def _label(self, way: str, rows: Rows) -> None:
        if way == "at random":
            self.learn(self.answer(row["id"]) for row in self.feed[:300])
            return
        each = {"by review": 5, "errors and unsure": 15, "three of many": 80}[way]
        members = ([row["id"] for row in rows if name in row["labels"]] for name in self.names)
        self.learn(self.answer(id) for ids in members for id in ids[:each])
        for _ in range(2):
            if way == "by review":
                self.learn(self._reviewed())
            elif way == "errors and unsure":
                self.learn(self._corrected())

    def _reviewed(self) -> Iterator[dict[str, Any]]:
        for profile in import_profiles(self.model.export_rules()):
            pool = CandidatePool(_FEED, 10**8, self.rng)
            pool.use(profile, Glossary())
            pool.add(Candidate(corpora.document(row)) for row in self._unlabelled_feed())
            for candidate, _ in pool.queue(20):
                row = self.rows[candidate.document.id]
                yield _message(row) | {
                    "profile": profile.name,
                    "match": profile.name in row["labels"],
                }

    def _corrected(self) -> Iterator[dict[str, Any]]:
        for score in self.model.score_many(self._unlabelled_feed()[:200]):
            if not score["labels"] or score["labels"] != self.answer(score["id"])["labels"]:
                yield self.answer(score["id"])

    def _unlabelled_feed(self) -> Rows:
        return [row for row in self.feed if row["id"] not in self.labelled]

    def answer(self, id: str) -> dict[str, Any]:
        row = self.rows[id]
        return _message(row) | {"labels": [name for name in row["labels"] if name in self.names]}

    def learn(self, labels: Iterator[dict[str, Any]]) -> None:
        listed = list(labels)
        self.labelled.update(label["id"] for label in listed)
        self.model.learn(listed)

    def truth(self, profile: str | None = None) -> dict[str, float | None]:
        """Of a member or the group, on all the documents that have no label."""
        rest = [row for row in self.population if row["id"] not in self.labelled]
        chosen = right = belonging = 0
        for score in self.model.score_many(rest):
            names = self.answer(score["id"])["labels"]
            name = score["choices"]["queue"]["profile"]
            if profile:
                name = profile if profile in score["labels"] else None
            chosen, right = chosen + (name is not None), right + (name in names)
            belonging += profile in names if profile else bool(names)
        precision = right / chosen if chosen else None
        return {"precision": precision, "recall": right / belonging, "routed": chosen / len(rest)}

    def audit(self, profile: str | None, limit: int) -> list[dict[str, Any]]:
        subject = {"profile": profile} if profile else {"group": "queue"}
        return self.model.audit(self.feed, **subject, limit=limit, seed=self.rng.getrandbits(32))


def check_intervals(run: Run, results: Results) -> None:
    """One audit of each member and of the group. Its answers are not learned."""
    for profile in (*run.names, None):
        truth, graded = run.truth(profile), []
        for item in run.audit(profile, _AUDIT):
            draw, names = (
                Draw.from_token(item["audit"]),
                run.answer(item["document"]["id"])["labels"],
            )
            belongs = profile in names if profile else bool(names)
            graded.append(Graded(draw, draw.chosen in names, belongs))
        for measure, figure in figures(graded).items():
            if figure and truth["precision"] is not None:
                results[measure].append(figure["low"] <= truth[measure] <= figure["high"])
                results[f"{measure} width"].append((figure["high"] - figure["low"]) / 2)


def check_promise(run: Run, stage: str, results: Results) -> None:
    truth, group = run.truth(), run.model.groups()["queue"]
    results[f"{stage} kept"].append(group["kept"])
    results[f"{stage} routed"].append(truth["routed"])
    if truth["precision"] is not None:
        results[f"{stage} met"].append(truth["precision"] >= PRECISION - 0.03)
        if group["kept"]:
            held_out = group["held_out"]
            results["kept and met"].append(truth["precision"] >= PRECISION - 0.03)
            results["held out"].append(held_out["low"] <= truth["precision"] <= held_out["high"])


def measure(rows: Rows, unrelated: Rows, way: str, seed: int, results: Results) -> None:
    run = Run(rows, way, seed)
    check_promise(run, "before", results)
    check_intervals(run, results)
    items = run.audit(None, _GROUP_AUDIT)
    run.learn(run.answer(item["document"]["id"]) | {"audit": item["audit"]} for item in items)
    check_promise(run, "after", results)
    if run.model.groups()["queue"]["threshold"] < 1:
        scores = run.model.score_many(row["text"] for row in unrelated)
        results["unsure"].append(fmean(not s["choices"]["queue"]["profile"] for s in scores))


def suspects(data: Path, corpus: str) -> float:
    """The share of the first suspects that are wrong, when some labels are another document's."""
    rng, rows = random.Random(0), corpora.rows(data, f"{corpus}/train")[:_NOISY_LABELS]
    wrong = {row["id"] for row in rng.sample(rows, round(_NOISE * len(rows)))}

    def noisy(row: dict[str, Any]) -> dict[str, Any]:
        others = [each["labels"] for each in rows if each["labels"] != row["labels"]]
        return row | {"labels": rng.choice(others)}

    model = _model()
    model.learn(noisy(row) if row["id"] in wrong else row for row in rows)
    return fmean(label["id"] in wrong for label in model.suspects(limit=_SUSPECTS))


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--suspects", action="store_true", help="measure only suspect labels")
    options = parser.parse_args()
    if options.suspects:
        found = ([corpus, f"{suspects(options.data, corpus):.2f}"] for corpus in CORPORA)
        corpora.print_table(["Corpus", f"Wrong among the first {_SUSPECTS}"], found)
        return
    # The method was chosen with the seeds 0 to 2.
    seeds, unrelated = range(3, 3 + options.seeds), corpora.rows(options.data, "sst2/test")[:500]
    by_way: dict[str, Results] = {way: defaultdict(list) for way in WAYS}
    for seed, corpus in product(seeds, CORPORA):
        parts = (corpora.rows(options.data, f"{corpus}/{part}") for part in ("train", "test"))
        rows = [row for part in parts for row in part]
        for way in WAYS:
            measure(rows, unrelated, way, seed, by_way[way])

    def count(values: list[float]) -> str:
        return f"{sum(values):.0f} of {len(values)}"

    def mean(values: list[float]) -> str:
        return f"{fmean(values):.2f}" if values else "-"

    lines = [
        ("Audit's precision covers the truth", "precision", count),
        ("Its half-width", "precision width", mean),
        ("Audit's recall covers the truth", "recall", count),
        ("Its half-width", "recall width", mean),
        ("Claims the precision", "before kept", count),
        ("Meets it, where it routes", "before met", count),
        ("Share routed", "before routed", mean),
        ("After the audit: claims it", "after kept", count),
        ("Meets it, where it routes", "after met", count),
        ("Share routed", "after routed", mean),
        ("Claims that are met", "kept and met", count),
        ("Claims whose interval covers the truth", "held out", count),
        ("Unrelated texts unsure, where it routes", "unsure", mean),
    ]
    table = ([title, *(show(by_way[way][key]) for way in WAYS)] for title, key, show in lines)
    corpora.print_table(["", *(way.capitalize() for way in WAYS)], table)


if __name__ == "__main__":
    main()
