"""Settings of rule induction."""

from pydantic import Field, PositiveInt

from streamer.settings.section import Section
from streamer.values.profile import MAX_RULES, Method, Scheme


class RuleSettings(Section):
    """How profiles are learned."""

    method: Method = "weighted"
    """The method of profiles that have not chosen their own."""
    implied_negatives: bool = False
    """Let other profiles' positives serve as negatives, for feedback that is only ever yes."""
    min_positives: PositiveInt = 1
    """A profile with fewer positives is warming up."""
    min_negatives: PositiveInt = 2
    """A profile with fewer negatives is warming up."""
    working_set: PositiveInt = 20_000
    """The most examples that a worker holds and learns from."""
    max_rules: int = Field(default=100, ge=1, le=MAX_RULES)
    """The most rules that learning leaves in a profile, pinned ones included."""
    max_conditions: int = Field(default=3, ge=1, le=8)
    """The most conditions in a learned rule."""
    beam: int = Field(default=5, ge=1, le=100)
    """How many partial rules the search keeps at each length. A `weighted` rebuild keeps 24."""
    window_positives: PositiveInt = 10
    """How many of the latest positives take part in an incremental induction."""
    threshold: float = Field(default=0.5, ge=0, le=1)
    """`weighted`: the score from which a document matches, unless the profile sets its own."""
    hybrid_threshold: float = Field(default=0.69, ge=0, le=1)
    """`hybrid`: a rule counts if its Laplace value is above this, unless the profile sets one."""
    hybrid_scheme: Scheme = "split"
    """`hybrid`: the [formula](papers.md#hybrid) of its score."""
    hybrid_features: PositiveInt = 50
    """`hybrid`: how many of the positives' most frequent words rules are built from."""
