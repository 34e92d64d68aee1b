"""All that the commands print. Users' text passes through here, and stays text.

Rich is imported where it is used, because `score` in a pipeline needs none of it.
"""

import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import orjson
import typer

from streamer.errors import BadInput

if TYPE_CHECKING:
    from rich.console import RenderableType

# Control characters, and those that turn the direction of the rest of a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SPACES = str.maketrans("\t\r\n", "   ")
_NOISY_LIBRARIES = ("kafka", "matplotlib", "uvicorn", "asyncio", "PIL")
_UNWRAPPED = 10_000


def printable(text: str) -> str:
    """The text on one line, with control characters escaped. JSON stays valid."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text.translate(_SPACES))


def say(text: str) -> None:
    """Print a note on standard error. A closed pipe is ignored."""
    with suppress(BrokenPipeError):
        print(printable(text), file=sys.stderr, flush=True)


def confirm(question: str, refusal: str) -> None:
    """Ask on standard error, and end the command unless the answer is yes."""
    print(f"{printable(question)} [y/N]: ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise BadInput("not_confirmed", f"{refusal} Answer y, or give --yes.")


def write(data: bytes) -> None:
    """Put data on standard output. A closed pipe ends the command, without an error."""
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes once more at exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise typer.Exit from None
        raise


def write_lines(lines: Sequence[bytes]) -> None:
    """Print JSON or CSV that we encoded. Only a terminal needs it escaped any further."""
    if sys.stdout.isatty():
        lines = [printable(line.decode()).encode() for line in lines]
    write(b"\n".join([*lines, b""]))


def show_json(value: object) -> None:
    write_lines(orjson.dumps(value, option=orjson.OPT_INDENT_2).split(b"\n"))


def show(text: str = "", style: str = "") -> None:
    if style and sys.stdout.isatty():
        from rich.text import Text

        _render(Text(printable(text), style))
    else:
        write(f"{printable(text)}\n".encode())


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A heading that starts with `>` aligns its column to the right."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for name in header:
        if name.startswith(">"):
            table.add_column(name[1:], justify="right", no_wrap=True)
        else:
            table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    _render(table)


def _render(renderable: "RenderableType") -> None:
    from rich.console import Console

    console = Console(width=None if sys.stdout.isatty() else _UNWRAPPED, markup=False, emoji=False)
    with console.capture() as captured:
        console.print(renderable)
    write("".join(f"{line.rstrip()}\n" for line in captured.get().split("\n")[:-1]).encode())


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress(
    title: str, total: int | None = None, shown: bool = True
) -> Iterator[Callable[[int, str], None]]:
    """A bar on a terminal's standard error. Yields a function of the amount done and a remark."""
    if not (shown and sys.stderr.isatty()):
        yield lambda done, remark: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[remark]}", markup=False),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(printable(title), total=total, remark="")
        yield lambda done, remark: bar.update(task, completed=done, remark=remark)


def start_logging(level: str) -> None:
    logging.basicConfig(
        format="%(asctime)s %(levelname)s %(name)s: %(message)s", level=level.upper(), force=True
    )
    # These report each retry, and at the debug level whole requests, which hold documents.
    for name in _NOISY_LIBRARIES:
        logging.getLogger(name).setLevel(logging.CRITICAL if name == "kafka" else logging.ERROR)


def estimate_text(figure: dict[str, Any] | None) -> str:
    """A share with its 95% interval and the number of answers behind it."""
    shown = "{estimate:.0%} ({low:.0%}-{high:.0%}, n={answers:,})"
    return shown.format_map(figure) if figure else "-"
