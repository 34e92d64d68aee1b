"""Settings of the HTTP server."""

from streamer.section import Section


class HttpSettings(Section):
    """Who may use the API and the console."""
