from pathlib import Path

import pytest

from streamer.errors import BadSettings
from streamer.settings import load_settings


@pytest.fixture
def config(tmp_path):
    def write(text):
        path = tmp_path / "streamer.toml"
        path.write_text(text)
        return path

    return write


def test_flags_override_variables_which_override_the_file(config, monkeypatch):
    file = config('role = "scorer"\nlisten = "a:1"\n[learner]\nworkers = 3\nversions = 4\n')
    monkeypatch.setenv("STREAMER_ROLE", "learner")
    monkeypatch.setenv("STREAMER_LISTEN", "b:2")
    monkeypatch.setenv("STREAMER_LEARNER__WORKERS", "5")
    settings = load_settings(file, role="all", listen=None)
    assert (settings.role, settings.listen) == ("all", "b:2")
    assert (settings.learner.workers, settings.learner.versions) == (5, 4)


def test_a_data_directory_overrides_brokers_from_a_lower_layer(config):
    assert load_settings(config('brokers = "a:1"'), data_dir=Path("here")).brokers is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[learner]\nwokers = 2", "learner.wokers: there is no such setting"),
        ("[learner]\nworkers = 0", "learner.workers"),
        ("workers = ", "Cannot read"),
        ('brokers = "a:1"\ndata_dir = "here"', "not both"),
        ('[topics]\nscores = "documents"', "documents is given twice"),
    ],
)
def test_a_bad_setting_is_named(config, text, cause):
    with pytest.raises(BadSettings, match=cause):
        load_settings(config(text))
