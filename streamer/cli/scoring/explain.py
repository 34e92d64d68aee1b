"""`explain`. It reads the models and the log, and stores nothing."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

import orjson
import typer

from streamer.cli.connection import connect, load_scorer, read_models
from streamer.cli.inputs import whole_text
from streamer.cli.options import AsJson, ModelPath
from streamer.cli.teaching.groups import show_choices
from streamer.cli.terminal import show, show_json
from streamer.errors import BadInput
from streamer.formats.files.text_files import STANDARD_INPUT
from streamer.formats.records.parser import RecordParser
from streamer.protocol.by_id import latest_document, latest_score
from streamer.protocol.models import Snapshot
from streamer.protocol.stored import find_version, stored_versions
from streamer.scoring.answered import AnsweredTexts
from streamer.settings import Settings
from streamer.values.document import Document
from streamer.values.times import format_time

_NEAR_MISSES = 3


def explain(
    settings: Settings,
    text: Annotated[
        str | None, typer.Argument(help="The document's text, or `-` to read it.")
    ] = None,
    title: Annotated[str, typer.Option(metavar="TEXT", help="Its title.")] = "",
    id: Annotated[
        str | None,
        typer.Option("--id", metavar="ID", help="A kept document, and the score it got."),
    ] = None,
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default, matches and near misses.")
    ] = None,
    version: Annotated[
        int | None, typer.Option(metavar="N", help="Use this kept version of --profile.")
    ] = None,
    as_json: AsJson = False,
    model: ModelPath = None,
) -> None:
    """Show the expansions, and the rules, word evidence and arithmetic of each score."""
    if (text is None) == (id is None) or (title and text is None):
        raise BadInput("bad_option", "Give either a TEXT, perhaps with --title, or --id.")
    if model and (id is not None or version is not None):
        raise BadInput("bad_option", "A model file holds no documents and no earlier versions.")
    if text == "-":
        with whole_text(STANDARD_INPUT, "utf-8", settings.input.max_record_bytes) as piped:
            text = piped
    snapshot, settings = read_models(settings, model)
    if id is None:
        fields, published = {"text": text, "title": title}, None
        document = RecordParser(settings.input).document_from(fields)
    else:
        document, published = _kept_document(settings, id)
    if version is not None:
        profile = profile or _only_profile(snapshot)
        snapshot = _with_version(snapshot, settings, profile, version)
    elif published:
        snapshot = _as_published(snapshot, settings, published, profile)
    if profile is not None and not (named := snapshot.profile(profile)).scores:
        raise BadInput("not_scoring", f"{profile} is {named.status}. {named.warming}".strip())
    explanation = load_scorer(snapshot, settings).explain(document)
    entries = [e for e in explanation["profiles"] if profile in (None, e["profile"])]
    if as_json:
        show_json(
            explanation | {"profiles": entries} | ({"published": published} if published else {})
        )
        return
    if id is not None:
        _show_published(published, entries)
    _show_document(document, explanation)
    show_choices({} if published else explanation.get("choices", {}))
    _show_entries(document, entries)


def _show_document(document: Document, explanation: dict[str, Any]) -> None:
    if document.title:
        show(explanation["expanded_title"], "bold")
    show(explanation["expanded_text"])
    expansions = {(e["short"], e["long"]): e["confidence"] for e in explanation["expansions"]}
    for (short, long), confidence in expansions.items():
        show(f"  {short} -> {long} (confidence {confidence:.2f})", "cyan")


def _show_entries(document: Document, entries: list[dict[str, Any]]) -> None:
    misses = [entry for entry in entries if not entry["match"]]
    for entry in [entry for entry in entries if entry["match"]] + misses[:_NEAR_MISSES]:
        _show_explanation(entry, {"title": document.title, "text": document.text})
    if len(misses) > _NEAR_MISSES:
        show()
        show(f"{len(misses) - _NEAR_MISSES} more score lower; see one with --profile.", "dim")


def _kept_document(settings: Settings, id: str) -> tuple[Document, dict[str, Any] | None]:
    """With the time and the message of its latest score, if that is kept too."""
    with connect(settings) as (log, _):
        document, record = latest_document(log, settings, id), latest_score(log, settings, id)
    if document is None:
        raise BadInput("unknown_document", f"The documents topic keeps nothing with the id {id!r}.")
    if record is None:
        return document, None
    return document, {
        "at": format_time(record.timestamp * 1000),
        "score": orjson.loads(record.value or b""),
    }


def _only_profile(snapshot: Snapshot) -> str:
    if len(snapshot.profiles) != 1:
        raise BadInput("bad_option", "Say whose version that is, with --profile.")
    return next(iter(snapshot.profiles))


def _with_version(snapshot: Snapshot, settings: Settings, name: str, version: int) -> Snapshot:
    """Without people's answers, which would hide what that version does."""
    snapshot.profile(name)
    with connect(settings) as (log, _):
        kept = replace(find_version(stored_versions(log, settings, name), version), name=name)
    return replace(snapshot, published={**snapshot.published, name: kept}, answered=AnsweredTexts())


def _as_published(
    snapshot: Snapshot, settings: Settings, published: dict[str, Any], profile: str | None
) -> Snapshot:
    """With the kept versions that were current then, of that profile or of those that matched."""
    score, profiles = published["score"], dict(snapshot.published)
    then = datetime.fromisoformat(published["at"])
    used = {match["profile"]: match["version"] for match in score.get("matches", ())}
    with connect(settings) as (log, _):
        for name in profiles.keys() & ([profile] if profile else used):
            versions = stored_versions(log, settings, name)
            earlier = [v["version"] for v in versions if datetime.fromisoformat(v["at"]) <= then]
            if (version := used.get(name, max(earlier, default=0))) in earlier:
                profiles[name] = replace(find_version(versions, version), name=name)
    answered = snapshot.answered if "answered" in score else AnsweredTexts()
    return replace(snapshot, published=profiles, answered=answered)


def _show_published(published: dict[str, Any] | None, entries: list[dict[str, Any]]) -> None:
    if published is None:
        show("No score of this document is kept.", "yellow")
        return
    score = published["score"]
    show(f"At {published['at']} it matched {', '.join(score['labels']) or 'no profile'}.", "bold")
    scores = score.get("scores", {})
    for match in score.get("matches", ()):
        name, rules = match["profile"], "; ".join(rule["text"] for rule in match["rules"])
        got = f" scored {scores[name]:g}" if name in scores else ""
        show(f"  {name}, version {match['version']}{got}: {rules}".removesuffix(": "))
    show_choices(score.get("choices", {}))
    if others := [
        e["profile"] for e in entries if scores.get(e["profile"], e["score"]) != e["score"]
    ]:
        show(f"Below, other versions give other scores for {', '.join(others)}.", "yellow")
    show()


def _show_explanation(entry: dict[str, Any], fields: dict[str, str]) -> None:
    show()
    verdict = "matches" if entry["match"] else "does not match"
    show(
        f"{entry['profile']} {verdict}: score {entry['score']:g}, "
        f"threshold {entry['threshold']:g} (version {entry['version']}, {entry['method']})",
        "bold green" if entry["match"] else "bold",
    )
    for rule in entry["rules"]:
        found = dict.fromkeys(fields[s["field"]][s["start"] : s["end"]] for s in rule["spans"])
        show(f"  {rule['id']} {rule['weight']:+7.3f}  {rule['text']}  [{', '.join(found)}]")
    if evidence := entry.get("evidence"):
        words = [f"{word['text']} {word['weight']:+.2f}" for word in evidence["words"]]
        words += [f"the rest {evidence['rest']:+.2f}"] if evidence["rest"] else []
        overruled = " (overruled by a pinned rule)" if evidence.get("overruled") else ""
        show(f"  words    {evidence['weight']:+7.3f}  {', '.join(words)}{overruled}")
    if meaning := entry.get("meaning"):
        nearest = (f"{e['id']} ({'yes' if e['match'] else 'no'})" for e in meaning["nearest"])
        show(f"  meaning  {meaning['weight']:+7.3f}  nearest: {', '.join(nearest)}")
    show(f"  {entry['arithmetic']}", "dim")
    if "answered_by" in entry and "answered" not in entry:
        show(f"  {entry['answered_by']} gave the same answer for this text.", "dim")
