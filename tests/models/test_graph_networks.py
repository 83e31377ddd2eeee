"""The fast graph networks against PyG's layers and plain dense algebra."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy.sparse import csr_array, random_array
from torch_geometric.nn import GCNConv, SAGEConv

from lexigraph.core.storage.cache import Cache
from lexigraph.corpus import Relation
from lexigraph.graphs.base import normalized
from lexigraph.graphs.links import Links
from lexigraph.models.base import Sizes
from lexigraph.models.gcn import Gcn
from lexigraph.models.hybrid import Hybrid
from lexigraph.models.sage import Sage
from lexigraph.models.sgc import Sgc
from lexigraph.ops.head import head_loss, softmax_cross_entropy
from lexigraph.stages import Inputs
from toys import documents_of, fitted, toy_corpus

NODES, CLASSES = 60, 4


def weighted_graph():
    """The last five nodes are isolated."""
    random = np.random.default_rng(0)
    source, target = random.integers(NODES - 5, size=(2, 150))
    weight = random.uniform(0.2, 5, 150).astype(np.float32)
    return Relation.of_links(list(map(str, range(NODES))), source, target, weight).matrix


def features_of(layout):
    sparse = random_array((NODES, 9), density=0.5, dtype=np.float32, rng=1).tocsr()
    return {"dense": sparse.toarray(), "sparse": sparse, "identity": None}[layout]


def built(network, features, device, rows=NODES):
    torch.manual_seed(0)
    width = 0 if features is None else features.shape[1]
    network.initialize(Sizes(classes=CLASSES, rows=rows, features=width, nodes=NODES))
    return network.to(device)


def edges(device):
    pairs = weighted_graph().tocoo()
    return torch.tensor(np.stack(pairs.coords), device=device).long(), torch.tensor(pairs.data, device=device)


def dense(features, device):
    return torch.tensor(
        np.eye(NODES) if features is None else csr_array(features).toarray(), device=device
    ).float()


@pytest.mark.parametrize("rows", [np.arange(5, NODES), np.array([59, 3, 17])], ids=["full", "neighbourhood"])
@pytest.mark.parametrize("layout", ["dense", "sparse", "identity"])
def test_gcn_has_the_logits_and_gradients_of_two_gcnconv_layers(layout, rows, device):
    features = features_of(layout)
    ours, x = built(Gcn(hidden=8, dropout=0), features, device), dense(features, device)
    first, second = GCNConv(x.shape[1], 8, bias=False).to(device), GCNConv(8, CLASSES, bias=False).to(device)
    first.lin.weight.data, second.lin.weight.data = ours.weight.data.T, ours.head.weight.data
    targets = torch.randint(CLASSES, (len(rows),), device=device)

    expected = second(first(x, *edges(device)).relu(), *edges(device))[rows]
    F.cross_entropy(expected, targets).backward()
    hidden = ours(ours.batcher(Inputs(None, features, normalized(weighted_graph())))(rows))
    head_loss(hidden, ours.head, targets, softmax_cross_entropy).backward()

    torch.testing.assert_close(ours.head(hidden), expected)
    torch.testing.assert_close(ours.weight.grad, first.lin.weight.grad.T)
    torch.testing.assert_close(ours.head.weight.grad, second.lin.weight.grad)


@pytest.mark.parametrize("rows", [np.arange(5, NODES), np.array([59, 3, 17])], ids=["full", "neighbourhood"])
def test_sage_has_the_logits_of_two_sageconv_layers(rows, device):
    features = features_of("dense")
    ours = built(Sage(hidden=8, dropout=0), features, device)
    first, second = SAGEConv(9, 8).to(device), SAGEConv(8, CLASSES).to(device)
    first.lin_r.weight.data, first.lin_l.weight.data, first.lin_l.bias = (
        ours.own.data.T,
        ours.near.data.T,
        ours.bias,
    )
    second.lin_r.weight.data, second.lin_l.weight.data = ours.head.weight.data.chunk(2, 1)
    second.lin_l.bias = ours.head.bias
    expected = second(first(dense(features, device), edges(device)[0]).relu(), edges(device)[0])[rows]
    hidden = ours(ours.batcher(Inputs(None, features, normalized(weighted_graph())))(rows))
    torch.testing.assert_close(ours.head(hidden), expected)


@pytest.mark.parametrize(("max_weights", "columns"), [(10**6, slice(None)), (40, slice(30, 40))])
def test_sgc_is_a_linear_layer_on_the_scaled_square(max_weights, columns, device):
    inputs, train = Inputs(None, None, normalized(weighted_graph())), np.arange(20)
    ours = built(Sgc(max_weights=max_weights), None, device, rows=30)
    ours.prepare(inputs, train)
    torch.nn.init.normal_(ours.weight)
    squared = np.linalg.matrix_power(inputs.graph.matrix.toarray().astype(float), 2)[:30, columns]
    low, spread = squared[train].min(0), np.ptp(squared[train], axis=0)
    expected = ((squared - low)[:, spread > 0] / spread[spread > 0]) @ ours.weight.detach().cpu().numpy()[
        spread > 0
    ]
    logits = ours(ours.batcher(inputs)(np.arange(30))).detach().cpu()
    np.testing.assert_allclose(logits, expected, rtol=1e-3, atol=1e-4)


def test_the_hybrids_head_worked_by_hand():
    hybrid = Hybrid(max_weights=100, depth=1, dropout=0, head_scale=0.5, topic_scale=2, max_scores=2)
    hybrid.initialize(Sizes(classes=2, rows=1, features=1, nodes=2))
    hybrid.condense.data = torch.tensor([[1.0, 0], [0, 1], [1, -1]])
    hybrid.layers.data = torch.tensor([[[0.0, 2], [2, 0]]])
    # Condensed: (2, -2) + (1, -1) + (2, -2) = (5, -5). The layer then adds (0, 5).
    assert hybrid._merged(torch.tensor([[2.0, -2]]), torch.tensor([[1.0]])).tolist() == [[5, 0]]


def test_past_its_cap_the_hybrid_only_adds_the_topics():
    hybrid = Hybrid(max_weights=100, depth=1, dropout=0, head_scale=0.5, topic_scale=2, max_scores=1)
    hybrid.initialize(Sizes(classes=2, rows=1, features=1, nodes=2))
    hybrid.condense.data[:] = torch.tensor([[1.0, -1]])
    assert hybrid._merged(torch.tensor([[2.0, -2]]), torch.tensor([[1.0]])).tolist() == [[4, -4]]


def test_a_new_row_hears_from_frozen_stored_rows():
    """Stored: 0 - 1. The new row links to 0 with weight 3, and to an id that is not stored."""
    ids = ["0", "1"]
    graph = Links()
    stored = documents_of("ab", links={"links": Relation.of_links(ids, np.array([0]), np.array([1]))})
    inputs = Inputs(stored, np.array([[2], [4]], np.float32), graph.fit(stored, Cache()))
    network = Gcn(hidden=1, dropout=0)
    network.initialize(Sizes(classes=2, rows=2, features=1, nodes=2))
    network.weight.data.fill_(1)
    link = Relation(matrix=csr_array(np.array([[7, 3]], np.float32)), targets=["elsewhere", "0"])
    new = documents_of("c", links={"links": link})

    (hidden,) = network.new_hidden_rows(
        Inputs(new, np.array([[8]], np.float32), graph.attach(new)), network.remember(inputs)
    )

    edge, own, stored_hidden = 3 / np.sqrt(4 * 2), 1 / 4, (2 + 4) / 2
    assert hidden.item() == pytest.approx(edge * stored_hidden + own * (edge * 2 + own * 8))
    assert graph.usable_pairs(new.corpus) == 1


def test_the_hybrid_scales_long_feature_rows_down_and_leaves_shares_alone():
    network = fitted(toy_corpus(60), "model=hybrid", "model.longest_row=2").pipeline.learner.main.network
    rows = network._topics(np.array([[0.25, 0.75], [30, -40]], np.float32))
    np.testing.assert_allclose(rows.cpu(), [[0.25, 0.75], [1.2, -1.6]], rtol=1e-5)
