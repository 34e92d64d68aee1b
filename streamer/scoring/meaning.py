"""Meaning at scoring time. Only documents that some profile's words leave in doubt are encoded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamer.errors import Unavailable
from streamer.rules.meaning import added_log_odds, firm_rules, meaning_in_force
from streamer.scoring.compiled_profile import UNIT, CompiledProfile
from streamer.text.encoder import Encoder, encoder_text, load_encoder, require_installed
from streamer.values.document import Document
from streamer.values.meaning import Meaning

_NEAREST = 3


@dataclass(frozen=True, slots=True)
class MeaningPart:
    """What meaning added to one document's log-odds for one profile."""

    units: int
    meaning: Meaning
    vector: NDArray[np.float32]

    def explained(self) -> dict[str, Any]:
        """With the most similar of the labelled examples that the profile keeps."""
        nearest: list[dict[str, Any]] = []
        for example in self.meaning.examples:
            known = np.frombuffer(bytes.fromhex(example.vector), np.int8).astype(float)
            if len(known) == len(self.vector):
                similarity = round(float(known @ self.vector / (np.linalg.norm(known) or 1)), 3)
                nearest.append({"id": example.id, "match": example.match, "similarity": similarity})
        nearest.sort(key=lambda each: each["similarity"], reverse=True)
        return {"weight": self.units / UNIT, "nearest": nearest[:_NEAREST]}


class MeaningScorer:
    def __init__(self, profiles: Sequence[CompiledProfile], first_bytes: Sequence[int]) -> None:
        """`first_bytes` says where each profile's bits begin in a document's fired rules."""
        self._profiles = []
        for column, compiled in enumerate(profiles):
            if meaning := meaning_in_force(compiled.profile):
                firm = map(compiled.rules.index, firm_rules(compiled.profile))
                bits = np.fromiter(firm, np.intp) + 8 * first_bytes[column]
                self._profiles.append((column, compiled, meaning, bits))

    def require_encoders(self) -> None:
        """Raises `Unavailable`, with the cause, if a document could not be scored."""
        require_installed()
        for _, compiled, meaning, _ in self._profiles:
            _encoder(meaning, compiled.profile.name)

    def parts(
        self, sums: NDArray[np.intp], fired: NDArray[np.uint8], document: Callable[[int], Document]
    ) -> dict[tuple[int, int], MeaningPart]:
        """By document and profile, from the units that rules and words add to the bias."""
        self.require_encoders()
        vectors: dict[tuple[str, int], NDArray[np.float32]] = {}
        parts = {}
        for column, compiled, meaning, bits in self._profiles:
            log_odds = (sums[:, column] + compiled.bias) / UNIT
            is_firm = (fired[:, bits // 8] >> bits % 8 & 1).any(axis=1)
            is_doubtful = (np.abs(log_odds) < meaning.band) & (sums[:, column] != 0) & ~is_firm
            encoder = _encoder(meaning, compiled.profile.name)
            for row in np.flatnonzero(is_doubtful).tolist():
                if (key := (meaning.digest, row)) not in vectors:
                    [vectors[key]] = encoder.encode([encoder_text(document(row))])
                [added] = added_log_odds(meaning, log_odds[row : row + 1], vectors[key][None])
                parts[row, column] = MeaningPart(round(added * UNIT), meaning, vectors[key])
        return parts


def _encoder(meaning: Meaning, profile: str) -> Encoder:
    encoder = load_encoder(meaning.encoder)
    if (encoder.digest, encoder.size) != (meaning.digest, len(meaning.weights)):
        raise Unavailable(
            "no_encoder",
            f"{profile} was learned with other files of the sentence encoder {meaning.encoder!r} "
            "than those here. Put those back, or run `streamer rules rebuild`.",
        )
    return encoder
