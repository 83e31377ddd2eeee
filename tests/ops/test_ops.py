import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy.sparse import random_array

from lexigraph.core.task import MultiLabel, SingleLabel
from lexigraph.ops import head, matrices
from lexigraph.ops.dropout import relu_dropout
from lexigraph.ops.matrices import Sparse
from lexigraph.ops.precision import fast_bfloat16
from lexigraph.training.losses import CrossEntropy, Focal, Hinge
from lexigraph.training.trainer import restoring_torch_flags

CLASSES = list("abcde")
SINGLE, MULTI = SingleLabel(classes=CLASSES), MultiLabel(classes=CLASSES, separator="|")


@pytest.mark.parametrize("banded", [False, True])
def test_sparse_product_and_its_gradient_equal_the_dense_ones(banded, device, monkeypatch):
    if banded:
        monkeypatch.setattr(matrices, "LONG_ROW", 0)
        monkeypatch.setattr(matrices, "MANY_ENTRIES", 0)
    matrix = random_array((30, 20), density=0.1, dtype=np.float32, rng=0).tocsr()
    x, upstream = torch.randn(20, 7, device=device, requires_grad=True), torch.randn(30, 7, device=device)
    dense, product = torch.from_numpy(matrix.toarray()).to(device), Sparse(matrix, device) @ x
    torch.testing.assert_close(product, dense @ x)
    torch.testing.assert_close(torch.autograd.grad(product, x, upstream)[0], dense.T @ upstream)


def test_the_sparse_product_repeats_when_torch_is_asked_to(device):
    matrix = Sparse(random_array((300, 5000), density=0.2, dtype=np.float32, rng=0).tocsr(), device)
    x = torch.randn(5000, 64, device=device)
    usual = matrix @ x
    with restoring_torch_flags():
        torch.set_deterministic_debug_mode("warn")
        first, *others = (matrix @ x for _ in range(5))
    assert all(torch.equal(first, other) for other in others)
    torch.testing.assert_close(first, usual, atol=1e-3, rtol=1e-4)


def binary(logits, targets):
    return F.binary_cross_entropy_with_logits(logits, targets.float(), reduction="none")


def focal(losses):
    return ((1 - (-losses).exp()) ** 2 * losses).sum()


@pytest.mark.parametrize(
    ("loss", "task", "reference"),
    [
        (CrossEntropy(), SINGLE, lambda z, y: F.cross_entropy(z, y, reduction="sum")),
        (Focal(gamma=0), SINGLE, lambda z, y: F.cross_entropy(z, y, reduction="sum")),
        (Focal(gamma=2), SINGLE, lambda z, y: focal(F.cross_entropy(z, y, reduction="none"))),
        (Hinge(), SINGLE, lambda z, y: (1 - (2 * F.one_hot(y, 5) - 1) * z).relu().square().sum()),
        (CrossEntropy(), MULTI, lambda z, y: binary(z, y).sum()),
        (Focal(gamma=2), MULTI, lambda z, y: focal(binary(z, y))),
    ],
)
def test_the_fused_head_equals_a_plain_layer_and_loss(loss, task, reference, device, monkeypatch):
    monkeypatch.setattr(head, "CPU_BLOCK", 40)  # several blocks, the last one short
    torch.manual_seed(0)
    hidden, layer = torch.randn(30, 6, device=device, requires_grad=True), torch.nn.Linear(6, 5).to(device)
    targets = (torch.randint(5, (30,)) if task is SINGLE else torch.rand(30, 5) < 0.3).to(device)
    ours, theirs = (
        head.head_loss(hidden, layer, targets, loss.on(task)),
        reference(layer(hidden), targets) / 30,
    )
    weights = [hidden, *layer.parameters()]
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        torch.autograd.grad(3 * ours, weights), torch.autograd.grad(3 * theirs, weights)
    )


def test_cross_entropy_counts_a_hopeless_row_in_full():
    loss = head.head_loss(torch.tensor([[0.0, 500.0]]), None, torch.tensor([0]), head.softmax_cross_entropy)
    assert loss.item() > 80


def test_dropout_keeps_its_share_scales_it_up_and_follows_the_seed():
    x = torch.randn(400, 250, requires_grad=True)
    torch.manual_seed(1)
    dropped = relu_dropout(x * 1, 0.2, training=True)
    kept = dropped > 0
    assert (kept.sum() / (x > 0).sum()).item() == pytest.approx(0.8, abs=0.01)
    torch.testing.assert_close(dropped, x.relu() * kept / 0.8)
    torch.testing.assert_close(torch.autograd.grad(dropped.sum(), x)[0], kept / 0.8)
    torch.manual_seed(1)
    assert torch.equal(relu_dropout(x * 1, 0.2, training=True), dropped)
    assert torch.equal(relu_dropout(x * 1, 0.2, training=False), x.relu())


def test_bfloat16_is_not_picked_on_a_cpu_that_would_emulate_it(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: False)
    assert not fast_bfloat16(torch.device("cpu"))
