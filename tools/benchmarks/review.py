"""A profile starts from three keywords, and gets 30 answers from its review queue.

The answers are the corpus's labels. F1 is taken on documents that the queue never saw. The
keywords are model-written, and were fixed before the first run.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from streamer import Model, Settings
from streamer.abbreviations.glossary import Glossary
from streamer.labels.review import Candidate, CandidatePool
from streamer.rules.export_file import import_profiles
from streamer.settings.http import HttpSettings
from tools import corpora
from tools.benchmarks.labelled import Rows

ANSWERS = 30
_REUTERS = "reuters21578"
_AIRSPACE, _INCURSION = "airspace, class b, restricted area", "incursion, hold short, hold line"
# Of Reuters and the aviation reports, every label that 1 to 5% of the documents have.
KEYWORDS = {
    _REUTERS: {
        "grain": "grain, wheat, harvest",
        "crude": "crude, barrel, opec",
        "trade": "trade deficit, tariff, protectionism",
        "interest": "interest rate, prime rate, discount rate",
        "wheat": "wheat, flour, durum",
        "ship": "ship, port, vessel",
        "corn": "corn, maize, feed grain",
        "money-supply": "money supply, m1, reserves",
        "dlr": "dollar, yen, currency",
        "sugar": "sugar, cane, beet",
        "oilseed": "oilseed, soybean, rapeseed",
        "coffee": "coffee, arabica, robusta",
        "gnp": "gnp, gdp, economic growth",
    },
    "mine_injuries": {
        "back (muscles/spine/s-cord/tailbone)": "lower back, spine, lumbar",
        "eye(s) optic nerve/vison": "eye, vision, eyelid",
        "ankle": "ankle, sprained, rolled",
        "hand (not wrist or fingers)": "hand, palm, knuckle",
    },
    "ohsumed": {
        "C04": "cancer, tumor, carcinoma",
        "C14": "heart, cardiac, coronary",
        "C08": "lung, pulmonary, asthma",
        "C12": "kidney, renal, bladder",
    },
    "banking77": {
        "card_arrival": "card arrive, not received my card, track",
        "exchange_rate": "exchange rate, rates, conversion",
        "pending_top_up": "top up pending, top up go through, still pending",
        "lost_or_stolen_card": "lost my card, stolen, missing card",
    },
    "aviation/asrs_abbreviated": {
        "track": "off course, wrong hdg, wrong turn",
        "airspace": _AIRSPACE,
        "incursion": _INCURSION,
    },
    "aviation/asrs_plain": {
        "ground_event": "tug, wingtip, struck",
        "airspace": _AIRSPACE,
        "incursion": _INCURSION,
        "speed": "overspeed, airspeed, speed restriction",
        "excursion": "excursion, off the runway, grass",
    },
}


@dataclass(frozen=True)
class Result:
    positives: int
    keywords_f1: float
    learned_f1: float


def split(data: Path, corpus: str, tuning: bool, rng: random.Random) -> tuple[Rows, Rows]:
    """The feed and the test documents. `tuning` divides the feed again, and leaves those unread."""
    if "/" not in corpus:
        feed, test = (corpora.rows(data, f"{corpus}/{part}") for part in ("train", "test"))
    else:
        rows = corpora.rows(data, corpus)
        random.Random(0).shuffle(rows)
        feed, test = rows[len(rows) // 3 :], rows[: len(rows) // 3]
    if tuning:
        rng.shuffle(feed)
        feed, test = feed[len(feed) // 3 :], feed[: len(feed) // 3]
    return feed, test


def _message(row: dict) -> dict:
    return {key: row[key] for key in ("id", "title", "text") if key in row}


def f1(model: Model, name: str, test: Rows) -> float:
    matched = [name in score["labels"] for score in model.score_many(map(_message, test))]
    truth = [name in row["labels"] for row in test]
    return 2 * sum(map(min, matched, truth)) / max(1, sum(matched) + sum(truth))


def review(model: Model, name: str, feed: Rows, batch: int, rng: random.Random) -> Iterator[bool]:
    """Answer as the console asks, and learn after each `batch` of answers."""
    rows, limits = {row["id"]: row for row in feed}, HttpSettings()
    candidates = [Candidate(corpora.document(row)) for row in feed]
    pool = CandidatePool(limits.recent_scores, limits.recent_scores_bytes, rng)
    for start in range(0, ANSWERS, batch):
        [profile] = import_profiles(model.export_rules())
        if pool.use(profile, Glossary()):
            pool.add(candidates)
        queue, labels = pool.queue(5 * batch), []
        for number in range(start + 1, min(start + batch, ANSWERS) + 1):
            at_random = number % pool.random_every == 0
            item = next((each for each in queue if (each[1] == "random") == at_random), queue[0])
            queue.remove(item)
            row = rows[item[0].document.id]
            pool.mark_answered([row["id"]])
            labels.append({**_message(row), "profile": name, "match": name in row["labels"]})
            yield name in row["labels"]
        model.learn(labels)


def run(name: str, keywords: str, feed: Rows, test: Rows, batch: int, seed: int) -> Result:
    model = Model(Settings(teacher={"encoder": ""}))  # The word teacher, as in the default install.
    model.create_profile(name, keywords.split(", "))
    keywords_f1 = f1(model, name, test)
    model.learn([], unlabelled=map(_message, feed))
    positives = sum(review(model, name, feed, batch, random.Random(seed)))
    return Result(positives, keywords_f1, f1(model, name, test))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument(
        "--batch", type=int, default=5, help="answers between two rounds of learning"
    )
    parser.add_argument("--tuning", action="store_true", help="measure on a part of the feed")
    parser.add_argument("--only", default="", help="only profiles whose CORPUS/NAME holds this")
    options = parser.parse_args(arguments)
    totals: list[tuple[float, float, float]] = []

    def table() -> Iterator[list[object]]:
        for corpus, profiles in KEYWORDS.items():
            feed, test = split(options.data, corpus, options.tuning, random.Random(0))
            for name, keywords in profiles.items():
                if options.only not in f"{corpus}/{name}":
                    continue
                runs = [
                    run(name, keywords, feed, test, options.batch, s) for s in range(options.seeds)
                ]
                found = mean(r.positives for r in runs)
                before, after = runs[0].keywords_f1, mean(r.learned_f1 for r in runs)
                totals.append((found, before, after))
                share = mean(name in row["labels"] for row in feed)
                yield [
                    corpus.split("/")[-1],
                    name,
                    f"{share:.1%}",
                    f"{found:.3g}",
                    f"{before:.3f}",
                    f"{after:.3f}",
                ]

    header = ["Corpus", "Profile", "Share", f"Positives in {ANSWERS}", "F1, keywords", "F1, after"]
    corpora.print_table(header, table())
    found, before, after = zip(*totals, strict=True)
    print(f"10+ positives: {sum(n >= 10 for n in found)} of {len(found)} (mean {mean(found):.1f})")
    gains = [new - old for old, new in zip(before, after, strict=True)]
    print(f"Mean F1: {mean(before):.3f} from keywords, {mean(after):.3f} after the answers")
    print(f"Down by over .03: {sum(gain < -0.03 for gain in gains)}; the worst {min(gains):+.3f}")


if __name__ == "__main__":
    main()
