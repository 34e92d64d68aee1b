import socket
import time

import pytest

from streamer.errors import BadSettings
from streamer.settings import Settings, load_settings
from streamer.web.server import Server, check_listen
from tests.web.running_app import changed

TOKEN = "correct-horse"
PROBES = ("/healthz", "/readyz", "/metrics")


@pytest.mark.parametrize("listen", ["127.0.0.1:8400", "localhost:0", "[::1]:8400", "127.8.8.8:1"])
def test_loopback_needs_no_token(listen):
    assert check_listen(Settings(listen=listen)) is None


@pytest.mark.parametrize("listen", ["0.0.0.0:8400", "[::]:8400", "192.0.2.1:80", "host.test:80"])
def test_any_other_address_needs_a_token(listen, monkeypatch):
    with pytest.raises(BadSettings, match="needs a token"):
        check_listen(load_settings(listen=listen))
    monkeypatch.setenv("STREAMER_HTTP__TOKEN", "12345")
    check_listen(load_settings(listen=listen))


@pytest.mark.parametrize("listen", ["", "8400", ":8400", "localhost", "::1:80", "localhost:65536"])
def test_a_malformed_address_is_refused(listen):
    with pytest.raises(BadSettings, match="HOST:PORT"):
        check_listen(Settings(listen=listen))


@pytest.mark.parametrize("content", [None, b"", b"\n", b"two words", b"s\xe9cret"])
def test_an_unusable_token_is_refused_without_being_shown(tmp_path, content):
    file = tmp_path / "token"
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(BadSettings, match="token") as refusal:
        check_listen(Settings(http={"token_file": file}))
    assert "words" not in str(refusal.value)


def test_a_port_in_use_is_named(trained, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = f"127.0.0.1:{taken.getsockname()[1]}"
        monkeypatch.setattr(
            trained.daemon, "settings", changed(trained.daemon.settings, listen=listen)
        )
        with pytest.raises(BadSettings, match=f"Cannot listen on {listen}"):
            Server(trained.daemon).start()


@pytest.mark.parametrize(
    ("headers", "reason"),
    [
        ({"host": "foreign.test"}, "foreign_host"),
        (
            {"host": "127.0.0.1.foreign.test", "origin": "http://127.0.0.1.foreign.test"},
            "foreign_host",
        ),
        ({"host": "localhost:80@foreign.test"}, "foreign_host"),
        ({"origin": "https://foreign.test"}, "foreign_origin"),
        ({"origin": "null"}, "foreign_origin"),
        ({"origin": "http://127.0.0.1:1"}, "foreign_origin"),
        ({"sec-fetch-site": "cross-site"}, "foreign_origin"),
        ({"x-forwarded-for": "192.0.2.1"}, "proxied"),
        ({"forwarded": "for=192.0.2.1"}, "proxied"),
        ({"x-real-ip": "192.0.2.1"}, "proxied"),
        ({"via": "1.1 proxy"}, "proxied"),
    ],
)
def test_a_foreign_page_cannot_use_the_loopback_api(trained, headers, reason):
    before = trained.records("documents")
    for response in (
        trained.http.post("/v1/documents", json={"text": "x"}, headers=headers),
        trained.http.get("/v1/profiles", headers=headers),
    ):
        assert (response.status_code, response.json()["reason"]) == (403, reason)
    assert trained.records("documents") == before
    assert trained.http.get("/healthz", headers=headers).is_success


def test_the_console_may_be_linked_to_and_reached_through_a_tunnel(trained):
    assert trained.http.get("/", headers={"sec-fetch-site": "cross-site"}).is_success
    tunnel = {"host": "localhost:9000", "origin": "http://localhost:9000"}
    assert trained.http.post("/v1/score", json={"text": "x"}, headers=tunnel).is_success


def test_a_token_guards_all_but_the_probes(serve, tmp_path):
    file = tmp_path / "token"
    file.write_text(f"{TOKEN}\n")
    http = serve(http={"token_file": file}).http
    wrong = (b"", b"Bearer", b"Bearer correct", b"Basic " + TOKEN.encode(), b"Bearer \xe9")
    for path in ("/", "/v1/profiles", "/v1/scores", "/openapi.json"):
        for given in wrong:
            response = http.get(path, headers={"authorization": given})
            assert (response.status_code, response.json()["reason"]) == (401, "unauthorized")
            assert response.headers["www-authenticate"] == "Bearer"
        right = {"authorization": f"bearer {TOKEN}", "host": "streamer.test"}
        assert http.get(path, headers=right).is_success
    assert all(http.get(path).is_success for path in PROBES)


def test_pages_may_load_nothing_from_another_host(trained):
    policy = trained.http.get("/").headers["content-security-policy"]
    sources = {source for directive in policy.split(";") for source in directive.split()[1:]}
    assert "default-src 'none'" in policy
    assert sources == {"'none'", "'self'", "'script'"}


def connect(app):
    return socket.create_connection(("127.0.0.1", app.http.base_url.port), timeout=30)


@pytest.mark.parametrize(("header", "status"), [(b"Connection: close\r\n", b"403"), (b"", b"200")])
def test_a_request_as_nginx_passes_it_on_by_default_is_refused(trained, header, status):
    with connect(trained) as stream:
        stream.sendall(b"GET /v1/me HTTP/1.0\r\nHost: 127.0.0.1:8400\r\n%b\r\n" % header)
        assert stream.recv(100).split()[1] == status


def test_a_request_that_never_ends_is_closed_and_an_idle_connection_is_kept(serve):
    app = serve(http={"request_seconds": 0.3})
    whole = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
    refused = b"POST /nowhere HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999\r\n\r\n"

    def drip(start):
        with connect(app) as stream:
            stream.sendall(start)
            for _ in range(600):
                time.sleep(0.05)
                stream.sendall(b"x")

    with connect(app) as idle, connect(app) as silent:
        idle.sendall(whole)
        for start in (b"GET / HTTP/1.1\r\nSlow: ", whole + b"GET /", refused):
            with pytest.raises(ConnectionError):
                drip(start)
        assert silent.recv(1) == b""
        idle.sendall(whole.replace(b"localhost", b"localhost\r\nConnection: close"))
        assert idle.makefile("rb").read().count(b"200 OK") == 2
