"""The image, Compose, Kubernetes and the secured configuration agree with the product."""

import re
import tomllib
from pathlib import Path

import kubernetes_validate
import pytest

from streamer.errors import BadSettings
from streamer.settings import Settings, load_settings
from streamer.web.server import check_listen
from tests.deploy.files import DEPLOY, ROOT, load_yaml
from tests.log.rights import least_rights

SECURED = DEPLOY / "secured.toml"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
KUSTOMIZATION = load_yaml("kustomization.yaml")
POD = load_yaml("kubernetes/deployment.yaml")["spec"]["template"]["spec"]
[CONTAINER] = POD["containers"]


@pytest.fixture
def in_image(monkeypatch):
    """Loads the settings as a container with these further variables would."""

    def load(variables, config=None):
        image = dict(re.findall(r"(STREAMER_\w+)=(\S+)", DOCKERFILE))
        for name, value in (image | variables).items():
            monkeypatch.setenv(name, value)
        return load_settings(config)

    return load


def is_setting(variable):
    section = Settings
    for name in variable.removeprefix("STREAMER_").lower().split("__"):
        if name not in getattr(section, "model_fields", {}):
            return False
        section = section.model_fields[name].annotation
    return not hasattr(section, "model_fields")


def comment_table(heading):
    table = re.search(rf"^#   {heading} .*\n((?:#   .*\n)+)", SECURED.read_text(), re.M)
    return [line.split()[1:] for line in table[1].splitlines()]


def test_every_variable_is_a_setting():
    files = [*DEPLOY.rglob("*"), ROOT / "docs" / "operations.md", ROOT / "docs" / "runbook.md"]
    text = " ".join(file.read_text() for file in files if file.is_file())
    variables = set(re.findall(r"STREAMER_\w+", text))
    assert "STREAMER_HTTP__TOKEN" in variables
    assert [variable for variable in variables if not is_setting(variable)] == []
    assert not is_setting("STREAMER_HTTP_TOKEN")


def test_the_image_is_given_all_that_it_copies_and_nothing_else():
    copies = re.findall(r"^COPY (?!--from)(.+) \S+$", DOCKERFILE, re.M)
    sources = {source for copy in copies for source in copy.split()}
    ignored = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in ignored
    assert sources == {line[1:] for line in ignored if line.startswith("!")}
    assert all((ROOT / source).exists() for source in sources)


def test_the_image_reads_every_format_and_keeps_its_caches_on_a_writable_volume():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = set(re.search(r"^ARG EXTRAS=(.+)", DOCKERFILE, re.M)[1].split(","))
    assert project["optional-dependencies"].keys() - extras == {"semantic", "test", "lint", "bench"}
    [writable] = (m["mountPath"] for m in CONTAINER["volumeMounts"] if not m.get("readOnly"))
    for cache in ("HF_HOME", "MPLCONFIGDIR"):
        assert f"{cache}={writable}/" in DOCKERFILE


def test_the_image_refuses_to_serve_without_a_token(in_image):
    with pytest.raises(BadSettings, match="needs a token"):
        check_listen(in_image({}))


def test_compose_connects_the_daemon_to_its_broker_and_to_prometheus(in_image):
    services = load_yaml("compose.yaml")["services"]
    settings = in_image(services["streamer"]["environment"] | {"STREAMER_HTTP__TOKEN": "secret"})
    check_listen(settings)
    advertised = services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"].split(",")
    assert f"INSIDE://{settings.brokers}" in advertised
    [job] = load_yaml("prometheus/prometheus.yml")["scrape_configs"]
    assert job["static_configs"] == [{"targets": [settings.listen.replace("0.0.0.0", "streamer")]}]


def test_compose_publishes_on_loopback_only():
    services = load_yaml("compose.yaml")["services"].values()
    assert {port.split(":")[0] for service in services for port in service["ports"]} == {
        "127.0.0.1"
    }


@pytest.mark.parametrize("resource", KUSTOMIZATION["resources"])
def test_a_manifest_fits_the_kubernetes_schema(resource):
    manifest = load_yaml(resource)
    kubernetes_validate.validate(manifest, "1.33", strict=True)
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(manifest | {"spec": {"typo": 1}}, "1.33", strict=True)


def test_a_pod_has_every_file_and_port_that_its_settings_name(in_image):
    mounts = {mount["name"]: Path(mount["mountPath"]) for mount in CONTAINER["volumeMounts"]}
    volumes = {volume["name"]: volume for volume in POD["volumes"]}
    [generator] = KUSTOMIZATION["configMapGenerator"]
    name, source = generator["files"][0].split("=")
    assert volumes["config"]["configMap"]["name"] == generator["name"]
    assert CONTAINER["args"] == ["run", "--config", str(mounts["config"] / name)]

    settings = in_image({e["name"]: e["value"] for e in CONTAINER["env"]}, DEPLOY / source)
    named = {path for _, path in (*settings.http, *settings.kafka) if isinstance(path, Path)}
    secrets = volumes["secrets"]["secret"]["items"]
    assert named == {mounts["secrets"] / secret["path"] for secret in secrets}
    assert settings.brokers
    assert settings.listen == f"0.0.0.0:{CONTAINER['ports'][0]['containerPort']}"
    assert (settings.learner.scratch_dir or Path("/tmp")).is_relative_to(mounts["scratch"])
    assert volumes["scratch"]["emptyDir"]


def test_the_image_and_the_pod_run_as_the_same_ordinary_user():
    [user] = re.findall(r"^USER (\d+):", DOCKERFILE, re.M)
    assert POD["securityContext"]["runAsUser"] == int(user) != 0


def test_the_secured_configuration_lists_the_rights_that_a_secured_broker_is_tested_with():
    listed = {
        (operation, kind, name)
        for kind, name, *operations in comment_table("resource")
        for operation in operations
    }
    assert listed == set(least_rights(load_settings(SECURED)))


def test_the_secured_configuration_lists_every_topic():
    settings = load_settings(SECURED)
    shapes = {name: tuple(shape) for name, *shape in comment_table("topic")}
    assert list(shapes) == [topic.name for topic in settings.all_topics()]
    for topic in settings.all_topics():
        needed = {"state": ("1", "compact"), "queue": ("1", "delete")}.get(topic.kind)
        assert needed in (None, shapes[topic.name])


def test_the_secured_configurations_commented_settings_load_too():
    text = re.sub(r"^sasl_.*", "", SECURED.read_text(), flags=re.M)
    text = re.sub(r"^# (\w+ = )", r"\1", text, flags=re.M)
    kafka = Settings.model_validate(tomllib.loads(text)).kafka
    assert kafka.tls_key_file
    assert not kafka.sasl_mechanism
