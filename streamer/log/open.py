"""The choice between the two logs."""

from streamer.errors import BadInput
from streamer.log.interface import Log
from streamer.settings import Settings


def open_log(settings: Settings) -> Log:
    """The log that the settings name. Nothing is connected to or created until it is used."""
    # Imported here because each takes time to load, and a process needs only one.
    if settings.brokers:
        from streamer.log.kafka.log import KafkaLog

        return KafkaLog(settings)
    from streamer.log.embedded.log import EmbeddedLog

    return EmbeddedLog(settings)


def require_log(settings: Settings) -> None:
    """Refuse a data directory that holds no log, since its name is most likely mistyped."""
    from streamer.log.embedded.database import Database

    if not (settings.brokers or Database(settings.data_dir).exists()):
        raise BadInput("no_data", f"There is no log in {settings.data_dir}. Check --data-dir.")
