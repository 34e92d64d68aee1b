"""The console's files."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Response

_FOLDER = Path(__file__).parent / "console"
# Not left to the system's table of types: browsers refuse a module that is served as another.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

router = APIRouter(include_in_schema=False)


def console_page(status: int) -> Response:
    return Response((_FOLDER / "index.html").read_bytes(), status, media_type="text/html")


@router.api_route("/", methods=["GET", "HEAD"])
async def index() -> Response:
    return console_page(200)


@router.get("/console/{name}")
async def asset(name: str) -> Response:
    for file in _FOLDER.iterdir():
        if file.name == name and file.suffix in _TYPES:
            return Response(file.read_bytes(), media_type=_TYPES[file.suffix])
    raise HTTPException(404)
