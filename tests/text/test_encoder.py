"""The sentence encoder, with the real model."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from streamer.errors import Unavailable
from streamer.text.encoder import _REVISIONS, DEFAULT_MODEL, load_encoder


def test_texts_of_one_meaning_are_near_without_a_shared_word(encoder):
    smoke, fumes, fee = encoder.encode(["smoke in a cabin", "burning fumes aboard", "card fee"])
    assert smoke @ fumes > smoke @ fee + 0.2


def test_any_text_gives_a_unit_vector_of_its_own(encoder):
    texts = ["", "火", "word " * 200_000, "smoke"]
    vectors = encoder.encode(texts)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert (vectors[-1] == encoder.encode(texts[-1:])[0]).all()
    assert encoder.encode([]).shape == (0, encoder.size)


def test_a_folder_serves_as_a_model(encoder):
    from huggingface_hub import hf_hub_download

    revision = _REVISIONS[DEFAULT_MODEL]
    folder = Path(hf_hub_download(DEFAULT_MODEL, "tokenizer.json", revision=revision)).parent
    assert (load_encoder(str(folder)).encode(["smoke"]) == encoder.encode(["smoke"])).all()


def test_a_folder_without_a_model_is_named(encoder, tmp_path):
    with pytest.raises(Unavailable, match=r"tokenizer\.json is needed, but it is not in the"):
        load_encoder(str(tmp_path))


def test_telemetry_is_off_before_the_runtime_loads(tmp_path):
    (tmp_path / "onnxruntime.py").write_text("import os; exit(os.environ['ORT_DISABLE_TELEMETRY'])")
    variables = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    program = [sys.executable, "-c", "from streamer.text.encoder import Encoder; Encoder('')"]
    done = subprocess.run(program, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.stderr == "1\n"
