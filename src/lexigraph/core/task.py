"""Tasks own all that differs between one label a row and several: targets, activation, decisions, metrics."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from scipy.sparse import csr_array
from scipy.special import expit, logit
from torch import Tensor

from lexigraph.core.errors import UserError
from lexigraph.core.metrics import label_matrix, ranking_scores, set_scores
from lexigraph.core.platt import Platt
from lexigraph.core.scores import Scores
from lexigraph.corpus import NO_LABEL, classes_of, numbered
from lexigraph.ops.head import BlockLoss, by_autograd, softmax_cross_entropy
from lexigraph.parts import Part, fitted

Decisions = dict[str, Any]  # columns: predicted, confidence, predicted_2, confidence_2...

LEAST_PROBABILITY = 1e-7  # bounds the loss of a label that training never saw


class Task(Part):
    """Networks train on `encode`'s targets. All that follows works on `Scores` and sparse labels."""

    classes: list[str]

    exclusive: ClassVar[bool]  # whether a row's probabilities add up to 1

    @property
    def label_separator(self) -> str | None:
        return None

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return numbered(self.classes)

    @cached_property
    def _names(self) -> np.ndarray:
        return np.array(self.classes, object)

    def label_matrix(self, labels: Sequence[str]) -> csr_array:
        """Rows × classes, 1 where the row has the class. Unknown classes are left out."""
        return label_matrix(labels, self.label_separator, self._numbers)

    def cells(self, labels: csr_array) -> list[str]:
        """The inverse of `label_matrix`."""
        labels = labels.sorted_indices()
        names, separator = self._names[labels.indices].tolist(), self.label_separator or ""
        return [separator.join(names[start:end]) for start, end in pairwise(labels.indptr.tolist())]

    def targets(self, labels: csr_array) -> np.ndarray:
        """What a network's loss takes."""
        raise NotImplementedError

    def encode(self, labels: Sequence[str]) -> np.ndarray:
        return self.targets(self.label_matrix(labels))

    def logits_of(self, probabilities: Tensor) -> Tensor:
        raise NotImplementedError

    def log_likelihoods(self, logits: Tensor, targets: Tensor) -> Tensor:
        """The log-probability given to each right answer."""
        raise NotImplementedError

    def indicators(self, targets: Tensor) -> Tensor:
        """Rows × classes, true where the row has the class."""
        raise NotImplementedError

    def mistakes(self, logits: Tensor, targets: Tensor) -> Tensor:
        raise NotImplementedError

    def cross_entropy(self) -> BlockLoss:
        return by_autograd(lambda logits, targets: -self.log_likelihoods(logits, targets).sum())

    def column_losses(self, logits: Tensor, hits: Tensor, sizes: Tensor) -> Tensor:
        """Each row's cross-entropy, where a column stands for `sizes` classes, `hits` of them right."""
        raise NotImplementedError

    def activate(self, logits: Scores, temperature: float = 1) -> Scores:
        raise NotImplementedError

    def log_losses(self, probabilities: Scores, hits: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def tune(self, probabilities: Scores, hits: np.ndarray) -> None:
        """Fits the decision rule to validation rows."""

    def chosen(self, probabilities: Scores) -> np.ndarray:
        """True in the columns that make up each row's prediction."""
        chosen = np.zeros(probabilities.values.shape, bool)
        chosen[np.arange(len(chosen)), probabilities.values[:, : probabilities.listed].argmax(1)] = True
        return chosen

    def decide(self, probabilities: Scores | np.ndarray, top: int = 1) -> Decisions:
        """Models that 0.2.0 logged to MLflow call this with rows × classes."""
        scores = Scores.of(probabilities) if isinstance(probabilities, np.ndarray) else probabilities
        columns: Decisions = {}
        for rank, (classes, confidences) in enumerate(
            zip(*map(np.transpose, scores.ranked(top)), strict=True)
        ):
            suffix = f"_{rank + 1}" if rank else ""
            columns |= {
                f"predicted{suffix}": self._names[classes].tolist(),
                f"confidence{suffix}": confidences,
            }
        return columns | self._whole_answer(scores)

    def confidences(self, probabilities: Scores) -> np.ndarray:
        """That each row's whole prediction is right."""
        return probabilities.values[:, : probabilities.listed].max(1)

    def _whole_answer(self, probabilities: Scores) -> Decisions:
        return {}

    def row_scores(self, probabilities: Scores, labels: Sequence[str]) -> dict[str, np.ndarray]:
        """The metrics that are means over rows, and need more than the prediction."""
        return {"loss": self.log_losses(probabilities, probabilities.hits(self.label_matrix(labels)))}

    def score(self, labels: Sequence[str], predicted: Sequence[str]) -> dict[str, float]:
        return set_scores(labels, predicted, self.label_separator)


class SingleLabel(Task, kind="task/single_label"):
    """Softmax, and the likeliest class. Targets are class numbers, or -1."""

    exclusive: ClassVar[bool] = True

    def targets(self, labels: csr_array) -> np.ndarray:
        targets = np.full(labels.shape[0], -1)
        targets[np.diff(labels.indptr) > 0] = labels.indices
        return targets

    def logits_of(self, probabilities: Tensor) -> Tensor:
        return probabilities.log()

    def log_likelihoods(self, logits: Tensor, targets: Tensor) -> Tensor:
        return -F.cross_entropy(logits, targets, reduction="none")

    def indicators(self, targets: Tensor) -> Tensor:
        return targets[:, None] == torch.arange(len(self.classes), device=targets.device)

    def mistakes(self, logits: Tensor, targets: Tensor) -> Tensor:
        return (logits.argmax(1) != targets).sum()

    def cross_entropy(self) -> BlockLoss:
        return softmax_cross_entropy

    def column_losses(self, logits: Tensor, hits: Tensor, sizes: Tensor) -> Tensor:
        return (logits + sizes.log()).logsumexp(-1) - (hits * logits).sum(-1)

    def activate(self, logits: Scores, temperature: float = 1) -> Scores:
        scaled, size = torch.from_numpy(logits.values) / temperature, logits.sizes[-1]
        scaled[:, -1] += np.log(size)
        probabilities = scaled.softmax(1).numpy()
        probabilities[:, -1] /= size
        return logits.with_values(probabilities)

    def log_losses(self, probabilities: Scores, hits: np.ndarray) -> np.ndarray:
        return -np.log(np.maximum(np.einsum("ij,ij->i", probabilities.values, hits), LEAST_PROBABILITY))


class MultiLabel(Task, kind="task/multi_label"):
    """Sigmoids, and every class above a threshold, or else the likeliest. Targets are rows × classes."""

    separator: str

    threshold: float = fitted()
    whole_set: Platt = fitted(default_factory=Platt)  # labels are not independent

    exclusive: ClassVar[bool] = False

    @property
    def label_separator(self) -> str:
        return self.separator

    def targets(self, labels: csr_array) -> np.ndarray:
        return labels.astype(bool).toarray()

    def logits_of(self, probabilities: Tensor) -> Tensor:
        return probabilities.logit()

    def log_likelihoods(self, logits: Tensor, targets: Tensor) -> Tensor:
        return F.logsigmoid(torch.where(targets, logits, -logits))

    def indicators(self, targets: Tensor) -> Tensor:
        return targets

    def mistakes(self, logits: Tensor, targets: Tensor) -> Tensor:
        return ((logits > 0) != targets).sum()

    def column_losses(self, logits: Tensor, hits: Tensor, sizes: Tensor) -> Tensor:
        return (sizes * F.softplus(logits) - hits * logits).sum(-1)

    def activate(self, logits: Scores, temperature: float = 1) -> Scores:
        return logits.with_values((torch.from_numpy(logits.values) / temperature).sigmoid_().numpy())

    def log_losses(self, probabilities: Scores, hits: np.ndarray) -> np.ndarray:
        values = probabilities.values
        present, absent = np.log(np.maximum(values, LEAST_PROBABILITY)), np.log1p(-values.clip(max=1 - 1e-7))
        return -(hits * present + (probabilities.sizes - hits) * absent).sum(1)

    def tune(self, probabilities: Scores, hits: np.ndarray) -> None:
        """The threshold with the best micro F1, and how often the sets that it picks are right."""

        def micro_f1(threshold: float) -> float:
            self.threshold = threshold
            chosen = self.chosen(probabilities)
            return 2 * hits[chosen].sum() / (np.count_nonzero(chosen) + total)

        total = hits.sum()
        # Nearest to a half first, which settles ties.
        self.threshold = max(
            sorted((step / 100 for step in range(1, 100)), key=lambda t: abs(t - 0.5)), key=micro_f1
        )
        chosen = self.chosen(probabilities)
        self.whole_set = Platt.fit(self._log_odds(probabilities, chosen), (chosen == hits).all(1))

    def chosen(self, probabilities: Scores) -> np.ndarray:
        chosen = probabilities.values >= self.threshold
        chosen[:, probabilities.listed :] = False
        chosen |= super().chosen(probabilities)
        if (nothing := self._numbers.get(NO_LABEL)) is not None:  # it stands alone, or not at all
            columns = probabilities.classes == nothing
            likeliest = (columns & super().chosen(probabilities)).any(1, keepdims=True)
            chosen &= columns == likeliest
        return chosen

    def confidences(self, probabilities: Scores) -> np.ndarray:
        return expit(self.whole_set(self._log_odds(probabilities, self.chosen(probabilities))))

    def _whole_answer(self, probabilities: Scores) -> Decisions:
        """The confidence is that of the whole set. Later ranks are single classes."""
        sets = probabilities.sparse(self.chosen(probabilities))
        return {"predicted": self.cells(sets), "confidence": self.confidences(probabilities)}

    def _log_odds(self, probabilities: Scores, chosen: np.ndarray) -> np.ndarray:
        """That every class is rightly chosen or left, if they were independent."""
        return logit(np.exp(-self.log_losses(probabilities, chosen)))

    def row_scores(self, probabilities: Scores, labels: Sequence[str]) -> dict[str, np.ndarray]:
        ranked = self._names[probabilities.ranked(5)[0]]
        return super().row_scores(probabilities, labels) | ranking_scores(labels, ranked, self.separator)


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
