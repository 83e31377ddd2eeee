"""CNN-rand and CNN-non-static: Kim 2014, Convolutional Neural Networks for Sentence Classification."""

from typing import Annotated

import msgspec
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lexigraph.models.base import Sizes
from lexigraph.models.embedded import Embedded
from lexigraph.ops.dropout import relu_dropout
from lexigraph.parts import Count


class Cnn(Embedded, kind="model/cnn"):
    """logits = dropout(ReLU([max over positions of E ∗ F_w + b_w, for each width w])) · W + b

    E: positions × dimensions. F_w: w × dimensions × maps. W: widths·maps × classes.
    Every text gets a whole window of zeros at each end, so more padding cannot change the maximum.
    """

    widths: Annotated[list[Count], msgspec.Meta(min_length=1)]
    maps: Count

    def build(self, sizes: Sizes) -> None:
        super().build(sizes)
        self.filters = nn.ModuleList(
            nn.Conv2d(self.embedding.embedding_dim, self.maps, (1, width), padding=(0, width))
            for width in self.widths
        )
        self.head = nn.Linear(len(self.widths) * self.maps, sizes.classes)

    def forward(self, symbols: Tensor) -> Tensor:
        # As an image one pixel high with its channels last, which is nearly twice as fast as Conv1d.
        image = self.embed(symbols)[:, None].permute(0, 3, 1, 2)
        responses = (filters(image) for filters in self.filters)
        pooled = torch.cat([F.max_pool2d(maps, maps.shape[2:]).flatten(1) for maps in responses], 1)
        return relu_dropout(pooled, self.dropout, self.training)
