"""The live feed: recent scores with their documents."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import AwareDatetime

from streamer.protocol.by_id import latest_score
from streamer.runtime.daemon import Daemon
from streamer.scoring.scorer import Scorer
from streamer.text.search import Search
from streamer.values.document import Document
from streamer.values.times import format_time
from streamer.web import schemas
from streamer.web.errors import json_response
from streamer.web.recent_scores import RecentScores
from streamer.web.schemas import Schema, Score, Span
from streamer.web.score_messages import document_json, read_scores

Limit = Annotated[int, Query(ge=1, le=200)]
Containing = Annotated[
    str, Query(max_length=200, description="Only documents that hold this text, in any case.")
]
SearchWords = Annotated[
    str,
    Query(max_length=200, description="Only those with all these words. Quotes make a phrase."),
]
Cursor = Annotated[
    str | None, Query(pattern=r"^-?[0-9]{1,19}(_[0-9]{1,19}){2}$", description="A reply's `older`.")
]
# The console asks every few seconds, so a few long documents end a reply early.
_REPLY_BYTES = 1_000_000
_MAX_CACHED_SPANS = 500
_DEPTH_PER_SHOWN = 10
_WORDS_MARKED = 5
_LEAST_WORD_WEIGHT = 0.05


class RecentScore(Schema):
    at: AwareDatetime
    """When it was published."""
    score: Score
    document: schemas.Document | None
    """The original. Null if `score` omits its text."""
    spans: list[Span]
    """The words behind its matches, as far as they still speak for them."""


class Feed(Schema):
    scores: list[RecentScore]
    older: str | None
    """Pass it as `before` for the next page. Null on the last."""


def routes(daemon: Daemon, recent: RecentScores) -> APIRouter:
    router = APIRouter(prefix="/v1")
    # Finding the words costs far more than scoring, and each poll shows mostly the same records.
    cached_spans: dict[tuple[int, int, int], list[Any]] = {}

    @router.get("/scores", response_model=Feed)
    def recent_scores(
        profile: Annotated[str | None, Query(description="Only those that it matched.")] = None,
        containing: Containing = "",
        search: SearchWords = "",
        limit: Limit = 30,
        before: Cursor = None,
        id: Annotated[str | None, Query(description="Only this document's, however old.")] = None,
    ) -> Response:
        """The latest published scores of all replicas, newest first, one for each document."""
        scorer, size = daemon.scorer(), 0
        entries: list[dict[str, Any]] = []
        if len(cached_spans) > _MAX_CACHED_SPANS:
            cached_spans.clear()
        # The plain feed is polled all day, and must not take its time from a busy scorer.
        depth = None if profile or containing or search or before else _DEPTH_PER_SHOWN * limit
        last = before and tuple(map(int, before.split("_")))
        wanted = Search(search, containing)
        if id is None:
            records = recent.latest(depth)
        else:
            records = list(filter(None, [latest_score(daemon.log, daemon.settings, id)]))
        for record, score, document in read_scores(records, wanted):
            place = record.timestamp, record.offset, record.partition
            if (last and place >= last) or (profile is not None and profile not in score["labels"]):
                continue
            if len(entries) == limit or size > _REPLY_BYTES:
                return json_response({"scores": entries, "older": "_".join(map(str, last or ()))})
            if (spans := cached_spans.get(place)) is None:
                spans = cached_spans[place] = _spans(scorer, score, document)
            entries.append(
                {
                    "at": format_time(record.timestamp * 1000),
                    "score": score,
                    "document": document and document_json(document),
                    "spans": spans,
                }
            )
            last, size = place, size + len(record.value or b"")
        return json_response({"scores": entries, "older": None})

    return router


def _spans(scorer: Scorer, score: dict[str, Any], document: Document | None) -> list[Any]:
    """Where the published rules that speak for each match fire, if they are still in force. For a
    match with no such rule, the strongest words for it."""
    published = {
        match["profile"]: {rule["id"] for rule in match["rules"] if rule["weight"] > 0}
        for match in score.get("matches", ())
    }
    if not (document and published):
        return []
    found = []
    for explained in scorer.explain(document)["profiles"]:
        if ids := published.get(explained["profile"]):
            found += [rule for rule in explained["rules"] if rule["id"] in ids]
        elif ids is not None and explained["match"] and "evidence" in explained:
            words = explained["evidence"]["words"][:_WORDS_MARKED]
            found += [word for word in words if word["weight"] >= _LEAST_WORD_WEIGHT]
    return [span for each in found for span in each["spans"]]
