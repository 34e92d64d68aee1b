"""Settings of glossary learning."""

from streamer.section import Section


class AbbreviationSettings(Section):
    """How the glossary is learned."""
