"""Creates the topics, and checks those that exist and the rights to them."""

import logging
import time
from collections.abc import Sequence
from typing import Any

from kafka import errors

from streamer.errors import BadSettings, Unavailable
from streamer.log.kafka.clients import missing_right
from streamer.log.kafka.cluster import Cluster
from streamer.log.kafka.replication import IN_SYNC, MOST_COPIES, wanted_copies
from streamer.settings import Settings
from streamer.values.records import Topic

logger = logging.getLogger(__name__)

COMPACTION_DEADLINE_MS = 6 * 3_600_000
"""The least that Confluent Cloud allows. It bounds how long deleted text stays on the brokers."""
_STATE = {
    "cleanup.policy": "compact",
    # Only closed segments are compacted, and a restore reads all that is not.
    "segment.bytes": str(50 * 1024 * 1024),  # The least that Confluent Cloud allows.
    "segment.ms": str(3_600_000),
    "min.cleanable.dirty.ratio": "0.3",
    # A reader that stops at the end it was given must not find a key moved beyond it.
    "min.compaction.lag.ms": str(60_000),
    "max.compaction.lag.ms": str(COMPACTION_DEADLINE_MS),
}
_COMMANDS = {"cleanup.policy": "delete", "segment.ms": "3600000"}
_REPLIES = {"cleanup.policy": "delete", "retention.ms": "3600000", "segment.ms": "3600000"}
_EXISTS = errors.TopicAlreadyExistsError.errno
_TOO_MANY_COPIES = errors.InvalidReplicationFactorError.errno
_DISALLOWED = (errors.PolicyViolationError.errno, errors.InvalidConfigurationError.errno)


def create_missing(
    cluster: Cluster, topics: Sequence[Topic], *, dry_run: bool = False
) -> list[str]:
    """The names of those that this call created, or in a dry run would."""
    names = [topic.name for topic in topics]
    found = cluster.describe(names)
    missing = [topic for topic in topics if topic.name not in found]
    if not missing:
        return []
    settings = cluster.settings
    # The controller also counts brokers that are down for now, which the metadata leaves out.
    asked = settings.kafka.replication_factor
    for copies in [asked] if asked else range(MOST_COPIES, 0, -1):
        plans = {topic.name: _plan(topic, settings, copies) for topic in missing}
        refused = _create(cluster, plans, dry_run)
        if all(result["error_code"] != _TOO_MANY_COPIES for result in refused):
            break
    if disallowed := [result["name"] for result in refused if result["error_code"] in _DISALLOWED]:
        allowed = {name: _allowed_part(cluster, name, plans[name]) for name in disallowed}
        refused = [result for result in refused if result["name"] not in allowed]
        refused += _create(cluster, allowed, dry_run)
    # Another replica may have been quicker.
    taken = {result["name"] for result in refused if result["error_code"] == _EXISTS}
    if refused := [result for result in refused if result["name"] not in taken]:
        raise _creation_error(refused, plans)
    deadline = time.monotonic() + settings.kafka.timeout_seconds
    while not dry_run and len(cluster.describe(names)) < len(set(names)):
        if time.monotonic() > deadline:
            raise Unavailable("broker_unavailable", "The new topics have not appeared yet.")
        time.sleep(0.02)
    return [name for name in plans if name not in taken]


def check_configuration(cluster: Cluster, topics: Sequence[Topic]) -> None:
    found = cluster.describe([topic.name for topic in topics])
    faults = []
    for topic in topics:
        if topic.name not in found or topic.kind not in ("state", "queue"):
            continue
        if (count := len(found[topic.name]["partitions"])) != 1:
            faults.append(f"Topic {topic.name} must have one partition, not {count}.")
        if not (configuration := cluster.configuration(topic.name)):
            if "DESCRIBE_CONFIGS" in (found[topic.name]["authorized_operations"] or ()):
                raise Unavailable("broker_unavailable", f"Not every broker knows {topic.name} yet.")
            raise missing_right(f"read the configuration of topic {topic.name} (DescribeConfigs)")
        wanted = "compact" if topic.kind == "state" else "delete"
        if (policy := configuration["cleanup.policy"]) != wanted:
            faults.append(
                f"Topic {topic.name} must have cleanup.policy={wanted}, not {policy}, or Kafka "
                "will remove records that are needed."
            )
    # A user may lack the right to see this, and then gets no configuration.
    if (labels := cluster.settings.topics.labels) in found and "compact" in (
        policy := cluster.configuration(labels).get("cleanup.policy", "")
    ):
        faults.append(
            f"Topic {labels} has cleanup.policy={policy}, so Kafka drops a label that is not yet "
            "read when a later one has the same key. Give it cleanup.policy=delete."
        )
    if faults:
        raise BadSettings("bad_topic", " ".join(faults))


def creation_commands(cluster: Cluster, topics: Sequence[Topic]) -> list[str]:
    """For an administrator, with only the configuration that every service allows."""
    try:
        found = cluster.describe([topic.name for topic in topics])
    except BadSettings:
        found = {}  # This user may not see which exist.
    copies = wanted_copies(cluster)
    plans = {t.name: _plan(t, cluster.settings, copies) for t in topics if t.name not in found}
    return [
        f"kafka-topics.sh --bootstrap-server {cluster.settings.brokers} --create "
        f"--if-not-exists --topic {name} --partitions {plan['num_partitions']} "
        f"--replication-factor {plan['replication_factor']} "
        f"--config cleanup.policy={plan['configs'].get('cleanup.policy', 'delete')}"
        for name, plan in plans.items()
    ]


def grant_commands(settings: Settings) -> list[str]:
    """The least rights of the daemon and the commands, for an administrator to grant."""
    prefix = f"{settings.application_id}."
    shared = [topic.name for topic in settings.all_topics() if not topic.name.startswith(prefix)]
    start = (
        f"kafka-acls.sh --bootstrap-server {settings.brokers} --add "
        f"--allow-principal User:{settings.kafka.sasl_username or 'NAME'}"
    )
    on_topics = "--operation Read --operation Write --operation DescribeConfigs"
    prefixed = f"{start} --resource-pattern-type prefixed"
    return [
        f"{start} {on_topics} {' '.join(f'--topic {name}' for name in shared)}",
        f"{prefixed} {on_topics} --topic {prefix}",
        f"{prefixed} --operation Read --group {prefix}",
        f"{prefixed} --operation Write --transactional-id {prefix}",
    ]


def check_rights(cluster: Cluster, topics: Sequence[Topic]) -> None:
    """Check at the start the rights that this role's loops need."""
    needs = _needs(cluster.settings)
    found = cluster.describe([topic.name for topic in topics])
    # Some services do not report the operations. A topic that can be seen has at least Describe.
    granted = {name: topic.get("authorized_operations") for name, topic in found.items()}
    lacking = [
        f"{right.lower()} topic {name}"
        for right, name in needs
        if (operations := granted.get(name)) and right not in operations
    ]
    if lacking:
        raise missing_right(", ".join(lacking))
    role, group = cluster.settings.role, cluster.scorers_group
    if role != "learner":
        cluster.ask(f"use group {group}", lambda admin: admin.list_group_offsets(group))
    if role != "scorer":
        cluster.members(cluster.learner_group)
        cluster.learner_has_committed()


def _needs(settings: Settings) -> list[tuple[str, str]]:
    topics = settings.topics
    reads, writes = (
        [*topics.feeds, settings.models_topic],
        [topics.dead_letters, settings.models_topic],
    )
    if settings.role != "learner":
        writes += [topics.scores, *settings.output.route_topics()]
    if settings.role != "scorer":
        reads += [topics.labels, settings.commands_topic, settings.state_topic]
        writes += [settings.state_topic, settings.replies_topic]
        if settings.output.webhooks:
            reads += [topics.scores, settings.positions_topic]
            writes += [settings.positions_topic]
    return [("READ", name) for name in reads] + [("WRITE", name) for name in writes]


def _create(cluster: Cluster, plans: dict[str, Any], dry_run: bool) -> list[dict[str, Any]]:
    """The results of those that were refused."""
    results = cluster.ask(
        "create topics",
        lambda admin: admin.create_topics(plans, validate_only=dry_run, raise_errors=False),
    )
    return [result for result in results["topics"] if result["error_code"]]


def _allowed_part(cluster: Cluster, name: str, plan: dict[str, Any]) -> dict[str, Any]:
    """Managed services each allow other settings, so ask for one at a time."""
    kept = {key: value for key, value in plan["configs"].items() if key == "cleanup.policy"}
    for key, value in plan["configs"].items():
        if not _create(cluster, {name: plan | {"configs": kept | {key: value}}}, dry_run=True):
            kept[key] = value
    if dropped := sorted(plan["configs"].keys() - kept.keys()):
        logger.info("The cluster's own values serve for %s of %s", ", ".join(dropped), name)
    return plan | {"configs": kept}


def _plan(topic: Topic, settings: Settings, replicas: int) -> dict[str, Any]:
    own = {settings.replies_topic: _REPLIES}.get(topic.name)
    by_kind = {"state": _STATE, "queue": _COMMANDS}.get(topic.kind)
    configuration = own or by_kind or {}
    return {
        "num_partitions": 1 if configuration else settings.kafka.partitions,
        "replication_factor": replicas,
        "configs": configuration | (IN_SYNC if replicas >= MOST_COPIES else {}),
    }


def _creation_error(refused: list[dict[str, Any]], plans: dict[str, dict[str, Any]]) -> Exception:
    first = refused[0]
    error = errors.for_code(first["error_code"])
    if error.retriable:
        return Unavailable("broker_unavailable", f"Cannot create topics yet: {error.message}")
    wanted = []
    for result in refused:
        plan = plans[result["name"]]
        policy = plan["configs"].get("cleanup.policy")
        shape = f" (one partition, cleanup.policy={policy})" if policy else ""
        wanted.append(f"{result['name']}{shape}")
    denied = issubclass(error, errors.AuthorizationError)
    why = "this user may not create them" if denied else first["error_message"] or error.message
    return BadSettings(
        "missing_topic", f"Missing topics: {', '.join(wanted)}. Creating them failed: {why}."
    )
