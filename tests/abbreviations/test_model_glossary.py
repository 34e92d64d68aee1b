import pytest

from streamer import BadInput, Model


def test_a_model_approves_and_edits_entries_as_the_daemon_does():
    model = Model()
    model.import_glossary("short,long,confidence,status\ngen,generator,0.9,suggested")
    model.approve_suggestions(min_confidence=0.95)
    assert model.score("gen")["expanded_text"] == "gen"
    model.approve_suggestions()
    assert model.score("gen")["expanded_text"] == "generator"
    for action, overwrite, reason in (("set", False, "entry_exists"), ("sit", True, "bad_command")):
        with pytest.raises(BadInput) as refusal:
            model.edit_glossary(action, ["gen"], "general", overwrite)
        assert refusal.value.reason == reason
    assert model.edit_glossary("set", ["gen"], "general") == ["gen stood for “generator” before."]
