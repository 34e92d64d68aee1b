"""A password or token, which a setting gives either itself or as a file."""

from pathlib import Path

from pydantic import SecretStr

from streamer.errors import BadSettings


def read_secret(value: SecretStr | None, file: Path | None) -> str | None:
    """No error quotes the file."""
    if file is None:
        return value.get_secret_value() if value else None
    try:
        secret = file.read_text("utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise BadSettings("bad_setting", f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadSettings("bad_setting", f"{file} is not UTF-8 text.") from None
    if not secret:
        raise BadSettings("bad_setting", f"{file} should hold a password or token, but is empty.")
    return secret
