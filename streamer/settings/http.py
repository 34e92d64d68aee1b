"""Settings of the HTTP server."""

from pathlib import Path

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr

from streamer.settings.section import Section


class HttpSettings(Section):
    """Who may use the API and the console, and how much they may ask."""

    token: SecretStr | None = None
    """What callers send as `Authorization: Bearer`. Any address but loopback needs this or
    `tokens_file`. It has the role admin, and no name."""
    token_file: Path | None = None
    """A file that holds the token, in place of `token`."""
    tokens_file: Path | None = None
    """A TOML table for each name, with its `token` and `role`. Changes need no restart."""
    console_url: str | None = Field(default=None, pattern=r"^https?://[^\s<>|#]+$")
    """Where people open the console, for the links in webhooks. By default, at `listen`."""
    max_request_bytes: PositiveInt = 16_000_000
    """The largest request of many documents or labels."""
    request_seconds: PositiveFloat = 60
    """How long a request's body may take to arrive."""
    recent_scores: PositiveInt = 2000
    """Scores held for the live feed and the review queue."""
    recent_scores_bytes: PositiveInt = 16_000_000
    """Their greatest total size."""
