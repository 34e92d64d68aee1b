"""The review queue."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from streamer.labels.review import Reason, random_every
from streamer.runtime.daemon import Daemon
from streamer.text.search import Search
from streamer.web import schemas
from streamer.web.errors import json_response
from streamer.web.review_search import ReviewSearch
from streamer.web.review_sessions import Holds, Searches
from streamer.web.routes.feed import Containing, Limit, SearchWords
from streamer.web.routes.profiles import select_profiles
from streamer.web.schemas import Schema
from streamer.web.score_messages import document_json

_SOURCE = "topic", "partition", "offset"

Reviewer = Annotated[
    str, Query(max_length=200, description="Any name. Other names get other ranked documents.")
]


class ReviewItem(Schema):
    document: schemas.Document
    reason: Reason
    source: schemas.Source
    sampled: bool
    """It was drawn at random from all documents. Send this and `source` with its label."""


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
        profile: str,
        search: SearchWords = "",
        containing: Containing = "",
        limit: Limit = 10,
        reviewer: Reviewer = "",
    ) -> Response:
        """Kept documents with no answer for a profile: likely, uncertain and random ones."""
        [selected] = select_profiles(daemon, profile)
        start = partial(ReviewSearch, daemon, Search(search, containing))
        found = searches.get((profile, search, containing, str(daemon.log.erasures())), start)
        with found.lock:
            queue = found.queue(selected, limit, holds.of_others(profile, reviewer))
            if reviewer:
                holds.give(profile, reviewer, (candidate.document.id for candidate, _ in queue))
            items = [
                {
                    "document": document_json(candidate.document),
                    "reason": reason,
                    "source": dict(zip(_SOURCE, candidate.source or (), strict=True)),
                    "sampled": reason == "random" and not (search or containing),
                }
                for candidate, reason in queue
            ]
            return json_response(
                {
                    "documents": items,
                    "unanswered": len(found.pool.candidates),
                    "random_every": random_every(found.pool.seeking),
                    "kept": found.kept,
                    "searched": found.searched,
                }
            )

    return router
