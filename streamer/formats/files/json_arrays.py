"""The items of a JSON array, one at a time, from a file that may be one long line."""

import json
import re
from collections.abc import Callable, Iterator

from streamer.errors import BadInput
from streamer.formats.files.tables import MAX_ROW

UNWRAP_ADVICE = "If an object wraps the rows, `jq -c '.NAME[]' FILE` takes them out."
_CHUNK = 1 << 16
_SPACE = re.compile(r"[\s\ufeff]*")
# Only the end of each item is wanted here, so numbers are not converted.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def array_items(read: Callable[[int], str]) -> Iterator[tuple[int, str]]:
    """Each item's first line and its JSON. Several arrays or objects may follow each other."""
    text = _Text(read)
    while text.peek():
        if text.peek() == "{":
            yield text.line, text.item()
            continue
        text.expect("[")
        while text.peek() != "]":
            yield text.line, text.item()
            if text.peek() != "]":
                text.expect(",")
        text.expect("]")


class _Text:
    def __init__(self, read: Callable[[int], str]) -> None:
        self.line = 1
        self._read = read
        self._buffer = ""
        self._at = 0

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._at)
            self._take(space.end() if space else self._at)
            if self._at < len(self._buffer) or not self._fill():
                return self._buffer[self._at : self._at + 1]

    def expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise BadInput("not_json", f"This is not a JSON array: `{mark}` is missing.", self.line)
        self._at += 1

    def item(self) -> str:
        while True:
            try:
                return self._take(_DECODER.raw_decode(self._buffer, self._at)[1])
            except RecursionError:
                raise BadInput("too_deep", "The item nests too deeply.", self.line) from None
            except json.JSONDecodeError as error:
                if len(self._buffer) - self._at > MAX_ROW or not self._fill():
                    detail = f"The item is not JSON of up to {MAX_ROW:,} characters: {error.msg}."
                    advice = f" {UNWRAP_ADVICE}" * (len(self._buffer) > MAX_ROW)
                    raise BadInput("not_json", detail + advice, self.line) from None

    def _take(self, end: int) -> str:
        taken, self._at = self._buffer[self._at : end], end
        self.line += taken.count("\n")
        return taken

    def _fill(self) -> bool:
        """The buffer doubles, so that a long item is parsed only a few times."""
        rest = self._buffer[self._at :]
        more = self._read(max(_CHUNK, len(rest)))
        self._buffer, self._at = rest + more, 0
        return bool(more)
