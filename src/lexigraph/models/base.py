"""What every network provides."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from lexigraph.ops.blocks import in_blocks
from lexigraph.parts import Part
from lexigraph.stages import Inputs

Batcher = Callable[[np.ndarray], Any]  # row numbers -> what `forward` takes
Memory = dict[str, Tensor]


class Sizes(Part, kind="model/sizes"):
    """All that a network's shape depends on besides its settings."""

    classes: int
    rows: int
    features: int  # columns, or the size of the vocabulary for sequences
    nodes: int
    length: int = 0  # of the longest sequence
    dimensions: int = 0  # of the pre-trained vectors that sequences come with


class Network(Part, nn.Module):
    """`forward` turns a batch into hidden rows, and `head` turns those into logits.

    The head is kept apart so that it can be fused with the loss. Without one, `forward` gives logits.
    Annotations in the class body are the model's settings; layers are made in `build`.
    """

    scoring_batch: ClassVar[int | None] = 1024  # None where any batch costs as much as all rows

    def __post_init__(self) -> None:
        nn.Module.__init__(self)
        self.head: nn.Linear | None = None

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def measure(self, inputs: Inputs, classes: int) -> Sizes:
        return Sizes(
            classes=classes,
            rows=len(inputs),
            features=0 if inputs.features is None else int(inputs.features.shape[1]),
            nodes=0 if inputs.graph is None else int(inputs.graph.matrix.shape[1]),
        )

    def build(self, sizes: Sizes) -> None:
        """Makes the layers, before training and again on loading."""
        raise NotImplementedError

    def activations(self, sizes: Sizes, rows: int) -> int:
        """At least how many numbers a step on this many rows holds, for the check of memory."""
        return 0 if self.head else 2 * rows * sizes.classes

    def linear(self) -> list[Tensor]:
        """W and b, if the logits are the features times W, plus b."""
        return []

    def prepare(self, inputs: Inputs, train: np.ndarray) -> None:
        """Sets any weights or buffers that start from the data."""

    def lengths(self, inputs: Inputs) -> np.ndarray | None:
        """Each row's length, if rows of about one length should share a batch."""
        return None

    def batcher(self, inputs: Inputs) -> Batcher:
        """Does the work that all batches share, and returns the function that makes one on the device."""
        raise NotImplementedError

    def remember(self, inputs: Inputs) -> Memory:
        """What new rows will need from the training graph."""
        return {}

    def hidden_rows(self, inputs: Inputs, rows: np.ndarray) -> Iterator[Tensor]:
        batch, size = self.batcher(inputs), self.scoring_batch or len(rows)
        return (self(batch(block)) for block in in_blocks(rows, size))

    def new_hidden_rows(self, inputs: Inputs, memory: Memory) -> Iterator[Tensor]:
        """The same for rows that training never saw. Only a network over a graph of rows differs here."""
        return self.hidden_rows(inputs, np.arange(len(inputs)))

    def initialize(self, sizes: Sizes) -> None:
        self.sizes = sizes
        self.build(sizes)

    def state(self) -> dict[str, Any]:
        weights = {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}
        return {"sizes": self.sizes, "weights": weights}

    def restore(self, state: Mapping[str, Any]) -> None:
        with torch.random.fork_rng(devices=[]):
            self.initialize(state["sizes"])
        self.load_state_dict({name: torch.from_numpy(a) for name, a in state["weights"].items()}, assign=True)
        self.eval()


def glorot(rows: int, columns: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, columns)))
