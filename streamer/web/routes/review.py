"""The review queue."""

import time
from functools import partial
from random import Random, random
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from streamer.errors import BadInput
from streamer.labels.audit import review_item
from streamer.labels.review import Candidate, Reason
from streamer.runtime.daemon import Daemon
from streamer.text.search import Search
from streamer.values.draw import Draw, Subject
from streamer.web import schemas
from streamer.web.audit_search import draw_audit
from streamer.web.errors import json_response
from streamer.web.review_search import ReviewSearch
from streamer.web.review_sessions import Holds, Searches
from streamer.web.routes.feed import Containing, Limit, SearchWords
from streamer.web.schemas import Schema

_AUDIT_SECONDS = 5
_MIXED_IN_SECONDS = 0.3

Reviewer = Annotated[
    str, Query(max_length=200, description="Any name. Other names get other ranked documents.")
]


class ReviewItem(Schema):
    document: schemas.Document
    reason: Reason
    source: schemas.Source
    sampled: bool
    """It was drawn at random from all documents. Send this and `source` with its label."""
    audit: str | None
    """Send this with its label, and the answer counts in `/v1/quality`."""


class ReviewQueue(Schema):
    documents: list[ReviewItem]
    unanswered: int
    """The documents found with no answer for this profile, up to about `http.recent_scores`."""
    random_every: int
    """One in so many of `documents` is drawn at random."""
    kept: int
    """The records of the documents topic."""
    searched: int
    """How many of them have been read. Each request reads on."""


def routes(daemon: Daemon) -> APIRouter:
    router = APIRouter(prefix="/v1")
    searches, holds = Searches[ReviewSearch](), Holds()

    @router.get("/review", response_model=ReviewQueue)
    def review_queue(
        profile: str | None = None,
        search: SearchWords = "",
        containing: Containing = "",
        limit: Limit = 10,
        reviewer: Reviewer = "",
        audit: Annotated[bool, Query(description="Only draws that measure quality.")] = False,
        group: Annotated[str | None, Query(description="With `audit`, for `profile`.")] = None,
    ) -> Response:
        """Kept documents with no answer for a profile: likely, uncertain and random ones."""
        subject, is_narrowed = Subject.of(profile, group), bool(search or containing)
        if audit and is_narrowed:
            raise BadInput(
                "bad_parameter", "An audit draws from all documents, so it takes no search."
            )
        if audit:
            drawn, searched, kept = draw_audit(daemon, subject, limit, _AUDIT_SECONDS)
            items = [review_item(candidate, "audit", draw) for candidate, draw in drawn]
            counts = {
                "unanswered": len(items),
                "random_every": 1,
                "kept": kept,
                "searched": searched,
            }
            return json_response({"documents": items, **counts})
        if profile is None:
            raise BadInput("bad_parameter", "A group is only audited. Add audit=true.")
        selected = daemon.snapshot().profile(profile)
        start = partial(ReviewSearch, daemon, Search(search, containing))
        found = searches.get((profile, search, containing, str(daemon.log.erasures())), start)
        with found.lock:
            queue = found.queue(selected, limit, holds.of_others(profile, reviewer))
            if reviewer:
                holds.give(profile, reviewer, (candidate.document.id for candidate, _ in queue))
            counts = {
                "unanswered": len(found.pool.candidates),
                "random_every": found.pool.random_every,
                "kept": found.kept,
                "searched": found.searched,
            }
        if reviewer and daemon.settings.brokers:
            queue = _in_order_of(reviewer, queue)
        items = [review_item(candidate, reason, None) for candidate, reason in queue]
        if is_narrowed:
            items = [item | {"sampled": False} for item in items]
        elif selected.scores:
            _mix_in_audit(daemon, subject, queue, items)
        return json_response({"documents": items, **counts})

    return router


def _in_order_of(
    reviewer: str, queue: list[tuple[Candidate, Reason]]
) -> list[tuple[Candidate, Reason]]:
    """Replicas share no holds, so each reviewer takes the ranked ones in an order of their own."""
    ranked = [pair for pair in queue if pair[1] != "random"]
    ranked.sort(key=lambda p: (p[1] != "likely", Random(f"{reviewer} {p[0].document.id}").random()))
    return [pair if pair[1] == "random" else ranked.pop(0) for pair in queue]


def _mix_in_audit(
    daemon: Daemon,
    subject: Subject,
    queue: list[tuple[Candidate, Reason]],
    items: list[dict[str, Any]],
) -> None:
    """Record the random items' verdicts, and let an audit's draws take half of their places."""
    places = [place for place, (_, reason) in enumerate(queue) if reason == "random"]
    scorer, basis, now = daemon.scorer(), daemon.snapshot().basis(subject), time.time_ns() // 1000
    scores = scorer.score([queue[place][0].document for place in places])
    for place, score in zip(places, scores, strict=True):
        chosen = subject.name if subject.name in score["labels"] else None
        items[place]["audit"] = Draw(subject, basis, now, chosen, "uniform").to_token()
    if places := [place for place in places if random() < 0.5]:
        drawn, _, _ = draw_audit(daemon, subject, len(places), _MIXED_IN_SECONDS)
        held = {candidate.document.id: place for place, (candidate, _) in enumerate(queue)}
        for place, (candidate, draw) in zip(places, drawn, strict=False):
            # Passing over one that is ranked too would bias the draws against the ranking.
            items[held.get(candidate.document.id, place)] = review_item(candidate, "audit", draw)
