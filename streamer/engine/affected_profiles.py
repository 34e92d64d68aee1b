"""Which profiles need a rebuild after a change of the glossary."""

from collections.abc import Iterable
from itertools import islice

from streamer.abbreviations.expander import Expander
from streamer.abbreviations.glossary import Glossary
from streamer.labels.examples import LabelledText
from streamer.protocol.models import Snapshot
from streamer.scoring.scorer import Scorer
from streamer.settings.scoring import ScoringSettings

_TEXTS_AT_ONCE = 1000


def affected_profiles(
    models: Snapshot, glossary: Glossary, texts: Iterable[LabelledText]
) -> set[str]:
    """The names of those whose positives or matches include a text that the change alters.

    Two kinds always count: a profile with a ban, which also covers its word's abbreviations, and
    one with no positives, which has learned from the feed alone.
    """
    profiles, both = models.published.values(), (models.glossary, glossary)
    affected = {each.name for each in profiles if each.controls.banned or not each.positives}
    old, new = map(Expander, both)
    # Scores by words alone are near enough, and need no encoder in this process.
    scorers = [Scorer(profiles, each, ScoringSettings(semantic=False)) for each in both]
    changed = (t for t in texts if old.expand(t.document)[0] != new.expand(t.document)[0])
    while some := list(islice(changed, _TEXTS_AT_ONCE)):
        affected.update(name for text in some for name in text.answers.yes)
        for scorer in scorers:
            for matrix in scorer.score_matrices([text.document for text in some]):
                affected.update(scorer.scoring[row].name for row in matrix.matched.nonzero()[0])
    return affected
