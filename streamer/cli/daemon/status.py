"""`status`."""

from typing import Annotated, Any

import typer

from streamer.cli.connection import connect, no_profiles, read_snapshot
from streamer.cli.options import AsJson
from streamer.cli.reports.sources import Since
from streamer.cli.terminal import count, estimate_text, say, show, show_json, show_table
from streamer.settings import Settings
from streamer.values.periods import Period

_HEADER = [">documents", ">matches", ">rate", "precision", "recall"]


def status(
    settings: Settings,
    profile: Annotated[
        str | None, typer.Argument(metavar="PROFILE", help="By default, all.")
    ] = None,
    since: Since = None,
    by: Annotated[Period, typer.Option(help="In UTC. Weeks begin on Monday.")] = "day",
    as_json: AsJson = False,
) -> None:
    """Show the lag, the learner, and each profile's match rate, precision and recall by period.

    By default it covers the last 7 days. Precision and recall come from the answers to documents
    that were drawn at random.
    """
    from streamer.protocol.status import status as read_status

    snapshot = read_snapshot(settings)
    if profile is not None:
        snapshot.profile(profile)
    with connect(settings) as (log, _):
        report = read_status(log, settings, snapshot, since, by)
    report["profiles"] = [each for each in report["profiles"] if profile in (None, each["name"])]
    if as_json:
        show_json(report)
        return
    lag, learner = report["lag"], report["learner"]
    show(f"Lag: {count(lag['documents'], 'document')}, {count(lag['labels'], 'label')}.")
    state = "active" if learner["active"] else "none is active; `streamer run` starts one"
    state += ", all learning is frozen" * learner["frozen"]
    show(f"Learner: {state}. {count(learner['profiles_pending'], 'profile')} to learn.")
    for hook in report["webhooks"]:
        waiting = f"{count(hook['scores'], 'score')} and {count(hook['alerts'], 'alert')} behind"
        show(f"Webhook {hook['name']}: {waiting}. {hook['error'] or ''}".rstrip())
    if not snapshot.profiles:
        say(no_profiles(settings))
        return
    sections = [(f"{e['name']} ({e['status']}, v{e['version']})", e) for e in report["profiles"]]
    if profile is None:
        groups = [(f"group {each['name']}", each) for each in report["groups"]]
        sections = [("all profiles", report["all"]), *groups, *sections]
    show()
    show_table(["", by, *_HEADER], (row for section in sections for row in _rows(*section)))
    if any(figures["precision"] or figures["recall"] for _, figures in sections):
        show("Precision and recall come from random draws: 95% interval, and answers.", "dim")
    missing = dict.fromkeys(each["missing"] for _, each in sections if each.get("missing"))
    for sentence in missing:
        show(f"Where there is no figure: {sentence}")
    for note in report["notes"]:
        say(note)


def _rows(name: str, figures: dict[str, Any]) -> list[list[object]]:
    periods = figures["periods"]
    is_same = len(periods) == 1 and all(
        periods[0][n] == figures[n] for n in ("precision", "recall")
    )
    shown: list[dict[str, Any]]
    shown = periods if is_same else [figures | {"period": "total"}, *periods]
    return [
        [
            "" if number else name,
            each["period"],
            f"{each['documents']:,}",
            f"{each['matches']:,}",
            "-" if each["match_rate"] is None else f"{each['match_rate']:.1%}",
            estimate_text(each["precision"]),
            estimate_text(each["recall"]),
        ]
        for number, each in enumerate(shown)
    ]
