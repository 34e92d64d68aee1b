"""The examples that induction sees: all of them up to a bound, and a sample beyond it."""

import hashlib
from collections import Counter
from collections.abc import Iterable

from streamer.settings.rules import RuleSettings
from streamer.values.answers import Answers


def select(candidates: Iterable[tuple[str, Answers, int]], settings: RuleSettings) -> set[str]:
    """The ids of the working set, from each example's id, answers and time, in any order.

    A quarter of it is the newest examples, so that a label always takes effect. The rest is
    drawn round-robin by (profile, answer), newest first, so a rare profile keeps its positives.
    """
    listed = list(candidates)
    if len(listed) <= settings.working_set:
        return {id for id, _, _ in listed}
    # The hash is salted: induction samples by the id's own hash, which must stay unbiased.
    listed.sort(
        key=lambda candidate: (candidate[2], stable_hash(f"{candidate[0]} kept")), reverse=True
    )
    newest = settings.working_set // 4
    taken: Counter[tuple[str, bool]] = Counter()
    ranks = []
    for _, answers, _ in listed:
        groups = [(name, True) for name in answers.yes] + [(name, False) for name in answers.no]
        groups = groups or [("", False)]
        ranks.append(min(taken[group] for group in groups))
        for group in groups:
            taken[group] += 1
    older = sorted(range(newest, len(listed)), key=ranks.__getitem__)
    chosen = (*range(newest), *older[: settings.working_set - newest])
    return {listed[place][0] for place in chosen}


def stable_hash(text: str) -> int:
    """64 bits that look random and depend on the text alone, whatever the hash seed."""
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest)
