"""Settings of the two logs."""

from streamer.section import Section


class KafkaSettings(Section):
    """How Kafka is reached."""


class EmbeddedSettings(Section):
    """What the embedded log keeps."""
