"""One workload, sent to one set of replicas from the first label to the audit."""

import uuid
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

import orjson

from streamer.formats.records.headers import BATCH
from streamer.log.open import open_log
from streamer.protocol.client import Client
from streamer.protocol.commands import Command, LearnGlossary, Rebuild, Retract, Settle
from streamer.protocol.requests import join, read_part, split
from streamer.rules.export import describe
from streamer.settings import Settings
from streamer.values.edits import EditGlossary, SetOptions
from streamer.values.records import Record
from tools.faults.audit import Audit, audit
from tools.faults.content import Versions
from tools.faults.external import open_client, read_all
from tools.faults.replicas import ReplicaSet
from tools.faults.workload import PROFILES, RETRACTED_AUTHOR, Entry, Workload
from tools.rigs.replica import Replica

_BATCH = "counted"
_REFERENCE_TEXTS = 1000


def kafka_settings(
    brokers: str, client: str = "kafka-python", partitions: int = 6, exactly_once: bool = False
) -> Settings:
    """A new application, with the defaults but for a shorter session."""
    name = f"faults-{uuid.uuid4().hex[:8]}"
    topics = ("documents", "labels", "scores", "dead_letters")
    return Settings.model_validate(
        {
            "brokers": brokers,
            "application_id": name,
            "topics": {topic: f"{topic}-{name}" for topic in topics},
            "kafka": {
                "session_seconds": 4,
                "scorer_client": client,
                "partitions": partitions,
                "exactly_once": exactly_once,
            },
        }
    )


def without_encoder(settings: Settings) -> Settings:
    """The teacher of a plain install, whatever else is installed."""
    teacher = settings.teacher.model_copy(update={"encoder": "none"})
    return settings.model_copy(update={"teacher": teacher})


def comparable(settings: Settings) -> Settings:
    """Learn from the labels alone, so that a rebuild gives the same rules in any run.

    One worker keeps a failover cheap.
    """
    learner = settings.learner.model_copy(update={"workers": 1, "glossary_documents": 0})
    teacher = settings.teacher.model_copy(update={"enabled": False})
    return settings.model_copy(update={"learner": learner, "teacher": teacher})


class Scenario:
    def __init__(self, settings: Settings, folder: Path, workload: Workload) -> None:
        self.workload = workload
        self._settings = settings
        self._cleanup = ExitStack()
        self.client = self._cleanup.enter_context(closing(open_client(settings)))
        self.replicas = self._cleanup.enter_context(closing(ReplicaSet(settings, folder)))
        self._scores, self._replies, self._models = (
            self._cleanup.enter_context(closing(self.client.follow(topic)))
            for topic in (settings.topics.scores, settings.replies_topic, settings.models_topic)
        )
        self._model_records: list[Record] = next(self._models)
        """Read as they come, before compaction can remove a version."""
        self._answered: dict[str, dict[str, Any]] = {}
        self._retraction: str | None = None
        self._learns_glossary = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def create_profiles(self) -> None:
        """Create the profiles, half of them `hybrid`, and a glossary that every score must show."""
        # As one batch, or which lists came before which profile would depend on the partitions.
        for entry in self.workload.first_labels:
            topic, headers = self._settings.topics.labels, [(BATCH, b"opening")]
            self.client.send(topic, entry.value, entry.partition, headers)
        self.ask(Settle())
        for name in PROFILES[::2]:
            self.submit(SetOptions(profile=name, method="hybrid"))
        self.ask(EditGlossary(action="set", shorts=["RWY"], long="runway"))
        self.replicas.until(lambda: all(map(_expands, self.replicas.members)), "the glossary")

    def learn_glossary_from_feed(self) -> None:
        """It takes a reference. From now on the rules depend on timing, until `finish`."""
        reference = list(self.workload.texts.values())[:_REFERENCE_TEXTS]
        self.ask(LearnGlossary(texts=[], reference=reference))
        self._learns_glossary = True

    def send(self, entries: Iterable[Entry], wait: bool = True) -> None:
        for entry in entries:
            headers = [(BATCH, _BATCH.encode())] if entry.counted else []
            topic = getattr(self._settings.topics, entry.topic)
            self.client.send(topic, entry.value, entry.partition, headers)
        if wait:
            self.client.flush()

    def submit(self, command: Command) -> str:
        """Send a command after all that was sent before, and return its request id."""
        request, topic = uuid.uuid4().hex, self._settings.commands_topic
        self.client.flush()
        for message in split(topic, request, command.model_dump_json(), 1_000_000):
            self.client.send(topic, message.value or b"")
        self.client.flush()
        return request

    def ask(self, command: Command) -> dict[str, Any]:
        return self._result(self.submit(command))

    def retract(self) -> None:
        """Submit the retraction, once. It may come at any time after that author's last label."""
        self._retraction = self._retraction or self.submit(Retract(by=RETRACTED_AUTHOR))

    def wait_scored(self) -> None:
        """Until the scorers have passed all that was sent, whatever they made of it.

        A partition is scored in order, so the score of one more document in each is the sign.
        """
        probes = {f"probe-{uuid.uuid4().hex}".encode() for _ in range(self.client.partitions)}
        for partition, id in enumerate(probes):
            self.client.send(
                self._settings.topics.documents, b'{"id":"%b","text":"RWY"}' % id, partition
            )
        self.client.flush()

        def all_scored() -> bool:
            self.read_models()
            while probes and (records := next(self._scores)):
                probes.difference_update(record.key for record in records)
            return not probes

        self.replicas.until(all_scored, "the scorers to catch up")

    def finish(self) -> Audit:
        self.retract()
        self.wait_scored()
        self._result(self._retraction or "")
        outcomes = self.ask(Settle(batch=_BATCH))
        learned = self._served()
        if self._learns_glossary:
            self._forget_feed()
        self.ask(Rebuild())
        rebuilt = self._served()
        self.read_models()
        stored = {r.offset: r for r in read_all(self.client, self._settings.models_topic)}
        stored |= {record.offset: record for record in self._model_records}
        versions = Versions(self._settings, sorted(stored.values()))
        return audit(
            self.client, self._settings, self.workload, versions, outcomes, learned, rebuilt
        )

    def read_models(self) -> None:
        while records := next(self._models):
            self._model_records += records

    def _forget_feed(self) -> None:
        """Leave one replica that has only the labels to learn from, as the baseline has."""
        for replica in list(self.replicas.members):
            self.replicas.stop(replica)
        self.replicas.settings = comparable(self._settings)
        self.replicas.add().wait_ready()
        self.ask(Settle())
        with closing(open_log(self._settings)) as log, closing(Client(log, self._settings)) as own:
            entries = own.snapshot().glossary.entries.values()
        if learned := [entry.short for entry in entries if entry.source != "person"]:
            self.ask(EditGlossary(action="remove", shorts=learned))

    def _served(self) -> dict[str, Any]:
        """The profiles, once every replica serves those that the log holds."""
        with (
            closing(open_log(self._settings)) as log,
            closing(Client(log, self._settings)) as client,
        ):

            def served() -> dict[str, Any]:
                stored = {name: describe(p) for name, p in client.snapshot().profiles.items()}
                stored = orjson.loads(orjson.dumps(stored))
                return stored if all(r.profiles() == stored for r in self.replicas.members) else {}

            return self.replicas.until(served, "every replica to serve the stored profiles")

    def _result(self, request: str) -> dict[str, Any]:
        def reply() -> dict[str, Any] | None:
            for record in next(self._replies):
                part = read_part(record)
                self._answered[part.request] = orjson.loads(join([part]) or "")
            return self._answered.get(request)

        answer = self.replicas.until(reply, "the learner's reply") or {}
        if "error" in answer:
            raise RuntimeError(f"A command failed: {answer['error']}")
        result: dict[str, Any] = answer["result"]
        return result


def _expands(replica: Replica) -> bool:
    return b"runway" in replica.request("/v1/score", b'{"text": "RWY"}')[1]
