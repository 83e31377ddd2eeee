"""The blender: one small network that turns the sources' scores for a (row, class) pair into a logit.

It never knows which class it is looking at, so rare classes profit from what common ones teach it.
For a pair's standardised description x, logit = a·x + b + v·SiLU(U asinh(x) + c). `a` starts from the
sources' priors, and a penalty that fades with more rows holds the network to its start. Only a row's
likeliest classes under the priors are described; the others share one learned logit, which is also a
soft floor under the candidates'.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from lexigraph.auto.panel import Evidence
from lexigraph.auto.sources import Source
from lexigraph.core.scores import REST, Scores, column_sizes
from lexigraph.core.task import Task
from lexigraph.parts import Part, fitted

HIDDEN = 32
STEPS = 300
PAIRS_PER_STEP = 2048
PAIRS_PER_BLOCK = 8192  # whose hidden units stay in the processor's cache
RATE = 0.03
PENALTY = 1.5
SIZE_SPREAD = 0.3  # added to that of ln(size), so that equal classes do not make a small change look vast
EVEN_ODDS = 0.4  # the score at which a source makes a class as likely as not, to start with


@dataclass(frozen=True)
class Candidates:
    classes: Tensor  # rows × candidates
    descriptions: Tensor  # rows × candidates × columns

    def __getitem__(self, rows: Tensor) -> Self:
        return type(self)(self.classes[rows], self.descriptions[rows])

    @classmethod
    def joined(cls, blocks: list[Self]) -> Self:
        return cls(
            torch.cat([block.classes for block in blocks]),
            torch.cat([block.descriptions for block in blocks]),
        )


class Blender(Part, kind="auto/blender"):
    """It has a member for each fold, which never trains on that fold. New rows get the members' mean."""

    priors: list[float]  # it reads this many of a panel's sources, from the first
    relations: int
    candidates: int

    mean: np.ndarray = fitted()
    spread: np.ndarray = fitted()
    weights: dict[str, np.ndarray] = fitted()  # each has a first axis of members

    @classmethod
    def of(cls, sources: list[Source], candidates: int) -> Self:
        relations = {source.relation for source in sources} - {None}
        return cls(
            priors=[source.prior for source in sources], relations=len(relations), candidates=candidates
        )

    def describe(self, evidence: Evidence) -> Candidates:
        """Columns: the sources' scores, their best scores in the row, the class's size, the degrees."""
        places = None if self.relations else evidence.own_places
        scores = torch.stack([score[:, :places] for score in evidence.scores[: len(self.priors)]], 2)
        listed = evidence.classes[:, :places]
        # Size settles ties, such as those of a text with no known word.
        sizes = evidence.sizes[listed]
        guess = (scores @ torch.tensor(self.priors) + 1e-3 * sizes).masked_fill_(sizes == 0, -torch.inf)
        best = guess.topk(min(self.candidates, evidence.own_places)).indices  # as many in either blender
        classes = listed.gather(1, best)
        columns = [
            scores.take_along_dim(best[:, :, None], 1),
            scores.amax(1, keepdim=True),
            evidence.sizes[classes][:, :, None],
            evidence.degrees[:, None, : self.relations],
        ]
        return Candidates(classes, torch.cat([each.expand(*best.shape, -1) for each in columns], 2))

    def fit(self, candidates: Candidates, hits: Tensor, folds: Tensor, task: Task, seed: int) -> None:
        random = torch.Generator().manual_seed(seed)
        self.mean = candidates.descriptions.mean((0, 1)).numpy()
        self.spread = candidates.descriptions.std((0, 1)).numpy() + 1e-3
        self.spread[2 * len(self.priors)] += SIZE_SPREAD
        member_rows = [torch.nonzero(folds != fold)[:, 0] for fold in range(int(folds.max()) + 1)]
        start = self._start(len(member_rows), random)
        first = torch.cat([weight.flatten() for weight in start.values()])
        flat, mean, squares = first.clone().requires_grad_(), torch.zeros_like(first), torch.zeros_like(first)

        def named(flat: Tensor) -> dict[str, Tensor]:
            pieces = flat.split([weight.numel() for weight in start.values()])
            return {name: piece.view_as(start[name]) for name, piece in zip(start, pieces, strict=True)}

        x, squashed = self._inputs(candidates.descriptions)
        sizes = torch.from_numpy(column_sizes(x.shape[1], len(task.classes)))
        size = min(max(PAIRS_PER_STEP // max(x.shape[1], 8), 64), len(folds))
        for step in range(1, STEPS + 1):
            batch = torch.cat(
                [rows[torch.randint(len(rows), (size,), generator=random)] for rows in member_rows]
            )
            *inputs, right = (
                each.index_select(0, batch).unflatten(0, (-1, size)) for each in (x, squashed, hits)
            )
            loss = task.column_losses(_forward(named(flat), *inputs), right, sizes).sum() / size
            (gradient,) = torch.autograd.grad(loss, flat)
            with torch.no_grad():  # Adam. torch's own would import its compiler, which takes a second
                gradient += 2 * PENALTY / len(folds) * (flat - first)
                mean.lerp_(gradient, 0.1)
                squares.lerp_(gradient.square(), 0.001)
                rate = RATE * (1 - (step - 1) / STEPS) / (1 - 0.9**step)
                flat -= rate * mean / ((squares / (1 - 0.999**step)).sqrt() + 1e-8)
        self.weights = {name: weight.numpy().copy() for name, weight in named(flat.detach()).items()}

    def logits(self, descriptions: Tensor, member: int | None = None) -> Tensor:
        """Rows × (candidates + 1). The last is the logit of each class that is no candidate."""
        members = slice(None) if member is None else slice(member, member + 1)
        weights = {name: torch.from_numpy(weight[members]) for name, weight in self.weights.items()}
        blocks = descriptions.split(max(PAIRS_PER_BLOCK // descriptions.shape[1], 1))
        return torch.cat([_forward(weights, *self._inputs(block[None])).mean(0) for block in blocks])

    def scores(self, evidence: Evidence, member: int | None) -> Scores:
        candidates, total = self.describe(evidence), len(evidence.sizes)
        logits = self.logits(candidates.descriptions, member)
        scores = Scores(logits.numpy(), F.pad(candidates.classes, (0, 1), value=REST).int().numpy(), total)
        return Scores.of(scores.dense()) if scores.listed == total else scores

    def without(self, source: int, descriptions: Tensor) -> Tensor:
        """The descriptions as if this source said the same about everything."""
        columns, descriptions = [source, len(self.priors) + source], descriptions.clone()
        descriptions[..., columns] = torch.from_numpy(self.mean[columns])
        return descriptions

    def _start(self, members: int, random: torch.Generator) -> dict[str, Tensor]:
        columns = len(self.mean)
        priors = F.pad(torch.tensor(self.priors), (0, columns - len(self.priors)))
        bias = -EVEN_ODDS * sum(self.priors)
        return {
            "linear": (priors * torch.from_numpy(self.spread))[:, None].repeat(members, 1, 1),
            "bias": torch.full((members, 1, 1), bias + float(priors @ torch.from_numpy(self.mean))),
            "inner": torch.randn(members, columns, HIDDEN, generator=random) / columns**0.5,
            "inner_bias": torch.zeros(members, 1, HIDDEN),
            "outer": torch.zeros(members, HIDDEN, 1),
            "others": torch.full((members, 1, 1), bias - 2),
        }

    def _inputs(self, descriptions: Tensor) -> tuple[Tensor, Tensor]:
        """x and asinh(x)."""
        x = (descriptions - torch.from_numpy(self.mean)) / torch.from_numpy(self.spread)
        return x, (x.abs() + (x * x + 1).sqrt()).log().copysign(x)  # torch's own asinh is not vectorised


def _forward(weights: dict[str, Tensor], x: Tensor, squashed: Tensor) -> Tensor:
    """Members × rows × (candidates + 1). The inputs have a first axis of members, or of one for all."""
    hidden = F.silu(squashed.flatten(1, 2) @ weights["inner"] + weights["inner_bias"])
    logits = x.flatten(1, 2) @ weights["linear"] + weights["bias"] + hidden @ weights["outer"]
    logits = logits.logaddexp(weights["others"]).view(len(logits), *x.shape[1:3])
    return torch.cat([logits, weights["others"].expand(-1, logits.shape[1], 1)], 2)
