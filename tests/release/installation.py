"""Runs the code in a given folder as a user would: by its command line and over HTTP.

It imports nothing from streamer, so the same code drives a past release and the working tree.
"""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

WORKING_TREE = Path(__file__).parents[2]

_CENTURIES = 10_000_000_000
FIXTURE_SETTINGS = {
    "listen": "127.0.0.1:0",
    # Nothing in a fixture may expire, on whatever date it is opened.
    "embedded.retention_seconds": _CENTURIES,
    "learner.waiting_seconds": _CENTURIES,
    "learner.recent_documents_seconds": _CENTURIES,
    # Learning from the feed would change the glossary at an unpredictable moment.
    "learner.glossary_documents": 0,
    "learner.workers": 1,
    "teacher.encoder": "none",
    "abbreviations.language_model": "none",
}


def wait_for(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


@dataclass(frozen=True)
class Api:
    """The HTTP API of a running daemon."""

    client: httpx.Client

    def get(self, path, **query):
        return _checked(self.client.get(path, params=query)).json()

    def post(self, path, body):
        return _checked(self.client.post(path, json=body)).json()

    def command(self, name, /, **fields):
        return self.post("/v1/commands", {"command": name, **fields})

    def submit(self, topic, messages):
        body = "".join(f"{json.dumps(message)}\n" for message in messages)
        headers = {"Content-Type": "application/x-ndjson"}
        _checked(self.client.post(f"/v1/{topic}", content=body, headers=headers))

    def learn(self, labels):
        self.submit("labels", labels)
        self.command("settle")

    def profiles(self):
        return {profile["name"]: profile for profile in self.get("/v1/profiles")["profiles"]}

    def answers(self, ids):
        return self.command("look_up", ids=list(ids))["answers"]

    def versions(self, name):
        """Each kept version's number and time, and how its rules differ from the latest."""
        return [
            {
                "version": kept["version"],
                "at": kept["at"],
                "comparison": self.get(
                    "/v1/profiles/comparison", profile=name, old=kept["version"]
                ),
            }
            for kept in self.command("list_versions", profile=name)["versions"]
        ]


class Installation:
    """The package under `source`, run in `folder` with settings given by their dotted names."""

    def __init__(self, source, folder, settings=None):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("STREAMER_")}
        self._options = {"cwd": folder, "env": inherited | {"PYTHONPATH": str(source)}}
        values = FIXTURE_SETTINGS | (settings or {})
        lines = [f"{name} = {json.dumps(value)}\n" for name, value in values.items()]
        (folder / "streamer.toml").write_text("".join(lines), encoding="utf-8")

    def python(self, *words):
        done = subprocess.run(
            [sys.executable, *map(str, words)], capture_output=True, timeout=120, **self._options
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    def run(self, *words):
        return self.python("-m", "streamer", *words, "--config", "streamer.toml")

    def lines(self, *words):
        return [json.loads(line) for line in self.run(*words).split("\n") if line]

    def tail(self, topic):
        return self.lines("tail", topic, "--from-start", "--no-follow")

    @contextmanager
    def daemon(self):
        """Yields the API once the daemon is ready, and stops it afterwards."""
        output = self.folder / "daemon.log"
        argv = [sys.executable, "-m", "streamer", "run", "--config", "streamer.toml"]
        with output.open("wb") as file:
            process = subprocess.Popen(argv, stderr=file, **self._options)

        def logged():
            text = output.read_text(encoding="utf-8", errors="replace")
            assert process.poll() is None, text
            return text

        try:
            url = wait_for(lambda: re.search(r"(http://127\.0\.0\.1:\d+)\s", logged()))[1]
            with httpx.Client(base_url=url, timeout=90, trust_env=False) as client:
                wait_for(lambda: logged() and client.get("/readyz").is_success)
                wait_for(lambda: logged() and learner_answers(client))
                yield Api(client)
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()


def learner_answers(client):
    return client.post("/v1/commands", json={"command": "settle"}).is_success


def _checked(response):
    assert response.is_success, f"{response.url.path}: {response.text}"
    return response
