"""The guide to an LLM as a labeller, against a stand-in that is wrong one time in six."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from zlib import crc32

from tests.docs.terminal import ROOT, Terminal

BIRDS = "bird", "geese", "goose", "gull", "duck", "flock"


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.add((self.path, self.headers["Authorization"], body["model"]))
        text = body["messages"][0]["content"].rpartition("\n\n")[0].lower()
        is_yes = any(word in text for word in BIRDS) != (crc32(text.encode()) % 6 == 0)
        self.send_response(200)
        self.end_headers()
        message = {"role": "assistant", "content": "Yes." if is_yes else "**No**, it did not."}
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())


def test_the_script_labels_as_a_machine(tmp_path, monkeypatch, request):
    server = HTTPServer(("127.0.0.1", 0), StandIn)
    server.calls = set()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    request.addfinalizer(server.server_close)
    request.addfinalizer(server.shutdown)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LLM_URL", f"http://127.0.0.1:{server.server_port}/v1")
    monkeypatch.setenv("LLM_MODEL", "stand-in")
    monkeypatch.setenv("LLM_KEY", "key")
    with Terminal(monkeypatch) as terminal:
        printed = terminal.follow((ROOT / "docs" / "guides" / "machine-labels.md").read_text())
        labels = json.loads(terminal.run("streamer labels list --limit 200 --json"))["labels"]
        [status] = json.loads(terminal.run("streamer status --json"))["profiles"]
    assert server.calls == {("/v1/chat/completions", "Bearer key", "stand-in")}
    assert [(label["machine"], label["by"]) for label in labels] == [(True, "llm")] * 90
    assert "(birds scores" in printed[-2]
    assert status["precision"] is None
