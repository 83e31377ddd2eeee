"""What the networks that read sequences through an embedding share."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lexigraph.features.sequences import PADDING, Sequences
from lexigraph.models.base import Sizes
from lexigraph.models.sequence import SequenceNetwork
from lexigraph.parts import Count, Dropout, Positive
from lexigraph.stages import Inputs


class Embedded(SequenceNetwork):
    """The padding's embedding is fixed at zero."""

    dimensions: Count  # unless pre-trained vectors bring their own
    embedding_scale: Positive  # initial standard deviation of the embeddings, pre-trained or not
    embedding_dropout: Dropout
    word_dropout: Dropout
    dropout: Dropout

    def build(self, sizes: Sizes) -> None:
        start = torch.randn(sizes.features, sizes.dimensions or self.dimensions) * self.embedding_scale
        start[PADDING] = 0
        self.embedding = nn.Embedding.from_pretrained(start, freeze=False, padding_idx=PADDING)

    @torch.no_grad()
    def prepare(self, inputs: Inputs[Sequences, None], train: np.ndarray) -> None:
        sequences, words = inputs.features, self.embedding.weight[PADDING + 1 :]
        untrained = sequences.tokens.counts()[train].sum(0) == 0  # they would keep their random values
        words[torch.from_numpy(untrained)] = 0
        if sequences.vectors is not None:
            known = torch.from_numpy(sequences.vectors.any(1))
            vectors = torch.from_numpy(sequences.vectors)[known]
            scale = self.embedding_scale / vectors.square().mean().sqrt()
            words[known] = (vectors * scale).to(self.device)

    def embed(self, symbols: Tensor) -> Tensor:
        """Rows × positions × dimensions. Training drops whole words, and whole dimensions of a text."""
        embedded = self.embedding(symbols)
        if not self.training:
            return embedded
        rows, positions, dimensions = embedded.shape
        words = F.dropout(embedded.new_ones(rows, positions, 1), self.word_dropout)
        return embedded * (words * F.dropout(embedded.new_ones(rows, 1, dimensions), self.embedding_dropout))
