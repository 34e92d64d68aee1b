"""A scenario with faults, one without, and one with a crash at a chosen step."""

import logging
import signal
import time
from collections.abc import Sequence
from math import inf
from pathlib import Path
from random import Random

from streamer.settings import Settings
from tools.faults.audit import Audit
from tools.faults.crash_points import program
from tools.faults.injection import Fault, FaultStep
from tools.faults.scenario import Scenario, comparable, without_encoder
from tools.faults.workload import RETRACTED_SHARE, Workload
from tools.rigs.cluster import Cluster

logger = logging.getLogger(__name__)

_CHUNK = 20_000


def without_faults(folder: Path, workload: Workload) -> Audit:
    """One daemon on the embedded log, which any number of replicas on Kafka must equal."""
    with Scenario(comparable(Settings(data_dir=folder / "data")), folder, workload) as scenario:
        scenario.replicas.add().wait_ready()
        scenario.create_profiles()
        for start in range(0, len(workload.feed), _CHUNK):
            scenario.send(workload.feed[start : start + _CHUNK])
            scenario.wait_scored()
        return scenario.finish()


def with_faults(
    settings: Settings,
    folder: Path,
    workload: Workload,
    faults: Sequence[Fault],
    seed: int,
    cluster: Cluster | None = None,
    clients: Sequence[str] = (),
    seconds: float = inf,
) -> Audit:
    """Three replicas on Kafka, or the one daemon of an embedded log.

    The seed fixes the order and timing of the faults. What a process is doing at that moment is up
    to the machine. New replicas take the `clients` in turn. No fault begins after `seconds`.
    """
    random, feed, deadline = Random(seed), workload.feed, time.monotonic() + seconds
    with Scenario(without_encoder(settings), folder, workload) as scenario:
        scenario.replicas.clients = clients
        for _ in range(3 if settings.brokers else 1):
            scenario.replicas.add()
        scenario.replicas.wait_ready()
        scenario.create_profiles()
        scenario.learn_glossary_from_feed()
        for n, fault in enumerate(random.sample(faults, len(faults))):
            start, end = (len(feed) * k // len(faults) for k in (n, n + 1))
            if time.monotonic() > deadline:
                logger.warning("Out of time after %d faults. The rest of the feed follows.", n)
                scenario.send(feed[start:])
                break
            logger.info("Fault %d of %d: %s", n + 1, len(faults), fault.__name__)
            may_retract = start > len(feed) * (RETRACTED_SHARE + 0.05)
            fault(FaultStep(scenario, cluster, random, feed[start:end], may_retract))
            scenario.replicas.wait_ready()
            scenario.wait_scored()
        if cluster:
            cluster.wait_in_sync()
        return scenario.finish()


def with_crash(
    settings: Settings, folder: Path, workload: Workload, step: str, order: str
) -> Audit:
    """A daemon kills itself at that step, and a plain one takes over."""
    with Scenario(settings, folder, workload) as scenario:
        crashing = scenario.replicas.add(program(step, order))
        crashing.wait_ready()
        scenario.create_profiles()
        scenario.send(workload.feed)
        if crashing.wait() != -signal.SIGKILL:
            raise RuntimeError(f"The daemon did not crash:\n{crashing.output[-3000:]}")
        scenario.replicas.kill(crashing)
        scenario.replicas.add().wait_ready()
        return scenario.finish()
