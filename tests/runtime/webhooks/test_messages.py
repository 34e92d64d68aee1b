import json
import re
from contextlib import closing

import pytest
from pydantic import ValidationError

from streamer.log.open import open_log
from streamer.protocol.positions import Positions
from streamer.runtime.webhooks.alerts import record_alerts
from streamer.runtime.webhooks.messages import body, match_in
from streamer.settings import Settings
from streamer.settings.webhooks import Webhook
from streamer.values.records import Record

SLACK = {"name": "chat", "url": "https://chat.example/hidden", "format": "slack"}
MARKUP = "<!channel> @here `x`\n<https://a.example|bank> [bank](https://a.example) www.a.example"
DAY = 86_400 * 10**6


def test_users_text_cannot_mention_or_link_in_chat_and_a_flood_is_one_message():
    match = {"id": "<@U1>", "profiles": ["<!here>|x"], "title": "", "text": MARKUP}
    settings = Settings(http={"console_url": "https://console.example/s/"})
    message = body(Webhook(**SLACK), settings, "profile.matched", 0, {"matches": [match] * 2000})
    *lines, link = json.loads(message)["text"].split("\n")
    assert link == "<https://console.example/s/#/feed?profile=%3C%21here%3E%7Cx|Open in streamer>"
    assert (len(lines), lines[-1]) == (7, "and 1,995 more")
    assert all(re.fullmatch("• `[^`]*bank[^`]*`", line) for line in lines[1:-1])
    assert not re.search(r"[<>]|@\w|://|\w\.\w", "".join(lines))


@pytest.mark.parametrize("value", [None, b"no", b"[]", b'{"labels": 1}', b'{"labels": ["a"]}'])
def test_a_record_that_is_no_score_is_passed_over(value):
    assert match_in(Record("scores", 0, 0, 0, None, value), Webhook(**SLACK), ()) is None


@pytest.mark.parametrize(
    ("hooks", "cause"),
    [
        ([SLACK | {"url": "file:///hidden"}], "http or https"),
        ([SLACK | {"url": "https://me:hidden@chat.example/"}], "no user name"),
        ([SLACK | {"url": "http://chat.example/hidden"}], "in clear"),
        ([SLACK | {"format": "json"}], "whsec_"),
        ([SLACK | {"secret": "hidden"}], "whsec_"),
        ([SLACK, SLACK], "name of its own"),
    ],
)
def test_a_bad_webhook_is_refused_without_its_secrets(hooks, cause):
    with pytest.raises(ValidationError, match=cause) as refusal:
        Settings(output={"webhooks": hooks})
    assert "hidden" not in str(refusal.value)


def test_a_subject_is_news_once_until_it_has_long_been_over(embedded_settings):
    def alerts_after(day, keywords, ids):
        topic = {"name": "x", "keywords": keywords, "size": 9, "rise": {}, "emerging": True}
        topic |= {"ids": ids, "typical": [{"id": ids[0]}]}
        with closing(Positions(log, embedded_settings)) as positions:
            record_alerts(positions, {"surges": [], "topics": [topic]}, day * DAY)
            return len(positions.all("alert"))

    with closing(open_log(embedded_settings)) as log:
        assert alerts_after(0, ["drone"], ["a"]) == 1
        assert alerts_after(1, ["rotor"], ["b", "a"]) == 1
        assert alerts_after(7, ["rotor", "drone"], ["c"]) == 1
        assert alerts_after(14, ["drone"], ["d"]) == 1
        assert alerts_after(14, ["laser"], ["e"]) == 2
        assert alerts_after(30, ["drone"], ["f"]) == 3
        assert alerts_after(50, ["drone"], ["g"]) == 2
