"""Jobs that end in an order which real workers seldom show."""

from contextlib import closing
from dataclasses import replace

from streamer.daemon.learner.catalogue import Catalogue
from streamer.daemon.learner.examples import Examples
from streamer.daemon.learner.inductions import Inductions, Standing
from streamer.daemon.learner.jobs import Induced
from streamer.daemon.learner.outbox import Outbox
from streamer.daemon.learner.scratch import Scratch
from streamer.daemon.learner.tenure import Tenure
from streamer.daemon.learner.worker import Outcome
from streamer.daemon.metrics import Metrics
from streamer.daemon.precedence import Precedence
from streamer.log.open import open_log
from streamer.rules.profile import Profile


def test_a_late_recount_does_not_bring_back_what_a_profile_lacked(embedded_settings, tmp_path):
    with closing(open_log(embedded_settings)) as log, closing(Scratch(tmp_path)) as scratch:
        outbox = Outbox(log, embedded_settings, metrics := Metrics())
        tenure = Tenure(log, embedded_settings, metrics, scratch, outbox, Precedence())
        catalogue = Catalogue(tenure)
        inductions = Inductions(tenure, catalogue, Examples(scratch, outbox.state, True))
        catalogue.publish(old := Profile("fire", warming="has 1 negative"), "created")
        inductions.standings["fire"] = Standing(learned=1)
        inductions._recounted_at = float("-inf")
        recount = inductions.next_rebuild()

        assert not catalogue.publish(replace(old, warming="has 2 negatives"), "learned")
        recount.finish(Outcome(Induced([old], 1)))
        assert catalogue.get("fire").warming == "has 2 negatives"
