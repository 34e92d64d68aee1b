"""A seeded search for the input that costs each stage the most for its size.

An input is an opening and then a short pattern, repeated. A counter in the pattern makes every
repeat differ, which defeats caches. The search tries random patterns and mutates the costliest.
Each finalist is then timed at two sizes: where cost is linear, the cost of a byte does not grow.
"""

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count

from streamer.abbreviations.expander import Expander
from streamer.cli.connection import read_snapshot
from streamer.errors import BadInput
from streamer.formats.cleaning.steps import clean_text
from streamer.formats.files.label_cells import split_names, structure_in
from streamer.induction.examples.index import Index
from streamer.rules.syntax import parse_rule
from streamer.scoring.scorer import Scorer
from streamer.settings import load_settings
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.example import Example
from tools import corpora
from tools.benchmarks.speed.bench import Bench
from tools.benchmarks.speed.timing import Row, cpu_seconds

SEED, TRIES, FINALISTS = 0, 120, 2
SEARCH_BYTES, SMALL_BYTES, LARGE_BYTES = 3000, 20_000, 160_000
NUMBER, LETTERS, IDEOGRAPH = "<number>", "<letters>", "<ideograph>"
PIECES = [
    *(NUMBER, LETTERS, IDEOGRAPH, " ", " ", " ", "ACFT", "ALT", "L", "a", "ing", "1", ".net"),
    *"\n\t\r\0./-_'\"`:;,=@#&+()[]{}<>\\|*éßİ\u0301\u0316\u00ad\u200b\u0640ﷺ℀한ᄀ東ก🙂",
    *(" OR ", " AND ", "<b>", "</b>", "<table>", "<a href=", "<!--", "&amp;", "> ", "-- \n"),
    *("On ", " wrote:", "From: ", "http://"),
]

Pattern = tuple[str, ...]
"""The opening, and then the pieces that repeat."""
Stage = Callable[[str], Callable[[], object]]
"""Prepares the work on a text, with cold caches."""


def rows(bench: Bench) -> Iterator[Row]:
    reports = corpora.rows(bench.data, "aviation/asrs_abbreviated")
    ordinary = "\n".join(row["text"] for row in reports)[:LARGE_BYTES]
    for name, stage in _stages(bench).items():
        finalists = _search(stage, random.Random(SEED))
        large = {each: _cost(stage, _text(each, LARGE_BYTES)) for each in finalists}
        worst = max(large, key=large.__getitem__)
        work, unit = f"{name}: the costliest found", "CPU µs a byte"
        usual = [_cost(stage, ordinary) for _ in range(3)]
        peer = "Abbreviated reports" if name not in ("Rules", "Label cells") else ""
        yield Row(
            work,
            unit,
            [large[worst]],
            peer,
            usual if peer else (),
            "0.01" if peer else "",
            is_cost=True,
        )
        small = [_cost(stage, _text(worst, SMALL_BYTES)) for _ in range(3)]
        shown = ascii(f"{worst[0]}, then {''.join(worst[1:])}").replace("|", "\\|")
        yield Row(f"`{shown}`", unit, [large[worst]], "An eighth of its size", small, "1", True)


def _stages(bench: Bench) -> dict[str, Stage]:
    settings = load_settings(data_dir=bench.learned())
    snapshot = read_snapshot(settings)
    warm = Scorer(snapshot.profiles.values(), snapshot.glossary, settings.scoring)

    def scorer() -> Scorer:  # A copy of the entries makes it start a new cache.
        glossary = replace(snapshot.glossary, entries=dict(snapshot.glossary.entries))
        return Scorer(warm.profiles, glossary, settings.scoring, warm)

    def learn(text: str) -> None:
        document = Document("d", text)
        expanded = Expander(snapshot.glossary).expand(document)[0]
        Index().add([Example(document, expanded, Answers(), 0)])

    return {
        "Scoring": lambda text: partial(scorer().encode, [Document("d", text)]),
        "Explaining": lambda text: partial(scorer().explain, Document("d", text)),
        "Terms for learning": lambda text: partial(learn, text),
        "Cleaning": lambda text: partial(clean_text, text, ("html", "quotes", "signature")),
        "Rules": lambda text: partial(parse_rule, text),
        "Label cells": lambda text: lambda: structure_in(text) or split_names(text, None),
    }


def _search(stage: Stage, rng: random.Random) -> list[Pattern]:
    costs: dict[Pattern, float] = {("ACFT a", "\u0301", "\u0316"): 0.0, ("", "x"): 0.0}
    costs = {pattern: _cost(stage, _text(pattern, SEARCH_BYTES)) for pattern in costs}
    for turn in range(TRIES):
        pattern = rng.choices(PIECES, k=rng.randint(2, 5))
        if turn > TRIES // 2:
            parent = rng.choice(sorted(costs, key=costs.__getitem__)[-5:])
            at = rng.randrange(len(parent) + 1)
            pattern = [*parent[:at], pattern[0], *parent[at + rng.randrange(2) :]]
        costs[tuple(pattern)] = _cost(stage, _text(tuple(pattern), SEARCH_BYTES))
    return sorted(costs, key=costs.__getitem__)[-FINALISTS:]


def _text(pattern: Pattern, size: int) -> str:
    parts, written = [pattern[0]], 0
    for number in count():
        letters = "".join(chr(97 + number // 26**place % 26) for place in range(4))
        counters = {NUMBER: str(number), LETTERS: letters, IDEOGRAPH: chr(0x4E00 + number % 20_000)}
        parts.append("".join(counters.get(piece, piece) for piece in pattern[1:]))
        if (written := written + len(parts[-1].encode())) >= size:
            break
    return "".join(parts)


def _cost(stage: Stage, text: str) -> float:
    """CPU microseconds a byte. Refusing the text counts as an answer."""
    work = stage(text)

    def attempt() -> None:
        with suppress(BadInput):
            work()

    return 1e6 * cpu_seconds(attempt) / len(text.encode())
