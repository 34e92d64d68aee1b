"""Draws an audit's documents from all that the documents topic keeps."""

import random
import time
from typing import Any

from streamer.labels.audit import AuditSample
from streamer.labels.review import Candidate
from streamer.protocol.commands import LookUp
from streamer.protocol.ranges import DocumentRange, RecordRange, slices
from streamer.runtime.daemon import Daemon
from streamer.values.draw import Draw, Subject

_SLICE_RECORDS = 1000
_LEAST_SLICES = 20
"""Neighbouring records are alike, so even a common topic is drawn from this many places."""
_MATCHES_PER_DRAW = 5


def draw_audit(
    daemon: Daemon, subject: Subject, limit: int, seconds: float
) -> tuple[list[tuple[Candidate, Draw]], int, int]:
    """The draws, the records that were read for them, and all that are kept.

    Slices of the topic are read in random order, and nothing is kept between requests, so every
    draw is from the present rules' strata.
    """
    snapshot, rng = daemon.snapshot(), random.Random()
    basis, characters = snapshot.basis(subject), daemon.settings.http.recent_scores_bytes
    sample = AuditSample(daemon.scorer(), subject, basis, characters, rng)
    documents = DocumentRange(daemon.log, daemon.settings)
    whole, deadline, searched = documents.records, time.monotonic() + seconds, 0
    parts = slices(whole.positions, whole.end, _SLICE_RECORDS)
    for count, part in enumerate(rng.sample(parts, len(parts)), 1):
        documents.records = RecordRange(daemon.log, *part)
        for batch in documents.with_records():
            sample.add([Candidate(d, (r.topic, r.partition, r.offset)) for r, d in batch])
        searched += documents.records.size
        is_enough = count >= _LEAST_SLICES and sample.matches >= _MATCHES_PER_DRAW * limit
        if is_enough or time.monotonic() > deadline:
            break

    def look_up(ids: list[str]) -> dict[str, Any]:
        return dict(daemon.client.ask(LookUp(ids=ids, machines=True))["answers"])

    audited = snapshot.quality(subject)["audited"]
    return sample.draw(limit, audited, look_up), searched, whole.size
