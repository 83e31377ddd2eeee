"""The CNNs and LSTMs against plain references, one unpadded text at a time."""

import logging

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

from lexigraph.core.storage.cache import Cache
from lexigraph.experiments.config import wiring
from lexigraph.models import sequence
from lexigraph.models.base import Sizes
from lexigraph.stages import Inputs
from toys import documents_of, fitted, settings_of, toy_corpus

TEXTS = ["a b c d e f g a b", "c", "g f e", "a b c d", "b b d e f g", "e a"]
ROWS = np.array([4, 0, 3, 1, 5, 2])


@pytest.fixture(autouse=True)
def small_pools(monkeypatch):
    monkeypatch.setattr(sequence, "ROWS_PER_POOL", 4)


def untrained(*options):
    """A network with random weights, its inputs, and its hidden rows for ROWS."""
    pipeline, documents = wiring.pipeline(settings_of(*options)), documents_of(TEXTS)
    features, graph = (
        stage and stage.fit(documents, Cache()) for stage in (pipeline.features, pipeline.graph)
    )
    inputs, network = Inputs(documents, features, graph), pipeline.learner.network
    torch.manual_seed(0)
    network.initialize(Sizes(classes=3, rows=len(TEXTS), features=9, nodes=7, length=9))
    return network.eval(), inputs, torch.cat(list(network.hidden_rows(inputs, ROWS)))


def unpadded(network, inputs):
    for row in ROWS:
        symbols = inputs.features.take(np.array([row]), inputs.features.lengths[row])
        yield network.embedding(torch.from_numpy(symbols))


def test_cnn_is_a_convolution_and_a_maximum():
    network, inputs, hidden = untrained("model=cnn_rand")
    for text, found in zip(unpadded(network, inputs), hidden, strict=True):
        signal = F.pad(text.mT, (5, 5))
        maps = [F.conv1d(signal, layer.weight[:, :, 0], layer.bias).relu() for layer in network.filters]
        torch.testing.assert_close(found, torch.cat([each.amax(2) for each in maps], 1)[0])


@pytest.mark.parametrize("pooling", ["last", "max"])
def test_bilstm_is_torchs(pooling):
    network, inputs, hidden = untrained("model=bilstm", "features=tokens", f"model.pooling={pooling}")
    forward, backward = (lstm.state_dict() for lstm in network.directions)
    reference = nn.LSTM(128, 128, batch_first=True, bidirectional=True)
    reference.load_state_dict(forward | {f"{name}_reverse": value for name, value in backward.items()})
    for text, found in zip(unpadded(network, inputs), hidden, strict=True):
        states, (last, _) = reference(text)
        torch.testing.assert_close(found, last.flatten() if pooling == "last" else states[0].amax(0))


def test_embeddings_start_from_the_vectors_at_one_scale(tmp_path):
    (tmp_path / "two.txt").write_text("a 30 40\nz 1 1\n")
    options = "model=bilstm features@features.vectors=vectors features.vectors.path=two.txt"
    pipeline, documents = wiring.pipeline(settings_of(*options.split())), documents_of(["a b", "c"])
    sequences, network = pipeline.features.fit(documents, Cache()), pipeline.learner.network
    network.initialize(
        Sizes(classes=2, rows=2, features=4, nodes=0, length=2, dimensions=sequences.dimensions)
    )
    network.prepare(Inputs(documents, sequences, None), train=np.array([0]))
    padding, pretrained, random, never_trained = network.embedding.weight.detach()
    torch.testing.assert_close(pretrained, torch.tensor([0.6, 0.8]) * 2**0.5 * network.embedding_scale)
    assert random.all()
    assert not padding.any()
    assert not never_trained.any()


def test_char_cnn_ignores_its_padding():
    network, inputs, hidden = untrained("model=char_cnn", "model.maps=16", "model.hidden=8")
    for row, found in zip(ROWS, hidden, strict=True):
        characters = inputs.features.take(np.array([row]), inputs.features.lengths[row])
        signal = F.one_hot(torch.from_numpy(characters), 9)[:, None, :, 1:].permute(0, 3, 1, 2).float()
        for layer, pooling in zip(network.convolutions, [3, 3, 1, 1, 1, 1], strict=True):
            signal = F.max_pool2d(layer(signal), (1, pooling), ceil_mode=True)
        torch.testing.assert_close(found, network.dense(signal.amax((2, 3)))[0], atol=1e-7, rtol=1e-5)


def test_graph_cnn_is_pygs_chebconv(tmp_path):
    from torch_geometric.nn import ChebConv

    from lexigraph.graphs.word_knn import word_weights

    vectors = np.random.default_rng(0).random((6, 3), np.float32)  # g has none, so it is isolated
    (tmp_path / "v.txt").write_text(
        "".join(f"{w} {x} {y} {z}\n" for w, (x, y, z) in zip("baecdf", vectors, strict=True))
    )
    network, inputs, hidden = untrained(
        "model=graph_cnn", "features@graph.vectors=vectors", "graph.vectors.path=v.txt", "graph.neighbours=2"
    )
    assert inputs.documents.tokens.commonest().words == list("baecdfg")
    weights = word_weights(vectors, 2).tocoo()
    reference = ChebConv(1, 32, K=5, bias=False)
    for layer, filters in zip(reference.lins, network.filters, strict=True):
        layer.weight.data = filters[:, None]
    signals = torch.from_numpy(inputs.graph.signals[ROWS].toarray())[:, :, None]
    edges = torch.from_numpy(np.array(weights.coords, np.int64))
    expected = reference(signals, edges, torch.from_numpy(weights.data), lambda_max=2.0)
    torch.testing.assert_close(hidden, expected.relu().flatten(1))


def test_graph_cnn_prints_its_caps_and_keeps_to_them(caplog):
    caplog.set_level(logging.INFO, "lexigraph")
    options = "model=graph_cnn graph.max_words=20 model.max_weights=1300 trainer.max_epochs=1"
    network = fitted(toy_corpus(), *options.split()).pipeline.learner.network
    assert network.narrow.weight.shape == (2, 20 * 32)
    assert [message for message in caplog.messages if message.startswith("Cap")] == [
        "Cap: the graph has the 20 commonest words (graph.max_words).",
        "Cap: the last layer has rank 2 (model.max_weights).",
    ]
