"""`check`: whether the daemon could start here, and how it would read the topics."""

from contextlib import closing

from streamer.cli.connection import has_topic, read_snapshot
from streamer.cli.daemon.check_records import sample_records
from streamer.cli.terminal import count, show
from streamer.errors import BadSettings, Unavailable
from streamer.formats.records.decoders import decoder_for
from streamer.log.interface import Log
from streamer.log.open import open_log
from streamer.settings import Settings


def check(settings: Settings) -> None:
    """Try the settings, connection and topics, and show how records read. Changes nothing."""
    from streamer.induction.teacher.vector_cache import describe_teacher
    from streamer.log.diagnosis import administration, diagnose
    from streamer.web.server import check_listen

    try:
        check_listen(settings)
        failures = _report("settings", True, f"application {settings.application_id}")
    except BadSettings as error:
        failures = _report("settings", False, error.detail)
    _report("teacher", True, describe_teacher(settings))
    failures += _check_input(settings)
    findings = diagnose(settings)
    failures += sum(_report(finding.name, finding.ok, finding.detail) for finding in findings)
    # Sample records even if some topics are missing, as they are before the first run.
    if all(finding.ok or finding.name == "topics" for finding in findings):
        with closing(open_log(settings)) as log:
            for topic in (*settings.topics.feeds, settings.topics.labels):
                if has_topic(log, topic):
                    failures += _sample(log, topic, settings)
        if settings.output.routes or settings.output.webhooks:
            _check_outputs(settings)
    if commands := administration(settings, findings):
        show("\nAn administrator can create the topics and grant the rights with:")
        print(*commands, sep="\n")
    if failures:
        raise BadSettings("check_failed", f"{count(failures, 'check')} failed.")


def _report(name: str, ok: bool, detail: str) -> int:
    show(f"{'ok' if ok else 'FAILED':6} {name}: {detail}", "" if ok else "red")
    return not ok


def _check_input(settings: Settings) -> int:
    """Check that the schema file can be read, or the registry reached."""
    from streamer.formats.records.registry import Registry

    try:
        decoder_for(settings.input)
        if settings.input.registry_url:
            Registry(settings.input).check()
    except (BadSettings, Unavailable) as error:
        return _report("schemas", False, error.detail)
    source = settings.input.registry_url or settings.input.schema_file
    return _report("schemas", True, f"from {source}") if source else 0


def _sample(log: Log, topic: str, settings: Settings) -> int:
    try:
        ok, summary, lines = sample_records(log, topic, settings)
    except (BadSettings, Unavailable) as error:
        ok, summary, lines = False, error.detail, []
    failed = _report(topic, ok, summary)
    for line in lines:
        show(f"{'':9}{line}")
    return failed


def _check_outputs(settings: Settings) -> None:
    """Outputs are often set before the first labels, so a name that is unknown is no failure."""
    snapshot, routes, hooks = (
        read_snapshot(settings),
        settings.output.routes,
        settings.output.webhooks,
    )
    if routes:
        _report("routes", True, f"to {', '.join(settings.output.route_topics())}")
    for hook in hooks:
        events = ", ".join(sorted(hook.events))
        _report(
            f"webhook {hook.name}", True, f"{events} as {hook.format}; its address is not tried"
        )
    profiles = [n for r in routes for n in r.topics] + [n for h in hooks for n in h.profiles]
    groups = [r.group for r in routes] + [h.group for h in hooks]
    missing = [f"profile {name!r}" for name in profiles if name not in snapshot.profiles]
    missing += [f"group {name!r}" for name in groups if name and name not in snapshot.groups]
    if missing:
        show(f"{'':9}These do not exist yet: {', '.join(dict.fromkeys(missing))}")
