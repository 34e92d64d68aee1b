"""Compares what a release gave with what the code gives now."""

import gzip
import json
from pathlib import Path

FIXTURES = {"0.1.0": Path(__file__).with_name("v1"), "0.2.0": Path(__file__).with_name("v2")}


def content(release, name):
    stored = (FIXTURES[release] / name).read_bytes()
    return gzip.decompress(stored) if name.endswith(".gz") else stored


def released(release, name):
    """The content of a JSON or JSON Lines fixture."""
    if ".jsonl" in name:
        return [json.loads(line) for line in content(release, name).splitlines()]
    return json.loads(content(release, name))


def differences(old, new, path=""):
    """What was removed or changed. Objects may gain fields; lists and values must stay."""
    # The keys of `scores` are profile names, so a new key there is a changed score.
    if isinstance(old, dict) and isinstance(new, dict) and not _holds_scores(path, old):
        for key, value in old.items():
            if key in new:
                yield from differences(value, new[key], f"{path}/{key}")
            else:
                yield f"{path}/{key} was removed"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{path}/{index}")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{path} was {old!r}, and is {new!r}"


def assert_kept(old, new):
    found = list(differences(old, new))
    assert not found, "\n".join(found)


def _holds_scores(path, fields):
    return path.endswith("/scores") and all(isinstance(v, float | int) for v in fields.values())
