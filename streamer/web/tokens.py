"""The tokens that callers present: the single admin token, and named ones with roles."""

import hashlib
import logging
import re
import tomllib

from streamer.errors import BadSettings, Unavailable
from streamer.settings import Settings
from streamer.settings.http import HttpSettings
from streamer.settings.secrets import read_secret
from streamer.values.roles import ROLES
from streamer.web.roles import Caller

logger = logging.getLogger(__name__)

_PRINTABLE = re.compile(r"[!-~]+")


class Tokens:
    """The file of named tokens is read for each request, so a change needs no restart.

    While it is unreadable no named token works, since it may have been edited to revoke one.
    """

    def __init__(self, settings: Settings) -> None:
        single = _single_token(settings.http)
        self._single = {} if single is None else {_digest(single): Caller()}
        self._file = settings.http.tokens_file
        self._max_name_length = settings.input.max_name_length
        self._parsed: tuple[bytes, dict[bytes, Caller]] = (b"", {})
        self._last_error = ""
        self.required = bool(self._single or self._file)
        self._named()

    def caller(self, token: str) -> Caller | None:
        # Digests are compared, so the time taken says nothing about a token.
        digest = _digest(token)
        try:
            return self._single.get(digest) or self._named().get(digest)
        except BadSettings as error:
            if error.detail != self._last_error:
                self._last_error = error.detail
                logger.error("No named token works until this is mended. %s", error)
            detail = "The file of tokens cannot be read. The daemon's log says why."
            raise Unavailable("bad_tokens_file", detail) from None

    def _named(self) -> dict[bytes, Caller]:
        try:
            content = self._file.read_bytes() if self._file else b""
            if content != self._parsed[0]:
                self._parsed = content, self._parse(content.decode("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise BadSettings("bad_setting", f"Cannot use http.tokens_file: {error}") from None
        self._last_error = ""
        return self._parsed[1]

    def _parse(self, text: str) -> dict[bytes, Caller]:
        """No error quotes the file, where a token may stand in the place of a name."""
        try:
            entries = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise ValueError(f"it is not TOML (at {str(error).rpartition('(at ')[2]}") from None
        callers: dict[bytes, Caller] = {}
        for number, (name, entry) in enumerate(entries.items(), 1):
            if not isinstance(entry, dict) or entry.keys() - {"machine"} != {"role", "token"}:
                why = "must be a table with `role` and `token`. Quote a name that has a dot"
            elif not 0 < len(name) <= self._max_name_length:
                why = f"needs a name of 1 to {self._max_name_length} characters"
            elif not isinstance(entry.get("machine", False), bool):
                why = "needs `machine` to be true or false"
            elif entry["role"] not in ROLES:
                why = f"needs one of the roles {', '.join(ROLES)}"
            elif not (isinstance(entry["token"], str) and _PRINTABLE.fullmatch(entry["token"])):
                why = "needs a token of printable ASCII with no spaces"
            elif (digest := _digest(entry["token"])) in callers or digest in self._single:
                why = "has a token that is already in use"
            else:
                callers[digest] = Caller(name, entry["role"], entry.get("machine", False))
                continue
            raise ValueError(f"entry {number} {why}.")
        return callers


def _single_token(settings: HttpSettings) -> str | None:
    if settings.token is None and settings.token_file is None:
        return None
    if settings.token is not None and settings.token_file is not None:
        raise BadSettings("bad_setting", "Give either http.token or http.token_file, not both.")
    token = (read_secret(settings.token, settings.token_file) or "").strip()
    if not _PRINTABLE.fullmatch(token):
        raise BadSettings("bad_setting", "The HTTP token must be printable ASCII with no spaces.")
    return token


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()
