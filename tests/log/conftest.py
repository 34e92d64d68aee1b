from contextlib import ExitStack, closing

import pytest

from streamer.log.open import open_log


@pytest.fixture
def keep():
    """Closes what it is given when the test ends, last first."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def prepared(keep):
    """Opens a log and creates its topics."""

    def prepared(settings):
        log = keep(open_log(settings))
        log.prepare(settings.all_topics())
        return log

    return prepared
