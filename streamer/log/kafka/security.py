"""The security settings, as each client takes them. Files are read anew for every client."""

import ssl
from typing import Any

from streamer.errors import BadSettings
from streamer.log.kafka.tokens import TokenProvider, aws_provider, oidc_provider
from streamer.settings.log import KafkaSettings
from streamer.settings.secrets import read_secret


def kafka_python_security(kafka: KafkaSettings) -> dict[str, Any]:
    return {
        "security_protocol": _protocol(kafka),
        "ssl_context": tls_context(kafka) if kafka.tls else None,
        "sasl_mechanism": _mechanism(kafka),
        "sasl_oauth_token_provider": token_provider(kafka),
        "sasl_plain_username": kafka.sasl_username,
        "sasl_plain_password": read_secret(kafka.sasl_password, kafka.sasl_password_file),
    }


def confluent_security(kafka: KafkaSettings) -> dict[str, Any]:
    options: dict[str, object] = {
        "security.protocol": _protocol(kafka),
        "ssl.ca.location": kafka.tls_ca_file,
        "ssl.certificate.location": kafka.tls_certificate_file,
        "ssl.key.location": kafka.tls_key_file,
        "ssl.key.password": read_secret(kafka.tls_key_password, kafka.tls_key_password_file),
        "sasl.mechanism": _mechanism(kafka),
    }
    callbacks: dict[str, Any] = {}
    if provider := token_provider(kafka):
        name = kafka.sasl_username or "streamer"
        callbacks["oauth_cb"] = lambda _: (*provider.current(), name, provider.extensions())
    else:
        options["sasl.username"] = kafka.sasl_username
        options["sasl.password"] = read_secret(kafka.sasl_password, kafka.sasl_password_file)
    return {name: str(value) for name, value in options.items() if value} | callbacks


def token_provider(kafka: KafkaSettings) -> TokenProvider | None:
    if kafka.sasl_mechanism == "AWS_MSK_IAM":
        return aws_provider(kafka.aws_region)
    if kafka.sasl_mechanism != "OAUTHBEARER":
        return None
    secret = read_secret(kafka.sasl_password, kafka.sasl_password_file)
    extensions = tuple(kafka.oauth_extensions.items())
    return oidc_provider(
        kafka.oauth_token_url, kafka.sasl_username, secret, kafka.oauth_scope, extensions
    )


def tls_context(kafka: KafkaSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=kafka.tls_ca_file)
    except OSError as error:
        raise BadSettings(
            "tls_fault", f"Cannot read certificates from {kafka.tls_ca_file}: {error}"
        ) from None
    if not kafka.tls_strict:
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if kafka.tls_certificate_file:
        # With no password at all, OpenSSL would ask for one on the terminal.
        password = read_secret(kafka.tls_key_password, kafka.tls_key_password_file) or ""
        try:
            context.load_cert_chain(kafka.tls_certificate_file, kafka.tls_key_file, password)
        except OSError as error:
            raise BadSettings(
                "tls_fault",
                f"Cannot use the certificate {kafka.tls_certificate_file} with the key "
                f"{kafka.tls_key_file}. Check both files, and the key's password. ({error})",
            ) from None
    return context


def _mechanism(kafka: KafkaSettings) -> str | None:
    """MSK takes IAM from clients other than Java's as a bearer token."""
    return "OAUTHBEARER" if kafka.sasl_mechanism == "AWS_MSK_IAM" else kafka.sasl_mechanism


def _protocol(kafka: KafkaSettings) -> str:
    transport = "SSL" if kafka.tls else "PLAINTEXT"
    return f"SASL_{transport}" if kafka.sasl_mechanism else transport
