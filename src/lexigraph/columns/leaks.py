"""Whether a column gives the labels away: alone it predicts held-out ones, or it spells them out."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from lexigraph.columns.cells import GAPS
from lexigraph.columns.encoders import Category
from lexigraph.corpus import Corpus, path_levels, split_labels
from lexigraph.text.tokens import Tokens

MOST_MISTAKES = 0.03  # of those that always guessing the commonest answer makes
FEWEST_MISTAKES = 10  # of that guess; with fewer, luck could avoid them all
LEAST_ANSWERED = 0.2  # of the rows


def given_away(labelled: Corpus, name: str, features: csr_array) -> str | None:
    """What the column tells, if it is a leak. The rows are shuffled, and `features` is the column's block."""
    cells = labelled.columns[name]
    values = Category().fit(cells)
    labels = [split_labels(cell, labelled.label_separator) for cell in labelled.labels or []]
    classes = Tokens.of(labels).counts().sign()
    if (
        _predicts(values, classes)
        or _predicts(features, classes)
        or _spells(cells, labels, labelled.path_separator)
    ):
        return "the label"
    for depth, parents in _parents(labels, labelled.path_separator):
        # Both ways round: a brand that keeps to one department is evidence, and not the department's name.
        if _predicts(values, parents) and _predicts(parents, values):
            return f"level {depth} of the label"
    return None


def _spells(cells: list[str], labels: list[list[str]], separator: str | None) -> bool:
    """Whether cells hold their row's label, as breadcrumbs do. Another row's label is the blind guess."""
    names = {label: path_levels(label, separator)[-1].strip().casefold() for label in set().union(*labels)}
    filled = [(row, cell.casefold()) for row, cell in enumerate(cells) if cell not in GAPS]
    mistakes, blind_mistakes = (
        sum(not all(names[label] in cell for label in labels[row - shift]) for row, cell in filled)
        for shift in (0, 1)
    )
    return _nearly_perfect(len(filled) / len(cells), mistakes, blind_mistakes)


def _nearly_perfect(answered: float, mistakes: float, blind_mistakes: float) -> bool:
    enough = answered >= LEAST_ANSWERED and blind_mistakes >= FEWEST_MISTAKES
    return bool(enough and mistakes <= MOST_MISTAKES * blind_mistakes)


def _parents(labels: list[list[str]], separator: str | None) -> Iterator[tuple[int, csr_array]]:
    paths = {label: list(map(str.strip, path_levels(label, separator))) for label in set().union(*labels)}
    for depth in range(1, max(map(len, paths.values()))):
        names = {label: "\n".join(path[:depth]) for label, path in paths.items()}
        yield depth, Tokens.of(map(names.__getitem__, own) for own in labels).counts().sign()


def _predicts(features: csr_array, answers: csr_array) -> bool:
    """A row takes the usual answer of its surest feature. It counts if the other half has both."""
    halves = np.arange(0, features.shape[0], 2), np.arange(1, features.shape[0], 2)
    rows, guesses = [], []
    for known, held in (halves, halves[::-1]):
        present = features[known].sign()
        counts = (present.T @ answers[known]).tocsr()
        if not counts.nnz:
            return False
        usual, votes = _largest(counts)
        sureness = features[held]
        sureness.data = (votes / (present.sum(0) + 1))[sureness.indices]
        surest, sure = _largest(sureness)
        answered = (sure > 0) & (answers[held] @ answers[known].sum(0) > 0)
        rows.append(held[answered])
        guesses.append(usual[surest[answered]])
    truth, guessed = answers[np.concatenate(rows)], np.concatenate(guesses)
    if not len(guessed):
        return False
    mistakes = len(guessed) - truth[np.arange(len(guessed)), guessed].sum()
    return _nearly_perfect(len(guessed) / features.shape[0], mistakes, len(guessed) - truth.sum(0).max())


def _largest(matrix: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Each row's largest entry: its column and its value. SciPy's `argmax` loops over the rows in Python."""
    values = matrix.max(1).toarray()
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    columns, largest = np.zeros(matrix.shape[0], int), matrix.data == values[rows]
    columns[rows[largest]] = matrix.indices[largest]
    return columns, values
