"""Groups of profiles, of which a document belongs to one."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Cutoff:
    """A threshold, and what it gave on examples that the rules had not seen."""

    threshold: float
    examples: int = 0
    """How many held-out examples it was measured on."""
    precision: float | None = None
    """With `coverage`: None where the labels do not describe the feed."""
    coverage: float | None = None
    """The share of documents that get a group's choice, or a profile's recall."""
    warning: str = ""
    """Why the precision that was asked for cannot be promised, or why there is no figure."""
    low: float | None = None
    high: float | None = None
    """With `low`: the 95% interval of `precision`."""
    answers: int = 0
    """The examples at or above the threshold, on which `precision` rests."""


@dataclass(frozen=True, slots=True)
class Calibration:
    """What cross-validation found for a group. The defaults make the probability a softmax."""

    coefficients: tuple[float, float, float] = (0.0, 1.0, -1.0)
    """Of the logistic model in `rules.choice`."""
    cutoff: Cutoff | None = None
    labels: int = 0
    """How many labels had changed an example by then."""
    feed: int | None = None
    """The size of the feed's sample by then. None if an earlier release ignored the feed."""
    needs_match: bool = True
    """False where thousands of held-out answers back its precision without that condition."""


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    members: tuple[str, ...] | None = None
    """None stands for every profile, later ones too."""
    precision: float | None = None
    """The share of its choices that should be right."""
    calibration: Calibration = Calibration()

    def __contains__(self, profile: str) -> bool:
        return self.members is None or profile in self.members
