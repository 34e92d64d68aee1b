"""Check that the demo works outside the checkout, installed from a wheel and from a git URL.

The pinned dependencies must also resolve for the newest Python that is supported.
The second install has no C compiler, and must still get the compiled kernel.
"""

import json
import os
import re
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

CHECKOUT = Path(__file__).resolve().parents[2]
TIMEOUT_SECONDS = 120


def fetch(url: str, body: bytes | None = None) -> bytes:
    request = Request(url, body, {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request, timeout=30) as response:
        return bytes(response.read())


def has_learned(url: str) -> bool:
    score = json.loads(fetch(f"{url}/v1/score", b'{"text": "STRUCK BIRDS ON TKOF FROM RWY 9."}'))
    return bool(score["labels"]) and "RUNWAY" in score["expanded_text"]


def check_demo(folder: Path) -> None:
    output = folder / "demo.log"
    line = [folder / "venv/bin/streamer", "demo", "--listen", "127.0.0.1:0"]
    with output.open("wb") as sink:
        demo = subprocess.Popen(line, cwd=folder, stdout=sink, stderr=sink)
    try:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            time.sleep(1)
            if demo.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"The installed demo did not learn:\n{output.read_text()}")
            if (url := re.search(r"http://127[\d.:]+", output.read_text())) and has_learned(url[0]):
                break
        assert b"<title>" in fetch(url[0]), "the console is missing"
    finally:
        demo.terminate()
        code = demo.wait(TIMEOUT_SECONDS)
    assert "plain Python" not in output.read_text(), "the compiled kernel is missing"
    assert code == 0, f"the demo ended with {code}"


def project() -> dict[str, Any]:
    return tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]


def newest_python() -> str:
    _, end = re.findall(r"3\.(\d+)", project()["requires-python"])
    return f"3.{int(end) - 1}"


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def pip(*arguments: object) -> None:
            line = [folder / "venv/bin/pip", "--quiet", "--disable-pip-version-check", *arguments]
            subprocess.run(list(map(str, line)), cwd=folder, check=True)

        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        pip("wheel", "--no-deps", CHECKOUT)
        target = ["--python-version", newest_python(), "--only-binary=:all:", "--target", "unused"]
        pinned = ["-c", CHECKOUT / "constraints.txt", *project()["dependencies"]]
        pip("install", "--dry-run", *target, *pinned)
        for source in (*folder.glob("*.whl"), f"git+{CHECKOUT.as_uri()}"):
            os.environ["CC"] = "no-such-compiler"
            pip("install", "--no-compile", "-c", CHECKOUT / "constraints.txt", source)
            check_demo(folder)
            pip("uninstall", "--yes", "streamer")
            print(f"The demo works, installed from {source}")


if __name__ == "__main__":
    main()
