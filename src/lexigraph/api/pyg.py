"""A run's features, graph and split, handed to PyTorch Geometric."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
import torch
from scipy.sparse import csr_array

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.core.task import task_for
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.compose import compose_settings
from lexigraph.experiments.config.settings import Settings
from lexigraph.experiments.evaluation import with_sound_columns
from lexigraph.experiments.splits import NAMES, split_corpus
from lexigraph.stages import Matrix

if TYPE_CHECKING:
    from torch_geometric.data import Data

LARGEST_DENSE = 2**28  # numbers, which take 1 GiB
# ST-GCN's features and graph, without its limits on which others may replace them.
_WITHOUT_A_MODEL = ("model=stgcn", "fallback=none", "model.takes=[{}]")


def to_pyg(*overrides: str) -> "Data":
    """Give the features, graph, labels and split that `lexigraph run` would train on.

    Parameters
    ----------
    *overrides : str
        As on the command line, such as ``"dataset=table"`` or ``"graph=knn"``. The features and graph are
        those of `model`, if one is named, and else ``features=fasttext graph=side``. Nothing is cached
        without a `cache_dir`.

    Returns
    -------
    torch_geometric.data.Data
        Node i is row i of the dataset. Any word nodes follow, with zero features, no label and no mask.

        - ``x``: nodes × features. Sparse features are made dense up to 1 GiB, and are CSR beyond.
        - ``edge_index``, ``edge_weight``: each link both ways, not normalised, without self-loops.
        - ``y``: places in ``classes``, and -1 without a label. With several labels a row, nodes × classes
          of 0.0 and 1.0. It includes the test labels.
        - ``train_mask``, ``val_mask``, ``test_mask``: the run's split. Unlabelled rows are in none.
        - ``ids``, ``classes``: the names of the rows and of the classes.

    Examples
    --------
    >>> import lexigraph
    >>> data = lexigraph.to_pyg("dataset=demo", "dataset.rows=500", "features.dimensions=16")
    >>> data.x.shape
    torch.Size([500, 16])
    >>> data.is_undirected()
    True
    """
    from torch_geometric.data import Data

    settings = _settings(overrides)
    dataset, pipeline = wiring.dataset(settings), wiring.pipeline(settings)
    if (noise := wiring.noise(settings)) and noise.when != "always":
        raise UserError("to_pyg gives one graph, for training and scoring. Add noise.when=always.")
    dataset.files()
    corpus = dataset.read()
    for note in corpus.notes:
        log.warning("%s", note)
    split = split_corpus(corpus, settings.split.shares, settings.seed)
    pipeline.columns = dataset.columns()
    corpus = with_sound_columns(corpus, split, pipeline, settings.seed)
    rows = split.rows("train"), split.rows("val")
    inputs, _ = pipeline.prepare(corpus, *rows, wiring.runtime(settings), noise and noise.at(noise.level))

    graph = inputs.graph.weights() if inputs.graph else csr_array((len(corpus),) * 2, dtype=np.float32)
    links, nodes = graph.sorted_indices().tocoo(), graph.shape[0]
    words, labels = nodes - len(corpus), corpus.labels or []
    task = task_for(labels, corpus.label_separator)  # the pipeline's lacks a class that only tests have
    targets = torch.from_numpy(task.encode(labels + [""] * words))
    return Data(
        x=None if inputs.features is None else _tensor(inputs.features, nodes),
        edge_index=torch.from_numpy(np.stack([links.row, links.col])).long(),
        edge_weight=torch.from_numpy(links.data),
        y=targets if task.exclusive else targets.float(),
        **{f"{name}_mask": torch.from_numpy(np.pad(split.names == name, (0, words))) for name in NAMES},
        ids=corpus.ids,
        classes=task.classes,
        num_nodes=nodes,
    )


def _settings(overrides: tuple[str, ...]) -> Settings:
    if not all(isinstance(item, str) for item in overrides):
        raise UserError('Give each setting as a text of its own: to_pyg("dataset=demo", "graph=knn").')
    named = any(item.startswith("model=") for item in overrides)
    settings = compose_settings(["cache_dir=null", *(() if named else _WITHOUT_A_MODEL), *overrides])
    if settings.features["gives"] not in ("dense", "sparse", "none"):
        raise UserError(
            f"features={settings.choices['features']} gives no vector for a row, and to_pyg needs one. "
            "Choose features=fasttext or tfidf."
        )
    if settings.graph["gives"] not in ("side", "similar", "words", "none"):
        raise UserError(
            f"graph={settings.choices['graph']} is not one graph with a node for each row, and to_pyg needs "
            "that. Choose graph=links, interactions, knn or word_document."
        )
    if settings.inductive or settings.refit:
        raise UserError("to_pyg gives every row, with masks for the split. Leave out inductive and refit.")
    return settings


def _tensor(features: Matrix, nodes: int) -> torch.Tensor:
    padding = (0, nodes - features.shape[0])
    if isinstance(features, np.ndarray):
        return torch.from_numpy(np.pad(features, (padding, (0, 0))))
    features = features.sorted_indices()
    pieces = np.pad(features.indptr, padding, "edge"), features.indices
    starts, columns = (torch.from_numpy(piece).long() for piece in pieces)
    with warnings.catch_warnings(action="ignore"):  # "CSR support is in beta"
        x = torch.sparse_csr_tensor(
            starts, columns, torch.from_numpy(features.data), (nodes, features.shape[1])
        )
    return x.to_dense() if x.numel() <= LARGEST_DENSE else x
