"""The active learner is the member of the learners' group that holds the commands' one partition.

Membership only picks who tries. Safety comes from the transactional id, which fences predecessors.
"""

import logging
import threading
from collections.abc import Collection
from typing import Any

from kafka import ConsumerRebalanceListener, errors
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor

from streamer.errors import Fenced, Unavailable
from streamer.log.kafka.clients import explain
from streamer.log.kafka.cluster import Cluster
from streamer.log.kafka.reading import close_consumer, is_stable, make_consumer
from streamer.log.kafka.writing import KafkaTransactionalWriter

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5


class KafkaLeaderElection(ConsumerRebalanceListener):  # type: ignore[misc]
    """A thread keeps the membership, so the learner may take as long as it likes between calls."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._consumer: Any = None
        self._leads = False
        self._failure: Exception | None = None
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._evicted = threading.Event()
        self._thread = threading.Thread(target=self._run, name="election", daemon=True)
        self._thread.start()

    def is_leader(self, timeout: float = 0) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._leads or self._failure, timeout)
            if self._failure:
                raise self._failure
            return self._leads

    def transactional_writer(self) -> KafkaTransactionalWriter:
        # After a long pause this member may not know yet that it was evicted, and a new writer
        # would fence its successor.
        members = self._cluster.members(self._cluster.learner_group) if self._leads else []
        if self._leads and self._consumer.group_metadata().member_id not in members:
            self._evicted.set()
            self._set_leads(False)
        if not self._leads:
            raise Fenced("fenced", "This process is not the active learner.")
        return KafkaTransactionalWriter(self._cluster)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    # The client calls these three on its own thread, where nothing may block.
    def on_partitions_assigned(self, assigned: Collection[Any]) -> None:
        for partition in assigned:
            self._consumer.seek(partition, 0)
            self._consumer.pause(partition)
            self._set_leads(True)

    def on_partitions_revoked(self, revoked: Collection[Any]) -> None:
        if revoked:
            self._set_leads(False)

    on_partitions_lost = on_partitions_revoked

    def _set_leads(self, leads: bool) -> None:
        with self._changed:
            self._leads = leads
            self._changed.notify_all()

    def _run(self) -> None:
        while not self._closing.is_set() and not self._failure:
            try:
                self._stay_in_group()
            except Unavailable as error:
                logger.debug("Cannot take part in the election for now. %s", error)
                self._closing.wait(1)
            except Exception as error:
                self._failure = error
                self._set_leads(False)

    def _stay_in_group(self) -> None:
        group, consumer = self._cluster.learner_group, None
        try:
            consumer = self._consumer = make_consumer(
                self._cluster,
                [self._cluster.settings.commands_topic],
                group,
                self,
                # With this assignor, a member that joins does not displace the leader.
                partition_assignment_strategy=[CooperativeStickyAssignor],
            )
            self._evicted.clear()
            while not self._closing.is_set() and not self._evicted.is_set():
                consumer.poll(0 if is_stable(consumer) else 1000 * _POLL_SECONDS)
                if is_stable(consumer):
                    self._closing.wait(_POLL_SECONDS)
        except errors.KafkaError as error:
            raise explain(error, f"join group {group}") from error
        finally:
            self._set_leads(False)
            if consumer:
                close_consumer(consumer)
