"""What `streamer check` finds out about the log. It changes nothing."""

import os
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass

from streamer.errors import BadSettings, StreamerError
from streamer.settings import Settings

Check = tuple[str, Callable[[], str]]
_NAMES = {"tls_fault": "tls", "login_failed": "login", "missing_right": "rights"}


@dataclass(frozen=True, slots=True)
class Finding:
    name: str
    ok: bool
    detail: str


def diagnose(settings: Settings) -> list[Finding]:
    """A fault is named `connection`, `tls`, `login`, `rights`, `topics`, `client` or `data`."""
    findings: list[Finding] = []
    checks = _kafka_checks(settings) if settings.brokers else _embedded_checks(settings)
    with closing(checks):
        for name, check in checks:
            try:
                findings.append(Finding(name, True, check()))
            except StreamerError as error:
                finding = Finding(_NAMES.get(error.reason, name), False, error.detail)
                if finding not in findings:
                    findings.append(finding)
                if name == "connection":
                    break
    return findings


def administration(settings: Settings, findings: list[Finding]) -> list[str]:
    """Commands that create the missing topics and grant the rights, if either check failed."""
    if not any(finding.name in ("topics", "rights") and not finding.ok for finding in findings):
        return []
    from streamer.log.kafka.cluster import Cluster
    from streamer.log.kafka.topics import creation_commands, grant_commands

    with closing(Cluster(settings)) as cluster:
        commands = creation_commands(cluster, settings.all_topics())
    secured = settings.kafka.sasl_mechanism or settings.kafka.tls_certificate_file
    lacks_rights = any(finding.name == "rights" and not finding.ok for finding in findings)
    return commands + (grant_commands(settings) if secured or lacks_rights else [])


def _embedded_checks(settings: Settings) -> Generator[Check, None, None]:
    from streamer.log.embedded.log import EmbeddedLog

    def data() -> str:
        directory = settings.data_dir.absolute()
        log.verify(settings.all_topics())
        for topic in (settings.state_topic, settings.models_topic):
            reader = log.reader([topic], {})
            while reader.poll(10_000, 0):
                pass  # Reading is what checks each record.
        nearest = next(path for path in (directory, *directory.parents) if path.exists())
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise BadSettings("bad_data_dir", f"This user cannot write in {nearest}.")
        if nearest != directory:
            return f"{directory} does not exist yet. The first write creates it."
        learner = "A learner is active" if log.has_learner() else "No learner is active"
        return f"The embedded log in {directory} is intact. {learner}."

    with closing(EmbeddedLog(settings)) as log:
        yield "data", data


def _kafka_checks(settings: Settings) -> Generator[Check, None, None]:
    from streamer.log.kafka.claims import check_claims
    from streamer.log.kafka.clients import quiet_library
    from streamer.log.kafka.cluster import Cluster
    from streamer.log.kafka.log import check_scorer_client
    from streamer.log.kafka.notes import Notes
    from streamer.log.kafka.replication import check_copies
    from streamer.log.kafka.topics import check_configuration, check_rights, create_missing

    kafka, wanted = settings.kafka, settings.all_topics()

    def connection() -> str:
        count = len(cluster.brokers())
        transport = "with TLS" if kafka.tls else "without TLS"
        login = f"as {kafka.sasl_username or 'an IAM identity'}"
        login = login if kafka.sasl_mechanism else "with no login"
        return f"Connected {transport}, {login}. Brokers: {count}."

    def topics() -> str:
        check_configuration(cluster, wanted)
        check_copies(cluster, wanted)
        with closing(Notes(cluster, [settings.models_topic])) as notes:
            check_claims(cluster, notes)
        missing = create_missing(cluster, wanted, dry_run=True)
        if not missing:
            return f"All {len(wanted)} exist and are correctly configured."
        detail = f"Missing topics: {', '.join(missing)}. `streamer run` will create them."
        # A feed that is not there is likely a mistyped name. The first start creates the rest.
        if any(topic in missing for topic in settings.topics.feeds):
            raise BadSettings("missing_topic", detail)
        return detail

    def rights() -> str:
        check_rights(cluster, wanted)
        return f"Enough for the role {settings.role}, on the topics that exist."

    def client() -> str:
        check_scorer_client(cluster)
        return f"Scorers use {kafka.scorer_client}{', exactly once' * kafka.exactly_once}."

    quiet_library()
    with closing(Cluster(settings)) as cluster:
        yield from ((check.__name__, check) for check in (connection, topics, rights, client))
