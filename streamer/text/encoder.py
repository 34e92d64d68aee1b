"""A sentence encoder on ONNX Runtime, from the extra `streamer[semantic]`."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streamer.errors import Unavailable
from streamer.settings.teacher import DEFAULT_ENCODER
from streamer.values.document import Document

DEFAULT_MODEL = DEFAULT_ENCODER
_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
MAX_TOKENS = 128
"""Only the start of a text is read. The default model was trained on this length."""
_MAX_CHARACTERS = 16 * MAX_TOKENS
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
"""In order of preference: the quantized model is twice as fast, and a quarter of the size."""


@cache
def is_installed() -> bool:
    return all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))


def require_installed() -> None:
    if not is_installed():
        detail = "The sentence encoder is an extra: pip install 'streamer[semantic]'."
        raise Unavailable("no_encoder", detail)


def encoder_text(document: Document) -> str:
    return f"{document.title}\n{document.text}".strip()


class Encoder:
    """Turns texts into unit vectors, by mean pooling. It runs on one thread."""

    def __init__(self, model: str) -> None:
        # Its official builds report their use to Microsoft, unless this is set when they load.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        tokenizer = Tokenizer.from_file(vocabulary := find_file(model, ["tokenizer.json"]))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        weights = find_file(model, _WEIGHTS)
        content = Path(vocabulary).read_bytes() + Path(weights).read_bytes()
        self.digest = hashlib.sha256(content).hexdigest()[:24]
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.size = len(self._encode(""))

    def encode(self, texts: Iterable[str]) -> NDArray[np.float32]:
        """A row for each text."""
        # No batches: a quantized model scales by the batch, so a vector would depend on the others.
        return np.array(list(map(self._encode, texts)), np.float32).reshape(-1, self.size)

    def _encode(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text[:_MAX_CHARACTERS]).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        tokens = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        vector: NDArray[np.float32] = tokens.mean(axis=0)
        return vector / np.linalg.norm(vector)


@lru_cache(maxsize=2)
def load_encoder(model: str = DEFAULT_MODEL) -> Encoder:
    """The encoder in a folder, or of this name on the Hugging Face hub. Raises `Unavailable`."""
    require_installed()
    try:
        return Encoder(model)
    except Exception as error:  # The three libraries have no base class of errors in common.
        cause = str(error).strip().partition("\n")[0]
        detail = f"The sentence encoder {model!r} cannot be loaded: {cause}"
        raise Unavailable("no_encoder", detail) from None


def find_file(model: str, names: Iterable[str]) -> str:
    """The first of these files. One that was downloaded before needs no network."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    folder, problem = Path(model).expanduser(), "it is not in the folder"
    if folder.is_dir():
        for name in names:
            if (folder / name).is_file():
                return str(folder / name)
    else:
        for cached in (True, False):
            for name in names:
                try:
                    return hf_hub_download(
                        model, name, revision=_REVISIONS.get(model), local_files_only=cached
                    )
                except EntryNotFoundError:
                    problem = "the hub does not have it, or cannot be reached"
    raise FileNotFoundError(f"{' or '.join(names)} is needed, but {problem}.")
