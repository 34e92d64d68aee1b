"""Settings of rule induction."""

from streamer.rules.profile import Method
from streamer.section import Section


class RuleSettings(Section):
    """How profiles are learned."""

    method: Method = "weighted"
    """The method of profiles that have not chosen their own."""
    implied_negatives: bool = False
    """Let other profiles' positives serve as negatives, for feedback that is only ever yes."""
