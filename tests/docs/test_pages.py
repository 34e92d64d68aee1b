import os
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import orjson
import pytest

from streamer.log.open import open_log
from streamer.settings import Settings
from streamer.values.records import Message
from tools.reference import PAGES

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


def shell(line, folder):
    command = ["bash", "-o", "pipefail", "-c", line]
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
    return done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_reference_is_current(page):
    assert page.read_text() == PAGES[page](), "run: python -m tools.reference"


def test_every_link_leads_somewhere_and_every_page_is_linked():
    pages = sorted((ROOT / "docs").rglob("*.md"))
    for page in (ROOT / "README.md", *pages):
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in anchors, f"{page.name}: {target}#{anchor}"
    assert [page.name for page in pages if f"({page.relative_to(ROOT)}" not in README] == []


def test_the_readme_finds_routes_and_corrects(tmp_path):
    shutil.copytree(ROOT / "streamer/demo", tmp_path / "streamer/demo")
    printed = [shell(line, tmp_path) for block in blocks("bash") for line in block.splitlines()]
    _, found, _, _, score, wrong, _ = printed
    assert orjson.loads(score)["choices"]["queue"]["profile"] == "bird-strike"
    assert "FUMES" in found
    corrected = shell(
        'streamer explain "A BIRD WAS LOOSE IN THE CABIN." --profile bird-strike', tmp_path
    )
    assert "bird-strike matches" in wrong
    assert "bird-strike does not match" in corrected
    shell('streamer rules add bird-strike "bird AND loose" --weight -5', tmp_path)
    assert "bird-strike matches" not in shell('streamer explain "A BIRD GOT LOOSE."', tmp_path)


def test_the_readme_scores_a_kafka_topic_with_nested_fields(broker, tmp_path, until):
    config = blocks("toml")[0].replace("127.0.0.1:19092", broker.address)
    (tmp_path / "tickets.toml").write_text(f'listen = "127.0.0.1:0"\n{config}')
    settings = Settings(**tomllib.loads(config))
    ticket = {"ticket": {"id": 7, "subject": "Printer", "body": "It is on fire."}}
    check, run = blocks("shell")[0].splitlines()
    with closing(open_log(settings)) as log, closing(log.writer()) as writer:
        log.prepare(settings.all_topics()[:1])
        writer.write([Message("tickets", None, orjson.dumps(ticket))])
    assert "It is on fire." in shell(check, tmp_path)
    with subprocess.Popen(["bash", "-c", f"exec {run}"], cwd=tmp_path, env=ENVIRONMENT) as daemon:
        try:
            tail = "streamer tail --from-start --no-follow --config tickets.toml || true"
            score = orjson.loads(until(lambda: shell(tail, tmp_path)))
        finally:
            daemon.terminate()
    assert (score["id"], score["expanded_title"], daemon.returncode) == ("7", "Printer", 0)


def test_the_architecture_names_only_files_that_exist():
    paths = re.findall(r"`(\w+/[\w/.]*)`", (ROOT / "docs/architecture.md").read_text())
    folders = (ROOT, ROOT / "streamer")
    assert len(paths) > 40
    assert [path for path in paths if not any((f / path).exists() for f in folders)] == []
