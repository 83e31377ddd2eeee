"""A frozen sentence-transformers model as features."""

import math
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import torch

from lexigraph.core.console import progress
from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import Cache
from lexigraph.features.base import Features
from lexigraph.features.pretrained import Pretrained, check_architecture, fetching
from lexigraph.ops.devices import Devices, own_device, predicting_device
from lexigraph.ops.precision import mixed
from lexigraph.parts import Count, fitted
from lexigraph.stages import Documents

TEXTS_PER_STEP = 2048  # of the progress bar
CPU_BATCH, GPU_BATCH = 32, 128  # texts


class Encoder(Features, Pretrained, kind="features/encoder"):
    """The corpus is encoded as `trainer.*` says, and new texts in float32."""

    max_length: Count
    prefix: str = ""
    accelerator: str = "cpu"
    devices: Devices | None = None  # never stored, so None in a saved model
    precision: str | int = "32-true"

    mean: np.ndarray = fitted()
    spread: float = fitted()

    version: ClassVar[int] = 2
    requires: ClassVar[tuple[str, ...]] = ("sentence-transformers", "transformers")

    def stored_settings(self) -> dict[str, Any]:
        return {name: value for name, value in super().stored_settings().items() if name != "devices"}

    def reads(self, documents: Documents) -> Any:
        return [documents.corpus.texts, self.local_content()]

    def fit(self, documents: Documents, cache: Cache) -> np.ndarray:
        with fetching(self.name):
            model = _load(self.name, model_kwargs={"use_safetensors": True, "dtype": torch.float32})
        check_architecture(model, self.name)
        model.float()  # float16 overflows, and a vector of infinite length is normalised to zeros
        self.keep_files(lambda folder: model.save(folder, create_model_card=False))
        device = own_device(self.accelerator, 1 if self.devices is None else self.devices)
        with torch.autocast(device.type, torch.bfloat16, mixed(self.precision, device)):
            vectors = self._encode(self._with_max_length(model).to(device), documents.corpus.texts)
        vars(self)["_model"] = model
        self.mean = vectors.mean(0)
        self.spread = max(float((vectors - self.mean).std()), 1e-6)
        return (vectors - self.mean) / self.spread

    def transform(self, documents: Documents) -> np.ndarray:
        return (self._encode(self._model, documents.corpus.texts) - self.mean) / self.spread

    @cached_property
    def _model(self) -> Any:
        device = predicting_device() if self.devices is None else own_device(self.accelerator, self.devices)
        with self.files_on_disk() as folder:
            return self._with_max_length(_load(folder, local_files_only=True)).to(device)

    def _with_max_length(self, model: Any) -> Any:
        if model.max_seq_length == math.inf:  # static embeddings, whose limit cannot be set
            model.tokenizer.enable_truncation(self.max_length)
        else:
            model.max_seq_length = min(model.max_seq_length or self.max_length, self.max_length)
        return model

    def _encode(self, model: Any, texts: list[str]) -> np.ndarray:
        encode = partial(
            model.encode,
            prompt=self.prefix or None,
            batch_size=CPU_BATCH if model.device.type == "cpu" else GPU_BATCH,
            normalize_embeddings=True,
            show_progress_bar=False,
        )
        steps = progress(range(0, len(texts), TEXTS_PER_STEP), "Encoding", unit=" blocks")
        vectors = np.concatenate([encode(texts[start : start + TEXTS_PER_STEP]) for start in steps])
        if not np.isfinite(vectors).all():
            raise UserError(f"The encoder {self.name} gives vectors that are not numbers. Choose another.")
        return vectors


def _load(name: str, **options: Any) -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(name, device="cpu", trust_remote_code=False, **options)
