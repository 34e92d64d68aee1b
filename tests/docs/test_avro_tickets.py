"""The guide to Avro tickets, on a real broker, from the topic and workbook that it assumes."""

import json
import random
from contextlib import closing
from datetime import UTC, datetime

import openpyxl
from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient, topic_subject_name_strategy
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from streamer.log.open import open_log
from streamer.protocol.ranges import RecordRange
from streamer.settings import load_settings
from streamer.values.records import Topic
from tests.docs.terminal import ROOT, Terminal
from tests.docs.test_guides import keep_apart_on_the_broker
from tests.fixtures.daemons import until
from tests.fixtures.logs import fresh_settings
from tests.fixtures.registry import FakeRegistry
from tools.benchmarks.mail_styles import STYLES

# Model-written.
REQUESTS = {
    "billing": ["I was charged twice", "The invoice is wrong", "Please refund the payment"],
    "access": ["My password is refused", "I cannot log in", "The account is locked"],
    "delivery": ["My parcel is late", "The courier never came", "Tracking shows no shipment"],
}
WHEN = ["today", "again", "this week", "since Monday", "once more"]


def avro_record(name, **fields):
    fields = [{"name": name, "type": kind} for name, kind in fields.items()]
    return {"type": "record", "name": name, "fields": fields}


SCHEMA = avro_record(
    "Ticket",
    id="long",
    subject=["null", "string"],
    body="string",
    created_at={"type": "long", "logicalType": "timestamp-millis"},
    customer=avro_record("Customer", id="string", plan="string"),
)


def tickets(ids):
    """Each with its queue. It quotes all the requests of another queue, which would mislead."""
    generator, queues = random.Random(0), list(REQUESTS)
    for id in ids:
        queue, other = queues[id % 3], queues[(id + generator.randint(1, 2)) % 3]
        text = f"{REQUESTS[queue][id // 3 % 3]} {generator.choice(WHEN)}."
        style = generator.choice(list(STYLES["All three"].values()))
        body = style(text, ". ".join(REQUESTS[other]), generator)
        customer = {"id": f"c-{id}", "plan": generator.choice(["free", "pro"])}
        yield queue, {"id": id, "subject": "Help", "body": body, "customer": customer}


def save_workbook():
    book = openpyxl.Workbook()
    for row in (["Tickets of May"], [], ["Ticket No", "Subject", "Body", "Plan", "Queue"]):
        book.active.append(row)
    for queue, ticket in tickets(range(90)):
        plan = ticket["customer"]["plan"]
        book.active.append([float(ticket["id"]), ticket["subject"], ticket["body"], plan, queue])
    book.save("queues.xlsx")


def produce(brokers, registry_url, feed):
    with closing(open_log(fresh_settings(brokers))) as log:
        log.ensure(Topic("desk.tickets", "input"))
    naming = {"subject.name.strategy": topic_subject_name_strategy}
    client = SchemaRegistryClient({"url": registry_url})
    serialize = AvroSerializer(client, json.dumps(SCHEMA), conf=naming)
    context = SerializationContext("desk.tickets", MessageField.VALUE)
    producer = Producer({"bootstrap.servers": brokers})
    for _, ticket in feed:
        value = serialize(ticket | {"created_at": datetime(2024, 5, 17, tzinfo=UTC)}, context)
        headers = [("traceparent", f"00-{ticket['id']}")]
        producer.produce(context.topic, value, ticket["customer"]["id"], headers=headers)
    assert producer.flush(60) == 0


def test_each_ticket_reaches_its_queues_topic(broker, tmp_path, monkeypatch):
    page = (ROOT / "docs" / "guides" / "avro-tickets.md").read_text()
    monkeypatch.chdir(tmp_path)
    keep_apart_on_the_broker(page, monkeypatch)
    feed = list(tickets(range(7000, 7030)))
    save_workbook()
    with closing(FakeRegistry()) as registry, Terminal(monkeypatch, broker.address) as terminal:
        produce(broker.address, registry.url, feed)
        terminal.follow(page.replace("http://127.0.0.1:8081", registry.url))
        with closing(open_log(load_settings(tmp_path / "desk.toml"))) as log:

            def routed():
                topics = [f"desk.{name}" for name in (*REQUESTS, "triage")]
                records = list(RecordRange.whole(log, topics).each())
                return len(records) >= len(feed) and records

            records = until(routed)
    assert sorted(
        (r.topic, r.key, dict(r.headers)["traceparent"], json.loads(r.value)["record"]["body"])
        for r in records
    ) == sorted(
        (f"desk.{queue}", b"c-%d" % ticket["id"], b"00-%d" % ticket["id"], ticket["body"])
        for queue, ticket in feed
    )
