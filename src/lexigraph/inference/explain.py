"""Why a model predicted what it did: each word, link, topic and cell is taken away, and it is asked again.

An effect is the fall in the log-odds of the predicted class. Only causes that support it are listed.
"""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import logit

from lexigraph.core.scores import Scores
from lexigraph.corpus import Corpus, Relation
from lexigraph.pipeline import Pipeline
from lexigraph.text.unicode import pieces, without_pieces

LISTED = 5
MOST_TRIED = 300  # words, and links of one relation, for each row
LEAST_EFFECT = 0.01

Effects = list[tuple[str, float]]


def explanations(pipeline: Pipeline, corpus: Corpus, probabilities: Scores) -> dict[str, list[str]]:
    """The columns `words`, `neighbours` and `topics`, and `columns` for a model that reads extra ones."""
    rows = [
        _Row(pipeline, corpus.take(np.array([row])), probabilities[row : row + 1])
        for row in range(len(corpus))
    ]
    return {
        "words": [_listed(row.words()) for row in rows],
        "neighbours": [_listed(row.neighbours()) for row in rows],
        "topics": [_listed(row.topics()) for row in rows],
        **({"columns": [_listed(row.columns()) for row in rows]} if corpus.columns else {}),
    }


def word_effects(pipeline: Pipeline, row: Corpus) -> Effects:
    """For a corpus of one row, strongest first."""
    return _Row(pipeline, row, next(pipeline.new_probabilities(row))).words()


def _listed(effects: Effects) -> str:
    return "; ".join(f"{name} ({effect:+.2f})" for name, effect in effects[:LISTED] if effect >= LEAST_EFFECT)


class _Row:
    def __init__(self, pipeline: Pipeline, row: Corpus, probabilities: Scores) -> None:
        self.pipeline, self.row, self.predicted = pipeline, row, probabilities.ranked(1)[0].item()
        self.log_odds = self._log_odds([probabilities])[0]

    def words(self) -> Effects:
        text = self.row.texts[0]
        words = pieces(text)[:MOST_TRIED]
        variants = dataclasses.replace(
            self._copies(len(words)), texts=[without_pieces(text, {word}) for word in words]
        )
        return self._effects(words, self.pipeline.new_probabilities(variants))

    def neighbours(self) -> Effects:
        effects = []
        for name, relation in self.row.links.items():
            targets, cut = _each_cut(relation)
            variants = self._copies(len(targets))
            variants.links[name] = cut
            labels = [self.pipeline.known_labels.get(target, "no label") for target in targets]
            names = [f"{target}: {label}" for target, label in zip(targets, labels, strict=True)]
            effects += self._effects(names, self.pipeline.new_probabilities(variants))
        if self.row.interactions:
            items, cut = _each_cut(self.row.interactions)
            variants = dataclasses.replace(self._copies(len(items)), interactions=cut)
            effects += self._effects(
                [f"item {item}" for item in items], self.pipeline.new_probabilities(variants)
            )
        return sorted(effects, key=lambda effect: -effect[1])

    def topics(self) -> Effects:
        features = self.pipeline.features
        if not (features and features.top_words):
            return []
        inputs = self.pipeline.new_inputs(self._copies(len(features.top_words)))
        np.fill_diagonal(inputs.features, 0)
        names = [" ".join(words[:4]) for words in features.top_words]
        return self._effects(names, [self.pipeline.answer(inputs).probabilities])

    def columns(self) -> Effects:
        variants = self._copies(len(self.row.columns))
        for place, cells in enumerate(variants.columns.values()):
            cells[place] = ""
        return self._effects(list(variants.columns), self.pipeline.new_probabilities(variants))

    def _copies(self, count: int) -> Corpus:
        """Without the id: with a word gone, a training row would pass for another that took its id."""
        return dataclasses.replace(self.row.take(np.zeros(count, int)), ids=[""] * count)

    def _effects(self, names: Sequence[str], probabilities: Iterable[Scores]) -> Effects:
        falls = (self.log_odds - self._log_odds(probabilities)).tolist()
        return sorted(zip(names, falls, strict=True), key=lambda effect: -effect[1])

    def _log_odds(self, probabilities: Iterable[Scores]) -> np.ndarray:
        chances = np.concatenate([[], *(block.of_class(self.predicted) for block in probabilities)])
        return logit(chances.clip(1e-7, 1 - 1e-7))


def _each_cut(relation: Relation) -> tuple[list[str], Relation]:
    """One row's heaviest targets, and a copy of the row without each of them."""
    places = np.argsort(-relation.matrix.data, kind="stable")[:MOST_TRIED]
    copies = relation.take(np.zeros(len(places), int))
    copies.matrix.data[copies.matrix.indptr[:-1] + places] = 0
    copies.matrix.eliminate_zeros()
    return [relation.targets[column] for column in relation.matrix.indices[places]], copies
