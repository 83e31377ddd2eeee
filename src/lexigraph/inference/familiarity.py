"""How a text stands to the labelled rows that a model learned from: the nearest, its copies, its words."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from lexigraph.corpus import move_columns, numbered, positions
from lexigraph.features.tfidf import smoothed_idf
from lexigraph.ops.rows import unit_rows
from lexigraph.parts import Part, fitted
from lexigraph.stages import Documents
from lexigraph.text.tokens import Vocabulary
from lexigraph.training.learner import NO_FOLD

STEM = 5  # letters of a word that count, so that its other endings are near it
RAREST = 0.04  # of held-out rows are so far from every label that they count as unfamiliar
NEAR_ENOUGH = 0.4  # a cosine that is never unfamiliar, however alike the labelled rows are


@dataclass(frozen=True)
class Familiarity:
    """One entry for each row."""

    nearest: np.ndarray  # a place among the labelled rows, or -1
    nearness: np.ndarray  # the cosine with it
    known: np.ndarray  # the share of the text, by TF-IDF, whose words some labelled row has

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.nearest[rows], self.nearness[rows], self.known[rows])

    @classmethod
    def blank(cls, rows: int) -> Self:
        return cls(np.full(rows, -1), np.zeros(rows, np.float32), np.zeros(rows, np.float32))


class LabelledRows(Part, kind="confidence/labelled_rows"):
    ids: list[str]
    label_names: list[str]
    label_numbers: np.ndarray
    stems: Vocabulary
    idf: np.ndarray
    words_dropped: bool  # by the tokeniser, so that a text has more unknown words than its tokens show

    vectors: csr_array = fitted()
    held_out_nearness: np.ndarray = fitted()  # rising; what rows like the labelled ones have

    @classmethod
    def of(
        cls, documents: Documents, rows: np.ndarray, labels: list[str], words_dropped: bool = False
    ) -> Self:
        words = documents.tokens.words
        counts = documents.tokens.counts()[rows]
        stems = Vocabulary(words=sorted({words[word][:STEM] for word in np.unique(counts.indices).tolist()}))
        counts = move_columns(counts, stems.find([word[:STEM] for word in words]), len(stems))
        names = sorted(set(labels))
        self = cls(
            ids=[documents.corpus.ids[row] for row in rows.tolist()],
            label_names=names,
            label_numbers=positions(labels, numbered(names)),
            stems=stems,
            idf=smoothed_idf(np.bincount(counts.indices, minlength=len(stems)), len(rows)),
            words_dropped=words_dropped,
        )
        self.vectors = unit_rows(_weighted(counts, self.idf))
        return self

    @cached_property
    def labels(self) -> list[str]:
        return np.array(self.label_names, object)[self.label_numbers].tolist()

    def familiarity(self, documents: Documents) -> Familiarity:
        return _familiarity(self._vectors_of(documents), self.vectors, self._postings)

    def fold_familiarity(self, documents: Documents, folds: np.ndarray, own_folds: np.ndarray) -> Familiarity:
        """A row in a fold meets only the labelled rows outside it, as the model that scores it did."""
        vectors, found = self._vectors_of(documents), Familiarity.blank(len(folds))
        for fold in np.unique(folds).tolist():
            rows, shown = folds == fold, np.flatnonzero((own_folds != fold) | (fold == NO_FOLD))
            postings = self._postings if len(shown) == len(own_folds) else None
            part = _familiarity(vectors[rows], self.vectors[shown], postings)
            part = dataclasses.replace(part, nearest=np.append(shown, -1)[part.nearest])
            for name, column in vars(part).items():
                getattr(found, name)[rows] = column
        return found

    def nearness_at(self, share: float) -> float:
        """The nearness that all but `share` of new rows like the labelled ones reach."""
        place = int(share * (len(self.held_out_nearness) + 1)) - 1
        return float(self.held_out_nearness[place]) if place >= 0 else 0

    def far(self, familiarity: Familiarity) -> np.ndarray:
        return (familiarity.nearness < min(self.nearness_at(RAREST), NEAR_ENOUGH)) | (familiarity.known == 0)

    @cached_property
    def _postings(self) -> csr_array:
        from lexigraph.ops.neighbours import postings_of  # imports Numba

        return postings_of(self.vectors)

    def _vectors_of(self, documents: Documents) -> csr_array:
        """Unknown words count towards a row's length, as the rarest of words."""
        tokens, rarest = documents.tokens, smoothed_idf(np.zeros(1), len(self.ids))
        places = self.stems.find([word[:STEM] for word in tokens.words])
        unknown = np.flatnonzero(places < 0)
        places[unknown] = len(self.stems) + np.arange(len(unknown))
        idf = np.append(self.idf, rarest.repeat(len(unknown)))
        weights = _weighted(move_columns(tokens.counts(), places, len(idf)), idf)
        if self.words_dropped:
            dropped = np.array([text.count(" ") + 1 for text in documents.corpus.texts]) - np.diff(
                tokens.starts
            )
            lost = csr_array(rarest * np.sqrt(dropped.clip(0), dtype=np.float32)[:, None])
            weights = hstack([weights, lost], format="csr")
        return unit_rows(weights)[:, : len(self.stems)]


def _weighted(counts: csr_array, idf: np.ndarray) -> csr_array:
    counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
    return counts


def _familiarity(vectors: csr_array, labelled: csr_array, postings: csr_array | None) -> Familiarity:
    from lexigraph.ops.neighbours import nearest_rows, postings_of

    postings = postings_of(labelled) if postings is None else postings
    found, familiarity = nearest_rows(vectors, labelled, 1, postings), Familiarity.blank(vectors.shape[0])
    rows = np.diff(found.indptr) > 0
    familiarity.nearest[rows], familiarity.nearness[rows] = found.indices, found.data
    familiarity.known[:] = vectors.power(2) @ (np.diff(postings.indptr) > 0)
    return familiarity
