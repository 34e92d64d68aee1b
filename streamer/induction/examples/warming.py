"""Whether a profile has enough examples to learn from."""

from streamer.settings.rules import RuleSettings


def warming(positives: int, negatives: int, settings: RuleSettings) -> str:
    """Why a profile with these examples matches nothing yet, or "" if it can be learned."""
    if positives < settings.min_positives:
        return f"too few positives: has {positives}, needs {settings.min_positives}"
    if negatives == 0:
        advice = "label some documents that do not match"
        if not settings.implied_negatives:
            advice += ", or set rules.implied_negatives to use other profiles' positives"
        return f"no negatives: {advice}"
    if negatives < settings.min_negatives:
        return f"too few negatives: has {negatives}, needs {settings.min_negatives}"
    return ""
