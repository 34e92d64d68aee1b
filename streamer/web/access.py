"""Who may call: the holder of a token or, where there is none, this machine alone."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streamer.errors import BadInput, Unavailable
from streamer.values.addresses import is_loopback, split_address
from streamer.web.errors import error_response
from streamer.web.roles import Caller
from streamer.web.routes.console import console_page
from streamer.web.tokens import Tokens

_PROBES = ("/healthz", "/readyz", "/metrics")
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-original-", "x-envoy-", "cf-")
_CLIENT_HEADERS = ("-real-ip", "-client-ip")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_SECURITY_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class AccessControl:
    """Refuses requests before their bodies are read, and adds the security headers."""

    def __init__(self, app: ASGIApp, tokens: Tokens) -> None:
        self._app = app
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_SECURITY_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        refusal = self._refusal(scope)
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        path, headers = scope["path"], Headers(scope=scope)
        if path in _PROBES:
            return None
        if not self._tokens.required:
            scope["streamer.caller"] = Caller()
            if _is_proxied(headers, scope["http_version"]):
                detail = "This request came through a proxy, so it needs a token: set http.token."
                return error_response(403, "proxied", detail)
            return _refuse_foreign_requests(path, headers)
        if path.startswith("/console/"):
            return None
        # A browser never sends a bearer token by itself, so no foreign page can borrow one, and
        # a proxy in front is free to rewrite Host.
        scheme, _, given = headers.get("authorization", "").partition(" ")
        try:
            if scheme.lower() == "bearer" and (caller := self._tokens.caller(given.strip())):
                caller.check_route(scope["method"], path)
                scope["streamer.caller"] = caller
                return None
        except (BadInput, Unavailable) as error:
            status = 403 if isinstance(error, BadInput) else 503
            return error_response(status, error.reason, error.detail)
        if path == "/" and "text/html" in headers.get("accept", ""):
            # The page holds no data, and asks for the token.
            refusal = console_page(401)
        else:
            refusal = error_response(
                401, "unauthorized", "Send the token as `Authorization: Bearer`."
            )
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal


def _is_proxied(headers: Headers, http_version: str) -> bool:
    """A plain `proxy_pass` of nginx adds no header, but speaks HTTP/1.0 and still says `close`."""
    if http_version == "1.0" and headers.get("connection", "").lower() == "close":
        return True
    return any(n.startswith(_PROXY_HEADERS) or n.endswith(_CLIENT_HEADERS) for n in headers)


def _refuse_foreign_requests(path: str, headers: Headers) -> Response | None:
    host = headers.get("host", "")
    if not is_loopback(split_address(host)[0]):
        detail = "Without a token, only localhost and loopback addresses are served."
        return error_response(403, "foreign_host", detail)
    own = f"http://{host}".lower()
    # An image or a link sends no Origin, but the browser still says where it came from.
    embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
    if embedded or headers.get("origin", own).lower() != own:
        return error_response(403, "foreign_origin", "Pages from other sites may not use this API.")
    return None
