"""The OpenAPI description. Bodies are read within limits by hand, so FastAPI cannot see them."""

from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from streamer.protocol.commands import COMMAND
from streamer.web import schemas
from streamer.web.bodies import NDJSON

_REFERENCE = "#/components/schemas/{model}"

# Given a model, FastAPI would describe the errors of a CSV export as CSV.
_ERROR = {"content": {"application/json": {"schema": {"$ref": _REFERENCE.format(model="Error")}}}}
ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": _ERROR | {"description": "The request was refused. Nothing changed."},
    503: _ERROR | {"description": "The log or the learner is out of reach."},
}


def file_response(*media_types: str) -> dict[int | str, Any]:
    schema = {"schema": {"type": "string", "format": "binary"}}
    return {200: {"content": dict.fromkeys(media_types, schema)}}


def request_body(model: str, many: bool = False) -> dict[str, Any]:
    """A route's body: one JSON object or, with `many`, also an array of them, or one a line."""
    one = {"$ref": _REFERENCE.format(model=model)}
    schema = {"anyOf": [one, {"type": "array", "items": one}]} if many else one
    body: dict[str, Any] = {"required": True, "content": {"application/json": {"schema": schema}}}
    if many:
        body["description"] = f"A large batch may also come one a line, as `{NDJSON}`."
    return {"requestBody": body}


def describe_api(app: FastAPI, needs_token: bool) -> dict[str, Any]:
    description = app.openapi()
    components = description["components"]
    commands = COMMAND.json_schema(ref_template=_REFERENCE)
    components["schemas"] |= commands.pop("$defs") | {"Command": commands}
    for model in (schemas.Document, schemas.Label, schemas.Error):
        schema = TypeAdapter(model).json_schema(ref_template=_REFERENCE)
        components["schemas"] |= schema.pop("$defs", {}) | {model.__name__: schema}
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, operations in description["paths"].items():
        for operation in operations.values():
            if needs_token and path.startswith("/v1/"):
                operation["security"] = [{"token": []}]
    return description
