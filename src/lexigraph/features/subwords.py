"""Texts as a Hugging Face tokeniser's subwords, for the transformer that it belongs to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lexigraph.core.storage.cache import Cache
from lexigraph.features.base import Features
from lexigraph.features.pretrained import Pretrained, fetching
from lexigraph.parts import Count
from lexigraph.stages import Documents


@dataclass(frozen=True)
class SubwordRows:
    rows: list[list[int]]
    padding: int
    vocabulary: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.vocabulary

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array([len(row) for row in self.rows])


class Subwords(Features, Pretrained, kind="features/subwords"):
    max_length: Count
    prefix: str = ""

    def reads(self, documents: Documents) -> None:
        return None

    def learn(self, documents: Documents, cache: Cache) -> None:
        with fetching(self.name):
            from transformers import AutoTokenizer

            self.keep_files(AutoTokenizer.from_pretrained(self.name, trust_remote_code=False).save_pretrained)

    def transform(self, documents: Documents) -> SubwordRows:
        tokenizer = self._tokenizer
        limit = min(self.max_length, tokenizer.model_max_length)
        texts = [self.prefix + text for text in documents.corpus.texts]
        rows = tokenizer(texts, truncation=True, max_length=limit)["input_ids"]
        return SubwordRows(rows, tokenizer.pad_token_id or 0, len(tokenizer))

    @cached_property
    def _tokenizer(self) -> Any:
        with self.files_on_disk() as folder:
            from transformers import AutoTokenizer

            return AutoTokenizer.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
