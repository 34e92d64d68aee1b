"""Flags override `STREAMER_*` variables, which override the file."""

import os
import re
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from streamer.errors import BadSettings
from streamer.settings.application import Settings
from streamer.settings.section import Section

_PREFIX = "STREAMER_"
_SERVICE_LINK = re.compile(r"(\w+_)?(service_host|service_port(_\w+)?|port(_\d+_\w+)?)")
"""What Kubernetes sets for a service whose name starts with `streamer`."""


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Read the file, the environment and the flags. A flag that is None was not given."""
    given = {name: value for name, value in flags.items() if value is not None}
    values: dict[str, Any] = {}
    for layer in (_read_file(config), _read_environment(), given):
        if "data_dir" in layer and layer.get("brokers"):
            raise BadSettings("bad_setting", "Give either a data directory or brokers, not both.")
        if "data_dir" in layer:
            values.pop("brokers", None)
        values = _merge(values, layer)
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(map(_describe, error.errors()))
        raise BadSettings("bad_setting", f"Bad setting. {problems}") from None


def _describe(error: Mapping[str, Any]) -> str:
    place = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return f"{place}: there is no such setting"
    return ": ".join(filter(None, (place, error["msg"].removeprefix("Value error, "))))


def _read_file(config: Path | None) -> dict[str, Any]:
    if config is None:
        return {}
    try:
        return tomllib.loads(config.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise BadSettings("bad_setting", f"Cannot read {config}: {error}") from None


def _read_environment() -> dict[str, Any]:
    given = {
        key: value
        for name, value in os.environ.items()
        if value and name.upper().startswith(_PREFIX) and (key := _setting_name(name))
    }
    if not given:
        return {}
    # Imported here, since it would slow every command. Its TOML source is not used: it ignores a
    # missing file and fails on a byte-order mark.
    from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError

    variables = type("Variables", (Settings, BaseSettings), {"__module__": __name__})
    source = EnvSettingsSource(variables, case_sensitive=True, env_nested_delimiter="__")
    source.env_vars = given
    try:
        return source()
    except SettingsError as error:
        raise BadSettings("bad_setting", f"Bad STREAMER_* variable: {error}") from None


def _setting_name(variable: str) -> str | None:
    """The variable's setting, in lower case. A key in a table of options keeps its case.

    A variable that resembles no setting belongs to someone else, and gives None.
    """
    parts = variable[len(_PREFIX) :].split("__", 2)
    name = "__".join(parts[:2]).lower()
    if parts[0].lower() in Settings.model_fields:
        return "__".join([name, *parts[2:]])
    if _SERVICE_LINK.fullmatch(name):
        return None
    known = list(Settings.model_fields)
    for section, field in Settings.model_fields.items():
        if isinstance(field.default, Section):
            known += [f"{section}__{each}" for each in type(field.default).model_fields]
    in_section = [each for each in known if each.startswith(f"{name.split('_')[0]}__")]
    meant = (
        [each for each in known if each.endswith(f"__{name}")]
        or get_close_matches(name, in_section, 1, cutoff=0)
        or get_close_matches(name, known, 1, cutoff=0.8)
    )
    if meant:
        detail = f"{variable} is not a setting. Did you mean {_PREFIX}{meant[0].upper()}?"
        raise BadSettings("bad_setting", detail)
    return None


def _merge(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = (k for k in under if isinstance(under[k], dict) and isinstance(over.get(k), dict))
    return under | over | {name: _merge(under[name], over[name]) for name in both}
