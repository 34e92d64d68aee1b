"""What each release stored still opens whole, scores the same, and goes on learning.

Each release's own code wrote its fixtures, driven by `tools/release_fixtures.py`.
"""

from contextlib import closing

import pytest

from streamer import Model
from streamer.log.open import open_log
from streamer.values.records import Message
from tests.release.comparison import FIXTURES, assert_kept, content, released
from tests.release.installation import wait_for
from tests.release.working_tree import WorkingTree

each_release = pytest.mark.parametrize("release", FIXTURES)
FROZEN = ("runway-incursion", "tokens")
NEW_TEXT = "Pelicans near stand 40."
NEW_LABELS = [
    {"id": f"{what}-{n}", "text": f"{what} near stand {n}", "labels": labels}
    for what, labels in [("Pelicans", ["bird-strike", "wildlife"]), ("Luggage", []), ("Ice", [])]
    for n in range(12)
]


@each_release
def test_the_embedded_log_opens_and_goes_on_learning(release, tmp_path):
    (tmp_path / "streamer-data").mkdir()
    (tmp_path / "streamer-data" / "log.sqlite").write_bytes(content(release, "log.sqlite.gz"))
    installation = WorkingTree(tmp_path)
    # Before any daemon has had the chance to migrate the log.
    assert_kept(
        released_scores(release),
        installation.lines("score", FIXTURES[release] / "documents.jsonl"),
    )
    check_daemon(release, installation)


@each_release
def test_the_topic_dump_opens_and_goes_on_learning(release, kafka_settings, tmp_path):
    values = kafka_settings.model_dump(mode="json", exclude_defaults=True)
    restore_topics(release, kafka_settings)
    check_daemon(release, WorkingTree(tmp_path, dict(dotted(values))))


@each_release
def test_the_exports_open_in_a_model_that_goes_on_learning(release):
    model = Model()
    model.import_glossary((FIXTURES[release] / "glossary.csv").read_text(encoding="utf-8"))
    model.import_rules(released(release, "rules.json"))
    assert_kept(
        released_scores(release, "export-scores.jsonl"),
        model.score_many(released(release, "documents.jsonl")),
    )

    imported = model.rules()
    model.learn(NEW_LABELS)
    assert "wildlife" in model.score(NEW_TEXT)["labels"]
    assert_kept(imported, model.rules())

    model.import_rules(released(release, "rules.json"), freeze=False)
    model.command({"command": "rebuild"})
    assert "bird-strike" in model.score(NEW_TEXT)["labels"]
    # This threshold was typed into an export, and the release did not count it as a decision.
    check_edits_survive(release, model.rules(), own_thresholds={"tokens": 0.6})


@each_release
def test_the_exports_open_on_the_command_line(release, tmp_path):
    installation = WorkingTree(tmp_path)
    installation.run("abbreviations", "import", FIXTURES[release] / "glossary.csv")
    installation.run("rules", "import", FIXTURES[release] / "rules.json")
    # An import numbers its versions afresh.
    fields = ("id", "labels", "scores", "expanded_text", "expansions")
    scores = [
        {name: each[name] for name in fields} for each in released(release, "export-scores.jsonl")
    ]
    assert_kept(scores, installation.lines("score", FIXTURES[release] / "documents.jsonl"))


def test_a_backup_is_restored_and_scores_the_same(tmp_path):
    (tmp_path / "backup").write_bytes(content("0.2.0", "backup.gz"))
    installation = WorkingTree(tmp_path)
    installation.run("restore", "backup")
    scores = installation.lines("score", FIXTURES["0.2.0"] / "documents.jsonl")
    assert_kept(released_scores("0.2.0"), scores)
    assert [list(score["answered"]) for score in scores[-2:]] == [["tokens"], ["runway-incursion"]]


@pytest.mark.parametrize("name", ["labels.csv", "labels.jsonl"])
def test_an_export_of_labels_is_learned_whole(name, tmp_path):
    (tmp_path / name).write_bytes(content("0.2.0", f"{name}.gz"))
    installation = WorkingTree(tmp_path)
    installation.run("learn", name)
    assert_kept(released("0.2.0", "labels.jsonl.gz"), installation.lines("labels", "export"))


def released_scores(release, name="scores.jsonl"):
    """But for one mended fault: 0.2.0's groups chose members that did not match the text."""
    scores = released(release, name)
    for score in scores:
        for choice in score.get("choices", {}).values():
            if choice["profile"] not in score["labels"]:
                choice["profile"] = None
    return scores


def expected(release):
    return released(release, "expected.json.gz")


def dotted(values, prefix=""):
    for name, value in values.items():
        if isinstance(value, dict):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def restore_topics(release, settings):
    messages = [
        Message(
            f"{settings.application_id}.{name}",
            record["key"].encode(),
            None if record["value"] is None else record["value"].encode(),
        )
        for name in ("state", "models")
        for record in released(release, f"{name}-topic.jsonl.gz")
    ]
    with closing(open_log(settings)) as log:
        log.prepare(settings.all_topics())
        with closing(log.writer()) as writer:
            writer.write(messages)


def check_daemon(release, installation):
    """One daemon takes every step in turn, because starting it is most of the time."""
    with installation.daemon() as api:
        check_stored_state(release, api)
        check_published_scores(release, api, installation)
        check_waiting_label_resolves(api)
        if release != "0.1.0":
            check_an_old_name_is_followed(api)
        check_new_labels_are_learned(release, api)
        check_retraction_restores_the_overruled_label(api)
        check_glossary_learns_from_the_stored_reference(api)


def check_stored_state(release, api):
    profiles = api.profiles()
    assert profiles.keys() == expected(release)["profiles"].keys()
    state = {
        "profiles": profiles,
        "versions": {name: api.versions(name) for name in profiles},
        "glossary": api.get("/v1/glossary"),
        "answers": api.answers(expected(release)["answers"]),
        "groups": api.get("/v1/groups"),
        "labels": api.get("/v1/labels", limit=1000, overruled=True)["labels"],
        "sample": api.command("add_unlabelled", documents=[], more=True)["sample"],
    }
    assert_kept(expected(release), state)


def check_published_scores(release, api, installation):
    documents = released(release, "documents.jsonl")
    api.submit("documents", documents)

    def published():
        by_id = {score["id"]: score for score in installation.tail("scores")}
        scores = [by_id.get(document["id"]) for document in documents]
        return all(scores) and scores

    assert_kept(released_scores(release), wait_for(published))


def check_waiting_label_resolves(api):
    assert not api.answers(["waiting"])
    api.submit("documents", [{"id": "waiting", "text": "A HERON HIT THE RADOME."}])
    assert wait_for(lambda: api.answers(["waiting"]))["waiting"]["yes"] == ["bird-strike"]


def check_an_old_name_is_followed(api):
    api.learn([{"id": "late", "text": "A belt loader hit a cart.", "labels": ["ramp"]}])
    assert api.answers(["late"])["late"]["yes"] == ["ground"]


def check_new_labels_are_learned(release, api):
    assert "bird-strike" not in api.post("/v1/score", {"text": NEW_TEXT})["labels"]
    api.learn(NEW_LABELS)
    assert {"bird-strike", "wildlife"} <= set(api.post("/v1/score", {"text": NEW_TEXT})["labels"])

    # A rebuild starts from the examples alone, so it shows that the stored ones were read.
    api.command("rebuild")
    profiles, old = api.profiles(), expected(release)["profiles"]
    assert profiles["bird-strike"]["positives"] == old["bird-strike"]["positives"] + 12 + 1
    assert profiles["bird-strike"]["version"] > old["bird-strike"]["version"]
    assert "bird-strike" in api.post("/v1/score", {"text": "A BIRD STRIKE ON TKOF."})["labels"]
    check_edits_survive(release, profiles)
    for name in FROZEN:
        assert profiles[name]["status"] == "frozen"
        assert weights(profiles[name]["rules"]) == weights(old[name]["rules"])


def check_edits_survive(release, profiles, own_thresholds=()):
    for name, old in expected(release)["profiles"].items():
        controls = dict(old["controls"])
        if name in own_thresholds:
            controls["threshold"] = own_thresholds[name]
        pinned = weights(rule for rule in old["rules"] if rule["pinned"])
        assert pinned.items() <= weights(profiles[name]["rules"]).items()
        assert profiles[name]["method"] == old["method"]
        for control in ("disabled", "banned", "threshold", "negations"):
            assert_kept(controls[control], profiles[name]["controls"][control])
    assert not any("oil" in rule["text"] for rule in profiles["engine"]["rules"])


def check_retraction_restores_the_overruled_label(api):
    assert api.command("retract", by="corrections")["retracted"] == 1
    assert api.answers(["r-2"])["r-2"]["yes"] == ["engine"]


def check_glossary_learns_from_the_stored_reference(api):
    """Without the reference, every learned entry would be a suggestion."""
    api.command("edit_glossary", action="remove", shorts=["ACFT"])
    api.command("learn_glossary", texts=released("0.1.0", "abbreviated-texts.json.gz"))
    entries = {entry["short"].upper(): entry for entry in api.get("/v1/glossary")["entries"]}
    assert (entries["ACFT"]["long"], entries["ACFT"]["status"]) == ("aircraft", "active")
    assert entries["FO"]["long"] == "first officer"
    assert entries["DEST"]["status"] == "blocked"


def weights(rules):
    return {rule["id"]: rule["weight"] for rule in rules}
