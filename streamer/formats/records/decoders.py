"""The decoder of each input format.

To add a format, write a `Decoder`, and name it here and in `InputSettings.format`.
"""

from functools import partial

from streamer.formats.records.decoding import Decoder, decode_object, decode_text
from streamer.settings.input import InputSettings


def decoder_for(settings: InputSettings, topic: str = "") -> Decoder:
    """Raises `BadSettings` if a file that the settings name cannot be used."""
    decode = decode_text if settings.format == "text" else decode_object
    plain = partial(decode, settings=settings)
    if not (settings.schema_file or settings.registry_url):
        return plain
    # Imported here, since most commands need no HTTP client.
    from streamer.formats.records.schemas import RegistryDecoder, file_decoder

    return (
        file_decoder(settings) if settings.schema_file else RegistryDecoder(settings, plain, topic)
    )
