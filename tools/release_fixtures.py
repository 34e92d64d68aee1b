"""Write the fixtures of tests/release by running the code of a released commit.

    python -m tools.release_fixtures 21f4b3c tests/release/v2

Never write a release's fixtures with later code: a new release gets a folder of its own, and this
tool uses what the newest release can do. The labels are the demo's model-written reports, and the
texts below are model-written too. Times in the log differ from run to run.
"""

import argparse
import csv
import gzip
import json
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from tests.release.installation import WORKING_TREE, Installation, wait_for

# Each hand-written rule is listed with texts on either side of it. A change in tokenising, case
# folding or stemming moves at least one of these scores.
RULES_AND_TEXTS = {
    "café": ["Fumes in the café.", "Fumes in the cafe.", "Two CAFÉS.", "Cafe\u0301 closed."],
    "resume": ["Her résumé was lost.", "We resumed the climb."],
    "c": ["The C++ service crashed.", "A C# client.", "Gate C was shut."],
    '"c compiler"': ["The C++ compiler failed."],
    "İstanbul": ["Diverted to İSTANBUL.", "Diverted to istanbul.", "Diverted to ıstanbul."],
    "straße": ["HAUPT STRASSE closed.", "Die Straße."],
    "hydraulic": ["A hy\u00addraulic leak.", "A hydraulic leak.", "A hy\u200ddraulic leak."],
    "draulic": ["The hy\u200bdraulic pump.", "The hy-draulic pump."],
    '"東京"': ["東京行きの便が遅れた。", "京都の東。"],
    "鳥": ["飛機撞到鳥了。"],
    "엔진": ["엔진 고장", "엔진이 멈췄다"],
    "пожар": ["ПОЖАР в салоне.", "Два пожара."],
    "flap": ["The ﬂaps jammed.", "ＦＬＡＰ fault.", "The flap_sensor failed."],
    "🔥": ["Galley 🔥 reported."],
    "t": ["It didn't start.", "It didn’t stop."],
    '"3.5"': ["Version 3.5 failed.", "Rows 3, 5 and 7.", "Only 35 left."],
    '"a/c"': ["The A/C was towed.", "The AC was off."],
    "NUMBER OF 4 DIGITS": ["Squawk 7700.", "At 7,700 ft.", "Flight AB1234.", "Code ٧٧٠٠."],
    "NUMBER OF 12+ DIGITS": ["Ticket 1234567890123."],
    "mayday IN TITLE": ["Mayday was called."],
    "alarm TWICE": ["One alarm, then more alarms.", "One alarm only."],
    "runway AND NOT closed": ["RWY 27 WAS WET.", "RWY 27 WAS CLOSED.", "RWY27 WAS WET."],
    "acft": ["The acft was late.", "The aircraft was late."],
    '"first officer"': ["THE FO TOOK OVER."],
}
OTHER_DOCUMENTS = [
    {"title": "Mayday over İzmir", "text": "SMOKE FILLED THE CABIN AFTER TKOF."},
    {"title": "ENG alarm", "text": "A second alarm came as the oil pressure fell."},
    {"title": "ACFT HIT A BIRD"},
    {"text": ""},
    {"text": "ACFT HIT A FLOCK OF GULLS AFTER TKOF."},
    {"text": "A BIRD WAS LOOSE IN THE CABIN."},
    {"text": "Bird remains were found; geese had struck the Capt's windshield."},
    {"text": "THE LEFT ENG LOST OIL PRESSURE AND WAS SHUT DOWN."},
    {"text": "A PAX FAINTED AND A DOCTOR GAVE OXYGEN. PARAMEDICS MET THE FLT."},
    {"text": "SEVERE TURB AND HAIL NEAR A THUNDERSTORM ON APCH, W/O WARNING."},
    {"text": "A TRUCK CROSSED THE HOLD SHORT LINE ONTO THE RWY WITHOUT CLRNC FROM THE TWR."},
    {"text": "A burning smell and smoke came from the galley oven."},
]
# Both profiles are frozen, so their rules go on saying the opposite of these answers.
ANSWERED = {
    "A drill: alarm after alarm in the simulator.": ("tokens", False),
    "The captain felt unwell on the stairs.": ("runway-incursion", True),
}
LABELLED_AT = "2024-05-01T12:00:00Z"

# Runs under the released code, so it has the release's module names, whatever they are today.
_INSIDE_RELEASE = """
import json, sys
from importlib import import_module
from pathlib import Path

import streamer
from streamer import Model, Settings

source, folder = map(Path, sys.argv[1:])
assert Path(streamer.__file__).is_relative_to(source)

def internal(name):
    return import_module(f"streamer.{name}")

settings = Settings()
log = internal("log.open").open_log(settings)
topics = {}
for name, topic in [("state", settings.state_topic), ("models", settings.models_topic)]:
    reader, newest = log.reader([topic], {}), {}
    while records := reader.poll(1000, 0.2):
        for record in records:
            assert not record.headers
            newest.pop(record.key, None)
            newest[record.key] = record.value
    topics[name] = [{"key": k.decode(), "value": v and v.decode()} for k, v in newest.items()]
    reader.close()
log.close()

model = Model()
model.import_glossary((folder / "glossary.csv").read_text("utf-8"))
model.import_rules(json.loads((folder / "rules.json").read_bytes()))
documents = map(json.loads, (folder / "documents.jsonl").read_bytes().splitlines())
print(json.dumps({"topics": topics, "scores": model.score_many(documents)}))
"""


def write_fixtures(commit: str, folder: Path, scratch: Path) -> None:
    source = _extract(commit, scratch / "source")
    release = Installation(source, scratch / "run")
    demo = source / "streamer" / "demo"
    reports = _reports(demo / "reports.csv")
    texts = [{"text": text} for texts in RULES_AND_TEXTS.values() for text in texts]
    documents = [{"id": f"d-{n}"} | each for n, each in enumerate(texts + OTHER_DOCUMENTS)]
    assert not {each.get("text") for each in documents} & {each["text"] for each in reports}
    documents += [{"id": f"answered-{n}", "text": text} for n, text in enumerate(ANSWERED)]
    _write_lines(folder / "documents.jsonl", documents)

    with release.daemon() as api:
        _teach(api, reports, (demo / "reference.txt").read_text("utf-8").splitlines())
        _edit(api)
        _organise(api, reports)
    # Recorded after a restart, so it is what the release itself reads back.
    with release.daemon() as api:
        profiles = api.profiles()
        ids = [each["id"] for each in reports] + ["by-id", "forgotten", "waiting"]
        state = {
            "profiles": profiles,
            "versions": {name: api.versions(name) for name in profiles},
            "glossary": api.get("/v1/glossary"),
            "answers": api.answers(ids),
            "groups": api.get("/v1/groups"),
            "labels": api.get("/v1/labels", limit=1000, overruled=True)["labels"],
            "sample": api.command("add_unlabelled", documents=[], more=True)["sample"],
        }
        _write_json(folder / "expected.json.gz", state)
        _write_lines(folder / "scores.jsonl", [api.post("/v1/score", each) for each in documents])
    release.run("rules", "export", "-o", folder / "rules.json")
    release.run("abbreviations", "export", "-o", folder / "glossary.csv")
    for kind in ("csv", "jsonl"):
        release.run("labels", "export", "--format", kind, "-o", scratch / f"labels.{kind}")
        _write(folder / f"labels.{kind}.gz", (scratch / f"labels.{kind}").read_bytes())

    inside = json.loads(release.python("-c", _INSIDE_RELEASE, source, folder))
    for name, records in inside["topics"].items():
        _write_lines(folder / f"{name}-topic.jsonl.gz", records)
    _write_lines(folder / "export-scores.jsonl", inside["scores"])
    release.run("backup", scratch / "backup")
    _write(folder / "backup.gz", (scratch / "backup").read_bytes())

    database = release.folder / "streamer-data" / "log.sqlite"
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    content = database.read_bytes()
    assert str(scratch).encode() not in content
    _write(folder / "log.sqlite.gz", content)


def _extract(commit: str, source: Path) -> Path:
    source.mkdir()
    archive = subprocess.check_output(["git", "archive", commit, "streamer"], cwd=WORKING_TREE)
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    return source


def _reports(path: Path) -> list[dict]:
    """The demo's reports as label messages. The file's first line is a notice."""
    rows = csv.DictReader(path.read_text("utf-8").splitlines()[1:])
    return [
        row
        | {"labels": row["labels"].split("|") if row["labels"] else []}
        | {"by": ("import-1", "import-2")[n % 2], "at": LABELLED_AT}
        for n, row in enumerate(rows)
    ]


def _teach(api, reports: list[dict], reference: list[str]) -> None:
    api.command("learn_glossary", texts=[each["text"] for each in reports], reference=reference)
    api.command("edit_glossary", action="set", shorts=["FO"], long="first officer")
    api.command("edit_glossary", action="block", shorts=["DEST"])
    api.command("edit_glossary", action="approve", shorts=["RWY"])
    api.learn(reports[:120])
    api.learn(reports[120:])
    api.submit("documents", [{"id": "by-id", "title": "Hail", "text": "HAIL DENTED THE NOSE."}])
    wait_for(lambda: api.get("/v1/scores")["scores"])
    later = {"by": "corrections", "at": "2024-06-01T12:00:00Z"}
    api.learn(
        [
            {"id": "by-id", "profile": "weather", "match": True, "at": LABELLED_AT},
            {"id": "forgotten", "text": "A test entry.", "labels": [], "at": LABELLED_AT},
            {"id": "forgotten", "labels": None, "at": later["at"]},
            {"id": "r-2", "labels": ["engine", "smoke-or-fire"]} | later,
            {"id": "waiting", "labels": ["bird-strike"], "at": LABELLED_AT},
        ]
    )


def _edit(api) -> None:
    def edit(name: str, profile: str, **fields) -> None:
        api.command(name, profile=profile, **fields)
        api.command("settle")

    strongest, second = api.profiles()["bird-strike"]["rules"][:2]
    edit("mark_rule", "bird-strike", rule=strongest["id"], mark="pin")
    edit("mark_rule", "bird-strike", rule=second["id"], mark="disable")
    edit("add_rule", "bird-strike", text="bird AND loose", weight=-5)
    edit("ban_term", "engine", term="oil")
    edit("set_options", "smoke-or-fire", threshold=0.7, negations=False)
    edit("set_options", "medical", method="hybrid")
    earlier = api.command("list_versions", profile="runway-incursion")["versions"][1]
    edit("roll_back", "runway-incursion", version=earlier["version"])
    # With a bias of 0 any rule makes a match, so the score message names each one that fires.
    rules = [{"text": text, "weight": 1 + n / 100} for n, text in enumerate(RULES_AND_TEXTS)]
    profile = {"name": "tokens", "bias": 0, "threshold": 0.6, "rules": rules}
    api.command("import_profiles", export={"schema": 1, "profiles": [profile]})
    edit("add_rule", "weather", text="İstanbul AND diverted", weight=6)


def _organise(api, reports: list[dict]) -> None:
    """Groups, answered texts, a teacher's sample, a profile from keywords and a renamed one."""
    feed = [
        {"id": f"u-{n}", "text": f"Report {n}: {each['text']}"} for n, each in enumerate(reports)
    ]
    api.command("add_unlabelled", documents=feed)
    api.post("/v1/profiles", {"profile": "icing", "keywords": ["ice", "icing"], "by": "ana"})
    answers = [
        {"text": text, "profile": name, "match": match, "by": "ana", "sampled": True}
        for text, (name, match) in ANSWERED.items()
    ]
    api.learn([each | {"at": LABELLED_AT} for each in answers])
    api.learn(
        [{"id": f"g-{n}", "text": f"A tug hit cart {n}.", "labels": ["ramp"]} for n in range(5)]
    )
    api.command("rename_profile", profile="ramp", to="ground")
    api.command("set_options", profile="weather", precision=0.8)
    api.command("set_options", profile="ground", half_life=86400 * 30)
    api.command(
        "set_group", name="desk", profiles=["bird-strike", "medical", "weather"], precision=0.8
    )
    api.command("set_group", name="hazard", profiles=["ground", "icing"])
    api.command("settle", taught=True)


def _write_json(path: Path, value: object) -> None:
    _write(path, (json.dumps(value, indent=1, ensure_ascii=False) + "\n").encode())


def _write_lines(path: Path, values: list) -> None:
    _write(path, "".join(json.dumps(each) + "\n" for each in values).encode())


def _write(path: Path, content: bytes) -> None:
    path.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the fixtures of a released commit.")
    parser.add_argument("commit")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        write_fixtures(arguments.commit, arguments.folder.resolve(), Path(scratch).resolve())


if __name__ == "__main__":
    main()
