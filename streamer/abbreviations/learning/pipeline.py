"""Learning a glossary from abbreviated text and, if there is any, plain text of the same field."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from streamer.abbreviations.glossary import Entry, Glossary, Status, Usage
from streamer.abbreviations.learning import ranker, terada_tokunaga
from streamer.abbreviations.learning.candidates import Pairs, Ranked
from streamer.abbreviations.learning.corpus import Floats
from streamer.abbreviations.learning.forest import shipped_models
from streamer.abbreviations.learning.language_model import LanguageModel, is_installed
from streamer.abbreviations.learning.reference_check import mismatch
from streamer.abbreviations.learning.screening import MIN_TO_SUGGEST, screen_guesses
from streamer.abbreviations.learning.senses import UsageLearner
from streamer.abbreviations.learning.statistics import CorpusStatistics
from streamer.abbreviations.learning.unranked import (
    CONTEXTS,
    RUNNERS_UP,
    accepted_definitions,
    unknown_word_entries,
    with_contexts,
)
from streamer.abbreviations.tokens import key_of
from streamer.errors import Unavailable
from streamer.settings.abbreviations import AbbreviationSettings

_DENSE_LIST_SHARE = 0.1
"""A list with this share of all the strings of a length holds many abbreviations by chance."""
_MIN_IF_LISTED_AS_CODE = 0.9


def learn_glossary(
    texts: Sequence[str],
    reference: Sequence[str],
    acronyms: Sequence[str],
    codes: Sequence[str],
    settings: AbbreviationSettings,
) -> Glossary:
    """The entries that these texts support. The result depends on nothing else."""
    stats = CorpusStatistics(texts, reference, settings.max_words)
    listed = [{key_of(word.strip()) for word in words} - {""} for words in (acronyms, codes)]
    model, problem = None, ""
    if settings.method == "ranker":
        if (
            settings.language_model not in ("", "none")
            and stats.text.size
            and not stats.has_reference
        ):
            model, problem = _load_language_model(settings.language_model)
        pairs, scores = ranker.rank(stats, model)
    else:
        rule = int(settings.method.removeprefix("rule"))
        scored = terada_tokunaga.scored_pairs(stats, rewrite_x=rule >= 3)
        tree = shipped_models()["terada_tokunaga_tree"]
        pairs, scores = terada_tokunaga.decide(stats, scored, rule, tree, *listed)
    glossary = build_glossary(stats, pairs, scores, listed[0], listed[1], settings)
    return replace(glossary, notice=f"{glossary.notice} {problem}".strip())


def _load_language_model(name: str) -> tuple[LanguageModel | None, str]:
    """The model, or why not. Learning goes on without it."""
    if not is_installed():
        return None, "With the extra `streamer[semantic]`, a language model finds more."
    try:
        return LanguageModel(name), ""
    except Unavailable as error:
        return None, f"{error.detail} The entries were learned without it."


def build_glossary(
    stats: CorpusStatistics,
    pairs: Pairs,
    scores: Floats,
    acronyms: Collection[str],
    codes: Collection[str],
    settings: AbbreviationSettings,
) -> Glossary:
    """Entries from the pairs that the method of `settings` has scored."""
    words = stats.words
    ranked: Ranked = defaultdict(list)
    for at in np.argsort(-scores, kind="stable"):
        ranked[int(pairs.shorts[at])].append((int(pairs.longs[at]), float(scores[at])))
    if settings.method == "ranker" and not stats.has_reference:
        ranked = screen_guesses(stats, ranked, acronyms)
    usages, every = None, ranked
    confident = {short: best[0][0] for short, best in ranked.items()}
    if settings.method == "ranker":
        ranked = {
            short: best
            for short, best in ranked.items()
            if best[0][1] >= min(MIN_TO_SUGGEST, settings.confidence)
            and words[short] not in acronyms
        }
        confident = _confident(stats, ranked, codes, settings.confidence)
        usages = UsageLearner(stats, {short: ranked[short][0] for short in confident})

    notice = _notice(stats, confident, settings)
    spellings = stats.text.spellings(ranked)
    entries = {}
    for short, best in ranked.items():
        status: Status = "active" if short in confident and not notice else "suggested"
        entries[words[short]] = Entry(
            short=spellings[short].most_common(1)[0][0],
            long=words[best[0][0]],
            status=status,
            confidence=round(best[0][1], 3),
            count=int(stats.in_text[short]),
            runners_up=tuple((words[long], round(p, 3)) for long, p in best[1 : 1 + RUNNERS_UP]),
            contexts=stats.text.examples(short, CONTEXTS),
            usage=usages.of(short, best, spellings[short]) if usages else Usage(),
        )
    if settings.method == "ranker":
        found = unknown_word_entries(stats, every, {*entries, *acronyms, *codes})
        entries |= with_contexts(
            stats, found | accepted_definitions(stats, entries, acronyms, codes, settings)
        )
    rejected_counts = {
        words[word]: int(stats.in_text[word])
        for word in np.flatnonzero(stats.in_text).tolist()
        if words[word] not in entries
    }
    return Glossary(entries=entries, notice=notice, rejected_counts=rejected_counts)


def _confident(
    stats: CorpusStatistics, ranked: Ranked, codes: Collection[str], least: float
) -> dict[int, int]:
    """The long form of each entry that is confident enough to go live."""
    of_length = Counter(map(len, codes))

    def needed(short: str) -> float:
        if short not in codes:
            return least
        by_chance = of_length[len(short)] >= _DENSE_LIST_SHARE * 26 ** len(short)
        return max(least, _MIN_IF_LISTED_AS_CODE) if by_chance else np.inf

    return {s: best[0][0] for s, best in ranked.items() if best[0][1] >= needed(stats.words[s])}


def _notice(
    stats: CorpusStatistics, expanded: dict[int, int], settings: AbbreviationSettings
) -> str:
    if settings.approval == "always":
        return "Learned entries wait for approval, as the setting `abbreviations.approval` asks."
    cause = mismatch(stats, expanded) if settings.approval == "unless_matched" else ""
    return cause and (
        f"{cause} Learned entries are only suggestions, unless a text defines them: approve them, "
        "or learn again with plain text of the same field as the reference."
    )
