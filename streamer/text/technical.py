"""What is not prose: URLs, e-mail addresses, paths, hashes, code blocks and stack traces.

Every pattern starts at a fixed mark or at the start of a run of its characters, so that a search
takes time in proportion to the text.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from streamer.values.document import Document

NAMES = {
    "url": "URL",
    "email": "EMAIL",
    "path": "PATH",
    "hash": "HASH",
    "code": "CODE BLOCK",
    "trace": "STACK TRACE",
}
"""Each part of a `has` term, as rules spell it."""

# None of these holds white space. A `name` is not prose either, but no condition tests for one.
_INLINE = re.compile(
    r"""(?<![\w.+@/\\-]) (?:
      (?P<email> [\w.+-]++ @ (?:[a-z0-9-]++\.)+ [a-z]{2,} \b )
    | (?P<url> (?: [a-z][a-z0-9+]++:// | www\.(?=\w) ) [!#-&*-;=?-Z\\^_a-z~]++
             | (?:[a-z0-9-]++\.)+ (?-i:com|org|gov|edu) \b (?:/[!#-&*-;=?-Z_a-z~]*+)? )
    | (?P<path> (?: [a-z]:\\ | \\\\ | ~/ | \.\.?/ ) [\w.@+\\/-]++
              | (?=[/\d.]*+[a-z_]) / [\w.@+-]++ / [\w.@+/-]++
              | (?:[\w.@+-]++[/\\])++ [\w.-]+ \. (?-i:[a-z][a-z0-9]{0,4}) \b )
    | (?P<hash> (?=[a-f]*+\d) (?=\d*+[a-f]) [0-9a-f]{7,}+ \b (?!-)
              | [0-9a-f]{8} (?:-[0-9a-f]{4}){3} -[0-9a-f]{12} \b )
    | (?P<name> (?=[\w.-]*? (?: \w_ | _\w | [a-z]{2}\.(?-i:[a-z]{2}) | \d\.\d++\.\d ))
                [\w.-]++ | 0x[0-9a-f]++ )
    )""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
# `_INLINE` is slow, so it reads only the pieces between spaces that hold such a mark. Each match
# of it has one. The first character is tested by itself, which the regex engine does quickly.
_MARK = re.compile(
    r"""[@/\\_.0-9-] (?: (?<=[@/\\_])
    | (?<=\.) (?: [a-zA-Z]{2} | \d++\.\d | (?<=[wW]{3}\.) )
    | (?<=\d) [a-fA-FxX] | (?<=[a-fA-F]\d) | (?<=-) [0-9a-fA-F]{4}- )""",
    re.ASCII | re.VERBOSE,
)
_BLOCKS = {
    "code": [
        r"```(?s:.+?)(?:```|\Z)",
        r"\n~~~\w*+\r?\n(?s:.+?)(?:\n~~~|\Z)",
        r"<pre\b(?s:.+?)(?:</pre>|\Z)",
        r"\{(code|noformat)[:}](?s:.+?)(?:\{\1\}|\Z)",
        r"\n\r?(?:\n(?: {4}|\t)[^\n{}=]*+[{}=].*+){2,}",
    ],
    "trace": [
        r"Traceback \(most recent call last\).*+(?:\n[ \t].*+)*+",  # Python
        r'File "[^"\n]{1,300}+", line \d.*+',
        # The JVM and JavaScript
        r"at [^\s(]{1,300}+ ?(?:\[as \w++\] )?\([^\s()]{1,300}[./]\w++:\d[\d:]*+\)",
        r"at \S{1,300}\.\w++:\d++:\d++(?=\r?\n|\Z)",
        r"\n[ \t]++at \w++\.[\w.<>`\[\]$]++\(.*+",  # .NET
        r"#\d++ ++(?:0x[0-9a-f]{6}|/\S{1,300}\(\d++\): ).*+",  # gdb, sanitisers, PHP
        r"goroutine \d++ \[.*+(?:\n.++\n\t.*+)*+",
        r"\.rb:\d++:in [`'].*+",
        r"stack backtrace:.*+(?:\n[ \t].*+)*+",  # Rust
    ],
}
# Apart, each pattern is found by its first characters, which is many times quicker.
_COMPILED = {kind: list(map(re.compile, patterns)) for kind, patterns in _BLOCKS.items()}
_MARKUP = re.compile(r"`[^`\n]{1,200}+`|<!--(?s:.*?)(?:-->|\Z)|</?[a-z]++(?: [^<>\n]*+)?/?>")


def kinds_in(text: str) -> set[str]:
    """Those of `NAMES` that the text has."""
    return {kind for kind in NAMES if any(spans(kind, text))}


def spans(kind: str, text: str) -> Iterator[tuple[int, int]]:
    for pattern in _COMPILED.get(kind, ()):
        yield from (found.span() for found in pattern.finditer(text))
    if kind not in _COMPILED:
        yield from (found.span() for found in _inline(text) if found.lastgroup == kind)


def prose(document: Document) -> Document:
    """The document without its technical parts, its markup, and names such as Windows_NT."""
    title, text = _prose(document.title), _prose(document.text)
    is_same = title == document.title and text == document.text
    return document if is_same else replace(document, title=title, text=text)


def _prose(text: str) -> str:
    for pattern in (*_COMPILED["code"], *_COMPILED["trace"], _MARKUP) if text else ():
        text = pattern.sub(" ", text)
    return _INLINE.sub(" ", text) if any(_inline(text)) else text


def _inline(text: str) -> Iterator[re.Match[str]]:
    end = 0
    while mark := _MARK.search(text, end):
        start, end = text.rfind(" ", 0, mark.start()) + 1, text.find(" ", mark.end()) + 1
        end = end or len(text)
        yield from _INLINE.finditer(text, start, end)
