"""A Hugging Face encoder, fine-tuned."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lexigraph.features.pretrained import Pretrained, check_architecture, fetching
from lexigraph.features.subwords import SubwordRows
from lexigraph.models.base import Batcher, Memory, Network, Sizes
from lexigraph.ops.devices import predicting_device
from lexigraph.parts import Dropout
from lexigraph.stages import Inputs


class Transformer(Network, Pretrained, kind="model/transformer"):
    """logits = dropout(the mean of the encoder's last layer over a text's subwords) · W + b"""

    dropout: Dropout

    scoring_batch: ClassVar[int | None] = 64
    _restoring = False

    def build(self, sizes: Sizes) -> None:
        with fetching(self.name):
            from transformers import AutoConfig, AutoModel

            if self._restoring:  # the weights follow
                with self.files_on_disk() as folder:
                    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
                self.encoder = AutoModel.from_config(config, trust_remote_code=False)
            else:
                self.encoder = AutoModel.from_pretrained(
                    self.name, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
                )
                check_architecture(self.encoder, self.name)
                self.keep_files(self.encoder.config.save_pretrained)
        self.encoder.float()
        self.encoder.pooler = None  # unused, and distributed training wants a gradient for every weight
        self.head = nn.Linear(self.encoder.config.hidden_size, sizes.classes)

    def lengths(self, inputs: Inputs[SubwordRows, None]) -> np.ndarray:
        return inputs.features.lengths

    def batcher(self, inputs: Inputs[SubwordRows, None]) -> Batcher:
        subwords = inputs.features

        def batch(rows: np.ndarray) -> tuple[Tensor, Tensor]:
            mask = np.arange(max(subwords.lengths[rows].max(), 1)) < subwords.lengths[rows, None]
            ids = np.full(mask.shape, subwords.padding)
            ids[mask] = [piece for row in rows.tolist() for piece in subwords.rows[row]]
            return torch.from_numpy(ids).to(self.device), torch.from_numpy(mask).to(self.device)

        return batch

    def forward(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        ids, mask = batch
        states = self.encoder(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp_min(1)
        return F.dropout(mean, self.dropout, self.training)

    def new_hidden_rows(self, inputs: Inputs[SubwordRows, None], memory: Memory) -> Iterator[Tensor]:
        if self._restoring:  # not on loading, which would take a full GPU for a damaged model
            self.to(predicting_device())
        return super().new_hidden_rows(inputs, memory)

    def state(self) -> dict[str, Any]:
        return super().state() | {"files": self.files}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.files, self._restoring = state["files"], True
        super().restore(state)
