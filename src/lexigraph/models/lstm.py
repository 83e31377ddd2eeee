"""LSTM (Hochreiter and Schmidhuber 1997) and Bi-LSTM."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lexigraph.features.sequences import PADDING
from lexigraph.models.base import Sizes
from lexigraph.models.embedded import Embedded
from lexigraph.ops.recurrent import lstm_states
from lexigraph.parts import Count


class Lstm(Embedded, kind="model/lstm"):
    """logits = dropout([pool(LSTM(E)), pool(LSTM'(E reversed))]) · W + b, the second if `bidirectional`

    E: positions × dimensions. `pool` takes the state at the last word, or the maximum over the words.
    In each direction the padding comes after the words, so batches need no packing.
    """

    hidden: Count
    bidirectional: bool
    pooling: Literal["last", "max"]

    def build(self, sizes: Sizes) -> None:
        super().build(sizes)
        self.directions = nn.ModuleList(self._cells(sizes.length) for _ in range(1 + self.bidirectional))
        self.head = nn.Linear(len(self.directions) * self.hidden, sizes.classes)

    @torch.no_grad()
    def _cells(self, length: int) -> nn.LSTM:
        """Chrono initialisation, for time scales up to `length` (Tallec and Ollivier 2018)."""
        lstm = nn.LSTM(self.embedding.embedding_dim, self.hidden, batch_first=True)
        input_gate, forget_gate, _, _ = lstm.get_parameter("bias_ih_l0").chunk(4)
        input_gate.copy_(-forget_gate.uniform_(1, length).log_())
        return lstm

    def forward(self, symbols: Tensor) -> Tensor:
        last = ((symbols != PADDING).sum(1, keepdim=True) - 1).clamp_min(0)  # an empty text is one blank
        positions = torch.arange(symbols.shape[1], device=symbols.device)
        padded = positions > last
        sequences = [symbols, symbols.gather(1, torch.where(padded, positions, last - positions))]
        pooled = [
            self._pooled(lstm_states(lstm, self.embed(sequence)), last, padded)
            for lstm, sequence in zip(self.directions, sequences, strict=False)
        ]
        return F.dropout(torch.cat(pooled, 1), self.dropout, self.training)

    def _pooled(self, states: Tensor, last: Tensor, padded: Tensor) -> Tensor:
        if self.pooling == "last":
            return states.take_along_dim(last[:, :, None], 1)[:, 0]
        return states.masked_fill(padded[:, :, None], -torch.inf).max(1).values
