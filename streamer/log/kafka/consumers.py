"""Makes kafka-python's consumers, and holds every use of their private names."""

import threading
import time
from collections.abc import Collection
from typing import Any

from kafka import KafkaConsumer, errors
from kafka.consumer.fetcher import Fetcher
from kafka.structs import MemberState

from streamer.log.kafka.clients import make_client
from streamer.log.kafka.cluster import Cluster

FETCH_BYTES = 4_000_000
CLOSE_MS = 2000
_FETCH_WAIT_MS = 2000
"""A fetch returns as soon as there is a record, so a long wait only saves idle work."""
_HOLDING_WAIT_MS = 100
_BACKLOG = 100
"""With more records than this left in a partition, the next fetch is sent ahead."""


class _PartitionRecords(Fetcher.PartitionRecords):  # type: ignore[misc]
    """Compaction can leave a transaction marker's batch empty, and kafka-python fails on it."""

    def _contains_abort_marker(self, batch: Any) -> bool:
        return bool(batch.records_count and super()._contains_abort_marker(batch))


def make_consumer(
    cluster: Cluster,
    topics: Collection[str],
    group: str | None = None,
    listener: Any = None,
    **options: Any,
) -> Any:
    """One that already knows its topics: a group's first member would else assign nothing."""
    wanted = cluster.partitions(topics)
    kafka = cluster.settings.kafka
    session = int(1000 * kafka.session_seconds)
    consumer, view = make_client(
        KafkaConsumer,
        cluster.settings,
        group_id=group,
        enable_auto_commit=False,
        auto_offset_reset="none",
        isolation_level="read_committed",
        fetch_max_bytes=FETCH_BYTES,
        fetch_max_wait_ms=min(_FETCH_WAIT_MS, int(1000 * kafka.timeout_seconds / 3)),
        session_timeout_ms=session,
        heartbeat_interval_ms=session // 5,
        max_poll_interval_ms=max(session, int(1000 * cluster.settings.scorer.stall_seconds)),
        metrics_enabled=False,
        **options,
    )
    consumer._fetcher.PartitionRecords = _PartitionRecords
    if group:
        _finish_joins(consumer._coordinator)
        # Before the metadata comes, or the group would take its arrival for a change of topic.
        consumer.subscribe(list(topics), listener=listener)
    else:
        view.set_topics(topics)
    deadline = time.monotonic() + kafka.timeout_seconds
    while any(n not in (view.partitions_for_topic(topic) or ()) for topic, n in wanted):
        if time.monotonic() > deadline:
            close_consumer(consumer)
            raise errors.KafkaTimeoutError("the brokers do not list the topic")
        view.request_update()
        time.sleep(0.004)
    return consumer


def is_worth_polling(consumer: Any, timeout: float) -> bool:
    """Wait for a fetch to return. A poll that finds nothing costs a millisecond; this does not."""
    fetches = list(consumer._fetcher._fetch_futures)
    if not fetches or consumer._fetcher._completed_fetches or must_rejoin(consumer):
        return True
    returned = threading.Event()
    for fetch in fetches:
        fetch.add_both(lambda _: returned.set())
    return returned.wait(timeout)


def fetch_on_demand(consumer: Any) -> None:
    """Fetch ahead only behind a backlog. Otherwise each record would sit out a whole batch."""
    fetcher = consumer._fetcher
    send_and_wait = fetcher.fetch_records

    def fetch_records(limit: int, update_offsets: bool, timeout_ms: float) -> tuple[Any, bool]:
        records, idle = fetcher.fetched_records(limit, update_offsets)[0], False
        if not records:
            records, idle = send_and_wait(limit, update_offsets, timeout_ms)
        if any(
            run[-1].offset + _BACKLOG < (consumer.highwater(p) or 0) for p, run in records.items()
        ):
            fetcher.send_fetches()
        return records, idle

    fetcher.fetch_records = fetch_records


def hold_back(consumer: Any, partitions: set[Any]) -> None:
    """Fetch all but these. Once resumed they must sit out the fetch in flight, so it is short."""
    if partitions != (paused := consumer.paused()):
        consumer.resume(*paused - partitions)
        consumer.pause(*partitions)
        usual = consumer.config["fetch_max_wait_ms"]
        consumer._fetcher.config["fetch_max_wait_ms"] = _HOLDING_WAIT_MS if partitions else usual


def must_rejoin(consumer: Any) -> bool:
    """Whether the next poll may give partitions to other members."""
    return bool(consumer._coordinator.need_rejoin())


def is_settled(consumer: Any) -> bool:
    """Until it is, poll back to back: a join that completes between two polls is thrown away."""
    return bool(consumer.group_metadata().state == MemberState.STABLE)


def close_consumer(consumer: Any) -> None:
    consumer.close(autocommit=False, timeout_ms=CLOSE_MS)


def _finish_joins(coordinator: Any) -> None:
    """A join for added partitions that outlasts its poll is forgotten, with heartbeats off. The
    member is then evicted, never learns of it, and reads on with every commit lost.
    """
    has_cause = coordinator.need_rejoin
    coordinator.need_rejoin = lambda: coordinator.rejoining or has_cause()
