"""The options that commands share, and the wrapper that turns errors into exit statuses."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from pydantic import ValidationError

from streamer.cli.inputs import Inputs
from streamer.cli.terminal import count, say, start_logging
from streamer.errors import BadInput, StreamerError
from streamer.formats.files.layout import Format, Layout
from streamer.formats.files.text_files import is_decoded
from streamer.settings import Settings, load_settings
from streamer.values.validation import describe_errors

_INTERRUPTED = 130

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what it would do, and do nothing.")]
Files = Annotated[
    list[Path], typer.Argument(metavar="FILE", help="CSV, JSON, Excel or Parquet, or `-`.")
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default, standard output.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
ModelPath = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Use this model file, and no log.")
]
ProfileName = Annotated[str, typer.Argument(metavar="PROFILE")]


def _log_option(metavar: str, summary: str) -> Any:
    return typer.Option(metavar=metavar, help=summary, rich_help_panel="Settings")


def _file_option(metavar: str | None, summary: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=summary, rich_help_panel="Reading files")


Encoding = Annotated[str, _file_option("NAME", "Such as cp1252 or utf-16.")]
Column = str | None


def _settings(
    config: Annotated[Path | None, _log_option("FILE", "A TOML file of settings.")] = None,
    data_dir: Annotated[
        Path | None, _log_option("DIR", "The embedded log's folder; by default streamer-data.")
    ] = None,
    brokers: Annotated[str | None, _log_option("HOST:PORT,...", "Use Kafka.")] = None,
) -> Settings:
    return load_settings(config, data_dir=data_dir, brokers=brokers)


def _inputs(
    text_column: Annotated[Column, _file_option("NAME", "The column or field of the text.")] = None,
    title_column: Annotated[Column, _file_option("NAME", "That of the title.")] = None,
    id_column: Annotated[Column, _file_option("NAME", "That of the id; '' for none.")] = None,
    time_column: Annotated[Column, _file_option("NAME", "That of the document's time.")] = None,
    time_format: Annotated[
        str | None, _file_option("PATTERN", "Its form, if not ISO 8601 or Unix time: `%d/%m/%Y`.")
    ] = None,
    header: Annotated[
        str, _file_option("NAME,...", "The columns of a CSV file with no header.", "--columns")
    ] = "",
    sheet: Annotated[str | None, _file_option("NAME", "The sheet of a workbook.")] = None,
    kind: Annotated[
        Format | None, _file_option(None, "By default, detected from the file.", "--format")
    ] = None,
    separator: Annotated[
        str | None, _file_option("CHAR", "Between cells, if not comma, semicolon, tab or bar.")
    ] = None,
    quote: Annotated[
        str | None, _file_option("CHAR", "Around cells, if not a double quote; '' for none.")
    ] = None,
    decimal_mark: Annotated[
        Literal[".", ","] | None, _file_option(None, "Of numbers such as 1,500 in named fields.")
    ] = None,
    encoding: Encoding = "utf-8",
) -> Inputs:
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise BadInput("bad_option", "--separator takes one character, and not a quote.")
    if quote and (len(quote) != 1 or quote in "\r\n " + (separator or ",;|\t")):
        raise BadInput("bad_option", "--quote takes one character, and not the separator.")
    columns = _given(id=id_column, text=text_column, title=title_column, time=time_column)
    layout = Layout(columns, kind, separator, quote=quote, sheet=sheet, time_format=time_format)
    return Inputs(replace(layout, header=_names(header), decimal_mark=decimal_mark), encoding)


def _labelled(
    inputs: Inputs,
    label_column: Annotated[Column, _file_option("NAME", "That of the labels.")] = None,
    label_columns: Annotated[
        str, _file_option("NAME,...", "Columns of 0 and 1, each named for its profile.")
    ] = "",
    profile_column: Annotated[Column, _file_option("NAME", "That of a single profile.")] = None,
    match_column: Annotated[Column, _file_option("NAME", "That of its yes or no.")] = None,
    by_column: Annotated[Column, _file_option("NAME", "That of the label's author.")] = None,
    at_column: Annotated[Column, _file_option("NAME", "That of the label's time.")] = None,
    label_separator: Annotated[
        str | None,
        _file_option("TEXT", "Between a cell's labels; by default `,` `;` or `|`; '' for none."),
    ] = None,
    skip_unlabelled: Annotated[
        bool,
        _file_option(None, "An empty label cell means not labelled yet.", "--skip-unlabelled"),
    ] = False,
    empty_means_no: Annotated[
        bool, _file_option(None, "An empty label cell means no.", "--empty-means-no")
    ] = False,
) -> Inputs:
    columns = _given(
        labels=label_column, profile=profile_column, match=match_column, by=by_column, at=at_column
    )
    if label_columns and (label_column or profile_column):
        raise BadInput("bad_option", "--label-columns takes the place of the other label columns.")
    if skip_unlabelled and empty_means_no:
        raise BadInput("bad_option", "Give --skip-unlabelled or --empty-means-no, not both.")
    layout = replace(
        inputs.layout,
        label_columns=tuple(filter(None, _names(label_columns))),
        columns={**inputs.layout.columns, **columns},
        label_separator=label_separator,
        empty_label="skip" if skip_unlabelled else "no" if empty_means_no else None,
    )
    return Inputs(layout, inputs.encoding)


# A parameter with one of these names stands for the options of its function, and gets its result.
_GROUPS: dict[str, Callable[..., object]] = {
    "settings": _settings,
    "inputs": _inputs,
    "labelled": _labelled,
}


def command(function: Callable[..., None]) -> Callable[..., None]:
    """The function as Typer should see it: with its groups of options, and with plain errors."""

    @wraps(function)
    def run(**options: Any) -> None:
        start_logging("warning")
        try:
            _refuse_invalid_utf8(options)
            _call(function, options)
        except (StreamerError, OSError) as error:
            say(f"Error: {error}")
            raise typer.Exit(1) from None
        except ValidationError as error:  # Of a command that was made from the options.
            say(f"Error: {describe_errors(error.errors())}")
            raise typer.Exit(1) from None
        except KeyboardInterrupt:
            say("Interrupted. Whatever was already sent is kept.")
            raise typer.Exit(_INTERRUPTED) from None

    parameters = _parameters(function)
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    own = inspect.signature(function).parameters
    plain = [p.replace(kind=p.KEYWORD_ONLY) for name, p in own.items() if name not in _GROUPS]
    return plain + [p for name in own if name in _GROUPS for p in _parameters(_GROUPS[name])]


def _call(function: Callable[..., object], options: dict[str, Any]) -> object:
    """A command that skipped rows of its files does the rest of its work, and then fails."""
    arguments = {
        name: _call(_GROUPS[name], options) if name in _GROUPS else options[name]
        for name in inspect.signature(function).parameters
    }
    result = function(**arguments)
    if skipped := sum(each.refused for each in arguments.values() if isinstance(each, Inputs)):
        raise BadInput("rows_skipped", f"Skipped {count(skipped, 'row')}; see above.")
    return result


def _refuse_invalid_utf8(options: dict[str, Any]) -> None:
    """Python passes undecodable arguments on as lone surrogates, which JSON cannot hold."""
    for value in options.values():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str) and not is_decoded(item):
                raise BadInput("not_utf8", "An argument is not valid text in this locale.")


def _names(listed: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in listed.split(",")) if listed else ()


def _given(**columns: str | None) -> dict[str, str]:
    return {name: column for name, column in columns.items() if column is not None}
