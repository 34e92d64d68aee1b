"""What only a real process shows: signals, pipes, imports and exit codes."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version
from urllib.request import urlopen

import pytest

from streamer.demo import sample
from tests.fixtures.command_line import run_command


def read_until(stream, pattern):
    seen = []
    for line in stream:
        seen.append(line)
        if found := re.search(pattern, line):
            return found
    raise AssertionError(f"no line matched {pattern!r} in {seen}")


def test_labels_and_documents_go_in_and_scores_come_out(log_settings, commands_for, spawn, until):
    cli = commands_for(log_settings)
    daemon = spawn(cli.argv("run"))
    url = read_until(daemon.stderr, r"Listening on (\S+)")[1]
    until(lambda: "No learner" not in cli("check").stdout)

    assert cli.json("learn", sample.REPORTS)["applied"] == 227
    cli("abbreviations", "set", "FTHRS", "feathers")
    documents = cli.file("new.csv", "id;text\nn-1;A bird hit us and left FTHRS\n")
    assert cli("send", documents).stdout == "Sent 1 document.\n"
    [published] = until(lambda: cli.lines("tail", "--from-start", "--no-follow"))
    [printed] = cli.lines("score", documents)
    assert published["id"] == printed["id"] == "n-1"
    assert published["labels"] == printed["labels"] == ["bird-strike"]
    assert printed["expanded_text"].lower().endswith("feathers")
    assert "source" not in printed
    assert urlopen(f"{url}/healthz").status == 200

    daemon.send_signal(signal.SIGTERM)
    output, log = daemon.communicate(timeout=40)
    assert (daemon.returncode, output) == (0, "")
    assert "Traceback" not in log
    assert "bird hit" not in log


def test_with_no_daemon_learn_does_the_work_and_a_second_load_changes_nothing(cli):
    piped = sample.REPORTS.read_text(encoding="utf-8")
    first = subprocess.check_output(cli.argv("learn", "-"), input=piped, encoding="utf-8")
    profiles = cli.json("rules", "list")
    second, after = cli("learn", sample.REPORTS).stdout, cli.json("rules", "list")
    assert first == "227 applied, 0 repeated, 0 waiting, 0 refused\n"
    assert second == "0 applied, 227 repeated, 0 waiting, 0 refused\n"
    assert [profile["status"] for profile in profiles["profiles"]] == ["active"] * 6
    assert after == profiles


def test_the_demo_learns_in_view_and_leaves_nothing_behind(spawn, tmp_path):
    demo = spawn(
        [sys.executable, "-m", "streamer", "demo", "--listen", "127.0.0.1:0"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        start_new_session=True,
    )
    read_until(demo.stdout, "model-written")
    url = read_until(demo.stdout, r"Console: (\S+)")[1]
    sights = "RWY = runway", "reports labelled", "new rules for", "emerging: drone"
    for sight in (*sights, "expanded: .*TAKEOFF"):
        read_until(demo.stdout, sight)
    assert len(json.load(urlopen(f"{url}/v1/profiles"))["profiles"]) == 6
    os.killpg(demo.pid, signal.SIGINT)  # As Ctrl-C does, to the workers too.
    _, log = demo.communicate(timeout=40)
    assert (demo.returncode, log) == (0, "")
    assert list(tmp_path.iterdir()) == []


def test_score_answers_a_slow_pipe_at_once_and_ends_quietly_when_its_reader_leaves(cli, spawn):
    score = spawn(cli.argv("score", "-"))
    for name in "ab":
        print(json.dumps({"id": name, "text": "x"}), file=score.stdin, flush=True)
        assert json.loads(score.stdout.readline())["id"] == name
    score.stdout.close()
    print('{"text": "x"}', file=score.stdin, flush=True)
    assert score.wait(30) == 0
    assert "Error" not in score.stderr.read()


def test_an_interrupted_file_is_not_reported_as_done(cli, spawn):
    score = spawn(cli.argv("score", "-"))
    print('{"text": "x"}', file=score.stdin, flush=True)
    score.stdout.readline()
    score.terminate()
    assert score.wait(30) == 130
    assert score.stderr.read().endswith("Interrupted. Whatever was already sent is kept.\n")


@pytest.mark.parametrize(("words", "status"), [(["run"], 0), (["tail"], 0), (["score", "-"], 130)])
def test_sigterm_is_heeded_while_the_command_still_loads(cli, spawn, words, status):
    python, *rest = cli.argv(*words)
    process = spawn([python, "-X", "importtime", *rest])
    read_until(process.stderr, "typer")
    process.terminate()
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == status


def test_tail_follows_until_it_is_told_to_stop(served, spawn):
    tail = spawn(served.argv("tail", "scores", "--from-start"))
    for name in ("tailed-1", "tailed-2"):
        served("send", served.file("tailed.jsonl", [{"id": name, "text": "x"}]))
        read_until(tail.stdout, name)
    tail.send_signal(signal.SIGINT)
    assert (tail.wait(30), tail.stderr.read()) == (0, "")


def test_a_terminal_gets_a_progress_bar_and_none_of_a_documents_escapes(cli, spawn):
    ours, theirs = pty.openpty()
    path = cli.file("[bold]\x1b]0;x.jsonl", [{"text": "x"}])
    send = spawn(cli.argv("send", path), stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while part := terminal.read(4096):
            shown += part
    assert send.wait(30) == 0
    assert rb"[bold]\u001b]0;x.jsonl" in shown


def test_the_version_is_the_packages():
    assert run_command("--version").stdout == f"streamer {version('streamer')}\n"
