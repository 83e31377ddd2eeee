"""CharCNN: Zhang, Zhao and LeCun 2015, Character-level Convolutional Networks for Text Classification."""

from typing import ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lexigraph.features.sequences import PADDING
from lexigraph.models.base import Sizes
from lexigraph.models.sequence import SequenceNetwork
from lexigraph.parts import Count, Dropout

CONVOLUTIONS = ((7, 3), (7, 3), (3, 1), (3, 1), (3, 1), (3, 1))  # each one's width, and its pooling


class CharCnn(SequenceNetwork, kind="model/char_cnn"):
    """Six convolutions, the maximum over positions, and three dense layers.

    h ← max-pool(ReLU(batch-norm(h ∗ F)))    from one-hot characters, positions × alphabet; zero past the text
    h ← dropout(ReLU(h W + b))               twice, from the maps' normalised maxima; logits = h W + b
    """

    maps: Count
    hidden: Count
    dropout: Dropout

    width_step: ClassVar[int] = 18  # pooling leaves a ninth, and batch norm needs two values

    def build(self, sizes: Sizes) -> None:
        self.alphabet = nn.Buffer(torch.arange(PADDING + 1, sizes.features), persistent=False)
        self.convolutions, inputs = nn.ModuleList(), len(self.alphabet)
        for width, _ in CONVOLUTIONS:
            filters = nn.Conv2d(inputs, self.maps, (1, width), padding=(0, width // 2), bias=False)
            self.convolutions.append(nn.Sequential(filters, nn.BatchNorm2d(self.maps), nn.ReLU()))
            inputs = self.maps
        self.dense = nn.Sequential(nn.LayerNorm(self.maps))  # maxima are all far above zero
        for inputs in (self.maps, self.hidden):
            self.dense.extend([nn.Linear(inputs, self.hidden), nn.ReLU(), nn.Dropout(self.dropout)])
        self.head = nn.Linear(self.hidden, sizes.classes)

    def forward(self, characters: Tensor) -> Tensor:
        # An image one pixel high, with its channels last.
        hidden = (characters[:, None, :, None] == self.alphabet).float().permute(0, 3, 1, 2)
        mask = characters[:, None, None] != PADDING
        for convolution, (_, pooling) in zip(self.convolutions, CONVOLUTIONS, strict=True):
            hidden = convolution(hidden) * mask
            if pooling > 1:
                hidden, mask = F.max_pool2d(hidden, (1, pooling)), mask[..., ::pooling]
        return self.dense(hidden.amax((2, 3)))
