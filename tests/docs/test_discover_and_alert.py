import json
from contextlib import closing

from tests.docs.terminal import ROOT, Terminal
from tests.runtime.webhooks.receiver import Receiver


def test_the_guide_ends_with_a_subject_and_a_match_in_chat(tmp_path, monkeypatch, until):
    page = (ROOT / "docs/guides/discover-and-alert.md").read_text()
    monkeypatch.chdir(tmp_path)
    with closing(Receiver()) as receiver, Terminal(monkeypatch) as terminal:

        def posted(words):
            return any(words in json.loads(body)["text"] for *_, body in receiver.posts)

        before, after = page.split("## Make it a profile")
        assert "https://chat.example/hooks/SECRET" in before
        terminal.follow(before.replace("https://chat.example/hooks/SECRET", receiver.url))
        until(lambda: posted("A subject is emerging, `drone"), 180)
        terminal.follow(after)
        until(lambda: posted("A DRONE PASSED BELOW US"))
