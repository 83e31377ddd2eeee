"""One part of each other group. The tests copy this file into their plug-in."""

import dataclasses

import numpy as np
from scipy.sparse import csr_array

from lexigraph.datasets.base import Dataset
from lexigraph.features.base import Features
from lexigraph.graphs.links import Links
from lexigraph.noise.base import Noise
from lexigraph.ops.head import by_autograd
from lexigraph.parts import fitted
from lexigraph.testing import toy_corpus
from lexigraph.training.losses import Loss


class Toy(Dataset, kind="dataset/toy"):
    rows: int

    def read(self):
        return toy_corpus(self.rows)


class Presence(Features, kind="features/word-presence"):
    requires = ("gensim", "pytest")

    words: list[str] = fitted()

    def learn(self, documents, cache):
        self.words = sorted({word for text in documents.corpus.texts for word in text.split()})

    def transform(self, documents):
        return np.array(
            [[word in text.split() for word in self.words] for text in documents.corpus.texts], "f"
        )


class Faint(Links, kind="graph/faint"):
    def reach(self, documents):
        return csr_array(super().reach(documents) / 4)


class Doubled(Loss, kind="loss/doubled"):
    def on(self, task):
        return by_autograd(lambda logits, targets: -2 * task.log_likelihoods(logits, targets).sum())


class Cut(Noise, kind="noise/cut"):
    level_setting = "share"

    share: float | list[float]

    def on_corpus(self, corpus):
        texts = [text[: int(len(text) * (1 - self.level))] for text in corpus.texts]
        return dataclasses.replace(corpus, texts=texts)
