"""A ban of a word also covers the abbreviations that stand for it."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import combinations

from streamer.abbreviations.glossary import Glossary
from streamer.errors import BadInput
from streamer.rules.conversion import convert_profile
from streamer.rules.edits import parse_ban, without_forbidden
from streamer.text.analyser import Analyser, analyser_of
from streamer.text.terms import bans_term, split_term
from streamer.values.profile import Condition, Profile


class AbbreviationBans:
    """The further bans follow from the glossary, so they are never stored."""

    def __init__(self, glossary: Glossary) -> None:
        self._glossary = glossary
        self._shorts = cache(self._find_shorts)

    def widen(self, profile: Profile) -> Profile:
        """The profile as training must see it. Pass the result to `with_bans_of`."""
        banned = profile.controls.banned
        known = self._shorts(analyser_of(profile)) if banned else {}
        shorts = {s for ban in banned for s in known.get(tuple(split_term(ban.term)[1]), ())}
        if not shorts:
            return profile
        controls = replace(profile.controls, banned=tuple(sorted({*banned, *shorts})))
        return replace(profile, controls=controls)

    def without_forbidden(self, profile: Profile) -> Profile:
        """Without the learned rules and evidence that test an abbreviation of a banned word."""
        widened = self.widen(profile)
        if widened is profile:
            return profile
        shorts = set(widened.controls.banned) - set(profile.controls.banned)
        evidence, adjustments = (
            part.without(lambda term: any(bans_term(short.term, term) for short in shorts))
            for part in (profile.evidence, profile.adjustments)
        )
        obeying = replace(without_forbidden(widened), evidence=evidence, adjustments=adjustments)
        return with_bans_of(profile, obeying)

    def _find_shorts(self, analyser: Analyser) -> dict[tuple[str, ...], list[Condition]]:
        """The abbreviations for each word and phrase, by its stems."""
        shorts = defaultdict(list)
        for entry in self._glossary.entries.values():
            if entry.status == "active":
                stems = list(map(analyser.stem, analyser.words(entry.long)))
                with suppress(BadInput):
                    short = parse_ban(entry.short.lower(), analyser)
                    for start, end in combinations(range(len(stems) + 1), 2):
                        shorts[tuple(stems[start:end])].append(short)
        return shorts


def with_bans_of(original: Profile, trained: Profile) -> Profile:
    if original.controls.banned == trained.controls.banned:
        return trained
    banned = convert_profile(original, analyser_of(trained)).controls.banned
    return replace(trained, controls=replace(trained.controls, banned=banned))
