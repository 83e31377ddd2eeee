"""Which relations and sources deserve trust."""

from dataclasses import dataclass

import torch
from scipy.sparse import csr_array
from torch import Tensor

from lexigraph.auto.blender import Blender
from lexigraph.auto.sources import Source
from lexigraph.core.scores import column_sizes
from lexigraph.core.task import Task


@dataclass(frozen=True)
class Trial:
    """A blender and its out-of-fold rows."""

    blender: Blender
    descriptions: Tensor
    hits: Tensor
    folds: Tensor
    linked: Tensor
    task: Task

    def losses(self, descriptions: Tensor | None = None) -> Tensor:
        """Each row's log loss, under the member that did not train on it."""
        descriptions = self.descriptions if descriptions is None else descriptions
        sizes = torch.from_numpy(column_sizes(descriptions.shape[1], len(self.task.classes)))
        losses = torch.empty(len(self.folds))
        for fold in self.folds.unique().tolist():
            rows = self.folds == fold
            logits = self.blender.logits(descriptions[rows], fold)
            losses[rows] = self.task.column_losses(logits, self.hits[rows], sizes)
        return losses

    def beats(self, other: "Trial") -> bool:
        """Whether its mean gain in loss on the linked rows is more than the gain's standard error."""
        gains = (other.losses() - self.losses())[self.linked]
        return len(gains) > 1 and bool(gains.mean() > gains.std() / len(gains) ** 0.5)

    def trust(self) -> list[float]:
        """How much the loss rises when each source is silenced, as shares of all the rises."""
        silenced = (
            self.blender.without(source, self.descriptions) for source in range(len(self.blender.priors))
        )
        rises = (torch.stack([self.losses(each).mean() for each in silenced]) - self.losses().mean()).relu()
        return (rises / rises.sum().clamp_min(1e-12)).tolist()

    def summary(self, sources: list[Source], relations: list[str]) -> str:
        """`relations` are all that the dataset has."""
        shares: dict[str | None, list[str]] = {relation: [] for relation in (None, *relations)}
        for source, share in zip(sources, self.trust(), strict=True):
            shares[source.relation].append(f"{source.name} {share:.0%}")
        lines = [
            f"{relation or 'own text'}: {', '.join(parts) or 'none, because its links do not help'}"
            for relation, parts in shares.items()
        ]
        return "\n    ".join([f"  Trust in each source, from {len(self.folds):,} out-of-fold rows:", *lines])


def looks_random(links: csr_array, labels: csr_array) -> bool:
    """Whether linked rows share a label as often as chance would have it, with enough links to tell.

    Counted from both ends, the matches have a variance of at most twice their expected number.
    """
    rows = labels.sum(1) > 0
    links, labels = links[rows][:, rows].sign().astype(float), labels[rows]
    around = links @ labels
    matches, expected = (labels * around).sum(), (around.sum(0) ** 2).sum() / max(links.nnz, 1)
    return bool(expected > 200 and abs(matches - expected) < 3 * (2 * expected) ** 0.5)
