"""Runs a page's commands as a reader would, in a folder that holds the demo's files.

| Fenced block | What is done with it |
|---|---|
| `bash` | Each line is a command, which must succeed. |
| `console` | The same for each `$ ` line. Each line below it must be printed, in that order. |
| `toml title="a.toml"`, or any language with a title | It is saved under that name. |
| Any other, such as `text` or `sh` | Nothing. |

In shown output `...` stands for any text, a number for any number, and spaces for any spaces, so a
page outlasts a change in what is learned. `streamer run` stays up until the page ends; meanwhile a
command is repeated until it prints what is shown. The addresses 127.0.0.1:8400 to 8409 become free
ports, and 127.0.0.1:19092 a real broker. Files in docs/guides/samples are there under that path.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.fixtures.command_line import run_command
from tests.fixtures.daemons import until
from tools.rigs.kafka import free_port

ROOT = Path(__file__).parents[2]
BROKER = "127.0.0.1:19092"

_DEFAULT_ADDRESS = "127.0.0.1:8400"
_SAMPLES = ("streamer/demo", "docs/guides/samples")
_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Step:
    command: str
    shown: tuple[str, ...] = ()


@dataclass(frozen=True)
class SavedFile:
    name: str
    content: str


def steps(page):
    for language, title, body in re.findall(
        r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', page, re.M | re.S
    ):
        joined = body.replace("\\\n", "")
        if title:
            yield SavedFile(title, body)
        elif language == "bash":
            yield from map(Step, filter(None, joined.splitlines()))
        elif language == "console":
            for part in re.split(r"^\$ ", joined, flags=re.M)[1:]:
                command, *shown = part.splitlines()
                yield Step(command, tuple(shown))


def shows(printed, shown):
    """Whether each shown line is a whole printed line, in order."""
    lines = (_without_figures(line) for line in printed.splitlines())
    patterns = (
        ".*".join(map(re.escape, _without_figures(line).split("...")))
        for line in shown
        if line.strip() not in ("", "...")
    )
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


def _without_figures(line):
    return " ".join(re.sub(r"(?<![\w-])[+-]?\d+(?:[.,]\d+)*(?!\w)", "0", line).split())


class Terminal(ExitStack):
    """Works in the current folder. On exit it stops its daemons, which must end cleanly."""

    def __init__(self, monkeypatch, broker=None):
        super().__init__()
        self._addresses = defaultdict(lambda: f"127.0.0.1:{free_port()}", {BROKER: broker})
        self._serving = False
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        monkeypatch.setenv("STREAMER_LISTEN", self._addresses[_DEFAULT_ADDRESS])
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for folder in _SAMPLES:
            if (ROOT / folder).exists():
                shutil.copytree(ROOT / folder, folder)

    def follow(self, page):
        """What each command printed."""
        printed = []
        for step in steps(self._localize(page)):
            if isinstance(step, SavedFile):
                Path(step.name).write_text(step.content, encoding="utf-8")
            else:
                printed.append(self.run(step.command, step.shown))
        return printed

    def run(self, command, shown=()):
        if command.split()[:2] == ["streamer", "run"]:
            return self._serve(command)
        deadline = time.monotonic() + _PATIENCE_SECONDS * self._serving
        while True:
            status, output, errors = _execute(command)
            report = f"$ {command}\n{errors}{output}"
            assert status == 0, report
            if shows(output, shown) or shows(errors + output, shown):
                return output
            assert time.monotonic() < deadline, "\n".join([report, "The page shows:", *shown])
            time.sleep(0.2)

    def _localize(self, page):
        return re.sub(rf"{BROKER}|127\.0\.0\.1:840\d", lambda old: self._addresses[old[0]], page)

    def _serve(self, command):
        daemon = subprocess.Popen(["bash", "-c", f"exec {command}"])
        self.callback(_stop, daemon)
        listen = re.search(r"--listen (\S+)", command)
        url = f"http://{listen[1] if listen else self._addresses[_DEFAULT_ADDRESS]}/readyz"
        with httpx.Client(trust_env=False) as client:
            until(lambda: daemon.poll() is not None or _answers(client, url))
        assert daemon.poll() is None, command
        self._serving = True
        return ""


def _execute(command):
    """A plain `streamer` command runs in this process, which saves a second of imports."""
    unquoted = re.sub(r"""'[^']*'|"[^"$`]*"| #.*""", "", command)
    if command.startswith("streamer ") and not re.search(r"[|&;<>$`*]", unquoted):
        result = run_command(*shlex.split(command, comments=True)[1:])
        return result.exit_code, result.stdout, result.stderr
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


def _answers(client, url):
    time.sleep(0.1)
    try:
        return client.get(url).is_success
    except httpx.TransportError:
        return False


def _stop(daemon):
    daemon.terminate()
    assert daemon.wait() == 0
