"""`model=gnn` against PyG's own layers on the whole graph."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch_geometric.nn as pyg
from scipy.sparse import csr_array

from lexigraph.core.errors import UserError
from lexigraph.experiments.tracking.requirements import requirements
from lexigraph.graphs.base import RowGraph, normalized
from lexigraph.models import gnn
from lexigraph.models.convolutions import Convolution, convolutions
from lexigraph.models.subgraphs import Sampler, sampled
from lexigraph.pipeline import Pipeline
from lexigraph.stages import Inputs
from toys import documents_of, fitted, settings_of, toy_corpus

ROWS, NEW = 80, 5
SETTINGS = {
    "conv": "GCNConv", "arguments": {}, "layers": 2, "hidden": 8, "heads": 1, "norm": "none",
    "residual": True, "dropout": 0.0, "neighbours": None,
}  # fmt: skip
WEIGHTED = ["GCNConv", "GraphConv", "APPNP", "SGConv", "TAGConv", "GCN2Conv", "MixHopConv"]
UNWEIGHTED = ["SAGEConv", "GATConv", "GATv2Conv", "GINConv", "TransformerConv", "EGConv", "PNAConv"]


def random_links(rows, seed, share=0.03):
    random = np.random.default_rng(seed)
    return (random.random((rows, ROWS)) < share) * random.uniform(0.5, 3, (rows, ROWS)).astype(np.float32)


LINKS = np.triu(random_links(ROWS, 0), 1) + np.triu(random_links(ROWS, 0), 1).T
NEW_LINKS = random_links(NEW, 1, 0.1) * (np.arange(NEW) > 0)[:, None]
FEATURES = np.random.default_rng(2).normal(size=(ROWS + NEW, 6)).astype(np.float32)
INPUTS = Inputs(documents_of(["a"] * ROWS), FEATURES[:ROWS], normalized(csr_array(LINKS)))


def new_inputs(rows):
    graph = SimpleNamespace(reach=lambda _: csr_array(NEW_LINKS[rows]), _scales=INPUTS.graph.degrees**-0.5)
    return Inputs(documents_of(["a"] * len(rows)), FEATURES[ROWS:][rows], RowGraph.attach(graph, None))


def network(**settings):
    torch.manual_seed(0)
    made = gnn.Gnn(**SETTINGS | settings)
    made.initialize(made.measure(INPUTS, 3))
    return made.eval()


def by_pyg(model, links):
    """The plain script: every layer on every node. `links` is targets × sources."""
    targets, sources = links.nonzero()
    edges = {"edge_index": torch.from_numpy(np.stack([sources, targets]))}
    if model.conv not in UNWEIGHTED:
        edges["edge_weight"] = torch.from_numpy(links[targets, sources])
    x = first = (torch.from_numpy(FEATURES[: len(links)]) @ model.weight + model.bias).relu()
    for conv, norm in zip(model.convs, model.norms, strict=True):
        assert type(conv) is getattr(pyg, model.conv)
        x = norm(conv(x, *[first] * (model.conv == "GCN2Conv"), **edges)).relu() + x * model.residual
    return x


def close(found, expected):
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "settings",
    [
        *({"conv": name} for name in [*WEIGHTED, *UNWEIGHTED, "ChebConv"]),
        {"conv": "GATConv", "heads": 2, "layers": 3, "norm": "layer", "residual": False},
        {"conv": "SAGEConv", "arguments": {"aggr": "max"}, "norm": "batch"},
    ],
    ids=lambda settings: "-".join(map(str, settings.values())),
)
def test_a_batch_its_gradients_and_scoring_in_blocks_equal_the_whole_graph(settings, monkeypatch):
    monkeypatch.setattr(gnn, "MESSAGES_PER_BLOCK", 200)
    model, rows = network(**settings), np.array([41, 3, 17])
    found, expected = model(model.batcher(INPUTS)(rows)), by_pyg(model, LINKS)
    close(found, expected[rows])
    close(*(torch.autograd.grad(each.square().sum(), model.weight) for each in (found, expected[rows])))
    with torch.no_grad():
        close(next(model.hidden_rows(INPUTS, np.arange(ROWS))), expected)


@pytest.mark.parametrize("conv", WEIGHTED + UNWEIGHTED)
@torch.no_grad()
def test_new_rows_are_nodes_that_only_receive(conv):
    model = network(conv=conv)
    found = next(model.new_hidden_rows(new_inputs(np.arange(NEW)), model.remember(INPUTS)))
    close(found, by_pyg(model, np.pad(np.vstack([LINKS, NEW_LINKS]), ((0, 0), (0, NEW))))[ROWS:])


@torch.no_grad()
def test_chebyshev_gives_a_new_row_its_degree_though_it_sends_nothing():
    model = network(conv="ChebConv", arguments={"K": 2}, layers=1, residual=False)
    x, conv = (torch.from_numpy(FEATURES) @ model.weight + model.bias).relu(), model.convs[0]
    degrees = np.outer(NEW_LINKS.sum(1), LINKS.sum(1))
    spread = torch.from_numpy(NEW_LINKS / np.sqrt(np.where(degrees, degrees, np.inf))) @ x[:ROWS]
    found = next(model.new_hidden_rows(new_inputs(np.arange(NEW)), model.remember(INPUTS)))
    close(found, (conv.lins[0](x[ROWS:]) - conv.lins[1](spread) + conv.bias).relu())


@pytest.mark.parametrize("conv", ["GCNConv", "GATConv", "APPNP", "ChebConv"])
@torch.no_grad()
def test_with_sampling_a_new_row_depends_on_no_other_and_on_no_seed(conv):
    model = network(conv=conv, neighbours=2)
    memory = model.remember(INPUTS)
    alone = [next(model.new_hidden_rows(new_inputs(np.array([row])), memory)) for row in range(NEW)]
    close(torch.cat(alone), next(model.new_hidden_rows(new_inputs(np.arange(NEW)), memory)))


def test_training_samples_afresh_and_validation_as_scoring_does():
    model, rows = network(neighbours=2), np.arange(20)
    batch = model.batcher(INPUTS)(rows)
    close(model(batch), next(model.hidden_rows(INPUTS, rows)))
    assert not torch.allclose(model.train()(batch), model(batch))


def test_a_layer_with_its_own_batch_norm_trains_on_a_batch_of_one():
    model = network(conv="GENConv").train()
    assert model(model.batcher(INPUTS)(np.array([3]))).isfinite().all()
    assert all(module.training for module in model.modules())


def test_a_sample_is_even_has_no_repeats_and_keeps_the_weight():
    torch.manual_seed(0)
    graph = csr_array(np.array([[1, 2, 3, 4, 5, 6, 7], [0, 9, 0, 0, 0, 0, 0], [0] * 7], np.float32))
    picks = sampled(graph, np.array([0] * 3000 + [1, 2]), 3, True).toarray()
    assert (picks > 0).sum(1).tolist() == [3] * 3000 + [1, 0]
    np.testing.assert_allclose(picks.sum(1), [28] * 3000 + [9, 0], rtol=1e-5)
    np.testing.assert_allclose((picks[:3000] > 0).mean(0), 3 / 7, atol=0.03)


def test_sampling_bounds_a_neighbourhood():
    clique = csr_array(1 - np.eye(500, dtype=np.float32))
    graph = Sampler(clique, clique.sum(1), 3, torch.device("cpu")).around(np.array([7]), 2, True)
    assert graph.edge_index.shape == (2, 3 + 9)


@pytest.mark.slow
def test_every_convolution_works_or_is_refused_with_a_reason():
    working = set()
    for name in convolutions():
        try:
            Convolution(name, 8, 1, {})
            working.add(name)
        except UserError as error:
            assert f"{name} cannot work here: " in str(error)  # noqa: PT017
    assert len(working) >= 40
    assert not working & {"HGTConv", "PointNetConv", "DynamicEdgeConv", "HypergraphConv"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"conv": "gatv2"}, "such as GATv2Conv"),
        ({"conv": "Linear"}, "not a convolution"),
        ({"conv": "MessagePassing"}, "not a convolution"),
        ({"heads": 2}, "GCNConv has no heads"),
        ({"conv": "GATConv", "heads": 3}, "a multiple of model.heads"),
        ({"arguments": {"cached": True}}, "each batch has a graph of its own"),
        ({"arguments": {"imporved": True}}, "GCNConv has: .*improved"),
        ({"arguments": {"aggr": "nothing"}}, "PyG says .*nothing"),
        ({"conv": "APPNP", "arguments": {"K": 10**9}}, "K=1000000000 is too large"),
        ({"conv": "MixHopConv", "arguments": {"powers": [0, 10**9]}}, "too large"),
        ({"arguments": {"aggr": "lstm", "aggr_kwargs": {"num_layers": 10**9}}}, "too large"),
        ({"conv": "ChebConv", "arguments": {"normalization": "rw"}}, "largest weight in each batch"),
        ({"conv": "SAGEConv", "arguments": {"aggr": "lstm"}}, "reads the other rows"),
        ({"conv": "SAGEConv", "arguments": {"aggr": "median"}}, "fails on a row without links"),
        ({"conv": "APPNP", "arguments": {"dropout": 2}}, "between 0 and 1"),
        ({"conv": "PointNetConv"}, "it needs pos"),
    ],
)
def test_a_setting_that_cannot_be_obeyed_is_refused(settings, message):
    with pytest.raises(UserError, match=message):
        network(**settings)


def test_an_argument_typed_without_a_plus_gets_that_advice():
    with pytest.raises(UserError, match=r"add it with \+model.arguments.aggr="):
        settings_of("model=gnn", "model.arguments.aggr=max")


def test_a_saved_model_declares_pyg_and_can_name_only_its_convolutions(tmp_path):
    options = ["model.conv=APPNP", "+model.arguments.K=2", "features=tfidf", "trainer.max_epochs=2"]
    pipeline = fitted(toy_corpus(60), "model=gnn", "fallback=none", *options).pipeline
    assert pickle.loads(pickle.dumps(pipeline)).learner.network.convs[0].K == 2
    pipeline.save(folder := tmp_path / "model")
    assert any(line.startswith("torch-geometric==") for line in requirements(folder))
    pipeline.learner.network.conv = "collections.Counter"
    pipeline.save(folder)
    with pytest.raises(UserError, match="not a convolution"):
        Pipeline.load(folder)
