"""Network addresses, as settings and HTTP headers write them."""

import ipaddress
import re

_HOST = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:\[\]]+))(?::(?P<port>[0-9]{1,5}))?")


def split_address(address: str) -> tuple[str, int | None]:
    """The host and port of `HOST[:PORT]`. The host is empty if the address is malformed."""
    parts = _HOST.fullmatch(address)
    if parts is None:
        return "", None
    return parts["v6"] or parts["name"], int(parts["port"]) if parts["port"] else None


def is_loopback(host: str) -> bool:
    """Names are not resolved, since their owner could point them at 127.0.0.1 (DNS rebinding)."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_remote_http(url: str) -> bool:
    """Whether a request to it would cross the network unencrypted."""
    authority = re.match(r"http://([^/?#]*)", url, re.IGNORECASE)
    return authority is not None and not is_loopback(split_address(authority[1])[0])
