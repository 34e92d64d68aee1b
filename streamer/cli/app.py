"""The tree of commands. Their modules import numpy only inside the functions that need it."""

from collections.abc import Callable
from typing import Annotated

import typer

from streamer.cli import abbreviations, check, learning, rules, running, scoring, topics, versions
from streamer.cli.options import command
from streamer.cli.terminal import show

_COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Run": (running.run, running.demo, check.check),
    "Teach": (learning.learn, learning.retract),
    "Score": (scoring.score, scoring.explain, scoring.evaluate),
    "Topics": (topics.send, topics.tail, topics.replay),
}
_RULES: dict[str, Callable[..., None]] = {
    "list": rules.list_rules,
    "add": rules.add,
    "pin": rules.pin,
    "disable": rules.disable,
    "release": rules.release,
    "ban": rules.ban,
    "unban": rules.unban,
    "set": rules.set_options,
    "freeze": rules.freeze,
    "unfreeze": rules.unfreeze,
    "rebuild": rules.rebuild,
    "retire": rules.retire,
    "revive": rules.revive,
    "versions": versions.versions,
    "diff": versions.diff,
    "rollback": versions.rollback,
    "export": versions.export_file,
    "import": versions.import_file,
}
_ABBREVIATIONS: dict[str, Callable[..., None]] = {
    "learn": abbreviations.learn,
    "list": abbreviations.list_entries,
    "set": abbreviations.set_entry,
    "approve": abbreviations.approve,
    "block": abbreviations.block,
    "remove": abbreviations.remove,
    "import": abbreviations.import_file,
    "export": abbreviations.export_file,
    "evaluate": abbreviations.evaluate,
}

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    # A pretty traceback can show local variables, and they hold secrets and documents.
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        show(f"streamer {version('streamer')}")
        raise typer.Exit


@app.callback()
def _streamer(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Score a live feed of text against readable rules, and expand its abbreviations.

    New here? Try `streamer demo`.
    """


for panel, functions in _COMMANDS.items():
    for function in functions:
        app.command(rich_help_panel=panel)(command(function))

for name, summary, members in (
    ("rules", "Read, edit, export and import profiles.", _RULES),
    ("abbreviations", "Learn, read, edit, export and import the glossary.", _ABBREVIATIONS),
):
    group = typer.Typer(help=summary, no_args_is_help=True)
    for member, function in members.items():
        group.command(member)(command(function))
    app.add_typer(group, name=name, rich_help_panel="Teach")
