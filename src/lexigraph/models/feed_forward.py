"""Dense layers on a text's own features: the linear baselines and SWEM (Shen et al. 2018)."""

import torch
from torch import Tensor, nn

from lexigraph.models.base import Batcher, Network, Sizes, glorot
from lexigraph.ops.dropout import relu_dropout
from lexigraph.ops.matrices import Constant, constant
from lexigraph.parts import Count, Dropout
from lexigraph.stages import Inputs, Matrix


class FeedForward(Network, kind="model/feed_forward"):
    """h ← dropout(ReLU(h W + b)) for each width in `layers`, from h = X; then logits = h W + b.

    X: rows × features, dense or sparse. With no layers it is a linear model.
    """

    layers: list[Count]
    dropout: Dropout

    def build(self, sizes: Sizes) -> None:
        first, *rest = widths = [*self.layers, sizes.classes]
        # The first weight is stored features × width, the way that a sparse product reads it.
        self.weight = (
            glorot(sizes.features, first) if rest else nn.Parameter(torch.zeros(sizes.features, first))
        )
        self.bias = nn.Parameter(torch.zeros(first))
        later = [nn.Linear(inputs, outputs) for inputs, outputs in zip(widths, rest, strict=False)]
        self.middle = nn.ModuleList(later[:-1])
        self.head = later[-1] if later else None

    def linear(self) -> list[Tensor]:
        return [] if self.layers else [self.weight, self.bias]

    def batcher(self, inputs: Inputs[Matrix, None]) -> Batcher:
        return lambda rows: constant(inputs.features[rows], self.device)

    def forward(self, features: Constant) -> Tensor:
        hidden = features @ self.weight
        hidden = hidden + self.bias.to(hidden.dtype)
        for layer in self.middle:
            hidden = layer(relu_dropout(hidden, self.dropout, self.training))
        return relu_dropout(hidden, self.dropout, self.training) if self.layers else hidden
