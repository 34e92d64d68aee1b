"""`streamer run` as a real process, for benchmarks and for tests that kill it."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil
from prometheus_client.parser import text_string_to_metric_families

from streamer.settings import Settings

STREAMER = (sys.executable, "-m", "streamer")
TIMEOUT_SECONDS = 180
_COMMAND_SECONDS = 1800
"""Settling 100,000 labels takes minutes."""
MODEL_VARIABLES = ("STREAMER_TEACHER__ENCODER", "STREAMER_ABBREVIATIONS__LANGUAGE_MODEL")

T = TypeVar("T")


def _inherited_variables() -> dict[str, str]:
    """The environment without streamer's settings, but for the models, which the tests turn off."""
    pairs = os.environ.items()
    return {k: v for k, v in pairs if k in MODEL_VARIABLES or not k.startswith("STREAMER_")}


def write_config(settings: Settings, path: Path) -> Path:
    """The settings that differ from the defaults, as a file for `--config`."""
    lines = []
    for name, value in settings.model_dump(mode="json", exclude_defaults=True).items():
        fields = value.items() if isinstance(value, dict) else [(None, value)]
        # TOML writes strings, numbers and booleans as JSON does.
        lines += [f"{name}{f'.{key}' if key else ''} = {json.dumps(v)}\n" for key, v in fields]
    path.write_text("".join(lines))
    return path


class Replica:
    """One daemon on a free port. It can be started again after it has ended.

    Its settings, its output and the learner's scratch files go into `folder`. `program` stands for
    `streamer`, and may wrap it. In a `with` statement it is started and ready, and killed after.
    """

    def __init__(
        self,
        settings: Settings,
        folder: Path,
        program: Sequence[str] = STREAMER,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.settings = settings.model_copy(update={"listen": "127.0.0.1:0"})
        self.folder = folder
        self.config = write_config(self.settings, folder / "streamer.toml")
        self._program = program
        own = {"TMPDIR": str(folder), "PYTHONFAULTHANDLER": "1"}
        self._variables = {**_inherited_variables(), **own, **(variables or {})}
        self._output = folder / "output.log"
        self._output_start = 0
        self._process: subprocess.Popen[bytes] | None = None
        self._address: str | None = None

    def __enter__(self) -> Self:
        try:
            return self.start().wait_ready()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> Self:
        """Returns at once."""
        assert not self.is_running
        self._address = None
        with self._output.open("ab") as output:
            self._output_start = output.tell()
            self._process = subprocess.Popen(
                [*self._program, "run", "--config", str(self.config)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=self._variables,
            )
        return self

    def wait_ready(self) -> Self:
        self.until(lambda: self.is_ready)
        return self

    def until(self, condition: Callable[[], T], seconds: float = TIMEOUT_SECONDS) -> T:
        """The condition's first true value. Fails, with the output, if the daemon ends first.

        After a time-out the output ends with the stack of each thread.
        """
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            if not self.is_running or time.monotonic() > deadline:
                how = "timed out" if self.is_running else f"ended with {self.exit_code}"
                if self.is_running:
                    self.abort()
                raise RuntimeError(f"The replica in {self.folder} {how}:\n{self.output[-12_000:]}")
            time.sleep(0.05)
        return value

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    @property
    def exit_code(self) -> int | None:
        return self._process.poll() if self._process else None

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def is_paused(self) -> bool:
        return bool(psutil.Process(self.pid).status() == psutil.STATUS_STOPPED)

    @property
    def is_ready(self) -> bool:
        return self.request("/readyz")[0] == 200

    @property
    def output(self) -> str:
        """What it has written since it was last started."""
        return self._output.read_bytes()[self._output_start :].decode(errors="replace")

    @property
    def address(self) -> str | None:
        """Its `HOST:PORT`, once it listens."""
        if not self._address and (said := re.search(r"Listening on http://(\S+)\n", self.output)):
            self._address = said[1]
        return self._address

    def request(
        self,
        path: str,
        body: bytes | None = None,
        content_type: str = "application/json",
        seconds: float = TIMEOUT_SECONDS,
    ) -> tuple[int, bytes]:
        """The status and the body. The status is 0 where there was no answer."""
        if not (self.is_running and self.address):
            return 0, b""
        connection = HTTPConnection(self.address, timeout=seconds)
        try:
            method = "GET" if body is None else "POST"
            connection.request(method, path, body, {"Content-Type": content_type})
            response = connection.getresponse()
            return response.status, response.read()
        except (OSError, HTTPException):
            return 0, b""
        finally:
            connection.close()

    def ask(self, command: str) -> None:
        """Have a command with no arguments carried out."""
        body = json.dumps({"command": command}).encode()
        status, reply = self.request("/v1/commands", body, seconds=_COMMAND_SECONDS)
        if status != 200:
            raise RuntimeError(f"{command} ended with status {status}: {reply!r}")

    def profiles(self) -> dict[str, dict[str, Any]] | None:
        """The profiles that it serves, by name, or None while it cannot say."""
        status, body = self.request("/v1/profiles")
        return {p["name"]: p for p in json.loads(body)["profiles"]} if status == 200 else None

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the series with this full name and these labels, or 0."""
        lines = self.request("/metrics")[1].decode().splitlines(keepends=True)
        families = text_string_to_metric_families("".join(x for x in lines if x.startswith(name)))
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def scorer(self) -> psutil.Process | None:
        """The process that scores in the role `all`. It is the first to be spawned."""
        return next(iter(self._spawned()), None) if self.settings.role == "all" else None

    def workers(self) -> list[psutil.Process]:
        """Its living workers, oldest first. The first is spawned only when there is a job."""
        return self._spawned()[self.settings.role == "all" :]

    def _spawned(self) -> list[psutil.Process]:
        found = []
        for child in psutil.Process(self.pid).children():
            with suppress(psutil.Error):
                if "--multiprocessing-fork" in child.cmdline():
                    found.append(child)
        return sorted(found, key=psutil.Process.create_time)

    def cpu_seconds(self, workers: bool = True) -> float:
        times = [process.cpu_times() for process in self._processes(workers)]
        past = times[0].children_user + times[0].children_system if workers else 0
        return float(past + sum(spent.user + spent.system for spent in times))

    def memory(self, workers: bool = True) -> int:
        """Resident bytes."""
        return sum(process.memory_info().rss for process in self._processes(workers))

    def pause(self) -> None:
        """As a frozen machine would be, but for its workers."""
        self._signal(signal.SIGSTOP)
        if scorer := self.scorer():
            scorer.suspend()

    def resume(self) -> None:
        if self.is_running and (scorer := self.scorer()):
            with suppress(psutil.NoSuchProcess):
                scorer.resume()
        self._signal(signal.SIGCONT)

    def terminate(self) -> int:
        """Ask it to stop, and return its exit code."""
        self._signal(signal.SIGTERM)
        return self.wait()

    def kill(self) -> None:
        """kill -9, of the daemon alone: its workers must end by themselves."""
        if self.is_running:
            scorer = self.scorer()
            self._signal(signal.SIGKILL)
            self.wait()
            if scorer:
                with suppress(psutil.NoSuchProcess):
                    scorer.resume()  # One that was paused could not see its parent go.

    def abort(self) -> None:
        """End it with the stack of each thread in its output."""
        self._signal(signal.SIGABRT)
        self.resume()
        self.wait()

    def wait(self) -> int:
        assert self._process
        return self._process.wait(TIMEOUT_SECONDS)

    def _signal(self, number: signal.Signals) -> None:
        assert self._process
        self._process.send_signal(number)

    def _processes(self, workers: bool) -> list[psutil.Process]:
        own = filter(None, [psutil.Process(self.pid), self.scorer()])
        return [*own, *(self.workers() if workers else [])]
