"""Fetches the documents that scores and labels name by their `source`."""

from collections.abc import Iterable
from contextlib import suppress

from streamer.errors import BadInput
from streamer.formats.records.parser import RecordParser
from streamer.log.interface import Log
from streamer.settings import Settings
from streamer.values.document import Document
from streamer.values.label import Source


def fetch_documents(
    log: Log, settings: Settings, parser: RecordParser, sources: Iterable[Source]
) -> dict[Source, Document]:
    """Those that the feed still holds. A source in any other topic is never read."""
    feeds = settings.topics.feeds
    found = {}
    # In order, so that neighbours come from one fetch.
    for topic, partition, offset in sorted({source for source in sources if source[0] in feeds}):
        for record in log.read_at((topic, partition), offset, 1):
            if record.offset == offset and record.value is not None:
                with suppress(BadInput):
                    document = parser.document(
                        record.value, record.key, record.headers, record.topic
                    )
                    found[topic, partition, offset] = document
    return found
