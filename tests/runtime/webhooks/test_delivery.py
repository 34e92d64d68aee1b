"""A real daemon posts to receivers on loopback."""

import logging
from contextlib import closing

import pytest

from streamer.log.open import open_log
from streamer.protocol.client import Client
from streamer.protocol.commands import CreateProfile, RenameProfile, SetGroup
from streamer.protocol.positions import webhook_status
from streamer.runtime.daemon import Daemon
from streamer.runtime.webhooks.posting import post
from streamer.settings import Settings
from streamer.settings.teacher import TeacherSettings
from streamer.settings.webhooks import Webhook
from streamer.values.document import Document
from tests.discovery.feeds import WORDS, reports, with_new_subject
from tests.runtime.webhooks.receiver import Receiver


@pytest.fixture
def receiver():
    with closing(Receiver()) as receiver:
        yield receiver


def with_hooks(settings, *hooks):
    output = Settings(output={"webhooks": hooks}).output
    return settings.model_copy(update={"output": output})


def fires(*numbers):
    return [Document(f"f{n}", f"smoke on flight {n}") for n in numbers]


def test_a_receiver_that_is_down_holds_up_nothing_and_loses_nothing_through_a_takeover(
    log_settings, receiver, start_daemon, until, caplog
):
    caplog.set_level(logging.INFO)
    settings = with_hooks(log_settings, receiver.hook(profiles=["fire"]))
    receiver.answer = 503, {}
    with closing(open_log(settings)) as log:
        first = Daemon(log, settings)
        first.start()
        try:
            until(lambda: not first.unready())
            for name, word in ("fire", "smoke"), ("bags", "luggage"):
                first.client.ask(CreateProfile(profile=name, keywords=[word]))
            first.client.send_documents([*fires(0), Document("b", "lost luggage")])
            until(lambda: "503" in (webhook_status(log, settings)[0]["error"] or ""))
            first.client.send_documents(fires(*range(1, 251)))
            metric = first.metrics.registry.get_sample_value
            until(lambda: metric("streamer_documents_total") == 252)
            assert metric("streamer_webhook_lag_seconds", {"webhook": "hook"}) > 0
            assert webhook_status(log, settings)[0]["scores"] >= 250
        finally:
            first.stop()
        receiver.answer = 204, {}
        start_daemon(settings)
        until(lambda: webhook_status(log, settings)[0]["scores"] == 0)
        assert webhook_status(log, settings)[0]["error"] is None
    assert sorted(receiver.matched()) == sorted(f"f{n}" for n in range(251))
    assert len(receiver.taken()) == 4
    attempts = {(h["Webhook-Id"], body) for _, _, h, body in receiver.posts if b'"f0"' in body}
    assert len(attempts) == 1
    assert "status 503" in caplog.text
    assert "private-path" not in caplog.text


def test_a_webhook_follows_a_groups_choice_and_a_renamed_profile(
    embedded_settings, receiver, start_daemon, until
):
    hooks = receiver.hook("renamed", profiles=["fire"]), receiver.hook("choices", group="kind")
    client = start_daemon(with_hooks(embedded_settings, *hooks)).client
    for name, word in ("fire", "smoke"), ("bags", "luggage"), ("food", "meal"):
        client.ask(CreateProfile(profile=name, keywords=[word]))
    client.ask(RenameProfile(profile="fire", to="fumes"))
    client.ask(SetGroup(name="kind", profiles=["bags", "food"]))
    client.send_documents([*fires(1), Document("b", "lost luggage")])
    until(lambda: receiver.matched("renamed") and receiver.matched("choices"))
    assert (receiver.matched("renamed"), receiver.matched("choices")) == (["f1"], ["b"])


def test_an_emerging_subject_and_a_surge_are_posted(
    embedded_settings, receiver, start_daemon, until
):
    settings = with_hooks(embedded_settings, receiver.hook(events=["subjects", "surges"]))
    settings = settings.model_copy(
        update={"teacher": TeacherSettings(enabled=False, encoder="none")}
    )
    with closing(open_log(settings)) as log, closing(Client(log, settings)) as client:
        client.send_documents(with_new_subject() + reports("login", 150, [21]))
    daemon = start_daemon(settings)
    daemon.client.ask(CreateProfile(profile="access", keywords=WORDS["login"].split()))
    daemon.discovery.current()

    def posted(type):
        return [each["data"] for each in receiver.taken() if each["type"] == type]

    def batteries():
        return [s for s in posted("subject.emerged") if s["typical_ids"][0].startswith("battery")]

    until(lambda: posted("profile.surged") and batteries())
    assert [surge["profile"] for surge in posted("profile.surged")] == ["access"]
    assert [(s["size"], s["url"][-10:]) for s in batteries()] == [(15, "#/discover")]


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [
        (429, {"Retry-After": "120"}, 120),
        (503, {"Retry-After": "Fri, 31 Dec 2999 23:59:59 GMT"}, 86_400),
        (503, {"Retry-After": "soon"}, 0),
        (410, {}, 3600),
        (302, {"Location": "/elsewhere"}, 0),
        (307, {"Location": "/elsewhere"}, 0),
    ],
)
def test_a_refusal_says_how_long_to_wait_and_no_redirect_is_followed(
    receiver, status, headers, wait
):
    receiver.answer = status, headers
    refusal = post(Webhook(**receiver.hook()), "msg_1", b"{}")
    assert (str(status) in refusal.cause, refusal.wait, len(receiver.posts)) == (True, wait, 1)


def test_a_failure_to_connect_does_not_give_the_address_away():
    with closing(Receiver()) as gone:
        hook = Webhook(**gone.hook())
    cause = post(hook, "msg_1", b"{}").cause
    assert cause == "The receiver cannot be reached (ConnectionRefusedError)."
