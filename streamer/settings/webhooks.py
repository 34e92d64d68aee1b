"""Settings of a webhook."""

import re
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, SecretStr, model_validator

from streamer.settings.section import Section

Event = Literal["matches", "surges", "subjects"]

_URL = re.compile(r"https?://(\[[0-9a-f:.]+\]|[\w.-]+)(:\d{1,5})?([/?][!-~]*)?", re.I | re.ASCII)
_SECRET = re.compile(r"whsec_([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2,3}={0,2})?")


class Webhook(Section):
    """Addresses are named only here, so no document or label can choose where a post goes."""

    name: str = Field(pattern=r"^[A-Za-z0-9._-]{1,100}$")
    url: SecretStr
    secret: SecretStr | None = None
    format: Literal["json", "slack"] = "json"
    events: frozenset[Event] = Field(frozenset({"matches", "surges", "subjects"}), min_length=1)
    profiles: tuple[str, ...] = ()
    group: str | None = None
    digest_seconds: NonNegativeFloat = 10

    @model_validator(mode="after")
    def _can_post(self) -> Self:
        if not _URL.fullmatch(self.url.get_secret_value()):
            raise ValueError("`url` must be an http or https address in ASCII, with no user name")
        needs_secret = self.secret is not None or self.format == "json"
        if needs_secret and not (self.secret and _SECRET.fullmatch(self.secret.get_secret_value())):
            raise ValueError(
                "`secret` must be whsec_ and then what `openssl rand -base64 32` gives"
            )
        return self
