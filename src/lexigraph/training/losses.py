"""Training losses. The task decides between their softmax and sigmoid forms."""

from typing import ClassVar

import torch
from torch import Tensor

from lexigraph.core.task import Task
from lexigraph.ops.head import BlockLoss, by_autograd
from lexigraph.parts import NonNegative, Part


class Loss(Part):
    curvature: ClassVar[float] = 0  # the largest second derivative in one logit; 0 unless it is convex
    has_margins: ClassVar[bool] = False  # it is the squared hinge, whose dual can be solved a class at a time

    def on(self, task: Task) -> BlockLoss:
        raise NotImplementedError

    def best_constant(self, task: Task, shares: Tensor) -> Tensor:
        """The best logits without any evidence, given the share of rows that has each class."""
        return task.logits_of(shares)


class CrossEntropy(Loss, kind="loss/cross_entropy"):
    """-ln p, where p is the probability of the right answer."""

    curvature: ClassVar[float] = 0.25

    def on(self, task: Task) -> BlockLoss:
        return task.cross_entropy()


class Focal(Loss, kind="loss/focal"):
    """-(1 - p)^γ ln p (Lin et al. 2017), without class weights."""

    gamma: NonNegative

    def on(self, task: Task) -> BlockLoss:
        def focal(logits: Tensor, targets: Tensor) -> Tensor:
            log_right = task.log_likelihoods(logits, targets)
            # Below γ = 1 the power has no finite slope at 0.
            wrong = (-log_right.expm1()).clamp_min(1e-12)
            return -(wrong**self.gamma * log_right).sum()

        return by_autograd(focal)


class Hinge(Loss, kind="loss/hinge"):
    """max(0, 1 - y·z)² for each class against the rest, with y = ±1: the loss of scikit-learn's LinearSVC."""

    curvature: ClassVar[float] = 2
    has_margins: ClassVar[bool] = True

    def best_constant(self, task: Task, shares: Tensor) -> Tensor:
        return 2 * shares - 1

    def on(self, task: Task) -> BlockLoss:
        def hinge(logits: Tensor, targets: Tensor) -> Tensor:
            return torch.where(task.indicators(targets), 1 - logits, 1 + logits).relu().square().sum()

        return by_autograd(hinge)
