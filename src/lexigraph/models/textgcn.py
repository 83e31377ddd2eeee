"""TextGCN: Yao, Mao and Luo 2019, Graph Convolutional Networks for Text Classification."""

from torch import Tensor

from lexigraph.models.base import Sizes
from lexigraph.models.gcn import FirstLayer, Gcn
from lexigraph.ops.matrices import Sparse
from lexigraph.stages import Inputs


class TextGcn(Gcn, kind="model/textgcn"):
    """logits = Â · dropout(ReLU(Â W0)) · W1

    Â: nodes × nodes, over documents and words. The input is the identity, so W0 is nodes × hidden,
    and a new text has no row of it. W1: hidden × classes.
    """

    def input_width(self, sizes: Sizes) -> int:
        return sizes.nodes

    def projected(self, inputs: Inputs) -> Tensor:
        return self.weight.detach()

    def new_projected(self, inputs: Inputs) -> None:
        return None

    def first_layer(self, inputs: Inputs, graph: Sparse) -> FirstLayer:
        return lambda: graph @ self.weight
