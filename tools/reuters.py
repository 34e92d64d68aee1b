"""Convert the Reuters-21578 SGML distribution to the ModApte split, as files of labels.

Unpack Distribution 1.0 (David D. Lewis; for research use only) and give its folder.
"""

import gzip
import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from tools import corpora

_STORY = re.compile(r"<REUTERS ([^>]*)>(.*?)</REUTERS>", re.DOTALL)
_CONTROL = re.compile(r"&#(?:\d|[12]\d|3[01]|127);")


def stories(sgml: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each story of the ModApte split, with its part: `train` or `test`."""
    for tag, story in _STORY.findall(sgml):
        attributes = dict(re.findall(r'(\w+)="([^"]*)"', tag))
        if attributes["TOPICS"] != "YES" or attributes["LEWISSPLIT"] == "NOT-USED":
            continue
        # A story that the distribution could not take apart has neither a title nor a body.
        body = "TEXT" if '<TEXT TYPE="UNPROC">' in story else "BODY"
        row = {
            "id": attributes["NEWID"],
            "title": _plain(_element("TITLE", story)),
            "text": _plain(_element(body, story)),
            "labels": list(dict.fromkeys(re.findall("<D>(.*?)</D>", _element("TOPICS", story)))),
        }
        yield attributes["LEWISSPLIT"].lower(), row


def _element(name: str, story: str) -> str:
    found = re.search(rf"<{name}\b[^>]*>(.*?)</{name}>", story, re.DOTALL)
    return found.group(1) if found else ""


def _plain(markup: str) -> str:
    return html.unescape(_CONTROL.sub("", markup)).strip()


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("distribution", type=Path, help="the folder of reut2-000.sgm and the rest")
    options = parser.parse_args()
    files = sorted(options.distribution.glob("reut2-*.sgm"))
    if not files:
        parser.error(f"no reut2-*.sgm in {options.distribution}")
    found = [story for file in files for story in stories(file.read_text("latin-1"))]
    for part in ("train", "test"):
        lines = [orjson.dumps(row) + b"\n" for its_part, row in found if its_part == part]
        target = corpora.path(options.data, f"reuters21578/{part}")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(gzip.compress(b"".join(lines), mtime=0))
        print(f"{target}: {len(lines):,} stories")


if __name__ == "__main__":
    main()
