"""What managed services demand, imitated on a local broker."""

import socket
import ssl
import time

import confluent_kafka
import pytest
from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from pydantic import ValidationError

from streamer.errors import BadSettings
from streamer.log.diagnosis import administration, diagnose
from streamer.log.kafka import tokens
from streamer.log.open import open_log
from streamer.settings.log import KafkaSettings
from tests.fixtures.logs import fresh_settings
from tests.log.reading import TIMEOUT, changed, numbered, numbers, read_all, take, wait_for
from tests.log.rights import granted, least_rights, reaching
from tools.rigs.kafka import free_port

pytestmark = pytest.mark.kafka


def faults(settings):
    return [(finding.name, finding.detail) for finding in diagnose(settings) if not finding.ok]


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """Fake credentials, and no way to find real ones."""
    for name in ("PROFILE", "SESSION_TOKEN", "WEB_IDENTITY_TOKEN_FILE", "ROLE_ARN"):
        monkeypatch.delenv(f"AWS_{name}", raising=False)
    for name in ("RELATIVE", "FULL"):
        monkeypatch.delenv(f"AWS_CONTAINER_CREDENTIALS_{name}_URI", raising=False)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "FAKEKEY")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "fake-secret")
    tokens.aws_provider.cache_clear()


@pytest.mark.parametrize(
    ("service", "kept"),
    [
        (
            "confluent-cloud",
            {"segment.bytes", "segment.ms", "min.compaction.lag.ms", "max.compaction.lag.ms"},
        ),
        ("msk-serverless", set()),
    ],
)
def test_topics_are_created_with_what_the_service_allows(secured, prepared, keep, service, kept):
    settings = fresh_settings(secured.address)
    settings = settings.model_copy(update={"application_id": service})
    prepared(settings)
    admin, topic = keep(KafkaAdminClient(bootstrap_servers=secured.address)), settings.state_topic
    found = admin.describe_configs([ConfigResource("topic", topic)])["topic"][topic]
    assert set(found) == {"cleanup.policy", *kept}
    assert faults(settings) == []


def test_the_check_says_what_to_create_and_to_grant(secured):
    settings = reaching(secured, "PLAIN")
    commands, own = administration(settings, diagnose(settings)), settings.application_id
    (state,) = (command for command in commands if f"--topic {own}.state " in command)
    assert state.endswith("--partitions 1 --replication-factor 1 --config cleanup.policy=compact")
    assert sum(command.startswith("kafka-topics.sh") for command in commands) == 8
    assert commands[-1].endswith(f"--operation Write --transactional-id {own}.")
    assert "User:streamer" in commands[-1]


def test_a_compacted_labels_topic_is_refused(kafka_settings, admin, prepared):
    plan = {"num_partitions": 1, "replication_factor": 1, "configs": {"cleanup.policy": "compact"}}
    admin.create_topics({kafka_settings.topics.labels: plan}, wait_for_metadata=True)
    with pytest.raises(BadSettings, match="drops a label") as refusal:
        prepared(kafka_settings)
    assert faults(kafka_settings) == [("topics", str(refusal.value))]


def test_exactly_once_needs_a_right_that_the_check_tries(secured, client):
    settings = reaching(secured, "SCRAM-SHA-256", scorer_client=client)
    rights = [right for right in least_rights(settings) if right[1] != "TRANSACTIONAL_ID"]
    granted(
        secured,
        settings,
        [*rights, ("WRITE", "TRANSACTIONAL_ID", f"{settings.application_id}.learner")],
    )
    assert faults(settings) == []
    ((name, detail),) = faults(changed(settings, "kafka", exactly_once=True))
    assert (name, f"{settings.application_id}.scorers." in detail) == ("rights", True)


def test_records_pass_with_an_oidc_token_beyond_its_expiry(secured, client, keep, monkeypatch):
    monkeypatch.setattr(secured.issuer, "lifetime", 2)
    tokens.oidc_provider.cache_clear()
    settings = granted(secured, reaching(secured, "OAUTHBEARER", scorer_client=client))
    log, feed = keep(open_log(settings)), settings.topics.documents
    writer, scorer = keep(log.scorer_writer()), keep(log.subscribe(feed))
    writer.write(numbered(feed, 1))
    take(scorer, 1)
    scorer.publish([])
    expiry = secured.issuer.expiries[-1]
    wait_for(lambda: scorer.poll(1, 0.1) or time.time() > expiry)
    writer.write(numbered(feed, 1, first=1))
    assert numbers(take(scorer, 1)) == [1]


def test_records_pass_with_iam(secured, client, keep, aws):
    settings = granted(secured, reaching(secured, "AWS_MSK_IAM", scorer_client=client))
    log, feed = keep(open_log(settings)), settings.topics.documents
    keep(log.scorer_writer()).write(numbered(feed, 3))
    assert numbers(take(keep(log.subscribe(feed)), 3)) == [0, 1, 2]


def test_each_fault_of_a_token_is_named(secured, aws, monkeypatch):
    nowhere = f"http://127.0.0.1:{free_port()}/token"
    cases = [
        ("login", "its secret", reaching(secured, "OAUTHBEARER", sasl_password="wrong")),
        ("login", "refused the token", reaching(secured, "OAUTHBEARER", oauth_scope="other")),
        (
            "connection",
            "Cannot get a token",
            reaching(secured, "OAUTHBEARER", oauth_token_url=nowhere),
        ),
        ("login", "refused the token", reaching(secured, "AWS_MSK_IAM", aws_region="us-east-1")),
    ]
    for name, words, settings in cases:
        ((found, detail),) = faults(settings)
        assert (found, words in detail) == (name, True), detail
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert "no AWS credentials" in faults(reaching(secured, "AWS_MSK_IAM"))[0][1]


def test_a_private_authority_that_strict_checks_refuse_names_the_setting(secured, monkeypatch):
    default = ssl.create_default_context

    def as_in_python_3_13(**options):
        context = default(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    settings = reaching(secured, "PLAIN", tls_ca_file=secured.keys / "lax-ca.crt")
    assert "set kafka.tls_strict to false" in faults(settings)[0][1]
    assert diagnose(changed(settings, "kafka", tls_strict=False))[0].ok
    stranger = changed(
        settings, "kafka", tls_strict=False, tls_ca_file=secured.keys / "stranger.crt"
    )
    assert "not trusted" in faults(stranger)[0][1]


def test_client_properties_are_passed_on_or_refused_by_name(kafka_settings, prepared, keep):
    log = prepared(changed(kafka_settings, "kafka", properties={"client.rack": "a"}))
    reader = keep(log.reader([kafka_settings.topics.labels], {}))
    reader.poll(1, 0)
    assert reader._consumer.config["client_rack"] == "a"
    for options in (
        {"properties": {"no_such": 1}},
        {"confluent_properties": {"no_such": 1}, "scorer_client": "confluent-kafka"},
    ):
        with pytest.raises(BadSettings, match="no_such"):
            prepared(changed(kafka_settings, "kafka", **options))
    with pytest.raises(ValidationError, match="sets the client property acks itself"):
        KafkaSettings(properties={"acks": 0})


def test_a_broker_without_describe_transactions_serves(kafka_settings, prepared, keep):
    """The client is told that the broker is Kafka 2.8, and so knows no such request."""
    settings = changed(kafka_settings, "kafka", properties={"api_version": "2.8"})
    log = prepared(settings)
    election = keep(log.leader_election())
    assert election.is_leader(TIMEOUT)
    keep(election.transactional_writer()).write(numbered(settings.state_topic, 1), {})
    assert numbers(read_all(log, settings.state_topic)) == [0]
    assert not log._cluster.learner_has_committed()


def test_a_header_name_that_is_not_utf_8_blocks_nothing(kafka_settings, client, prepared, keep):
    log = prepared(changed(kafka_settings, "kafka", scorer_client=client, partitions=1))
    feed, writer = kafka_settings.topics.documents, keep(log.writer())

    class RawName(str):
        def encode(self, *_):
            return b"\xff\xfe"

    writer.write([m._replace(headers=[(RawName("xx"), b"value")]) for m in numbered(feed, 200)])
    assert numbers(take(keep(log.subscribe(feed)), 200)) == list(range(200))
    assert read_all(log, feed)[1].headers == [("\ufffd\ufffd", b"value")]


def test_murmur2_places_keys_as_a_java_producer_does(kafka_settings, prepared, keep):
    settings = changed(kafka_settings, "kafka", partitioner="murmur2", partitions=5)
    log, topic = prepared(settings), settings.topics.scores
    keep(log.writer()).write(numbered(topic, 40))
    java = confluent_kafka.Producer(
        {"bootstrap.servers": settings.brokers, "partitioner": "murmur2"}
    )
    for message in numbered(topic, 40):
        java.produce(topic, message.value, message.key)
    assert java.flush(TIMEOUT) == 0
    assert len({(record.key, record.partition) for record in read_all(log, topic)}) == 40


def test_a_silent_broker_among_the_first_addresses_fails_no_call(kafka_settings, keep):
    silent = [keep(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(4)]
    brokers = ",".join([*(f"127.0.0.1:{port}" for port in silent), kafka_settings.brokers])
    log = keep(open_log(kafka_settings.model_copy(update={"brokers": brokers})))
    log.prepare(kafka_settings.all_topics())
    keep(log.writer()).write(numbered(kafka_settings.topics.labels, 3))
    assert numbers(read_all(log, kafka_settings.topics.labels)) == [0, 1, 2]
