"""`rescore`."""

import re
import sys
import time
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from streamer.cli.reports.sources import Since, Until
from streamer.cli.terminal import count, progress, say, show
from streamer.errors import BadInput
from streamer.log.open import open_log, require_log
from streamer.protocol.ranges import TimeRange
from streamer.settings import Settings

if TYPE_CHECKING:
    from streamer.runtime.rescore import Rescore

_TOPIC = re.compile(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}")
_REPORT_SECONDS = 10


def rescore(
    settings: Settings,
    since: Since = None,
    until: Until = None,
    to: Annotated[
        str | None, typer.Option(metavar="TOPIC", help="By default, the scores topic.")
    ] = None,
    rate: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="At most this many scores a second.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Finish an interrupted one.")] = False,
    restart: Annotated[bool, typer.Option("--restart", help="Drop an interrupted one.")] = False,
) -> None:
    """Publish new scores for past documents, with the profiles as they are at the start.

    Each is marked with `rescore`. After an interruption, the same command or `--resume` goes on.
    """
    from streamer.runtime.rescore import Rescore

    times, topic = TimeRange(since, until), to or settings.topics.scores
    if resume and (times or to or restart):
        raise BadInput("bad_option", "--resume keeps the range and topic that it began with.")
    if since is None and not resume:
        raise BadInput("bad_option", "Say where to begin, as in --since 2026-03-01 or --since 7d.")
    if not _TOPIC.fullmatch(topic):
        raise BadInput("bad_topic", "A topic's name holds letters, digits, `.`, `_` and `-`.")
    require_log(settings)
    with closing(open_log(settings)) as log, Rescore(log, settings) as job:
        if resume and not job.plan:
            raise BadInput("no_rescore", f"No rescore is unfinished in {settings.data_dir}.")
        if restart or not job.plan:
            job.start(times, topic)
        elif resume or job.is_same(times, topic):
            say(f"Resuming after {count(job.published, 'score')}.")
        else:
            detail = f"The rescore begun at {job.plan['at']} is unfinished."
            raise BadInput("rescore_unfinished", f"{detail} Give --resume or --restart.")
        _run(job, rate)
    for note in job.notes:
        say(note)
    published = count(job.published, "score")
    show(f"Published {published} to {job.plan['to']}, marked as rescore {job.plan['id']}.")


def _run(job: "Rescore", rate: int | None) -> None:
    began = reported = time.monotonic()
    earlier = job.published
    with progress("Rescoring", 1000) as advance:
        for share in job.run():
            remark = f"{share:.0%}, {count(job.published, 'score')}"
            advance(int(1000 * share), remark)
            if not sys.stderr.isatty() and time.monotonic() - reported > _REPORT_SECONDS:
                reported = time.monotonic()
                say(f"Rescoring: {remark}")
            if rate and share < 1:
                time.sleep(max(0, began + (job.published - earlier) / rate - time.monotonic()))
