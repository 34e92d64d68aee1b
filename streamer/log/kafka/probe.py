"""Finds out why a cluster cannot be used. The clients only say that they timed out."""

import socket
import ssl
import struct
from contextlib import closing, suppress
from typing import Any

from kafka import errors
from kafka.cluster import collect_hosts
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector
from kafka.protocol.metadata import MetadataRequest
from kafka.protocol.sasl import SaslHandshakeRequest

from streamer.errors import BadSettings, StreamerError, Unavailable
from streamer.log.kafka.clients import connection
from streamer.log.kafka.security import tls_context
from streamer.settings import Settings

Address = tuple[str, int]
_SECONDS = 4
_CORRELATION = 0x7374726D
_API_VERSIONS = struct.pack(">ihhih", 10, 18, 0, _CORRELATION, -1)
"""The one request that every broker answers before a login."""


def probe(settings: Settings) -> None:
    """Return if some broker can be used. Else raise the most telling of their faults."""
    faults: list[StreamerError] = []
    for address in _addresses(settings.brokers or ""):
        try:
            _greet(address, settings)
            _reach_one_of(_log_in(address, settings), address)
        except StreamerError as fault:
            faults.append(fault)
        else:
            return
    lasting = [fault for fault in faults if isinstance(fault, BadSettings)]
    raise lasting[0] if lasting else Unavailable("unreachable", " ".join(map(str, faults)))


def _addresses(brokers: str) -> list[Address]:
    with suppress(ValueError):
        addresses = [(host, port) for host, port, _ in collect_hosts(brokers, randomize=False)]
        if all(host.encode("idna") and 0 < port < 65536 for host, port in addresses):
            return addresses
    raise BadSettings("bad_setting", "Give the brokers as HOST:PORT, with commas between them.")


def _greet(address: Address, settings: Settings) -> None:
    """TLS is blamed only on evidence, since a broker that is stopping also drops connections."""
    name = _name(address)
    context = tls_context(settings.kafka) if settings.kafka.tls else None
    outcome = _exchange(address, context)
    if outcome is None:
        return
    if isinstance(outcome, ssl.SSLCertVerificationError):
        raise BadSettings(
            "tls_fault",
            f"TLS failed: the certificate of {name} is not trusted ({outcome.verify_message}). "
            "Check kafka.tls_ca_file and the broker's name.",
        )
    if isinstance(outcome, ssl.SSLError) and "ALERT" in (outcome.reason or ""):
        raise BadSettings(
            "tls_fault",
            f"TLS failed: {name} refused this client ({outcome.reason}). It may want a client "
            "certificate that it trusts: see kafka.tls_certificate_file.",
        )
    if not isinstance(outcome, TimeoutError):
        if context and _exchange(address, None) is None:
            raise BadSettings("tls_fault", f"TLS failed: {name} does not use TLS. Unset kafka.tls.")
        if not context and _speaks_tls(address):
            raise BadSettings("tls_fault", f"TLS is needed by {name}. Set kafka.tls to true.")
    raise Unavailable("unreachable", f"{name} takes connections, but no Kafka broker answers.")


def _speaks_tls(address: Address) -> bool:
    # A context that trusts nobody fails on the certificate, and so shows that there is one.
    outcome = _exchange(address, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    return isinstance(outcome, ssl.SSLCertVerificationError)


def _exchange(address: Address, context: ssl.SSLContext | None) -> OSError | None:
    """What went wrong between connecting and a broker's answer."""
    with _connect(address) as plain:
        try:
            host = address[0].rstrip(".")
            with context.wrap_socket(plain, server_hostname=host) if context else plain as stream:
                # A refusal may already be on its way, and says more than the broken pipe.
                with suppress(ConnectionError, ssl.SSLEOFError):
                    stream.sendall(_API_VERSIONS)
                with stream.makefile("rb") as answer:
                    if answer.read(8)[4:] != _CORRELATION.to_bytes(4):
                        return ConnectionError()
        except OSError as error:
            return error
    return None


def _connect(address: Address) -> socket.socket:
    try:
        return socket.create_connection(address, _SECONDS)
    except OSError as error:
        raise Unavailable(
            "unreachable", f"Cannot reach the broker {_name(address)}: {error.strerror or error}."
        ) from None


def _log_in(address: Address, settings: Settings) -> list[Address]:
    """The addresses that the cluster gives for its brokers."""
    kafka, name = settings.kafka, _name(address)
    try:
        metadata = _ask(address, settings, MetadataRequest(topics=MetadataRequest.NO_TOPICS))
    except errors.SaslAuthenticationFailedError:
        fault = f"{name} refused the name {kafka.sasl_username} or its password"
    except errors.UnsupportedSaslMechanismError:
        fault = f"{name} does not offer {kafka.sasl_mechanism}"
    except errors.IllegalSaslStateError:
        fault = f"{name} takes no login. Unset kafka.sasl_mechanism"
    except errors.KafkaError as error:
        if kafka.sasl_mechanism or not (offered := _mechanisms(address, settings)):
            raise Unavailable("unreachable", f"The broker {name} is not ready: {error}.") from None
        fault = f"{name} wants one, by {' or '.join(offered)}. Set kafka.sasl_mechanism"
    else:
        return [(broker.host, broker.port) for broker in metadata.brokers]
    raise BadSettings("login_failed", f"The login failed: {fault}.")


def _mechanisms(address: Address, settings: Settings) -> list[str]:
    try:
        request = SaslHandshakeRequest(mechanism="PLAIN", max_version=1)
        return list(_ask(address, settings, request).mechanisms)
    except errors.KafkaError:
        return []


def _ask(address: Address, settings: Settings, request: Any) -> Any:
    config = connection(settings) | {"bootstrap_servers": _name(address)}
    with (
        closing(NetworkSelector()) as network,
        closing(KafkaConnectionManager(network, **config)) as manager,
    ):
        node = manager.cluster.bootstrap_brokers()[0].node_id
        link = manager.get_connection(node, refresh_metadata_on_err=False)
        patience = 1000 * max(_SECONDS, settings.kafka.timeout_seconds / 2)
        return manager.run(manager.wait_for, link.send_request(request), patience)


def _reach_one_of(advertised: list[Address], through: Address) -> None:
    if through in advertised:
        return
    for address in advertised[:3]:
        with suppress(Unavailable), _connect(address):
            return
    raise Unavailable(
        "unreachable",
        f"{_name(through)} answers, but the brokers that it names cannot be reached: "
        f"{', '.join(map(_name, advertised)) or 'none yet'}. Check their advertised.listeners.",
    )


def _name(address: Address) -> str:
    host, port = address
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
