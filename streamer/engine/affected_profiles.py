"""Which profiles a change of the glossary calls to be rebuilt."""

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
    """Those for which a text that now expands otherwise is a positive, or a match.

    Also those that the labelled texts cannot speak for: a ban covers its word's abbreviations, and
    a profile with no positives has learned from the feed alone.
    """
    profiles = models.published.values()
    affected = {each.name for each in profiles if each.controls.banned or not each.positives}
    old, new = Expander(models.glossary), Expander(glossary)
    scorer = Scorer(profiles, glossary, ScoringSettings(semantic=False))  # It loads no encoder.
    names = [profile.name for profile in scorer.scoring]
    changed = (t for t in texts if old.expand(t.document)[0] != new.expand(t.document)[0])
    while some := list(islice(changed, _TEXTS_AT_ONCE)):
        affected.update(name for text in some for name in text.answers.yes)
        for matrix in scorer.score_matrices([text.document for text in some]):
            affected.update(names[row] for row in matrix.matched.nonzero()[0].tolist())
    return affected
