"""Generated examples with known causes."""

import random
from dataclasses import replace
from functools import lru_cache

from streamer.abbreviations.glossary import Glossary
from streamer.induction.trainer import Trainer
from streamer.scoring.scorer import Scorer
from streamer.settings.rules import RuleSettings
from streamer.settings.scoring import ScoringSettings
from streamer.text.analyser import terms
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.example import Example
from streamer.values.profile import Profile

FILLER = [first + second for first in "bdfgklmn" for second in ("ar", "ok", "um", "ix", "oz")]


def example(id, text, match, at=0, title=""):
    document = Document(str(id), text, title)
    return Example(document, document, Answers(frozenset(["fire"] * match), complete=True), at)


def stories(count, seed=0):
    """Positives tell of flames, or of smoke that is no drill."""
    chance = random.Random(seed)
    causes = [("flames", True), ("flames drill", True), ("smoke", True), ("smoke", True)]
    causes += [("smoke drill", False), *[("", False)] * 6]
    made = []
    for place in range(count):
        cause, match = chance.choice(causes)
        text = [*chance.sample(FILLER, 6), *cause.split()]
        chance.shuffle(text)
        made.append(example(f"{seed}-{place}", " ".join(text), match, at=place))
    return made


def trained(examples, **settings):
    trainer = Trainer(RuleSettings(**settings))
    trainer.put(examples)
    return trainer


def built(trainer, **controls):
    blank = Profile("fire")
    return trainer.rebuild(replace(blank, controls=replace(blank.controls, **controls)))


def taught(trainer, profile, *examples):
    trainer.put(examples)
    changed = trainer.update([profile], [each.document.id for each in examples])
    return changed[0] if changed else profile


def fires(rule, document):
    held = terms(document)
    return all((condition.term in held) == condition.present for condition in rule.conditions)


@lru_cache(maxsize=4)
def _scorer(profile):
    return Scorer([profile], Glossary(), ScoringSettings())


def matches(profile, text):
    document = text if isinstance(text, Document) else Document("probe", text)
    return bool(_scorer(profile).score([document])[0]["labels"])


def score(profile, document):
    return next(_scorer(profile).score_matrices([document])).scores.item()


def accuracy(profile, examples):
    right = [matches(profile, each.document) == each.answers.of("fire") for each in examples]
    return sum(right) / len(right)
