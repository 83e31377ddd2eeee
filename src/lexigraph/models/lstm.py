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
    Each direction meets a text's padding only after its words, so batches need no packing.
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
        """Cells that start with memories of up to a whole text (Tallec and Ollivier 2018)."""
        lstm = nn.LSTM(self.embedding.embedding_dim, self.hidden, batch_first=True)
        admit, forget, _, _ = lstm.get_parameter("bias_ih_l0").chunk(4)
        admit.copy_(-forget.uniform_(1, length).log_())
        return lstm

    def forward(self, symbols: Tensor) -> Tensor:
        last = ((symbols != PADDING).sum(1, keepdim=True) - 1).clamp_min(0)  # an empty text is one blank
        positions = torch.arange(symbols.shape[1], device=symbols.device)
        padded = positions > last
        readings = [symbols, symbols.gather(1, torch.where(padded, positions, last - positions))]
        pooled = [
            self._pooled(lstm_states(lstm, self.embed(reading)), last, padded)
            for lstm, reading in zip(self.directions, readings, strict=False)
        ]
        return F.dropout(torch.cat(pooled, 1), self.dropout, self.training)

    def _pooled(self, states: Tensor, last: Tensor, padded: Tensor) -> Tensor:
        if self.pooling == "last":
            return states.take_along_dim(last[:, :, None], 1)[:, 0]
        return states.masked_fill(padded[:, :, None], -torch.inf).max(1).values
