"""The table of commands. To add one, write a function in a module here and add its line below.

The function's docstring and parameters become its help and options; see `options.command`.
Only the module of the command that is run is imported.
"""

from pkgutil import resolve_name
from typing import Annotated

import typer

from streamer.cli.overview import overview

# By the panel of `--help`: each command's name, and its `module:function`.
_COMMANDS = {
    "Run": {
        "run": "daemon.run:run",
        "demo": "daemon.run:demo",
        "check": "daemon.check:check",
        "status": "daemon.status:status",
        "backup": "daemon.backup:backup",
        "restore": "daemon.backup:restore",
        "erase": "daemon.erase:erase",
    },
    "Teach": {
        "learn": "teaching.learn:learn",
        "labels list": "teaching.labels:list_labels",
        "labels export": "teaching.labels:export",
        "retract": "teaching.labels:retract",
        "rules list": "profiles.rules:list_rules",
        "rules create": "profiles.create:create",
        "rules add": "profiles.rules:add",
        "rules pin": "profiles.rules:pin",
        "rules disable": "profiles.rules:disable",
        "rules release": "profiles.rules:release",
        "rules ban": "profiles.rules:ban",
        "rules unban": "profiles.rules:unban",
        "rules set": "profiles.rules:set_options",
        "rules freeze": "profiles.rules:freeze",
        "rules unfreeze": "profiles.rules:unfreeze",
        "rules resume": "profiles.rules:resume",
        "rules rebuild": "profiles.rules:rebuild",
        "rules retire": "profiles.rules:retire",
        "rules revive": "profiles.rules:revive",
        "rules rename": "profiles.renaming:rename",
        "rules merge": "profiles.renaming:merge",
        "rules delete": "profiles.renaming:delete",
        "rules versions": "profiles.versions:versions",
        "rules diff": "profiles.versions:diff",
        "rules rollback": "profiles.versions:rollback",
        "rules export": "profiles.versions:export_file",
        "rules import": "profiles.versions:import_file",
        "model export": "profiles.model_file:export_file",
        "model import": "profiles.model_file:import_file",
        "groups set": "teaching.groups:set_group",
        "groups list": "teaching.groups:list_groups",
        "groups remove": "teaching.groups:remove",
        "abbreviations learn": "teaching.abbreviations:learn",
        "abbreviations list": "teaching.abbreviations:list_entries",
        "abbreviations set": "teaching.abbreviations:set_entry",
        "abbreviations approve": "teaching.abbreviations:approve",
        "abbreviations block": "teaching.abbreviations:block",
        "abbreviations remove": "teaching.abbreviations:remove",
        "abbreviations import": "teaching.abbreviations:import_file",
        "abbreviations export": "teaching.abbreviations:export_file",
        "abbreviations evaluate": "teaching.abbreviations:evaluate",
    },
    "Score": {
        "score": "scoring.score:score",
        "explain": "scoring.explain:explain",
        "evaluate": "scoring.evaluate:evaluate",
    },
    "Look back": {
        "discover": "reports.discover:discover",
        "dismiss": "reports.discover:dismiss",
        "backtest": "reports.backtest:backtest",
        "trend": "reports.backtest:trend",
        "rescore": "reports.rescore:rescore",
    },
    "Topics": {
        "send": "topics:send",
        "tail": "topics:tail",
        "replay": "topics:replay",
    },
}
# The first word of the commands that have two.
_GROUPS = {
    "labels": "List and export the labels.",
    "rules": "Read, edit, export and import profiles.",
    "model": "Move a whole model in one file.",
    "groups": "Choose one of several profiles for each document.",
    "abbreviations": "Learn, read, edit, export and import the glossary.",
}

_ABOUT = """Score a live feed of text against readable rules, and expand its abbreviations.

New here? Try `streamer demo`."""


def run(arguments: list[str]) -> None:
    if arguments in (["--help"], ["-h"]):
        typer.echo(overview(_ABOUT, _COMMANDS, _GROUPS))
    else:
        build_app(*arguments[:1])(arguments, prog_name="streamer")


def build_app(first_word: str = "") -> typer.Typer:
    """A Typer app with only the commands under this first word, or all if it names none."""
    from streamer.cli.options import command

    app = typer.Typer(
        help=_ABOUT,
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        # A pretty traceback can show local variables, and they hold secrets and documents.
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    rows = [(panel, *row) for panel, commands in _COMMANDS.items() for row in commands.items()]
    groups = {"": app}
    for panel, words, target in [r for r in rows if r[1].split()[0] == first_word] or rows:
        group, _, name = words.rpartition(" ")
        if group not in groups:
            groups[group] = typer.Typer(help=_GROUPS[group], no_args_is_help=True)
            app.add_typer(groups[group], name=group, rich_help_panel=panel)
        function = command(resolve_name(f"streamer.cli.{target}"))
        groups[group].command(name, rich_help_panel=None if group else panel)(function)
    return app


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        typer.echo(f"streamer {version('streamer')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass
