"""Gives a command the learner that it needs."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from streamer.client import Client, require_learner
from streamer.commands import Settle
from streamer.daemon.learner.office import Office
from streamer.daemon.metrics import Metrics
from streamer.daemon.precedence import Precedence
from streamer.log.interface import Log
from streamer.settings import Settings


@contextmanager
def learner_at_hand(log: Log, settings: Settings) -> Iterator[None]:
    """On Kafka, a learner of our own would fence the real one, so one must be active.

    On the embedded log this process stands by, and learns whenever no other does. Before it leaves
    it finishes the rebuilds that its commands called for, since nobody else would.
    """
    if settings.brokers:
        require_learner(log)
        yield
        return
    log.prepare(settings.all_topics())
    office = Office(log, settings, Metrics(), Precedence(), resident=False)
    office.start()
    try:
        while not (office.ready or office.failure):
            time.sleep(0.01)
        if not office.failure:
            yield
            if office.learner and office.learner.has_work:
                with closing(Client(log, settings)) as client:
                    client.ask(Settle())
    finally:
        office.stopping.set()
        office.join()
        if office.failure:
            raise office.failure
