"""A query parameter that a route does not take is refused, or a misspelt filter would pass."""

from fastapi import Request
from fastapi.dependencies.models import Dependant

from streamer.errors import BadInput


async def refuse_unknown_parameters(request: Request) -> None:
    route = request.scope["route"]
    known = _parameters(route.dependant)
    if route.path.startswith("/v1/") and (unknown := request.query_params.keys() - set(known)):
        detail = f"This route has no parameter {min(unknown)[:100]!r}."
        raise BadInput("bad_parameter", f"{detail} It takes {', '.join(known) or 'none'}.")


def _parameters(handler: Dependant) -> list[str]:
    names = [parameter.alias for parameter in handler.query_params]
    names += (name for each in handler.dependencies for name in _parameters(each))
    return list(dict.fromkeys(names))
