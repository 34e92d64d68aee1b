"""Settings of glossary learning."""

from typing import Literal

from pydantic import Field

from streamer.settings.section import Section

Method = Literal["ranker", "rule1", "rule2", "rule3", "rule4", "rule5"]


class AbbreviationSettings(Section):
    """How the glossary is learned."""

    method: Method = "ranker"
    """`ranker`, or [the paper's](papers.md) `rule1`, `rule2`, `rule3`, `rule4` or `rule5`."""
    confidence: float = Field(default=0.6, gt=0, le=1)
    """An entry below this is only suggested."""
    approval: Literal["unless_matched", "always", "never"] = "unless_matched"
    """When learned entries wait for approval: `unless_matched` by the reference, `always` or
    `never`."""
    language_model: str = "distilbert/distilbert-base-uncased"
    """With `streamer[semantic]` and no reference: a DistilBERT model on Hugging Face, a folder, or
    `none`."""
    max_words: int = Field(default=1_500_000, ge=1000)
    """The most words read of the text, and of the reference. More are sampled."""
