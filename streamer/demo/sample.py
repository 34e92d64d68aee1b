"""The packaged sample. A model wrote and labelled all of it, and none of its events took place."""

from pathlib import Path

from streamer.errors import BadInput
from streamer.formats.files.reader import FileReader, Layout
from streamer.formats.files.text_files import TextFile
from streamer.settings.input import InputSettings
from streamer.values.document import Document
from streamer.values.label import Label

REPORTS = Path(__file__).with_name("reports.csv")
REFERENCE = Path(__file__).with_name("reference.txt")
NEW_SUBJECT = Path(__file__).with_name("new_subject.txt")


def labelled_reports() -> list[Label]:
    """Short reports full of abbreviations, each as a label that carries its document."""
    labels = []
    with TextFile(REPORTS) as file:
        for _, row in FileReader(file, Layout(), InputSettings()).labels():
            if isinstance(row, BadInput):
                raise row
            labels.append(row)
    return labels


def reference() -> list[str]:
    """Sentences of the same field, spelled out, from which the glossary is learned."""
    return REFERENCE.read_text(encoding="utf-8").splitlines()


def new_subject() -> list[Document]:
    """Reports of a kind that the others lack."""
    lines = NEW_SUBJECT.read_text(encoding="utf-8").splitlines()
    return [Document(f"n-{number}", line) for number, line in enumerate(lines, 1)]
