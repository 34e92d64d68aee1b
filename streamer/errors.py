"""Errors, sorted by their remedy."""


class StreamerError(Exception):
    """A failure with a short fixed `reason` for programs and a `detail` for people."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class BadInput(StreamerError):
    """A record, file, rule or request is wrong. Refuse it, change nothing and go on."""

    def __init__(self, reason: str, detail: str, line: int | None = None) -> None:
        super().__init__(reason, detail)
        self.line = line

    def __str__(self) -> str:
        return self.detail if self.line is None else f"line {self.line}: {self.detail}"


class BadSettings(StreamerError):
    """A setting, right or topic is wrong. Retrying cannot help: refuse to start."""


class BadState(StreamerError):
    """Stored state is damaged or comes from a newer version. Stop; never start empty."""


class Unavailable(StreamerError):
    """The log or the learner cannot be reached, or the disk is full. Try again later."""


class Fenced(StreamerError):
    """This learner may no longer write. It drops what it holds and stands by."""
