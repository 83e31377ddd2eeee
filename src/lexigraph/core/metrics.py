"""Scores of predictions against labels. Both are cells of text, so a class that training never saw counts."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from lexigraph.corpus import NO_LABEL, classes_of, numbered, path_levels, positions, split_labels

MOST_LEVELS = 8


def label_matrix(cells: Sequence[str], separator: str | None, numbers: dict[str, int]) -> csr_array:
    """Rows × classes, 1 where the row has the class. Labels that `numbers` lacks are left out."""
    names, rows = cells, np.arange(len(cells), dtype=np.int32)
    if separator is not None:
        labels = [split_labels(cell, separator) for cell in cells]
        names, rows = list(chain.from_iterable(labels)), np.repeat(rows, list(map(len, labels)))
    columns = positions(names, numbers)
    known = columns >= 0
    ones = np.ones(np.count_nonzero(known), np.float32)
    return csr_array((ones, (rows[known], columns[known])), (len(cells), len(numbers))).sign()


def set_scores(labels: Sequence[str], predicted: Sequence[str], separator: str | None) -> dict[str, float]:
    """Accuracy and F1 as scikit-learn defines them, over every class that either side names."""
    hits, sizes = (counts.sum(0, np.float64) for counts in overlaps(labels, predicted, separator))
    return {"accuracy": float(matches(labels, predicted, separator).mean()), **f1_scores(hits, sizes)}


def overlaps(labels: Sequence[str], predicted: Sequence[str], separator: str | None) -> list[csr_array]:
    """Rows × classes, twice: where both sides have the class, and how many sides do."""
    given, answered = _comparable(labels, predicted, separator)
    return [given * answered, given + answered]


def f1_scores(hits: np.ndarray, sizes: np.ndarray) -> dict[str, float]:
    """From the sums of `overlaps`. Where no side names any class, they agree."""
    hits, sizes = hits[sizes > 0], sizes[sizes > 0]
    if not len(sizes):
        return {"macro_f1": 1, "micro_f1": 1}
    return {"macro_f1": float((2 * hits / sizes).mean()), "micro_f1": float(2 * hits.sum() / sizes.sum())}


def matches(labels: Sequence[str], predicted: Sequence[str], separator: str | None) -> np.ndarray:
    """Whether each row's whole set of labels is right."""
    return _equal_rows(*_comparable(labels, predicted, separator))


def ranking_scores(labels: Sequence[str], ranked: np.ndarray, separator: str) -> dict[str, np.ndarray]:
    """Each row's P@1, P@5 and nDCG@5. `ranked` holds the names of its five likeliest classes."""
    sets = [set(split_labels(cell, separator)) for cell in labels]
    right = np.array(
        [[name in own for name in names] for own, names in zip(sets, ranked.tolist(), strict=True)]
    )
    gains = 1 / np.log2(np.arange(2, 7))
    ideal = np.cumsum(gains)[np.clip(list(map(len, sets)), 1, 5) - 1]
    return {
        "precision_at_1": right[:, 0],
        "precision_at_5": right.sum(1) / 5,
        "ndcg_at_5": right @ gains[: right.shape[1]] / ideal,
    }


def level_matches(
    labels: Sequence[str], predicted: Sequence[str], separator: str | None
) -> dict[str, np.ndarray]:
    """Where labels are paths, whether their first 1, 2... levels are right. A shorter path counts whole."""
    names = sorted({*labels, *predicted})
    paths = [tuple(map(str.strip, path_levels(name, separator))) for name in names]
    given, answered = (positions(side, numbered(names)) for side in (labels, predicted))
    deepest, scores = max(map(len, paths)), {}
    for depth in range(1, min(deepest, MOST_LEVELS) + 1) if deepest > 1 else ():
        numbers: dict[tuple[str, ...], int] = {}
        ancestors = np.array([numbers.setdefault(path[:depth], len(numbers)) for path in paths])
        scores[f"accuracy_level_{depth}"] = ancestors[given] == ancestors[answered]
    return scores


def _comparable(labels: Sequence[str], predicted: Sequence[str], separator: str | None) -> list[csr_array]:
    classes = classes_of([*labels, *predicted], separator)
    numbers = numbered([name for name in classes if separator is None or name != NO_LABEL])
    return [label_matrix(side, separator, numbers) for side in (labels, predicted)]


def _equal_rows(left: csr_array, right: csr_array) -> np.ndarray:
    return np.diff((left != right).indptr) == 0
