"""ST-GCN: Tayal et al., Short Text Classification using Graph Convolutional Network."""

import numpy as np
import torch
from torch import Tensor

from lexigraph.models.base import Sizes
from lexigraph.models.gcn import FirstLayer, Gcn
from lexigraph.ops.matrices import Dense, Sparse, constant
from lexigraph.stages import Inputs


class StGcn(Gcn, kind="model/stgcn"):
    """logits = Â · dropout(ReLU(Â X W0)) · W1

    Â: rows × rows, from links between texts. X: rows × features.
    W0: features × hidden. W1: hidden × classes.
    """

    def input_width(self, sizes: Sizes) -> int:
        return sizes.features

    def projected(self, inputs: Inputs) -> Tensor:
        return constant(inputs.features, self.device) @ self.weight

    new_projected = projected

    def first_layer(self, inputs: Inputs, graph: Sparse) -> FirstLayer:
        if isinstance(inputs.features, np.ndarray):
            spread = Dense(graph @ torch.from_numpy(inputs.features).to(self.device))  # Â X never changes
            return lambda: spread @ self.weight
        features = constant(inputs.features, self.device)  # sparse features would fill in when spread
        return lambda: graph @ (features @ self.weight)
