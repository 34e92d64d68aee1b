"""The whole daemon on the embedded log."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from streamer.log.open import open_log
from streamer.protocol.commands import Settle
from streamer.settings import Settings
from streamer.values.records import Message
from tools.faults.external import read_all
from tools.faults.scenario import Scenario
from tools.faults.workload import generate
from tools.rigs.replica import STREAMER, Replica


def streamer(replica, *arguments, lines=()):
    command = [*STREAMER, *arguments, "--config", replica.config]
    text = "".join(f"{json.dumps(line)}\n" for line in lines)
    return subprocess.run(command, input=text, capture_output=True, text=True)


def test_a_second_daemon_is_refused_while_commands_work_beside_the_first(
    embedded_settings, open_scenario
):
    scenario = open_scenario(embedded_settings)
    daemon = scenario.replicas.add().wait_ready()
    second = streamer(daemon, "run")
    assert second.returncode == 1
    assert "A daemon already uses the data directory" in second.stderr

    labels = [
        {"id": f"{name}-{n}", "text": f"a {name} was seen", "labels": [name]}
        for name in ("bird", "drone")
        for n in range(10)
    ]
    assert "20 applied" in streamer(daemon, "learn", "-", lines=labels).stdout
    assert daemon.metric("streamer_labels_total", outcome="applied") == 20
    daemon.until(lambda: b'"labels":["bird"]' in daemon.request("/v1/score", b'{"text":"bird"}')[1])
    assert streamer(daemon, "send", "-", lines=[{"id": "new", "text": "bird"}]).returncode == 0
    daemon.until(lambda: daemon.metric("streamer_documents_total"))
    score = json.loads(streamer(daemon, "tail", "--from-start", "--no-follow").stdout)
    assert (score["id"], score["labels"]) == ("new", ["bird"])


def test_sigterm_finishes_the_batch_so_that_nothing_is_repeated(embedded_settings, open_scenario):
    scenario = open_scenario(embedded_settings, scorer={"batch_size": 1})
    daemon = scenario.replicas.add().wait_ready()
    scenario.create_profiles()
    scenario.send(scenario.workload.feed)
    next(records for records in scenario.client.follow("scores") if records)
    assert daemon.terminate() == 0
    assert not list(daemon.folder.glob("streamer-learner-*"))
    scenario.replicas.settings = embedded_settings
    scenario.replicas.members.remove(daemon)
    scenario.replicas.add()
    audit = scenario.finish()
    assert audit.violations == {}
    assert audit.number("Repeated scores") == 0


MOUNT = "mount -t tmpfs -o size=32m none disk"
FILL = """
cp -r data disk
head -c 400k /dev/zero > disk/room
cat /dev/zero > disk/ballast
rm disk/room
"""


def test_a_full_disk_refuses_input_and_loses_none_that_was_accepted(
    embedded_settings, tmp_path, open_scenario
):
    """The log and the scratch files share a file system of the daemon's own, too small for both."""
    disk = tmp_path / "disk"
    disk.mkdir()
    in_private = ["unshare", "-Urm", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*in_private, MOUNT], cwd=tmp_path).returncode:
        pytest.skip("this system lets no user mount a private file system")
    # The audit reads the profiles' versions only at the end.
    uncompacted = {"embedded": {"compaction_seconds": 3600}}
    with open_scenario(embedded_settings) as scenario:
        first = scenario.replicas.add().wait_ready()
        scenario.create_profiles()
        scenario.replicas.stop(first)
        scenario.send(scenario.workload.feed)

    script = f'cd "$0" && {MOUNT} || exit\n{FILL}\ncd - && exec "$@"'
    settings = Settings(
        data_dir=disk / "data", learner={"scratch_dir": disk / "scratch"}, **uncompacted
    )
    daemon = Replica(settings, tmp_path / "cramped", [*in_private, script, tmp_path, *STREAMER])
    with ExitStack() as cleanup:
        cleanup.callback(daemon.start().kill)
        daemon.until(lambda: daemon.address)
        daemon.until(lambda: "The scorer waits" in daemon.output)
        daemon.until(lambda: "The learner stands by" in daemon.output)
        status, body = daemon.request("/v1/documents", b'{"text": "%b"}' % (b"word " * 150_000))
        assert (status, json.loads(body)["reason"]) == (503, "disk_full")
        assert daemon.request("/healthz")[0] == 200
        assert b"is full" in daemon.request("/readyz")[1]

        inside = Path(f"/proc/{daemon.pid}/root{disk}")
        (inside / "ballast").unlink()
        daemon.wait_ready().ask("settle")
        documents = len(scenario.workload.documents)
        daemon.until(lambda: daemon.metric("streamer_documents_total") >= documents)
        daemon.pause()
        daemon.until(lambda: daemon.is_paused)
        shutil.rmtree(embedded_settings.data_dir)
        shutil.copytree(inside / "data", embedded_settings.data_dir)

    scenario = open_scenario(embedded_settings, **uncompacted)
    scenario.replicas.add()
    assert scenario.finish().violations == {}


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    with Scenario(Settings(data_dir=folder / "data"), folder, generate(1, 10, 20)) as scenario:
        daemon = scenario.replicas.add().wait_ready()
        scenario.create_profiles()
        scenario.ask(Settle())
        scenario.replicas.stop(daemon)
        scenario.client.send("documents", b'{"text": "It waits to be scored."}')
        scenario.client.flush()
    return folder / "data"


def append(topic, key, value):
    def damage(settings):
        with closing(open_log(settings)) as log:
            log.writer().write([Message(getattr(settings, topic), key, value)])

    return damage


def overwrite_the_file(settings):
    (settings.data_dir / "log.sqlite").write_bytes(b"not a database" * 1000)


def raise_the_files_version(settings):
    with closing(sqlite3.connect(settings.data_dir / "log.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")


DAMAGE = {
    "file": (overwrite_the_file, "is damaged"),
    "newer file": (raise_the_files_version, "newer version"),
    "example": (append("state_topic", b'["example","x"]', b'{"format":1}'), "is damaged"),
    "newer profile": (append("models_topic", b'["profile","x"]', b'{"format":9}'), "newer version"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_state_that_cannot_be_trusted_stops_the_start(learned, embedded_settings, tmp_path, damage):
    shutil.copytree(learned, embedded_settings.data_dir)
    apply_damage, message = DAMAGE[damage]
    apply_damage(embedded_settings)
    daemon = Replica(embedded_settings, tmp_path).start()
    try:
        assert daemon.wait() == 1
    finally:
        daemon.kill()
    assert message in daemon.output
    assert "Traceback" not in daemon.output


def test_a_lost_models_topic_never_passes_for_a_first_start(
    learned, embedded_settings, open_scenario
):
    source = open_scenario(Settings(data_dir=learned))
    with closing(open_log(embedded_settings)) as log:
        for topic in (embedded_settings.state_topic, "documents"):
            records = read_all(source.client, topic)
            log.writer().write([Message(topic, record.key, record.value) for record in records])
    scenario = open_scenario(embedded_settings)
    daemon = scenario.replicas.add()
    assert daemon.wait() == 1
    assert "has lost records" in daemon.output
    assert list(read_all(scenario.client, "scores")) == []
