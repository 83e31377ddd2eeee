"""Tasks own all that differs between one label a row and several: targets, activation, decisions, metrics."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import expit, logit
from torch import Tensor

from lexigraph.core.errors import UserError
from lexigraph.core.platt import Platt
from lexigraph.corpus import classes_of, numbered, positions, split_labels
from lexigraph.ops.head import BlockLoss, by_autograd, softmax_cross_entropy
from lexigraph.parts import Part, fitted

Decisions = dict[str, Any]  # columns: predicted, confidence, predicted_2, confidence_2...

LEAST_PROBABILITY = 1e-7  # bounds the loss of a label that training never saw


class Task(Part):
    classes: list[str]

    exclusive: ClassVar[bool]  # whether a row's probabilities add up to 1

    @property
    def label_separator(self) -> str | None:
        return None

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return numbered(self.classes)

    def encode(self, labels: Sequence[str]) -> np.ndarray:
        raise NotImplementedError

    def activate(self, logits: Tensor) -> Tensor:
        raise NotImplementedError

    def logits_of(self, probabilities: Tensor) -> Tensor:
        """The inverse of `activate`."""
        raise NotImplementedError

    def log_likelihoods(self, logits: Tensor, targets: Tensor) -> Tensor:
        """The log-probability given to each right answer."""
        raise NotImplementedError

    def indicators(self, targets: Tensor) -> Tensor:
        """Rows × classes, true where the row has the class."""
        raise NotImplementedError

    def mistakes(self, logits: Tensor, targets: Tensor) -> Tensor:
        raise NotImplementedError

    def smoothed_loss(self, logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        """Mean cross-entropy against targets that are wrong with probability `smoothing`."""
        raise NotImplementedError

    def cross_entropy(self) -> BlockLoss:
        return by_autograd(lambda logits, targets: -self.log_likelihoods(logits, targets).sum())

    def log_losses(self, probabilities: np.ndarray, targets: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def tune(self, probabilities: np.ndarray, targets: np.ndarray) -> None:
        """Fits the decision rule to validation rows."""

    def decide(self, probabilities: np.ndarray, top: int = 1) -> Decisions:
        raise NotImplementedError

    def comparable(self, labels: Sequence[str], predicted: Sequence[str]) -> tuple[Any, Any]:
        """Both in a form that scikit-learn scores, over every class that either names."""
        raise NotImplementedError

    def score(self, labels: Sequence[str], predicted: Sequence[str]) -> dict[str, float]:
        from sklearn.metrics import accuracy_score, f1_score

        pair = self.comparable(labels, predicted)
        f1 = {
            f"{mean}_f1": float(f1_score(*pair, average=mean, zero_division=0)) for mean in ("macro", "micro")
        }
        return {"accuracy": float(accuracy_score(*pair)), **f1}

    def _ranked(self, probabilities: np.ndarray, top: int) -> Decisions:
        places = probabilities.argmax(1)[:, None]  # several times quicker than `topk`
        if top > 1:
            lifted = torch.from_numpy(probabilities).scatter(1, torch.from_numpy(places), 2)  # wins its ties
            places = lifted.topk(min(top, len(self.classes))).indices.numpy()
        confidences = np.take_along_axis(probabilities, places, 1)
        columns: Decisions = {}
        for rank in range(places.shape[1]):
            suffix = f"_{rank + 1}" if rank else ""
            columns[f"predicted{suffix}"] = [self.classes[place] for place in places[:, rank].tolist()]
            columns[f"confidence{suffix}"] = confidences[:, rank]
        return columns


class SingleLabel(Task, kind="task/single_label"):
    """Softmax, and the likeliest class. Targets are class numbers, or -1."""

    exclusive: ClassVar[bool] = True

    def encode(self, labels: Sequence[str]) -> np.ndarray:
        return positions(labels, self._numbers).astype(np.int64)

    def activate(self, logits: Tensor) -> Tensor:
        return logits.softmax(1)

    def logits_of(self, probabilities: Tensor) -> Tensor:
        return probabilities.log()

    def log_likelihoods(self, logits: Tensor, targets: Tensor) -> Tensor:
        return -F.cross_entropy(logits, targets, reduction="none")

    def indicators(self, targets: Tensor) -> Tensor:
        return targets[:, None] == torch.arange(len(self.classes), device=targets.device)

    def mistakes(self, logits: Tensor, targets: Tensor) -> Tensor:
        return (logits.argmax(1) != targets).sum()

    def smoothed_loss(self, logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        return F.cross_entropy(logits, targets, label_smoothing=smoothing)

    def cross_entropy(self) -> BlockLoss:
        return softmax_cross_entropy

    def log_losses(self, probabilities: np.ndarray, targets: np.ndarray) -> np.ndarray:
        right = probabilities[np.arange(len(targets)), targets] * (targets >= 0)
        return -np.log(np.maximum(right, LEAST_PROBABILITY))

    def decide(self, probabilities: np.ndarray, top: int = 1) -> Decisions:
        return self._ranked(probabilities, top)

    def comparable(self, labels: Sequence[str], predicted: Sequence[str]) -> tuple[Any, Any]:
        numbers = numbered(sorted({*labels, *predicted}))
        return positions(labels, numbers), positions(predicted, numbers)


class MultiLabel(Task, kind="task/multi_label"):
    """Sigmoids, and every class above a threshold, or else the likeliest. Targets are rows × classes."""

    separator: str

    threshold: float = fitted()
    whole_set: Platt = fitted(default_factory=Platt)  # labels are not independent

    exclusive: ClassVar[bool] = False

    @property
    def label_separator(self) -> str:
        return self.separator

    def encode(self, labels: Sequence[str]) -> np.ndarray:
        targets = np.zeros((len(labels), len(self.classes)), bool)
        for row, cell in enumerate(labels):
            places = positions(split_labels(cell, self.separator), self._numbers)
            targets[row, places[places >= 0]] = True
        return targets

    def activate(self, logits: Tensor) -> Tensor:
        return logits.sigmoid()

    def logits_of(self, probabilities: Tensor) -> Tensor:
        return probabilities.logit()

    def log_likelihoods(self, logits: Tensor, targets: Tensor) -> Tensor:
        return F.logsigmoid(torch.where(targets, logits, -logits))

    def indicators(self, targets: Tensor) -> Tensor:
        return targets

    def mistakes(self, logits: Tensor, targets: Tensor) -> Tensor:
        return ((logits > 0) != targets).sum()

    def smoothed_loss(self, logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        return F.binary_cross_entropy_with_logits(logits, targets * (1 - smoothing) + smoothing / 2)

    def log_losses(self, probabilities: np.ndarray, targets: np.ndarray) -> np.ndarray:
        right = np.where(targets, probabilities, 1 - probabilities)
        return -np.log(np.maximum(right, LEAST_PROBABILITY)).sum(1)

    def tune(self, probabilities: np.ndarray, targets: np.ndarray) -> None:
        """The threshold with the best micro F1, and how often the sets that it picks are right."""

        def micro_f1(threshold: float) -> float:
            chosen = self._chosen(probabilities, threshold)
            return 2 * np.count_nonzero(chosen & targets) / (chosen.sum() + targets.sum())

        # Nearest to a half first, which settles ties.
        self.threshold = max(
            sorted((step / 100 for step in range(1, 100)), key=lambda t: abs(t - 0.5)), key=micro_f1
        )
        chosen = self._chosen(probabilities, self.threshold)
        self.whole_set = Platt.fit(self._log_odds(probabilities, chosen), (chosen == targets).all(1))

    def decide(self, probabilities: np.ndarray, top: int = 1) -> Decisions:
        """The confidence is that of the whole set. Later ranks are single classes."""
        chosen = self._chosen(probabilities, self.threshold)
        names = np.array(self.classes, object)
        return self._ranked(probabilities, top) | {
            "predicted": [self.separator.join(names[row]) for row in chosen],
            "confidence": expit(self.whole_set(self._log_odds(probabilities, chosen))),
        }

    def _log_odds(self, probabilities: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """That every class is rightly chosen or left, if they were independent."""
        return logit(np.exp(-self.log_losses(probabilities, chosen)))

    @staticmethod
    def _chosen(probabilities: np.ndarray, threshold: float) -> np.ndarray:
        chosen = probabilities >= threshold
        chosen[np.arange(len(chosen)), probabilities.argmax(1)] = True
        return chosen

    def comparable(self, labels: Sequence[str], predicted: Sequence[str]) -> tuple[Any, Any]:
        both = MultiLabel(classes=classes_of([*labels, *predicted], self.separator), separator=self.separator)
        return both.encode(labels), both.encode(predicted)


def task_for(labels: Iterable[str], separator: str | None) -> Task:
    classes = classes_of(labels, separator)
    if len(classes) < 2:
        raise UserError(
            f"Every training row has the label {classes[0]!r}. Label rows of at least two classes."
        )
    return (
        SingleLabel(classes=classes)
        if separator is None
        else MultiLabel(classes=classes, separator=separator)
    )
