"""`learn --unlabelled`: documents for the teacher's sample."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from streamer.cli.connection import connect
from streamer.cli.inputs import Inputs
from streamer.cli.terminal import progress, say
from streamer.formats.files.reader import FileReader
from streamer.protocol.commands import AddUnlabelled
from streamer.settings import Settings
from streamer.values.document import Document

_PER_COMMAND = 1000

Unlabelled = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Documents with no labels, for the teacher. They are kept."),
]


def read_unlabelled(files: Sequence[Path], inputs: Inputs, settings: Settings) -> list[Document]:
    """Read the files, keeping only as many documents as the teacher's sample can hold."""
    from streamer.induction.examples.feed_sample import draw_sample, require_teacher

    require_teacher(settings.teacher)
    rows = inputs.read(files, settings.input, FileReader.texts)
    return draw_sample((document for _, document in rows), settings.teacher.sample_size)


def send_unlabelled(documents: Sequence[Document], settings: Settings) -> None:
    """Send the documents to the teacher's sample, and wait until the profiles are taught."""
    from streamer.induction.teacher.conditions import MIN_SAMPLE
    from streamer.runtime.temporary_learner import ensure_learner

    messages = [document.to_json() for document in documents]
    with connect(settings) as (log, client), progress("Teaching"), ensure_learner(log, settings):
        for start in range(0, len(messages) or 1, _PER_COMMAND):
            end = start + _PER_COMMAND
            reply = client.ask(
                AddUnlabelled(documents=messages[start:end], more=end < len(messages))
            )
    for warning in reply["warnings"]:
        say(f"Warning: {warning}")
    shortage = f" The teacher needs {MIN_SAMPLE}." if reply["sample"] < MIN_SAMPLE else ""
    say(f"The sample of unlabelled documents holds {reply['sample']:,}.{shortage}")
