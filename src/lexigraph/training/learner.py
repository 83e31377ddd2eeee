"""Learners turn inputs into logits."""

import dataclasses
import gc
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lexigraph.core.errors import UserError
from lexigraph.core.runtime import IMPORTS, Runtime, Supervision
from lexigraph.core.scores import Scores
from lexigraph.core.startup import importing_later
from lexigraph.models.base import Memory, Network
from lexigraph.ops.devices import reseed
from lexigraph.ops.head import logit_blocks
from lexigraph.parts import Part, fitted
from lexigraph.stages import Inputs, Results
from lexigraph.training.dual import solve_in_dual
from lexigraph.training.losses import Loss
from lexigraph.training.memory import check_memory, training_bytes
from lexigraph.training.optimizers import Optimizer
from lexigraph.training.placement import device_for

NO_FOLD = -1
LARGEST_LOGIT = 1e30  # calibration could take a larger one past float32


def with_rows(blocks: Iterable[Scores], rows: np.ndarray) -> Iterator[tuple[np.ndarray, Scores]]:
    """Each block of answers with the rows that it is for. Answers that are not numbers go no further."""
    for block in blocks:
        if len(block) and not -LARGEST_LOGIT < block.values.min() <= block.values.max() < LARGEST_LOGIT:
            raise UserError(
                "The model's scores are NaN or infinite. If it was saved, its files are damaged: "
                "copy the whole folder again."
            )
        yield rows[: len(block)], block
        rows = rows[len(block) :]


class Learner(Part):
    """Logits come in blocks of rows, in order, in float32."""

    def fit(self, inputs: Inputs, supervision: Supervision, runtime: Runtime) -> None:
        raise NotImplementedError

    def refit(self, inputs: Inputs, supervision: Supervision, runtime: Runtime) -> None:
        """Learns afresh from every label, with no validation rows, and keeps what `fit` chose on them."""
        self.fit(inputs, supervision, runtime)

    def fold_numbers(self) -> np.ndarray | None:
        """Each row's fold or NO_FOLD, if it learns from all labels and `logits` scores them out of fold."""
        return None

    def logits(self, inputs: Inputs, rows: np.ndarray) -> Iterator[Scores]:
        """For rows that were present in training."""
        raise NotImplementedError

    def new_logits(self, inputs: Inputs) -> Iterator[Scores]:
        """For rows that were not."""
        raise NotImplementedError

    def explained_logits(self, inputs: Inputs) -> Iterator[Scores]:
        """For new rows, the logits in which the effect of each word, link and topic shows."""
        return self.new_logits(inputs)

    def embedding_width(self) -> int | None:
        """The length of a fitted model's hidden rows, or None if it has none."""
        return None

    def new_embeddings(self, inputs: Inputs) -> Iterator[Tensor]:
        """The hidden rows of new rows, in blocks."""
        raise NotImplementedError

    def write_outputs(self, folder: Path, results: Results) -> None:
        """Adds any files of its own to the run's folder."""

    def device_for(self, runtime: Runtime) -> torch.device:
        return torch.device("cpu")

    def why_not_distributed(self) -> str | None:
        """Why its training cannot be distributed over processes, or None if it can."""
        return "this model is solved in one process, not trained step by step"

    def unlinked_rows(self, inputs: Inputs) -> np.ndarray:
        """Which of the rows, fitted or new, it answers from their text alone, for want of a usable link."""
        return np.zeros(len(inputs), bool)

    def unlinked_logits(self, inputs: Inputs, rows: np.ndarray) -> Iterator[Scores] | None:
        """What these validation rows would get as new rows without links, if that differs from `logits`."""
        return None


class NetworkLearner(Learner, kind="learner/network"):
    network: Network
    loss: Loss
    optimizer: Optimizer

    epochs: int = fitted()  # the most that a refit takes
    memory: Memory = fitted()

    def fit(self, inputs: Inputs, supervision: Supervision, runtime: Runtime) -> None:
        self._train(self.optimizer, inputs, supervision, runtime)

    def refit(self, inputs: Inputs, supervision: Supervision, runtime: Runtime) -> None:
        self._train(dataclasses.replace(self.optimizer, max_epochs=self.epochs), inputs, supervision, runtime)

    def _train(
        self, optimizer: Optimizer, inputs: Inputs, supervision: Supervision, runtime: Runtime
    ) -> None:
        device = self.device_for(runtime)
        with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
            reseed(device, runtime.seed)
            self.network.initialize(self.network.measure(inputs, len(supervision.task.classes)))
            problem = self.network, self.loss, optimizer, inputs, supervision, runtime
            if solve_in_dual(*problem):
                self.epochs = optimizer.max_epochs  # for L-BFGS, should the refit's dual go unsolved
            else:
                needed = training_bytes(self.network, optimizer, len(supervision.train), device)
                check_memory(needed, device, self.network, optimizer)
                with runtime.timed(IMPORTS), importing_later():  # Lightning takes seconds
                    from lexigraph.training.fit import fit_network

                self.network.to(device).train()
                self.epochs = fit_network(*problem)
                gc.collect()  # Lightning's cycles hold the batches and the optimiser's state
        self.network.to(device).eval()  # either way of training leaves it on the CPU
        with torch.no_grad():
            self.memory = self.network.remember(inputs)

    def device_for(self, runtime: Runtime) -> torch.device:
        return device_for(runtime.trainer)

    def why_not_distributed(self) -> str | None:
        return "the line search of L-BFGS would go differently in each" if self.optimizer.searches else None

    @torch.no_grad()
    def logits(self, inputs: Inputs, rows: np.ndarray) -> Iterator[Scores]:
        for hidden in self.network.hidden_rows(inputs, rows):
            yield from map(Scores.of, logit_blocks(hidden, self.network.head))

    @torch.no_grad()
    def new_logits(self, inputs: Inputs) -> Iterator[Scores]:
        for hidden in self.network.new_hidden_rows(inputs, self.memory):
            yield from map(Scores.of, logit_blocks(hidden, self.network.head))

    def embedding_width(self) -> int | None:
        return self.network.head.in_features if self.network.head else None

    @torch.no_grad()
    def new_embeddings(self, inputs: Inputs) -> Iterator[Tensor]:
        yield from self.network.new_hidden_rows(inputs, self.memory)

    def state(self) -> dict[str, Any]:
        memory = {name: rows.detach().cpu().numpy() for name, rows in self.memory.items()}
        return super().state() | {"memory": memory}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self.memory = {name: torch.from_numpy(rows) for name, rows in state["memory"].items()}
