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
from lexigraph.core.task import Task
from lexigraph.parts import Part, fitted

HIDDEN = 32
STEPS = 300
ROWS_PER_STEP = 256
RATE = 0.03
PENALTY = 1.5
EVEN_ODDS = 0.4  # the score at which a source makes a class as likely as not, to start with


@dataclass(frozen=True)
class Candidates:
    classes: Tensor  # rows × candidates
    descriptions: Tensor  # rows × candidates × columns

    def __getitem__(self, rows: Tensor | None) -> Self:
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

    def pairs(self, evidence: Evidence) -> Candidates:
        """Columns: the sources' scores, their best scores in the row, the class's size, the degrees."""
        scores = evidence.scores[: len(self.priors)]
        guess = sum(prior * score for prior, score in zip(self.priors, scores, strict=True) if prior)
        # Size settles ties, such as those of a text with no known word.
        classes = (guess + 1e-3 * evidence.sizes).topk(min(self.candidates, len(evidence.sizes))).indices
        columns = [
            *(score.gather(1, classes) for score in scores),
            *(score.amax(1, keepdim=True) for score in scores),
            evidence.sizes[classes],
            *evidence.degrees.T[: self.relations, :, None],
        ]
        return Candidates(classes, torch.stack(torch.broadcast_tensors(*columns), 2))

    def fit(self, pairs: Candidates, targets: Tensor, folds: Tensor, task: Task, seed: int) -> None:
        random = torch.Generator().manual_seed(seed)
        self.mean = pairs.descriptions.mean((0, 1)).numpy()
        self.spread = pairs.descriptions.std((0, 1)).numpy() + 1e-3
        member_rows = [torch.nonzero(folds != fold)[:, 0] for fold in range(int(folds.max()) + 1)]
        start = self._start(len(member_rows), random)
        weights = {name: weight.clone().requires_grad_() for name, weight in start.items()}
        optimizer = torch.optim.Adam(weights.values(), fused=True)
        size = min(ROWS_PER_STEP, len(folds))
        for step in range(STEPS):
            draws = [rows[torch.randint(len(rows), (size,), generator=random)] for rows in member_rows]
            batch = torch.stack(draws)
            logits = self._forward(weights, pairs[batch], len(task.classes))
            loss = -task.log_likelihoods(logits.flatten(0, 1), targets[batch.flatten()]).sum() / size
            drift = sum((weights[name] - start[name]).square().sum() for name in start)
            optimizer.zero_grad()
            (loss + PENALTY * drift / len(folds)).backward()
            optimizer.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
            optimizer.step()
        self.weights = {name: weight.detach().numpy() for name, weight in weights.items()}

    def logits(self, pairs: Candidates, classes: int, member: int | None = None) -> Tensor:
        """Rows × classes."""
        members = slice(None) if member is None else slice(member, member + 1)
        weights = {name: torch.from_numpy(weight[members]) for name, weight in self.weights.items()}
        return self._forward(weights, pairs[None], classes).mean(0)

    def without(self, source: int, pairs: Candidates) -> Candidates:
        """The pairs as if this source said the same about everything."""
        columns, descriptions = [source, len(self.priors) + source], pairs.descriptions.clone()
        descriptions[..., columns] = torch.from_numpy(self.mean[columns])
        return Candidates(pairs.classes, descriptions)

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

    def _forward(self, weights: dict[str, Tensor], pairs: Candidates, classes: int) -> Tensor:
        """Members × rows × classes. The pairs have a first axis of members, or of one for all."""
        x = ((pairs.descriptions - torch.from_numpy(self.mean)) / torch.from_numpy(self.spread)).flatten(1, 2)
        squashed = (x.abs() + (x * x + 1).sqrt()).log().copysign(x)  # torch's own asinh is not vectorised
        hidden = F.silu(squashed @ weights["inner"] + weights["inner_bias"])
        logits = x @ weights["linear"] + weights["bias"] + hidden @ weights["outer"]
        logits = logits.logaddexp(weights["others"]).view(len(logits), *pairs.classes.shape[1:])
        others = weights["others"].expand(-1, logits.shape[1], classes)
        return others.scatter(2, pairs.classes.expand_as(logits), logits)
