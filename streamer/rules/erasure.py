"""A profile without what it learned from erased documents."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from streamer.values.evidence import WordEvidence
from streamer.values.profile import Condition, Controls, Profile, Rule


def erased_profile(
    profile: Profile, ids: Collection[str], terms: Collection[str], is_named: Callable[[str], bool]
) -> Profile:
    """`terms` occur in no other document, and go from what was learned here.

    What `is_named` goes from everything, people's decisions and imported rules included.
    """

    def is_gone(term: str, word: str = "") -> bool:
        return (term in terms and not profile.imported) or _names(is_named, term, word)

    def evidence(old: WordEvidence) -> WordEvidence:
        new = old.without(lambda term: is_gone(term, old.words.get(term, "")))
        if not (meaning := old.meaning):
            return new
        examples = tuple(each for each in meaning.examples if each.id not in ids)
        return WordEvidence(new, new.words, meaning.model_copy(update={"examples": examples}))

    def stays(rule: Rule) -> bool:
        return not any(is_gone(c.term, c.word) for c in rule.conditions)

    def cleared(rules: Iterable[Rule]) -> tuple[Rule, ...]:
        return tuple(
            replace(rule, examples=tuple(id for id in rule.examples if id not in ids))
            for rule in rules
        )

    controls = erased_controls(profile.controls, is_named)
    pinned = {rule.id for rule in controls.pinned}
    return replace(
        profile,
        rules=cleared(rule for rule in profile.rules if rule.id in pinned or stays(rule)),
        withheld=cleared(filter(stays, profile.withheld)),
        withheld_features=tuple(term for term in profile.withheld_features if not is_gone(term)),
        features=tuple(term for term in profile.features if not is_gone(term)),
        evidence=evidence(profile.evidence),
        adjustments=evidence(profile.adjustments),
        controls=replace(
            controls, pinned=cleared(controls.pinned), disabled=cleared(controls.disabled)
        ),
    )


def erased_controls(controls: Controls, is_named: Callable[[str], bool]) -> Controls:
    def stays(*conditions: Condition) -> bool:
        return not any(_names(is_named, each.term, each.word) for each in conditions)

    return replace(
        controls,
        pinned=tuple(rule for rule in controls.pinned if stays(*rule.conditions)),
        disabled=tuple(rule for rule in controls.disabled if stays(*rule.conditions)),
        banned=tuple(filter(stays, controls.banned)),
        keywords=tuple(keyword for keyword in controls.keywords if not is_named(keyword)),
        description="" if is_named(controls.description) else controls.description,
    )


def _names(is_named: Callable[[str], bool], term: str, word: str) -> bool:
    """A term's prefix, such as `title:`, is left out, so that erasing "title" spares it."""
    return is_named(term.split(":", 1)[-1]) or is_named(word)
