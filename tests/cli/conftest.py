"""The real commands: in this process where that is enough, and as processes where it is not."""

import json
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from streamer.log.open import open_log
from streamer.runtime.daemon import Daemon
from streamer.settings import Settings
from tests.fixtures.command_line import run_command


class Commands:
    """Runs commands with a file that holds the given settings."""

    def __init__(self, settings, folder):
        self.settings = settings
        self.folder = folder
        self.config = folder / "streamer.toml"
        lines = []
        for name, value in settings.model_dump(mode="json", exclude_defaults=True).items():
            section = value if isinstance(value, dict) else {None: value}
            for key, setting in section.items():
                lines.append(f"{name}{f'.{key}' if key else ''} = {json.dumps(setting)}\n")
        self.config.write_text("".join(lines))

    def __call__(self, *words, status=0):
        result = run_command(*self._arguments(words))
        assert result.exit_code == status, result.output
        return result

    def json(self, *words):
        return json.loads(self(*words, "--json").stdout)

    def lines(self, *words):
        return [json.loads(line) for line in self(*words).stdout.splitlines()]

    def file(self, name, content):
        """A file of that text, or of those objects as JSON Lines."""
        if not isinstance(content, str):
            content = "".join(f"{json.dumps(row)}\n" for row in content)
        path = self.folder / name
        path.write_text(content, encoding="utf-8")
        return path

    def argv(self, *words):
        return [sys.executable, "-m", "streamer", *self._arguments(words)]

    def _arguments(self, words):
        return [*map(str, words), "--config", str(self.config)]


@pytest.fixture
def commands_for(tmp_path):
    return lambda settings: Commands(settings, tmp_path)


@pytest.fixture
def cli(embedded_settings, commands_for):
    """Commands on an empty embedded log with no daemon."""
    return commands_for(embedded_settings)


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """Commands beside one daemon. Tests share it, so each keeps to profiles of its own."""
    folder = tmp_path_factory.mktemp("served")
    settings = Settings(
        data_dir=folder / "data",
        learner={"workers": 1, "window_seconds": 0.01, "glossary_documents": 0},
    )
    with closing(open_log(settings)) as log:
        daemon = Daemon(log, settings)
        daemon.start()
        yield Commands(settings, folder)
        daemon.stop()


@pytest.fixture
def teach(served, request):
    """Teaches a profile that "smoke" belongs and "luggage" does not, and returns its name."""

    def teach(name=None, **fields):
        name = name or request.node.name
        rows = [
            {"id": f"{name}-{word}-{n}", "text": f"{word} on flight {n}", "profile": name}
            | {"match": word == "smoke", **fields}
            for word in ("smoke", "luggage")
            for n in range(12)
        ]
        served("learn", served.file("taught.jsonl", rows))
        return name

    return teach


@pytest.fixture
def spawn():
    """Starts a process with all three streams piped, and ends it if the test has not."""
    with ExitStack() as cleanup:

        def spawn(argv, **options):
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            process = cleanup.enter_context(subprocess.Popen(argv, text=True, **pipes | options))
            cleanup.callback(process.kill)
            return process

        yield spawn
