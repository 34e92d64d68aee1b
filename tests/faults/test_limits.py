"""Input past each limit, sent to one daemon whose memory and processor time are capped."""

import json
import socket
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from streamer.protocol.commands import LookUp, Settle
from streamer.settings import Settings
from streamer.values.edits import EditGlossary
from tools.faults.external import read_all
from tools.faults.scenario import Scenario
from tools.faults.workload import generate

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="only Linux caps a running process")

SPARE_BYTES = 400_000_000
CPU_SECONDS = 60


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capped")
    learner = {"max_waiting_labels": 100, "recent_documents": 100, "workers": 1}
    settings = Settings(data_dir=folder / "data", learner=learner)
    with Scenario(settings, folder, generate(1, 10, 20)) as scenario:
        daemon = scenario.replicas.add().wait_ready()
        scenario.create_profiles()
        for process in (psutil.Process(daemon.pid), daemon.scorer()):
            process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + SPARE_BYTES,) * 2)
            process.rlimit(psutil.RLIMIT_CPU, (CPU_SECONDS,) * 2)
        yield scenario
        assert daemon.is_ready
        assert "MemoryError" not in daemon.output


def refusals(scenario, topic, values):
    """The reasons of the dead letters that these records become."""
    earlier = len(list(read_all(scenario.client, "dead-letters")))
    for value in values:
        scenario.client.send(
            topic, value if isinstance(value, bytes) else json.dumps(value).encode()
        )
    scenario.wait_scored()
    scenario.ask(Settle())
    letters = list(read_all(scenario.client, "dead-letters"))[earlier:]
    return Counter(json.loads(letter.value)["reason"] for letter in letters)


@pytest.mark.parametrize(
    ("value", "reason", "status"),
    [
        pytest.param(b'{"text": "%b"}' % (b"a " * 1_900_000), "too_large", 413, id="size"),
        pytest.param(b'{"a":' * 150_000 + b"1" + b"}" * 150_000, "too_deep", 422, id="depth"),
    ],
)
@pytest.mark.parametrize("topic", ["documents", "labels"])
def test_a_record_past_a_limit_is_refused(scenario, topic, value, reason, status):
    assert refusals(scenario, topic, [value] * 3) == {reason: 3}
    answer = scenario.replicas.members[0].request(f"/v1/{topic}", value)
    assert (answer[0], json.loads(answer[1])["reason"]) == (status, reason)


def test_a_request_without_end_is_refused_at_the_limit(scenario):
    host, port = scenario.replicas.members[0].address.split(":")
    head = (
        f"POST /v1/documents HTTP/1.1\r\nHost: {host}:{port}\r\n"
        "Content-Type: application/x-ndjson\r\nTransfer-Encoding: chunked\r\n\r\n"
    )
    chunk = b'{"text": "more"}\n' * 60_000
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(head.encode())
        with suppress(ConnectionError):
            for _ in range(2 * SPARE_BYTES // len(chunk)):
                connection.sendall(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_label_with_too_many_profiles_creates_none(scenario):
    label = {"id": "many", "text": "words", "labels": [f"p{n}" for n in range(80_000)]}
    assert refusals(scenario, "labels", [label] * 3) == {"too_many_profiles": 3}
    assert len(scenario.replicas.members[0].profiles()) == 8


def test_documents_leave_the_window_and_labels_past_the_waiting_limit_are_refused(scenario):
    documents = [{"id": f"d{n}", "text": "words"} for n in range(3000)]
    assert refusals(scenario, "documents", documents) == {}
    # This one is entered only once the learner has read the whole feed.
    assert refusals(scenario, "labels", [{"id": "d2999", "labels": []}]) == {}
    labels = [{"id": f"d{n}", "labels": []} for n in range(2900)]
    assert refusals(scenario, "labels", labels) == {"too_many_waiting": 2800}
    assert list(scenario.ask(LookUp(ids=["d0", "d2899", "d2999"]))["answers"]) == ["d2999"]


def test_the_largest_document_is_scored_though_its_expansions_do_not_fit(scenario):
    scenario.ask(EditGlossary(action="set", shorts=["TW"], long="taxiway"))
    daemon = scenario.replicas.members[0]
    daemon.until(lambda: b"taxiway" in daemon.request("/v1/score", b'{"text": "TW"}')[1])
    assert refusals(scenario, "documents", [{"id": "full", "text": "TW " * 333_000}]) == {}
    (score,) = (
        json.loads(r.value) for r in read_all(scenario.client, "scores") if r.key == b"full"
    )
    assert "expansions" in score["omitted"]


@pytest.mark.parametrize(("zeros", "status"), [(3_000_000, 413), (1_900_000, 422)])
@pytest.mark.parametrize(
    ("path", "start"),
    [
        ("commands", '"command": "look_up", "ids"'),
        ("commands", '"command": "erase", "containing"'),
        ("profiles", '"profile": "new", "keywords"'),
    ],
)
def test_a_list_of_millions_of_zeros_is_refused(scenario, path, start, zeros, status):
    body = f"{{{start}: [{'0,' * zeros}0]}}".encode()
    assert scenario.replicas.members[0].request(f"/v1/{path}", body)[0] == status
