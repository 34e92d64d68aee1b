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


@pytest.mark.parametrize(
    ("variable", "meant"),
    [
        ("HTTP_TOKEN", "HTTP__TOKEN"),
        ("KAFKA_TLS", "KAFKA__TLS"),
        ("KAFKA_SASL_PASSWORD", "KAFKA__SASL_PASSWORD"),
        ("_HTTP__TOKEN", "HTTP__TOKEN"),
        ("HTPP__TOKEN", "HTTP__TOKEN"),
        ("TOKEN", "HTTP__TOKEN"),
        ("BROKER", "BROKERS"),
        ("DATA__DIR", "DATA_DIR"),
    ],
)
def test_a_variable_that_nearly_names_a_setting_is_refused(monkeypatch, variable, meant):
    monkeypatch.setenv(f"STREAMER_{variable}", "hunter2")
    with pytest.raises(BadSettings, match=rf"Did you mean STREAMER_{meant}\?") as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)


def test_variables_of_kubernetes_and_of_scripts_are_left_alone(monkeypatch):
    plain = load_settings()
    links = ["SERVICE_HOST", "SERVICE_PORT", "SERVICE_PORT_HTTP", "PORT", "PORT_8400_TCP_ADDR"]
    for name in [*links, *(f"KAFKA_{link}" for link in links), "VERSION", "IMAGE", "HOME"]:
        monkeypatch.setenv(f"STREAMER_{name}", "tcp://192.0.2.1:8400")
    assert load_settings() == plain


@pytest.mark.parametrize(
    ("name", "value"), [("", '{"logicalCluster": "lkc-A"}'), ("__logicalCluster", "lkc-A")]
)
def test_oauth_extensions_keep_their_case(monkeypatch, name, value):
    monkeypatch.setenv(f"STREAMER_KAFKA__OAUTH_EXTENSIONS{name}", value)
    assert load_settings().kafka.oauth_extensions == {"logicalCluster": "lkc-A"}


def with_secrets(host):
    login = {"sasl_username": "a", "sasl_password": "b"}
    oauth = login | {"sasl_mechanism": "OAUTHBEARER", "oauth_token_url": "https://issuer.test"}
    registry = {"registry_username": "a", "registry_password": "b"}
    return [
        {"brokers": f"localhost:1, {host}:1", "kafka": login | {"sasl_mechanism": "PLAIN"}},
        {"brokers": f"{host}:1", "kafka": oauth},
        {"brokers": "a:1", "kafka": oauth | {"tls": True, "oauth_token_url": f"http://{host}/t"}},
        {"input": registry | {"registry_url": f"http://{host}:8081"}},
    ]


def test_a_secret_leaves_the_machine_in_clear_only_where_that_is_allowed():
    for values in with_secrets("localhost.remote.test"):
        with pytest.raises(BadSettings, match="in clear"):
            load_settings(**values)
        load_settings(**values, allow_cleartext_secrets=True)
    for values in with_secrets("127.0.0.1") + with_secrets("[::1]"):
        load_settings(**values)
