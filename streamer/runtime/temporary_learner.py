"""Gives a command the learner that it needs."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

import orjson

from streamer.engine.effects import Reply
from streamer.log.embedded.log import EmbeddedLog
from streamer.log.interface import Log
from streamer.protocol.client import Client, require_learner
from streamer.protocol.commands import Command, Settle
from streamer.runtime.learner.loop import Learner
from streamer.runtime.learner.scratch import scratch_errors
from streamer.runtime.learner.supervisor import LearnerSupervisor
from streamer.runtime.metrics import Metrics
from streamer.settings import Settings


@contextmanager
def ensure_learner(log: Log, settings: Settings) -> Iterator[None]:
    """On Kafka, a learner of our own would fence the real one, so one must be active.

    On the embedded log this process stands by, and learns whenever no other does. Before it leaves
    it finishes the rebuilds that its commands called for, since nobody else would.
    """
    if settings.brokers:
        require_learner(log)
        yield
        return
    log.prepare(settings.all_topics())
    supervisor = LearnerSupervisor(log, settings, Metrics(), in_daemon=False)
    supervisor.start()
    try:
        while not (supervisor.ready or supervisor.failure):
            time.sleep(0.01)
        if not supervisor.failure:
            yield
            if supervisor.learner and supervisor.learner.has_work:
                with closing(Client(log, settings)) as client:
                    client.ask(Settle())
    finally:
        supervisor.stopping.set()
        supervisor.join()
        if supervisor.failure:
            raise supervisor.failure


@contextmanager
def reading_learner(
    log: Log, settings: Settings, client: Client
) -> Iterator[Callable[[Command], Reply]]:
    """For commands that change nothing. With no active learner, it starts one that cannot write.

    So reading creates and publishes nothing, whatever is installed or set.
    """
    if not isinstance(log, EmbeddedLog) or log.has_learner():
        yield client.ask
        return
    log.verify(settings.all_topics())
    with scratch_errors(), ExitStack() as cleanup:
        learner = Learner(log, settings, Metrics(), "read", None, lambda: None, cleanup)

        def ask(command: Command) -> Reply:
            learner.dispatcher.submit("", command, after_labels=True)
            while (reply := learner.step().replies.get("")) is None:
                pass
            if isinstance(reply, Exception):
                raise reply
            fields: Reply = orjson.loads(orjson.dumps(reply))
            return fields

        yield ask
