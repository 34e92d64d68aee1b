"""How many copies the topics get, and more for state that was created on a smaller cluster."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from kafka import TopicPartition, errors
from kafka.admin import ConfigResource

from streamer.errors import BadSettings
from streamer.log.kafka.cluster import Cluster
from streamer.values.records import Topic

logger = logging.getLogger(__name__)

MOST_COPIES = 3
IN_SYNC = {"min.insync.replicas": "2"}


def wanted_copies(cluster: Cluster) -> int:
    return cluster.settings.kafka.replication_factor or min(MOST_COPIES, len(cluster.brokers()))


def await_brokers(cluster: Cluster) -> None:
    """A new cluster has no group coordinator until it has the brokers for its own topics' copies.

    Until then this raises `Unavailable`. A missing right is reported with the others.
    """
    with suppress(BadSettings):
        cluster.members(cluster.learner_group)


def add_copies(cluster: Cluster, topics: Sequence[Topic]) -> None:
    for name, holders in _too_few_copies(cluster, topics).items():
        try:
            _reassign(cluster, name, holders)
        except BadSettings:
            logger.error("%s", _lacking(cluster, name, holders))
        else:
            logger.info("Topic %s now gets %d copies", name, wanted_copies(cluster))


def check_copies(cluster: Cluster, topics: Sequence[Topic]) -> None:
    if lacking := _too_few_copies(cluster, topics):
        raise BadSettings("bad_topic", " ".join(_lacking(cluster, *e) for e in lacking.items()))


def _too_few_copies(cluster: Cluster, topics: Sequence[Topic]) -> dict[str, list[int]]:
    """The brokers that hold each such topic of state."""
    found = cluster.describe([topic.name for topic in topics if topic.kind == "state"])
    holders = {name: topic["partitions"][0]["replica_nodes"] for name, topic in found.items()}
    possible = min(wanted_copies(cluster), len(cluster.brokers()))
    return {name: nodes for name, nodes in holders.items() if len(nodes) < possible}


def _reassign(cluster: Cluster, name: str, holders: list[int]) -> None:
    nodes = list(dict.fromkeys([*holders, *cluster.brokers()]))[: wanted_copies(cluster)]

    def reassign(admin: Any) -> None:
        try:
            outcomes = admin.alter_partition_reassignments({TopicPartition(name, 0): nodes})
            for refusal in filter(None, outcomes.values()):
                raise refusal()
        except errors.BrokerResponseError as error:
            raise BadSettings("bad_topic", str(error)) from error
        if len(nodes) >= MOST_COPIES:
            admin.alter_configs([ConfigResource("topic", name, IN_SYNC)])

    cluster.ask(f"add copies of topic {name}", reassign)


def _lacking(cluster: Cluster, name: str, holders: list[int]) -> str:
    return (
        f"Topic {name} has {len(holders)} of {wanted_copies(cluster)} copies. `streamer run` adds "
        "them if it has Alter on the cluster. Otherwise use kafka-reassign-partitions.sh, or set "
        f"kafka.replication_factor = {len(holders)}."
    )
