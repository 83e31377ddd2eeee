"""A frozen sentence-transformers model as features."""

from functools import cached_property
from typing import Any

import numpy as np
import torch

from lexigraph.console import progress
from lexigraph.features.base import Features
from lexigraph.features.pretrained import Pretrained, fetching
from lexigraph.ops.precision import mixed
from lexigraph.parts import Count, fitted
from lexigraph.stages import Documents
from lexigraph.storage.cache import Cache

TEXTS_PER_STEP = 2048  # of the progress bar


class Encoder(Features, Pretrained, kind="features/encoder"):
    """The corpus is encoded as `trainer.*` says, and new texts on the CPU in float32."""

    max_length: Count
    accelerator: str = "cpu"
    precision: str | int = "32-true"

    mean: np.ndarray = fitted()
    spread: float = fitted()

    def reads(self, documents: Documents) -> Any:
        return [documents.corpus.texts, self.local_content()]

    def fit(self, documents: Documents, cache: Cache) -> np.ndarray:
        with fetching(self.name):
            from sentence_transformers import SentenceTransformer

            source = SentenceTransformer(self.name, device="cpu", model_kwargs={"use_safetensors": True})
        self.keep_files(lambda folder: source.save(folder, create_model_card=False))
        model = self._opened("cpu" if self.accelerator == "cpu" else None)
        with torch.autocast(model.device.type, torch.bfloat16, mixed(self.precision, model.device)):
            vectors = _encoded(model, documents.corpus.texts)
        self.mean = vectors.mean(0)
        self.spread = max(float((vectors - self.mean).std()), 1e-6)
        return (vectors - self.mean) / self.spread

    def transform(self, documents: Documents) -> np.ndarray:
        return (_encoded(self._model, documents.corpus.texts) - self.mean) / self.spread

    @cached_property
    def _model(self) -> Any:
        return self._opened("cpu")

    def _opened(self, device: str | None) -> Any:
        """On the best device that there is, if none is named."""
        with self.files_on_disk() as folder:
            from sentence_transformers import SentenceTransformer

            model = SentenceTransformer(folder, device=device, local_files_only=True, trust_remote_code=False)
        model.max_seq_length = min(model.max_seq_length or self.max_length, self.max_length)
        return model


def _encoded(model: Any, texts: list[str]) -> np.ndarray:
    steps = progress(range(0, len(texts), TEXTS_PER_STEP), "Encoding", unit=" blocks")
    blocks = (texts[start : start + TEXTS_PER_STEP] for start in steps)
    return np.concatenate(
        [model.encode(block, normalize_embeddings=True, show_progress_bar=False) for block in blocks]
    )
