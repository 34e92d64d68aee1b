"""The compiled kernel equals the plain one, and is what an installation gets."""

import math
import random
import string
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from streamer.abbreviations.glossary import Entry, Glossary, Sense, Usage
from streamer.abbreviations.lexicon import english
from streamer.abbreviations.tokens import is_one_token
from streamer.induction.examples.index import Index
from streamer.rules.syntax import parse_rule
from streamer.scoring import compiled_model
from streamer.scoring.native import callbacks, kernel, library
from streamer.text.analyser import ENGLISH, Analyser, DocumentTerms
from streamer.text.words import PAUSE
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.evidence import WordEvidence
from streamer.values.example import Example
from streamer.values.profile import Profile, Rule
from tests.scoring.samples import GLOSSARY, profile, random_evidence, scorer

SENSES = (
    Sense("alternate", -0.5, {"bird": 2.0, "runway": 0.3}, {"0": -1.0, ".": 1.5}),
    Sense("", -3.0, after={"a": 6.0}),
)
ENTRIES = [
    Entry("ALT", "altitude", confidence=0.97, usage=Usage(senses=SENSES)),
    Entry("L", "left", confidence=0.9, usage=Usage(("L",), ("bird", "0"), SENSES)),
    Entry("MIN", "minute", usage=Usage(neighbours=("0",), senses=SENSES[:1])),
    *(
        Entry(short, long, source="person")
        for short, long in {
            "R&D": "research and development",
            "w/": "with",
            "e.g.": 'for "example"',
            "E-STOP": "emergency stop",
            "IT": "information technology",
            "VM": "virtual machine",
            "NET": "C++ nétwork",
        }.items()
    ),
]
RICH = Glossary(1, {**GLOSSARY.entries, **{entry.short.lower(): entry for entry in ENTRIES}})
WORDS = [
    *(entry.short for entry in RICH.entries.values()),
    *[
        "bird",
        "Birds",
        "a",
        "a",
        "runway",
        "alt",
        "Smith",
        "27",
        "1234567890123",
        "VMs",
        "it",
        "net",
        ".NET",
        "C++",
        "c",
        "c#",
        "AT&T",
        "s",
    ],
    *("abcdefghijkl", "abcdefghijklm", "ing" * 14, "z" * 70, "Häuser", "haus", "re\u00adfund"),
    *("東京", "🙂", "\ud800", "a\u0301", "٢٧", "，", "กินยา", "환불을"),
]
CUES = [
    *("no", "no", "not", "didn't", "without", "and", "or", "but", "not seen", "not only"),
    *("was absent", "no change", "kein", "nicht", "ausgeschlossen", "und"),
]
GAPS = [*" " * 12, "", ". ", ", ", *"\n\t\r\0\x1c\xa0./-'+#&(", " " * 59, *",;—…", " - "]
ANALYSERS = [ENGLISH, ENGLISH, Analyser("german"), Analyser("english", 1)]


def documents(rng, count):
    def text(size):
        words = WORDS if rng.random() < 0.3 else [word for word in WORDS if word.isascii()]
        words = words + CUES * rng.randrange(3)
        written = "".join(rng.choice(words) + rng.choice(GAPS) for _ in range(size))
        return written.upper() if rng.random() < 0.2 else written

    def fields():
        return tuple(rng.sample([("n", 3.0), ("n", 140.0), ("plan", "Gold")], rng.randrange(3)))

    return [
        Document(str(n), text(rng.randrange(20)), text(n % 3), fields=fields())
        for n in range(count)
    ]


def rules(rng, analyser, sources, count):
    """Conditions of every kind, mostly of words that follow one another in the sources."""

    def term():
        words = [w for w in analyser.words(rng.choice(sources).text) if w != PAUSE] or ["runway"]
        start = rng.randrange(len(words))
        word, phrase = words[start], " ".join(words[start : start + rng.randint(1, 4)])
        other, part = rng.choice(words), word[:3] if word.isalpha() and word.isascii() else "run"
        pattern = rng.choice([f"{part}*", f"*{part}*", "r?nway", "brid~", "*user", "1*"])
        return rng.choice(
            [
                *(f'{scope} "{phrase}"' for scope in ("NEGATED", "AFFIRMED")),
                rng.choice([f'NEGATED "{word}"', f"AFFIRMED {pattern}", "HAS PATH"]),
                f'"{phrase}" NEAR/{rng.randrange(4)} "{other}"',
                rng.choice([pattern, f"{pattern} TWICE", f"{pattern} IN TITLE", f'"{word} * a*"']),
                *[f'"{phrase}"'] * 5,
                *(f'"{word}" TWICE', f'"{word}" IN TITLE', "NUMBER OF 2 DIGITS"),
                rng.choice(["n > 137", "n < 5", "plan = gold", '"first officer a"', "alternate"]),
            ]
        )

    def condition():
        choice = " OR ".join(term() for _ in range(rng.choice([1, 1, 3])))
        return parse_rule(f"{rng.choice(['', '', 'NOT'])} ({choice})", analyser)[0]

    sizes = rng.choices([1, 1, 2, 4], k=count)
    return [Rule(tuple({condition(): 0 for _ in range(size)}), rng.random()) for size in sizes]


def profiles(rng, sources):
    return [
        Profile(
            f"p{number}",
            rules=tuple(rules(rng, analyser, sources, 25)),
            method=rng.choice(["weighted", "hybrid"]),
            threshold=rng.choice([0.0, 0.5]),
            evidence=random_evidence(rng, analyser, sources[:60], 300),
            adjustments=random_evidence(rng, analyser, sources[:60], 20),
            features=("bird", "left", "27"),
            language=analyser.language,
            terms_version=analyser.version,
        )
        for number, analyser in enumerate(ANALYSERS * 2)
    ]


def plain_scorer(*arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiled_model, "library", lambda: None)
        return scorer(*arguments, **options)


def test_the_compiled_kernel_is_in_use():
    assert [type(each) for each in scorer()._model._kernels.values()] == [kernel.NativeKernel]


@pytest.mark.parametrize("seed", range(3))
def test_both_kernels_write_the_same_messages(seed):
    rng = random.Random(seed)
    batch = documents(rng, 400)
    chosen = profiles(rng, batch)
    expected = plain_scorer(*chosen, glossary=RICH).encode(batch)
    assert expected[1] > 300
    assert scorer(*chosen, glossary=RICH).encode(batch) == expected


@pytest.mark.parametrize("symbol_forms", [True, False])
def test_both_kernels_find_the_short_forms_in_chunks_of_any_shape(symbol_forms):
    rng = random.Random(1)
    entries = {k: e for k, e in RICH.entries.items() if symbol_forms or is_one_token(k)}
    parts = [*"RWY rwy ALT L MIN F/O S s a bird Bird 0 27 4.5 VMs".split()] * 2  # noqa: SIM905
    parts += [*string.punctuation, *" " * 25, *"../-'()", "://", "->", "'s", "(s)"]
    batch = [Document(str(n), "".join(rng.choices(parts, k=30))) for n in range(2000)]
    expected = plain_scorer(glossary=Glossary(1, entries)).encode(batch)
    assert expected[1] > 1000
    assert scorer(glossary=Glossary(1, entries)).encode(batch) == expected


def test_the_kernel_stems_english_as_snowball_does():
    rng = random.Random(2)
    words = [word for word in english().counts if word.isascii() and word.isalpha()]
    endings = "s es ed eed ing ly y ies sses e l al ation ness ful er ment ogi li past dd ive ize"
    words += [
        rng.choice(words)[: rng.randint(1, 7)] + "".join(rng.choices(endings.split(), k=2))
        for _ in range(50_000)
    ]
    for start in range(0, len(words), 50_000):
        part = words[start : start + 50_000]
        # The weights tell each stem from its neighbours, and a wrong one mostly has none.
        weights = {ENGLISH.stem(word): 1 + n % 7 for n, word in enumerate(part)}
        feed = scorer(Profile("p", evidence=WordEvidence(weights)), glossary=Glossary())
        scored = feed._model.score([Document("d", word) for word in part], spell=False)
        got = (scored.firing.evidence[:, 0] * math.sqrt(11) / 1000).round().tolist()
        assert got == [weights[ENGLISH.stem(word)] for word in part]


def test_both_kernels_add_weights_beyond_32_bits():
    words = [f"w{n}" for n in range(300)]
    weights = dict.fromkeys(words, 23.0) | {"w0": 5000.0, "w1": -40.0}
    heavy, batch = (
        Profile("p", evidence=WordEvidence(weights)),
        [Document("d", " ".join(words * 70))],
    )
    assert scorer(heavy).score(batch) == plain_scorer(heavy).score(batch)


def test_a_successor_reads_only_the_changed_profile_and_scores_alike(monkeypatch):
    rng = random.Random(8)
    batch = documents(rng, 60)
    current, others = (profiles(rng, batch)[:2] for _ in range(2))
    every_pattern = replace(current[0], name="z", rules=others[1].rules + current[1].rules)
    kept = [current[0], every_pattern]
    first = scorer(*kept, current[1], glossary=RICH)
    expected, read, rule_specs = first.score(batch), [], kernel._rule_specs
    monkeypatch.setattr(kernel, "_rule_specs", lambda p: read.append(p.profile) or rule_specs(p))
    for changed in [others[1]], [], [replace(others[1], name="a")]:
        read.clear()
        successor = scorer(*kept, *changed, glossary=RICH, previous=first)
        assert read == changed
        assert successor.score(batch) == plain_scorer(*kept, *changed, glossary=RICH).score(batch)
    assert first.score(batch) == expected


def test_threads_agree_while_the_cache_is_replaced_under_them(monkeypatch):
    monkeypatch.setattr(kernel, "CACHE_BYTES", 0)
    rng = random.Random(7)
    batches = [documents(rng, 20) for _ in range(12)]
    chosen = profiles(rng, batches[0])[:2]
    shared = scorer(*chosen, glossary=RICH)
    with ThreadPoolExecutor(4) as pool:
        got = list(pool.map(shared.score, batches))
    assert got == list(map(plain_scorer(*chosen, glossary=RICH).score, batches))


def test_an_endless_supply_of_new_words_is_forgotten_in_time(monkeypatch):
    monkeypatch.setattr(kernel, "CACHE_BYTES", 4 << 20)
    feed, caches = scorer(profile("runway", {"takeoff": 5.0})), []
    for batch in range(20):
        text = " ".join(f"w{batch}x{n}" for n in range(10_000))
        assert feed.score([Document("d", f"{text} takeoff")])[0]["labels"] == ["runway"]
        caches.append(feed._model._kernels[ENGLISH]._model.cache)
    assert 2 < len(set(caches)) < 10


def test_an_interruption_inside_the_kernel_is_raised_and_harms_nothing(monkeypatch):
    feed, document = scorer(profile("p", {"cafe AND runway": 9.0})), Document("d", "RWY café")

    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(callbacks, "digits", interrupt)
        with pytest.raises(KeyboardInterrupt):
            feed.score([document])
    assert feed.score([document])[0]["labels"] == ["p"]


def test_without_its_library_scoring_says_that_it_is_slow(monkeypatch, caplog, tmp_path):
    monkeypatch.setattr(library, "library_path", lambda: tmp_path / "none.so")
    assert library.library.__wrapped__() is None
    assert "plain Python" in caplog.text
    assert "none.so" in caplog.text
    assert not any(tmp_path.iterdir())


def test_the_index_for_learning_covers_what_scoring_fires_on():
    rng, index, held = random.Random(5), Index(), []
    batch = documents(rng, 150)
    chosen = rules(rng, ENGLISH, batch, 120)
    for part in batch[:100], batch[100:]:
        examples = [Example(d, replace(d, text=f"a {d.text}"), Answers(), 0) for d in part]
        index.add(examples)
        held += [DocumentTerms(ENGLISH, each.document, each.expanded) for each in examples]
        for rule in chosen:
            fires = [all((c.term in h) == c.present for c in rule.conditions) for h in held]
            assert index.cover(rule.conditions).tolist() == [n for n, f in enumerate(fires) if f]
