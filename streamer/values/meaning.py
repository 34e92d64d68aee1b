"""What a sentence encoder adds to a profile, for the documents that its words leave in doubt."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

_Number = Annotated[float, Field(ge=-1000, le=1000)]
_MAX_SIZE = 4096


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class KnownExample(_Part):
    """A labelled example that an explanation may name."""

    id: str
    match: bool
    vector: str = Field(pattern="^([0-9a-f]{2})+$", max_length=2 * _MAX_SIZE)
    """Signed bytes, in hexadecimal."""


class Meaning(_Part):
    """Where rules and words give log-odds z with |z| < `band`, these become

    intercept + slope * z + weights . the document's vector.
    """

    encoder: str
    digest: str
    """Of the encoder's files."""
    band: _Number
    intercept: _Number
    slope: _Number
    weights: tuple[_Number, ...] = Field(max_length=_MAX_SIZE)
    examples: tuple[KnownExample, ...] = Field(default=(), max_length=100)
