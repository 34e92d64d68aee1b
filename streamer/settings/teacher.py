"""Settings of learning from the unlabelled feed."""

from pydantic import Field

from streamer.settings.section import Section

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"


class TeacherSettings(Section):
    """How the unlabelled feed helps to learn profiles."""

    enabled: bool = True
    """Keep a sample of the feed, and learn from it too. Turning it off deletes the sample."""
    sample_size: int = Field(default=10_000, ge=100, le=50_000)
    """The most unlabelled documents that are kept."""
    encoder: str = DEFAULT_ENCODER
    """With `streamer[semantic]`: an ONNX model on Hugging Face, or a folder. Or `none`."""
