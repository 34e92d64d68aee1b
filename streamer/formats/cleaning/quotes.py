"""Takes the earlier messages out of a reply. They stay if the writer may mean them to be read."""

import re

from streamer.formats.cleaning.reply_headers import (
    FORWARD_SUBJECT,
    MAX_LINE,
    forward_header,
    is_quoted_next,
    reply_header,
)

RULE = re.compile(r"[\s_=*-]*+$")
GREETING = re.compile(
    r"\s*+(?:hi|hello|hey|dear|good \w++|hallo|guten \w++|bonjour|hola)"
    r"(?: [\w.]++){0,2}[,!:.\s]*+$",
    re.I,
)
_SENT_FROM = re.compile(r"\s*+(?:Sent from|Get Outlook for) ")
# `> 100` is a comparison, and `>>> x` is Python's prompt.
_QUOTED = re.compile(r"\s*+>(?!=|>> |\s*+[$£€]?\d)")
# A header on one line with the reply, where a system has joined the lines.
_JOINED = re.compile(
    r"(?: (?<=[^\s>-] )|(?<=[.!?])|(?<=\w)--- )"
    r"(?=On [^\n]{0,40}?\d:\d\d[^\n]{0,120}? wrote:|-----Original Message)"
)
_JOINED_END = re.compile(r"(\d:\d\d[^\n]{0,120}? wrote:|Original Message-----) (?=\S)")
_POINTS_BELOW = re.compile(
    r"\b(?:(?:see|answer|repl|respon|comment|note|mail|message|request|complaint)\w*+"
    r"(?: \w++){0,2} (?:below|in-?line|in (?:red|blue|green|bold|caps))|the below|fyi|forwarding"
    r"|(?:take|handle|deal with|look (?:at|into)|pick up|action) this(?= one| for| please|\W*$)"
    r"|(?:one|over) (?:for|to) you"
    r"|siehe unten|antworten unten|ci-dessous|(?:ver|respuestas) abajo|zie (?:hier)?onder)\b",
    re.I,
)
_WRAPPED_LINE = 40
_MAX_MARKED_FORWARDS = 5
"""Each takes a pass over the rest of the text."""


def own_parts(text: str, title: str, needs_header: bool) -> list[str]:
    """The writer's own text, and then that of each message that they forward.

    Marked lines go one by one, so answers between and below them stay. With `needs_header` they go
    only below a reply header. An earlier message that is not marked ends the text.
    """
    is_joined = " wrote:" in text or "-Original" in text
    lines = (_JOINED_END.sub("\\1\n", _JOINED.sub("\n", text)) if is_joined else text).splitlines()
    parts = _Reply(lines, bool(FORWARD_SUBJECT.match(title[:MAX_LINE])), needs_header).parts()
    return [text] if len(parts[0]) == len(lines) else list(map(joined, parts))


def joined(lines: list[str]) -> str:
    """Less the blank lines and rules at the end, which set off what was cut."""
    while lines and RULE.match(lines[-1]):
        lines.pop()
    return "\n".join(lines).strip()


class _Reply:
    def __init__(self, lines: list[str], forwards: bool, needs_header: bool) -> None:
        self._lines = lines
        self._parts: list[list[str]] = [[]]
        self._forwards = forwards
        """The next header introduces a forwarded message."""
        self._needs_header = needs_header
        self._marks: tuple[str, ...] = ()
        """What starts a quoted line, once a header has introduced one."""
        self._last = ""
        """The last line of this part that says something."""

    def parts(self) -> list[list[str]]:
        at = 0
        while at < len(self._lines):
            at = self._read(at)
        return self._parts

    def _read(self, at: int) -> int:
        """Keep or drop what starts at this line, and return the next one."""
        lines, line = self._lines, self._lines[at]
        if self._marks and (line.lstrip().startswith(self._marks) or self._is_wrapped(at)):
            return at + 1
        if line.lstrip().startswith("```"):
            return self._keep(at, self._end_of(at + 1, "```", starts=False) + 1)
        if header := forward_header(lines, at):
            self._forwards = True
            return self._after_header(at, at + header.length, header.subject)
        # Apple Mail marks the header too.
        top = [each.removeprefix("> ") for each in lines[at : at + 3]] if line[:1] == ">" else []
        header = reply_header(top + lines[at + 3 : at + 16], 0) if top else None
        if header := header or reply_header(lines, at):
            return self._after_header(at, at + header.length, header.subject)
        if self._needs_header or not _QUOTED.match(line):
            return self._keep(at, at + 1)
        end = self._end_of(at, ">", starts=True)
        return self._keep(at, end) if self._is_announced() else end

    def _after_header(self, at: int, end: int, subject: str) -> int:
        is_marked = self._lines[at].startswith("> ") or is_quoted_next(self._lines, end)
        if self._forwards:
            self._start_forward(end)
        elif is_marked and not self._is_announced():
            following = "".join(self._lines[end : end + 4]).lstrip()
            self._marks = (">", "|") if following.startswith("|") else (">",)
        elif self._last and (
            self._is_announced() or _POINTS_BELOW.search("\n".join(self._parts[-1]))
        ):
            self._start_forward(end)
        elif self._last:
            return len(self._lines)
        self._forwards |= bool(FORWARD_SUBJECT.match(subject))
        return end

    def _start_forward(self, at: int) -> None:
        self._parts.append([])
        self._forwards, self._last, self._marks = False, "", ()
        if is_quoted_next(self._lines, at) and len(self._parts) <= _MAX_MARKED_FORWARDS:
            self._lines[at:] = [
                line.removeprefix(">").removeprefix(" ") for line in self._lines[at:]
            ]

    def _keep(self, at: int, end: int) -> int:
        self._parts[-1] += self._lines[at:end]
        line = self._lines[at:end][-1]
        if not (RULE.match(line) or GREETING.match(line) or _SENT_FROM.match(line)):
            self._last = line
        return end

    def _is_announced(self) -> bool:
        """After "The app shows this:", what follows is part of the writer's message."""
        return self._last.rstrip().endswith((":", "："))

    def _end_of(self, at: int, mark: str, starts: bool) -> int:
        """The end of the run of lines that start with this mark, or that do not."""
        while at < len(self._lines) and self._lines[at].lstrip().startswith(mark) == starts:
            at += 1
        return at

    def _is_wrapped(self, at: int) -> bool:
        """Whether it ends the sentence of a quoted line that a mail program broke in two."""
        before, line, after = (*self._lines[at - 1 : at + 2], "", "", "")[:3]
        is_open = len(before) >= _WRAPPED_LINE and (before[-1].islower() or before[-1] in ", ")
        is_open = is_open and not before.rstrip().endswith(("?", ".", "!", ":"))
        return is_open and line[:1].islower() and before[0] == after[:1] == ">"
