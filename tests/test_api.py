import doctest
import re
from contextlib import nullcontext
from pathlib import Path

import pytest

import streamer
from streamer import BadInput, Model, Settings
from streamer.api import model as api
from streamer.demo import sample

PAGE = Path(__file__).parents[1] / "docs" / "python.md"
LABELS = [
    {"id": label.id, "text": label.document.text, "labels": label.labels}
    for label in sample.labelled_reports()[:80]
]


def learned(*batches):
    model = Model()
    for batch in batches:
        model.learn(batch)
    return model


def weights(model):
    return {n: {r["text"]: r["weight"] for r in p["rules"]} for n, p in model.rules().items()}


def test_the_examples_in_the_docs_run():
    for results in (doctest.testfile(str(PAGE), module_relative=False), doctest.testmod(api)):
        assert results.attempted
        assert not results.failed


def test_the_docs_list_every_method():
    listed = set(re.findall(r"^\| `(\w+)\(", PAGE.read_text(), re.M))
    assert listed == {name for name in vars(Model) if not name.startswith("_")}
    assert not hasattr(streamer, "Scorer")


def test_a_repeated_label_changes_nothing():
    assert learned(LABELS, LABELS[:10]).rules() == learned(LABELS).rules()


def test_a_corrected_or_forgotten_label_leaves_no_trace():
    wrong = [LABELS[0] | {"labels": ["weather"]}, {"id": "x", "text": "smoke", "labels": []}]
    mended = [{"id": "r-1", "labels": LABELS[0]["labels"]}, {"id": "x", "labels": None}]
    assert weights(learned(LABELS[1:] + wrong, mended)) == weights(learned(LABELS))


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        ({"id": "unseen", "labels": ["a"]}, "missing_text"),
        ({"text": "\ud800", "labels": []}, "not_json"),
        ({"text": "x", "labels": ["b", "c"]}, "too_many_profiles"),
    ],
)
def test_one_bad_label_refuses_the_whole_call(last, reason):
    model = Model(Settings(learner={"max_profiles": 2}))
    with pytest.raises(BadInput) as caught:
        model.learn([{"text": "y", "labels": ["a"]}, last])
    assert caught.value.reason == reason
    model.learn([])
    assert model.rules() == {}


def test_one_text_is_not_taken_for_many():
    with pytest.raises(TypeError, match="several"):
        Model().score_many("smoke")


def test_imported_rules_outlive_learning_only_if_frozen():
    source = learned(LABELS)
    for freeze in (True, False):
        model = Model()
        model.import_rules(source.export_rules(), freeze)
        model.learn(LABELS[:30])
        with pytest.raises(BadInput, match="frozen") if freeze else nullcontext():
            model.command({"command": "rebuild"})
        assert (weights(model) == weights(source)) == freeze


def test_abbreviations_are_learned_and_a_persons_entry_stays():
    model = Model()
    model.import_glossary("short,long\nTWR,control tower\n")
    texts = [label.document.text for label in sample.labelled_reports()]
    model.learn_abbreviations(texts, sample.reference())
    assert model.score("TWR SAW THE ACFT")["expanded_text"] == "CONTROL TOWER SAW THE AIRCRAFT"
    assert model.glossary()["version"] == 2


@pytest.mark.parametrize("exported", ['{"schema": 1, "profiles": []}', [], None])
def test_an_export_that_is_no_mapping_is_bad_input(exported):
    with pytest.raises(BadInput, match="`export` must be an object"):
        Model().import_rules(exported)


def test_a_command_is_read_as_it_is_over_http():
    text = "The quick release valve (QRV) stuck.<style>a fake style rule (FSR) FSR</style> QRV {}"
    texts = [f"<p>{text.format(n)}</p>" for n in range(30)]
    model = Model(Settings(abbreviations={"language_model": "none"}))
    model.command({"command": "learn_glossary", "texts": texts, "by": "ann"})
    assert [entry["short"] for entry in model.glossary()["entries"]] == ["QRV"]


def test_a_documents_time_is_read_by_the_format_in_the_settings():
    model = Model(Settings(input={"time_format": "%d/%m/%Y"}))
    model.create_profile("fire", ["smoke"])
    [period] = model.trend("fire", [{"text": "smoke", "time": "03/04/2026"}])["periods"]
    assert (period["period"], period["matches"]) == ("2026-04-03", 1)
