"""The pages on commands and files name every command and option, and no others."""

import re
from pathlib import Path

import typer.main

from streamer.cli.app import build_app

DOCS = Path(__file__).parents[2] / "docs"


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, [p for p in command.params if p.param_type_name == "option"]


def test_each_command_has_its_row_with_its_own_options():
    page = (DOCS / "commands.md").read_text()
    rows = dict(re.findall(r"^\| `([a-z]+(?: [a-z]+)?)( [^`]*)?` \|", page, re.M))
    shared = page[: page.index("## Run")] + (DOCS / "files.md").read_text()
    real = dict(commands(typer.main.get_command(build_app())))
    assert rows.keys() == real.keys()
    for name, options in real.items():
        shown = set(re.findall(r"(?<![\w-])--?[a-z][a-z0-9-]*", rows[name].replace("[no-]", "")))
        spellings = [{*option.opts, *option.secondary_opts} for option in options]
        assert shown <= set().union(*spellings), name
        for spelling in spellings:
            assert spelling & shown or f"`{min(spelling)}" in shared, (name, spelling)
