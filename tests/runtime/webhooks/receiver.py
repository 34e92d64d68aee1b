"""A receiver of webhooks on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook as Verifier

SECRET = "whsec_" + "c2VjcmV0" * 4


class Receiver:
    def __init__(self):
        self.posts, self.answer = [], (204, {})
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, headers = receiver.answer
                receiver.posts.append((status, self.path, dict(self.headers), body))
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()

            do_GET = do_POST  # noqa: N815

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/private-path"
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def hook(self, name="hook", **options):
        fields = {"name": name, "url": f"{self.url}/{name}", "secret": SECRET}
        return fields | {"events": ["matches"], "digest_seconds": 0} | options

    def taken(self, name="hook"):
        posts = [p for p in self.posts if p[0] == 204 and p[1].endswith(name)]
        return [Verifier(SECRET).verify(body, headers) for _, _, headers, body in posts]

    def matched(self, name="hook"):
        return [match["id"] for each in self.taken(name) for match in each["data"]["matches"]]

    def close(self):
        self.server.shutdown()
        self.server.server_close()
