"""Why a model predicted what it did: each word, link, topic and cell is taken away, and it is asked again.

An effect is the fall in the log-odds of the predicted class. Only causes that support it are listed.
A variant is a copy of a row without one cause. The model answers the variants of many rows at once.
"""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any, Self

import numpy as np
from scipy.special import logit

from lexigraph.core.scores import Scores
from lexigraph.corpus import Corpus, Relation
from lexigraph.ops.blocks import even_spans, in_blocks
from lexigraph.pipeline import NEW_ROWS_PER_BLOCK, Pipeline
from lexigraph.stages import Inputs
from lexigraph.text.tokens import Tokens
from lexigraph.text.unicode import pieces, without_pieces

LISTED = 5
MOST_TRIED = 300  # words, and links of one relation, for each row
LEAST_EFFECT = 0.01
ROW_WORK, LINK_WORK = 60, 4  # what a row and each of its links cost a model, in characters of text
BATCH_WORK = 1_000_000

TELLING = 3  # words for each row, at most
LEAST_SHARE = 0.1  # of the first word's effect, for another to be telling
PROMISING = 4  # words of a row that are taken away
TELLING_WORK = 20_000_000  # for all of a table's variants
ALONE_WORK = 4_000_000  # of the rows whose distinct words are read together, which bounds the memory
LONGEST_TEXT = 2000  # characters in which telling words are sought

Effects = list[tuple[str, float]]  # strongest first


def explanations(pipeline: Pipeline, corpus: Corpus, probabilities: Scores) -> dict[str, list[str]]:
    """The columns `words`, `neighbours` and `topics`, and `columns` for a model that reads extra ones."""
    rows = _Rows.of(pipeline, corpus, probabilities)
    effects = {"words": rows.words(), "neighbours": rows.neighbours(), "topics": rows.topics()}
    effects |= {"columns": rows.columns()} if corpus.columns else {}
    return {name: list(map(_listed, each)) for name, each in effects.items()}


def word_effects(pipeline: Pipeline, row: Corpus) -> Effects:
    """For a corpus of one row."""
    return _Rows.of(pipeline, row, next(pipeline.new_probabilities(row))).words()[0]


def telling_words(pipeline: Pipeline, corpus: Corpus, probabilities: Scores) -> list[str]:
    """For each row, up to three words that are most behind its likeliest class, as in `mascara, lash`.

    The model first reads each distinct word alone. Only a row's most promising words are then taken away,
    and none if the table is too large for that.
    """
    if not len(corpus):
        return []
    corpus = dataclasses.replace(corpus, texts=[text[:LONGEST_TEXT] for text in corpus.texts])
    predicted = probabilities.ranked(1)[0][:, 0]
    work, numbers = _work(corpus), np.arange(len(corpus))
    effects = [
        each[:PROMISING]
        for span in even_spans(work, ALONE_WORK)
        for each in _effects_alone(pipeline, corpus.take(numbers[span]), predicted[span])
    ]
    if (PROMISING + 1) * work.sum() <= TELLING_WORK:
        # Without the word "" a row is whole. Its `probabilities` may be those of a fitted row, or a fold's.
        tried = [["", *(word for word, _ in each)] for each in effects]
        rows = _Rows(pipeline, corpus, predicted, np.zeros(len(corpus)), partial(_tempered, pipeline))
        effects = [[(word, fall - dict(each)[""]) for word, fall in each] for each in rows.words(tried)]
    return [
        ", ".join(
            word for word, rise in each[:TELLING] if rise >= max(LEAST_SHARE * each[0][1], LEAST_EFFECT)
        )
        for each in effects
    ]


def _effects_alone(pipeline: Pipeline, corpus: Corpus, predicted: np.ndarray) -> list[Effects]:
    """How far each of a row's words, as a text of its own, lifts the row's class above a blank text's."""
    tokens = Tokens.of(map(pieces, corpus.texts))
    classes, rises = np.repeat(predicted, np.diff(tokens.starts)), np.empty(len(tokens.ids))
    for block in in_blocks(np.arange(len(tokens.words)), NEW_ROWS_PER_BLOCK):
        texts = ["", *tokens.words[block[0] : block[-1] + 1]]
        blank = [""] * len(texts)
        words = Corpus(ids=blank, texts=texts, columns=dict.fromkeys(corpus.columns, blank))
        scores = _tempered(pipeline, pipeline.new_inputs(words))
        places = np.flatnonzero((block[0] <= tokens.ids) & (tokens.ids <= block[-1]))
        rises[places] = _log_odds(scores, tokens.ids[places] - block[0] + 1, classes[places])
        rises[places] -= _log_odds(scores, np.zeros_like(places), classes[places])
    return _ranked(tokens.lists(), rises)


def _listed(effects: Effects) -> str:
    return "; ".join(f"{name} ({effect:+.2f})" for name, effect in effects[:LISTED] if effect >= LEAST_EFFECT)


@dataclass(frozen=True)
class _Rows:
    """Each public method gives every row's effects."""

    pipeline: Pipeline
    corpus: Corpus
    predicted: np.ndarray
    log_odds: np.ndarray
    ask: Callable[[Inputs], Scores]

    @classmethod
    def of(cls, pipeline: Pipeline, corpus: Corpus, probabilities: Scores) -> Self:
        def ask(inputs: Inputs) -> Scores:
            # Only the whole answer has the classes that go by name.
            return (
                pipeline.answer(inputs).probabilities if pipeline.name_only else _tempered(pipeline, inputs)
            )

        predicted = probabilities.ranked(1)[0][:, 0]
        whole = ask(pipeline.new_inputs(corpus)) if len(corpus) else probabilities
        return cls(pipeline, corpus, predicted, _log_odds(whole, np.arange(len(corpus)), predicted), ask)

    def words(self, tried: list[list[str]] | None = None) -> list[Effects]:
        def remove(copies: Corpus, words: list[str]) -> Inputs:
            pairs = zip(copies.texts, words, strict=True)
            copies.texts = [without_pieces(text, {word}) for text, word in pairs]
            return self.pipeline.new_inputs(copies)

        tried = tried or [pieces(text)[:MOST_TRIED] for text in self.corpus.texts]
        return _ranked(tried, self._falls(tried, remove))

    def neighbours(self) -> list[Effects]:
        def with_label(target: str) -> str:
            return f"{target}: {self.pipeline.known_labels.get(target, 'no label')}"

        kinds = [self._cut(name, with_label) for name in self.corpus.links]
        kinds += [self._cut(None, "item {}".format)] if self.corpus.interactions else []
        return [_strongest_first(chain(*(kind[row] for kind in kinds))) for row in range(len(self.corpus))]

    def topics(self) -> list[Effects]:
        def remove(copies: Corpus, topics: list[int]) -> Inputs:
            inputs = self.pipeline.new_inputs(copies)
            inputs.features[np.arange(len(topics)), topics] = 0
            return inputs

        features, count = self.pipeline.features, len(self.corpus)
        names = [" ".join(words[:4]) for words in (features and features.top_words) or []]
        return _ranked([names] * count, self._falls([range(len(names))] * count, remove))

    def columns(self) -> list[Effects]:
        def remove(copies: Corpus, names: list[str]) -> Inputs:
            for place, name in enumerate(names):
                copies.columns[name][place] = ""
            return self.pipeline.new_inputs(copies)

        names = [list(self.corpus.columns)] * len(self.corpus)
        return _ranked(names, self._falls(names, remove))

    def _cut(self, name: str | None, describe: Callable[[str], str]) -> list[Effects]:
        """The effects of each row's heaviest targets in one relation, or for None in the interactions."""

        def relation_of(rows: Corpus) -> Any:
            return rows.interactions if name is None else rows.links[name]

        def remove(copies: Corpus, places: list[int]) -> Inputs:
            matrix = relation_of(copies).matrix
            matrix.data[matrix.indptr[:-1] + places] = 0
            matrix.eliminate_zeros()
            return self.pipeline.new_inputs(copies)

        relation: Relation = relation_of(self.corpus)
        matrix, places, names = relation.matrix, [], []
        for start, end in pairwise(matrix.indptr):
            places.append(np.argsort(-matrix.data[start:end], kind="stable")[:MOST_TRIED])
            names.append(
                [describe(relation.targets[column]) for column in matrix.indices[start + places[-1]]]
            )
        return _ranked(names, self._falls(places, remove))

    def _falls(self, causes: Sequence[Any], remove: Callable[[Corpus, list], Inputs]) -> np.ndarray:
        """For each row's causes in turn. `remove` gets copies of rows, and the cause that each is to lose."""
        flat, owners = (
            list(chain.from_iterable(causes)),
            np.repeat(np.arange(len(causes)), [*map(len, causes)]),
        )
        falls = self.log_odds[owners].astype(float)
        for span in even_spans(_work(self.corpus)[owners], BATCH_WORK) if flat else []:
            rows = owners[span]
            # Without the id: with a word gone, a training row would pass for another that took its id.
            copies = dataclasses.replace(self.corpus.take(rows), ids=[""] * len(rows))
            answers = self.ask(remove(copies, flat[span]))
            falls[span] -= _log_odds(answers, np.arange(len(rows)), self.predicted[rows])
        return falls


def _work(corpus: Corpus) -> np.ndarray:
    relations = [each for each in (*corpus.links.values(), corpus.interactions) if each]
    links = sum(np.diff(relation.matrix.indptr) for relation in relations)
    characters = np.sum([[*map(len, cells)] for cells in (corpus.texts, *corpus.columns.values())], 0)
    return ROW_WORK + LINK_WORK * links + characters


def _tempered(pipeline: Pipeline, inputs: Inputs) -> Scores:
    """Without what familiarity adds: a row that loses any word is no twin, so all would seem to matter."""
    logits = Scores.joined(pipeline.learner.explained_logits(inputs))
    return pipeline.task.activate(logits, pipeline.confidence.calibration.temperature)


def _log_odds(probabilities: Scores, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Of one class in each of `rows`, which may repeat."""
    if probabilities.complete:
        chances = probabilities.values[rows, classes]
    else:
        chances = probabilities[rows].of_class(classes[:, None])
    return logit(chances.astype(float).clip(1e-7, 1 - 1e-7))


def _ranked(names: Sequence[Sequence[str]], effects: np.ndarray) -> list[Effects]:
    """`effects` has those of each row's `names` in turn."""
    values = iter(effects.tolist())
    return [_strongest_first(zip(each, islice(values, len(each)), strict=True)) for each in names]


def _strongest_first(effects: Iterable[tuple[str, float]]) -> Effects:
    return sorted(effects, key=lambda effect: -effect[1])
