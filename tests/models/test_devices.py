"""Every model keeps its tensors on one device. torch's `meta` device stands in for a GPU.

A meta tensor has a shape and no values, so this checks placement alone. The tests named `cuda` check numbers.
"""

from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.fx.experimental import _config
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from lexigraph.experiments.config.compatibility import declarations
from lexigraph.models.hybrid import Hybrid
from lexigraph.testing.contract import new_rows
from lexigraph.training import fit, learner
from lexigraph.training.datamodule import RowsDataModule
from lexigraph.training.module import NetworkModule
from toys import fitted, tiny_encoder, toy_corpus

aten, META = torch.ops.aten, torch.device("meta")
INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
VARIANTS = [
    "model=stgcn features=tfidf optimizer.batch_size=4",
    "model=stgcn features=tfidf noise=gaussian noise.when=always",
    "model=sage optimizer.batch_size=4",
    "model=gnn model.conv=ChebConv model.norm=batch model.neighbours=2",
    "model=swem loss=hinge optimizer.monitor=error",
    "model=linear_svm optimizer.fewest_classes=2",
]


class LikeAGpu(TorchDispatchMode):
    """Rejects mixed devices as CUDA does. What is fetched from the device is made up, and counted."""

    fetches = 0

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        name, options = function.overloadpacket, options or {}
        tensors = [leaf for leaf in tree_leaves((arguments, options)) if isinstance(leaf, torch.Tensor)]
        if any(tensor.is_meta for tensor in tensors):
            if name is aten._local_scalar_dense:
                self.fetches += 1
                return torch.ones((), dtype=tensors[0].dtype).item()
            if name is aten._to_copy and options.get("device", META) != META:
                self.fetches += 1
                return torch.ones(tensors[0].shape, dtype=options.get("dtype") or tensors[0].dtype)
            if name in INDEXING and tensors[0].is_meta:  # the CPU may supply indices, and scalars
                tensors = [tensor for tensor in tensors if tensor.is_floating_point()]
            if name is not aten.copy_ and any(tensor.is_cpu and tensor.ndim for tensor in tensors):
                raise RuntimeError(f"{function} got tensors on two devices")
        return function(*arguments, **options)


@pytest.fixture
def steps(monkeypatch):
    """Moves the learners to `meta`, where a fit is one step and one validation. It lists their fetches."""
    mode, fetches = LikeAGpu(), []

    def one_step(network, loss, optimizer, inputs, supervision, runtime):
        assert network.device == META
        network.prepare(inputs, supervision.train)
        module = NetworkModule(network, loss, optimizer, supervision, runtime)
        data = RowsDataModule(network, inputs, supervision, optimizer.batch_size)
        data.trainer, before = SimpleNamespace(global_rank=0, world_size=1), mode.fetches
        module.training_step(next(iter(data.train_dataloader())), 0).backward()
        with torch.no_grad():
            module.eval().validation_step(next(iter(data.val_dataloader())), 0)
        fetches.append(mode.fetches - before)
        return 1

    monkeypatch.setattr(fit, "fit_network", one_step)
    monkeypatch.setattr(learner, "device_for", lambda _: META)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # `meta` has none
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda *_: False)
    with mode, _config.patch(meta_nonzero_assume_all_nonzero=True):  # PyG masks out self-loops
        yield fetches


def run(options, multi_label=False):
    """Trains, scores, predicts and saves."""
    pretrained = [f"model.name={tiny_encoder()}"] if options == "model=transformer" else []
    corpus = toy_corpus(60, multi_label)
    pipeline = fitted(corpus, "trainer.accelerator=cpu", *options.split(), *pretrained).pipeline
    assert pipeline.predict_proba(new_rows()).shape == (12, 3)
    if pipeline.learner.embedding_width():
        assert isinstance(pipeline.embeddings(pipeline.new_inputs(new_rows())), np.ndarray)
    pipeline.save(Path("saved"))


@pytest.mark.parametrize(
    "options", [f"model={name}" for name in declarations("model", "takes") if name != "auto"] + VARIANTS
)
@pytest.mark.slow
def test_a_model_stays_on_its_device_and_its_steps_wait_for_nothing(options, steps):
    run(options)
    assert bool(steps) == ("fewest_classes" not in options)  # the dual solver has no steps there
    if options != "model=transformer":  # transformers looks at the attention mask
        assert not any(steps)


def test_several_labels_stay_on_the_device(steps):
    run("model=hybrid_focal", multi_label=True)
    assert steps == [0, 0]


def test_a_tensor_left_on_the_cpu_is_found(steps, monkeypatch):
    monkeypatch.setattr(Hybrid, "_topics", lambda _, shares: torch.from_numpy(shares))
    with pytest.raises(RuntimeError, match="two devices"):
        run("model=hybrid")


def test_a_step_that_waits_for_the_device_is_found(steps, monkeypatch):
    merged = Hybrid._merged
    monkeypatch.setattr(Hybrid, "_merged", lambda *given: merged(*given) * given[1].sum().item())
    run("model=hybrid fallback=none")
    assert steps == [2]
