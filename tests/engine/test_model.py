"""`Model` on the engine, and the model file."""

import copy
import json
import pickle

import pytest

from streamer import BadInput, Model, Settings
from streamer.engine.worker import WorkerState
from streamer.formats.records.reasons import REASONS
from tests.runtime.site import REPORTS

TEXTS = ["SMK in the galley", "geese after climb", "a private remark", "smoke drill", "rime"]


@pytest.fixture(scope="module")
def trained():
    model = Model(Settings(scoring={"floor": 0}))
    model.learn(REPORTS[:45])
    model.import_glossary("short,long\nSMK,smoke\n")
    model.learn([{"text": "a private remark", "profile": "ice", "match": True}])
    model.learn([{"text": "smoke drill", "labels": []}])
    model.create_profile("drills")
    model.command({"command": "add_rule", "profile": "drills", "text": "drill"})
    model.set_group("hazard", ["fire", "bird"])
    return model


@pytest.fixture
def model(trained):
    return copy.deepcopy(trained)


def test_a_model_file_gives_the_same_scores_and_holds_no_text(model, tmp_path):
    model.save(path := tmp_path / "model.json")
    scores = Model.load(path).score_many(TEXTS)
    assert scores == model.score_many(TEXTS)
    assert [score["labels"] for score in scores[2:4]] == [["ice"], ["drills"]]
    assert "a private remark" not in path.read_text()


@pytest.mark.parametrize("freeze", [True, False])
def test_a_loaded_model_keeps_its_rules_through_a_few_labels(model, tmp_path, freeze):
    model.command({"command": "set_options", "profile": "bird", "method": "hybrid"})
    model.save(path := tmp_path / "model.json")
    loaded = Model.load(path) if freeze else Model.load(path, freeze=False)
    loaded.learn([{"text": "soot", "labels": ["fire"]}, *({"text": t, "labels": []} for t in "ab")])
    if freeze:
        loaded.edit_glossary("set", ["RWY"], "runway")  # It calls for a rebuild.
    scores = loaded.score_many(["flames", "geese", "soot"])
    assert [score["labels"] for score in scores] == [["fire"], ["bird"], ["fire"]]


def test_labels_overrule_a_files_answers_and_its_lists_say_nothing_of_other_profiles(model):
    other = Model(Settings(scoring={"floor": 0}))
    other.create_profile("haze", ["smoke"])
    exported = model.command({"command": "export_model"})["model"]
    other.command({"command": "import_model", "model": exported})
    assert sorted(other.score("smoke drill")["labels"]) == ["drills", "haze"]
    other.rename_profile("ice", "frost")
    assert other.score("a private remark")["labels"] == ["frost"]
    other.learn([{"text": "a private remark", "profile": "frost", "match": False}])
    assert other.score("a private remark")["labels"] == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"kind": None}, "no model file"),
        ({"profiles": [{"schema": 3}]}, "damaged"),
        ({"answers": {"zz": {}}}, "damaged"),
        ({"settings": {"input": {"language": "german"}}}, 'input.language = "german"'),
    ],
)
def test_a_faulty_model_file_is_refused(model, change, message):
    exported = model.command({"command": "export_model"})["model"]
    with pytest.raises(BadInput, match=message):
        Model().command({"command": "import_model", "model": exported | change})


def test_a_pickled_model_goes_on_as_the_original(model):
    other = pickle.loads(pickle.dumps(model))
    for each in (model, other):
        each.learn(REPORTS[45:])
        each.command({"command": "rebuild"})
    assert other.score_many(TEXTS) == model.score_many(TEXTS)


def test_a_refused_call_changes_nothing(model):
    before = json.dumps([model.export_rules(), model.labels()])
    with pytest.raises(BadInput, match="Label 2"):
        model.create_profile("new", like=["fine", {"text": "wrong id", "id": []}])
    with pytest.raises(BadInput, match="no profile named 'unknown'"):
        model.retract("unknown")
    with pytest.raises(BadInput, match="`dryrun` is not a known field"):
        model.command({"command": "delete_profile", "profile": "fire", "dryrun": True})
    model.learn([])
    assert json.dumps([model.export_rules(), model.labels()]) == before


def test_retracting_by_a_former_name_withdraws_the_answers(model):
    model.rename_profile("fire", "blaze")
    assert model.retract("fire") == 46
    assert model.rules()["blaze"]["positives"] == 0


def test_a_data_frame_is_read_by_rows(model):
    import pandas

    frame = pandas.DataFrame({"id": [1, 2], "text": ["smoke", "geese"], "title": [None, "Birds"]})
    assert [(s["id"], s["labels"]) for s in model.score_many(frame)] == [
        ("1", ["fire"]),
        ("2", ["bird"]),
    ]
    frame["time"] = pandas.to_datetime(["2026-01-05", "2026-01-06"])
    assert model.trend("fire", frame.to_dict("records")) == model.trend("fire", frame)


def test_an_interrupted_model_scores_with_its_rules_and_goes_on(model, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(WorkerState, "run", interrupt)
        with pytest.raises(KeyboardInterrupt):
            model.command({"command": "add_rule", "profile": "ice", "text": "glacier"})
        with pytest.raises(KeyboardInterrupt):
            model.set_group("hazard", all=True)
        assert model.score("glacier")["labels"] == ["ice"]
        assert model.labels()
    model.learn([])
    assert model.groups()["hazard"]["held_out"]


def test_the_labels_may_come_from_an_iterator_that_uses_the_model(model):
    def labels():
        yield {"text": "new", "labels": [f"after {len(model.labels())}"]}
        yield {"wrong": len(model.labels())}

    with pytest.raises(BadInput, match="Label 2"):
        model.learn(labels())
    assert sorted(copy.deepcopy(model).rules()) == ["bird", "drills", "fire", "ice"]


def test_a_merged_profile_matches_what_its_parts_did_before_any_rebuild(model):
    model.command({"command": "freeze"})
    model.merge_profiles(["drills", "fire", "bird"], "alarm")
    scores = model.score_many(["drill", "flames", "geese", "rime"])
    assert [score["labels"] for score in scores] == [["alarm"], ["alarm"], ["alarm"], ["ice"]]


def test_a_change_that_alters_nothing_compiles_nothing(model):
    scorer = model._scorer
    model.learn([])
    model.command({"command": "delete_profile", "profile": "fire", "dry_run": True})
    assert model._scorer is scorer


@pytest.mark.parametrize("path", [".", "file/model.json"])
def test_a_model_file_that_cannot_be_written_is_bad_input(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match="Cannot write"):
        Model().save(path)
    assert [each.name for each in tmp_path.iterdir()] == ["file"]


def test_a_label_makes_no_profile_with_a_padded_or_blank_name():
    model = Model()
    model.learn([{"text": "smoke", "labels": [" fire "]}])
    for name in (" ", "\u200b"):
        with pytest.raises(BadInput, match="Give the profile a name"):
            model.learn([{"text": "smoke", "labels": [name]}])
    assert list(model.rules()) == ["fire"]


def test_a_machine_that_forgets_is_refused_for_a_reason_that_replay_knows(model):
    with pytest.raises(BadInput) as refused:
        model.learn([{"id": "1", "labels": None, "machine": True}])
    assert refused.value.reason in REASONS
