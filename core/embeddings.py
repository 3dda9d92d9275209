"""Sentence embeddings from all-MiniLM-L6-v2, computed in this process.

Importing this module costs nothing: the model and its libraries load on first use.
"""

import hashlib
import logging
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

logger = logging.getLogger(__name__)

DIMENSIONS = 384
MAX_TOKENS = 256  # the longest input that the model was published for
RETRY_SECONDS = 60.0
# A model's publisher can replace its files, and vectors from two revisions do not compare.
PINNED_REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}
# More than MAX_TOKENS tokens take in any language, so that a huge text is not tokenized in vain.
_MAX_CHARACTERS = 4000
_WEIGHTS = "onnx/model_quantized.onnx"
_VOCABULARY = "tokenizer.json"
_WEIGHTS_IN_A_FOLDER = (_WEIGHTS, "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class ModelUnavailable(Exception):
    """The model could not be loaded. A later call tries again."""


def embed(texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> NDArray[np.float32]:
    """Return a unit vector for each text, from its first `max_tokens` tokens.

    A text's row does not depend on the other texts of the call. Raises `ModelUnavailable`.
    """
    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    model = _loader.get(settings.PAIRGORA_EMBEDDING_MODEL)
    for row, text in enumerate(texts):
        vectors[row] = model.embed(text, max_tokens)
    return vectors


def model_key() -> str:
    """A hash of the model's files, which identifies it. Raises `ModelUnavailable`."""
    return _loader.get(settings.PAIRGORA_EMBEDDING_MODEL).key


class _Model:
    def __init__(self, source: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        weights, vocabulary = _find_files(source)
        with weights.open("rb") as file:
            self.key = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        self._tokenizer = Tokenizer.from_file(vocabulary).compile()
        options = onnxruntime.SessionOptions()
        # Requests already run in parallel; a pool of spinning threads would only starve them.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # The arena never gives back its peak.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            str(weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        if self.embed("probe", MAX_TOKENS).shape != (DIMENSIONS,):
            raise ValueError(f"its vectors do not have {DIMENSIONS} dimensions")

    def embed(self, text: str, max_tokens: int) -> NDArray[np.float32]:
        from tokenizers import Truncation

        # No batches: the int8 model scales by the whole batch, so neighbours would shift a vector.
        encodable = text[:_MAX_CHARACTERS].encode(errors="replace").decode()
        tokens = self._tokenizer.encode(encodable, padding=None, truncation=Truncation(max_tokens))
        ids = np.array([tokens.ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        mean: NDArray[np.float32] = states[0].mean(axis=0)
        return mean / np.linalg.norm(mean)


def _find_files(source: str) -> tuple[Path, Path]:
    """The weights and the vocabulary, in a folder, in the hub's local cache or from the hub."""
    folder = Path(source).expanduser()
    if folder.is_dir():
        for name in _WEIGHTS_IN_A_FOLDER:
            if (folder / name).is_file():
                return folder / name, folder / _VOCABULARY
        raise FileNotFoundError(f"the folder holds no {_WEIGHTS}")

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    repository, _, revision = source.partition("@")
    revision = revision or PINNED_REVISIONS.get(repository, "main")

    def fetch(name: str) -> Path:
        cached = try_to_load_from_cache(repository, name, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(repository, name, revision=revision))

    return fetch(_WEIGHTS), fetch(_VOCABULARY)


class _Loader:
    """Loads the model once for all threads, and does not repeat a failed download at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._source: str | None = None
        self._failed: str | None = None
        self._model: _Model | None = None
        self._retry_at = 0.0

    def get(self, source: str) -> _Model:
        if source == self._failed and self._lock.locked():  # another thread is trying again
            raise ModelUnavailable(f"The embedding model {source} cannot load.")
        with self._lock:
            due = self._model is None and time.monotonic() >= self._retry_at
            if source != self._source or due:
                self._source, self._model = source, None
                try:
                    self._model, self._failed = _Model(source), None
                except Exception as error:  # onnxruntime and tokenizers raise plain Exception
                    logger.warning("The embedding model %s cannot load: %s", source, error)
                    self._failed, self._retry_at = source, time.monotonic() + RETRY_SECONDS
            if self._model is None:
                raise ModelUnavailable(f"The embedding model {source} cannot load.")
            return self._model


_loader = _Loader()
