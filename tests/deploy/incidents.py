"""Two healthy replicas, and what changes in each kind of trouble.

Values are in promtool's notation, one a minute: `0+60x40` starts at 0 and adds 60, 40 times.
"""

from dataclasses import dataclass, field

INDUCTION = "induction_duration_seconds_bucket"


def series(name, /, instance="a", **labels):
    name = name if name == "up" else f"streamer_{name}"
    labels = {"job": "streamer", "instance": instance} | labels
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in labels.items()) + "}"


def both(name, values, **labels):
    return {series(name, instance, **labels): values for instance in "ab"}


def timings(name, seconds, **labels):
    """A histogram all of whose observations take this long."""
    return {
        series(name, le=bound, **labels): f"0+{10 * (seconds <= float(bound))}x40"
        for bound in ("0.25", "2.5", "5", "30", "60", "300", "+Inf")
    }


HEALTHY = {
    **both("up", "1x40"),
    **both("log_reachable", "1x40"),
    **both("loop_age_seconds", "0.2x40", loop="scorer"),
    **both("loop_age_seconds", "0.2x40", loop="learner"),
    **both("consumer_lag_messages", "200x40", topic="documents"),
    **both("halted", "0x40", topic="documents"),
    **both("expired_records_total", "0x40", topic="documents"),
    **both("documents_total", "0+6000x40"),
    **both("dead_letters_total", "0+1x40", reason="not_json"),
    series("learner_active"): "1x40",
    series("learner_active", "b"): "0x40",
    series("labels_total", outcome="applied"): "0+10x40",
    series("labels_total", outcome="refused"): "0x40",
    series("pending_labels"): "3x40",
    series("worker_restarts_total"): "0x40",
    series("label_to_profile_seconds_count"): "0+10x40",
    **timings("label_to_profile_seconds_bucket", 1),
    **timings(INDUCTION, 0.1, kind="incremental"),
    **timings(INDUCTION, 20, kind="full"),
}


@dataclass(frozen=True)
class Incident:
    changes: dict
    alerts: dict = field(default_factory=dict)
    """All that fire at the end, each with the labels that say where."""
    tiles: dict = field(default_factory=dict)
    """The tiles at the top of the dashboard that differ from a healthy deployment's."""
    minutes: int = 40


def precision(low, high, instance="a", kind="profile", name="runway"):
    subject = {"kind": kind, "name": name, "measure": "precision"}
    return {
        series("quality", instance, statistic="low", **subject): low,
        series("quality", instance, statistic="high", **subject): high,
    }


def audited(high):
    group = {"kind": "group", "name": "queue"}
    return {
        series("asked_precision", **group): "0.9x40",
        series("quality", measure="precision", statistic="high", **group): f"{high}x40",
    }


def feed(matches, documents="0+100x480"):
    """Eight hours of documents and one profile's matches, on one replica."""
    return both("documents_total", "_x480") | {
        series("up"): "1x480",
        series("documents_total"): documents,
        series("matches_total", profile="runway"): matches,
    }


FALLING = "0.8x4 0.5x35", "0.95x4 0.75x35"
NO_LEARNER = {series("learner_active"): "0x40", series("pending_labels"): "0x40"}
BEHIND = both("consumer_lag_messages", "600+10x40", topic="documents")
NOTHING_LEARNED = {series("label_to_profile_seconds_count"): "0x40"}
DOCUMENTS = {"topic": "documents"}

INCIDENTS = {
    "all is well": Incident({}),
    "an idle feed with one bad record": Incident(
        both("documents_total", "0x40")
        | both("dead_letters_total", "0x30 1x9", reason="not_json")
        | NOTHING_LEARNED
        | {series("pending_labels"): "0x40"}
    ),
    "a webhook's receiver is down": Incident(
        {series("webhook_lag_seconds", webhook="chat"): "0+60x40"},
        {"StreamerWebhookBehind": [{"webhook": "chat"}]},
    ),
    "a replica is down": Incident(
        {series("up", "b"): "1x30 0x9"},
        {"StreamerDown": [{"instance": "b"}]},
        {"Replicas not scraped": 1},
    ),
    "a replica restarts": Incident(
        {series("up", "b"): "1x38 0 0"}, {}, {"Replicas not scraped": 1}
    ),
    "no replica is found": Incident(both("up", "_x40"), {"StreamerDown": [{"job": ""}]}),
    "a broker outage is not blamed on anything else": Incident(
        both("log_reachable", "0x40")
        | {series("loop_age_seconds", loop="learner"): "0+60x40", series("learner_active"): "0x40"}
        | BEHIND
        | NOTHING_LEARNED,
        {"StreamerLogUnreachable": [{"instance": "a"}, {"instance": "b"}]},
        {"Broker: replicas cut off": 2, "Loops: longest wait": 2400, "Active learners": 0},
    ),
    "one replica cut off does not hide that nobody learns": Incident(
        {series("log_reachable"): "0x40"} | NO_LEARNER,
        {"StreamerLogUnreachable": [{"instance": "a"}], "StreamerNoActiveLearner": [{}]},
        {"Broker: replicas cut off": 1, "Active learners": 0},
    ),
    "a loop stalls": Incident(
        {series("loop_age_seconds", "b", loop="scorer"): "0x37 61 121 181"},
        {"StreamerLoopStalled": [{"instance": "b", "loop": "scorer"}]},
        {"Loops: longest wait": 181},
    ),
    "the learner turns, and its disk is full": Incident(
        {series("stuck", loop="learner", reason="disk_full"): "_x37 1 1 1 1"},
        {"StreamerStuck": [{"instance": "a", "loop": "learner", "reason": "disk_full"}]},
    ),
    "only learners run": Incident(
        both("loop_age_seconds", "_x40", loop="scorer"), {"StreamerNoScorer": [{}]}
    ),
    "the learner fails over": Incident(
        {series("learner_active"): "1x35 0x4", series("learner_active", "b"): "0x38 1 1"}
    ),
    "lag grows, and no replica has much of it": Incident(BEHIND, {"StreamerLagging": [DOCUMENTS]}),
    "a backlog drains": Incident(both("consumer_lag_messages", "41000-1000x40", topic="documents")),
    "records expire": Incident(
        {series("expired_records_total", **DOCUMENTS): "0x30 7x9"},
        {"StreamerRecordsExpired": [DOCUMENTS]},
        {"Records lost to retention": 7},
    ),
    "records had expired before the first scrape": Incident(
        {series("expired_records_total", **DOCUMENTS): "7x40"},
        {"StreamerRecordsExpired": [DOCUMENTS]},
        {"Records lost to retention": 7},
    ),
    "an old loss is not news": Incident(
        {series("expired_records_total", **DOCUMENTS): "7x90", series("up"): "1x90"}, minutes=90
    ),
    "the feed is halted on every replica": Incident(
        both("halted", "1x40", **DOCUMENTS) | BEHIND,
        {"StreamerHalted": [DOCUMENTS]},
        {"Input: halted topics": 1},
    ),
    "a tenth of the documents are refused": Incident(
        both("dead_letters_total", "0+600x40", reason="missing_text"),
        {"StreamerDeadLetters": [{"input": "documents"}]},
    ),
    "half the labels are refused beside a busy feed": Incident(
        {
            series("dead_letters_total", reason="bad_answer"): "0+10x40",
            series("labels_total", outcome="refused"): "0+10x40",
        },
        {"StreamerDeadLetters": [{"input": "labels"}]},
    ),
    "windows are slow": Incident(
        timings(INDUCTION, 4, kind="incremental"),
        {"StreamerSlowInduction": [{"kind": "incremental"}]},
    ),
    "rebuilds are slow": Incident(
        timings(INDUCTION, 100, kind="full"), {"StreamerSlowInduction": [{"kind": "full"}]}
    ),
    "labels are learned late": Incident(
        timings("label_to_profile_seconds_bucket", 50), {"StreamerLearningLate": [{}]}
    ),
    "labels are never learned": Incident(NOTHING_LEARNED, {"StreamerLearningLate": [{}]}),
    "workers keep dying": Incident(
        {series("worker_restarts_total"): "0x30 1+1x9"}, {"StreamerWorkersFailing": [{}]}
    ),
    "inductions keep failing": Incident(
        {series("inductions_total", outcome="failed"): "0x30 1+1x9"},
        {"StreamerWorkersFailing": [{}]},
    ),
    "precision falls, across a change of replica": Incident(
        precision("0.8x2 stale", "0.95x2 stale") | precision("_x3 0.5x37", "_x3 0.75x37", "b"),
        {"StreamerPrecisionFalling": [{"kind": "profile", "name": "runway"}]},
    ),
    "an audit rules out the precision that was asked for": Incident(
        audited(0.7), {"StreamerPrecisionUnderAsked": [{"kind": "group", "name": "queue"}]}
    ),
    "an audit allows the precision that was asked for": Incident(audited(0.95)),
    "precision is low and steady": Incident(precision("0.5x40", "0.7x40")),
    "precision falls on too few answers to tell": Incident(
        precision("0.8x4 0.2x35", "0.95x4 0.85x35")
    ),
    "a group's precision falls, and so does that of all profiles": Incident(
        precision(*FALLING, kind="group", name="queue")
        | precision(*FALLING, kind="all", name="profiles"),
        {
            "StreamerGroupPrecisionFalling": [{"kind": "group", "name": "queue"}],
            "StreamerOverallPrecisionFalling": [{"kind": "all", "name": "profiles"}],
        },
    ),
    "matches spike": Incident(
        feed("0+1x440 450+10x39"), {"StreamerMatchSpike": [{"profile": "runway"}]}, minutes=480
    ),
    "matches rise with the feed": Incident(
        feed("0+1x440 450+10x39", "0+100x440 45000+1000x39"), minutes=480
    ),
    "a new profile is no spike": Incident(feed("_x410 0+10x70"), minutes=480),
    "a profile goes silent": Incident(
        feed("0+1x100 100x379"), {"StreamerProfileSilent": [{"profile": "runway"}]}, minutes=480
    ),
    "a rare profile is not silent": Incident(feed("0x50 1x429"), minutes=480),
    "a retired profile is not silent": Incident(feed("0+1x100 stale"), minutes=480),
    "a feed that stops silences no profile": Incident(
        feed("0+1x100 100x379", "0+100x100 10000x379"), minutes=480
    ),
}
