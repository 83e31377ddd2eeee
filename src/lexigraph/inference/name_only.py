"""Classes that a taxonomy lists and no labelled row has. They take their share of any model's answer.

A row's chance of one is that of having no labelled class (`novelty`), times that of this name among the
names. The likeliest rows then teach each class its other words, through an SVM whose negatives are the
labelled rows, and both chances are worked out again. These guesses never reach the learner.
"""

import dataclasses
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit, softmax

from lexigraph.core.scores import REST, Scores
from lexigraph.corpus import Corpus, numbered, positions
from lexigraph.inference.answer import Answer
from lexigraph.inference.class_names import ClassNames
from lexigraph.inference.novelty import Novelty
from lexigraph.parts import Part, fitted
from lexigraph.text.copies import BLANK, copy_keys, leaders
from lexigraph.text.tokens import Tokens
from lexigraph.text.unicode import pieces
from lexigraph.training.learner import NO_FOLD

ROUNDS, FOLDS, CANDIDATES = 2, 3, 4
MOST_ROWS, MOST_TAUGHT = 30_000, 200  # that it learns from, and classes that get an SVM
LEAST_CHANCE = 0.4  # for a row to teach its class
LEAST_MATCH = 0.1  # a cosine or an SVM's score, for a class to have any chance
IMAGINED_ROWS = 3  # labelled ones, beside a term's own, so that a rare term says little

# Weights of log-odds, set on tables of products and of queries, some of whose classes were hidden.
# Among the names: the SVM, the name, its parents, the class's size, and a constant against "none of them".
NAME_WEIGHTS = np.array([1.7, 5.5, 2.2, 0.4, -1.3])
# Against the labelled classes: the SVM, the name, the best labelled class's name, and the lack of labels.
NOVELTY_WEIGHTS, NOVELTY_SHIFT = np.array([2.5, 2.8, -4.5, 7.5]), -1.0
# The surer the model is of a labelled class, the less chance the others have. In log-odds.
MODEL_WEIGHT, NEUTRAL_CONFIDENCE = 0.55, 0.4


class Lessons(Part, kind="confidence/name_lessons"):
    """What some rows taught."""

    weights: csr_array | None  # classes × terms, of the SVMs; None before there are guesses
    scarcity: np.ndarray  # for each term, ln(the labels that its rows should have / those they have)


@dataclass(frozen=True)
class Matches:
    """The first two are rows × candidates, the likeliest first."""

    classes: np.ndarray
    shares: np.ndarray  # each one's chance, if the row has no labelled class
    signs: np.ndarray  # rows × NOVELTY_WEIGHTS


class NameOnly(Part, kind="confidence/name_only"):
    classes: list[str]
    names: ClassNames

    lessons: Lessons = fitted()  # the folds' mean
    sizes: np.ndarray = fitted()  # each class's share of the guesses
    novelty: Novelty | None = fitted()  # None: there is no labelled class

    def __post_init__(self) -> None:
        self._folds = np.empty(0, int)  # of the fitted rows. Like each fold's lessons, they are not saved

    @classmethod
    def of(cls, corpus: Corpus, labelled: np.ndarray, known: list[str], seed: int) -> Self | None:
        """`labelled` are the rows that have one of the `known` classes. None if no other is listed."""
        listed = corpus.taxonomy or {}
        if not (described := {name: listed[name] for name in sorted(listed.keys() - set(known))}):
            return None
        rows = np.random.default_rng(seed).permutation(len(corpus))[:MOST_ROWS]
        texts = [corpus.texts[row] for row in rows.tolist()]
        names, vectors = ClassNames.of(texts, described, known, corpus.path_separator)
        self = cls(classes=list(described), names=names)
        folds = np.full(len(corpus), NO_FOLD)
        folds[rows] = leaders(copy_keys(texts), None) % FOLDS
        self._fit(vectors, np.isin(rows, labelled), folds[rows], seed)
        self._folds = folds
        return self

    def chances(
        self, texts: list[str], rows: np.ndarray | None = None, confidence: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each text's candidates, the likeliest first, and their chances.

        With `rows`, the texts are those rows of the fit. `confidence` is a model's, in a labelled class.
        """
        folds = np.full(len(texts), NO_FOLD) if rows is None else self._folds[rows]
        matches = self._matches(self.names.vectors(texts), folds)
        sure = 0 if confidence is None else logit(confidence.clip(0.01, 0.99)) - logit(NEUTRAL_CONFIDENCE)
        return matches.classes, self._chances(matches, -MODEL_WEIGHT * sure)

    def extend(self, answer: Answer, texts: list[str], rows: np.ndarray | None = None) -> Answer:
        """The answer over the labelled classes, with these after them."""
        known, standing = answer.probabilities, answer.standing
        classes, chances = self.chances(texts, rows, answer.confidence)
        chances[standing.keys != BLANK] = 0  # a copy of the row has a label
        values, total = known.values * (1 - chances.sum(1, keepdims=True)), known.total + len(self.classes)
        listed, unlisted = values[:, : known.listed], values[:, known.listed :].sum(1, keepdims=True)
        rest = unlisted * (known.total - known.listed) / max(total - known.listed - classes.shape[1], 1)
        scores = Scores(
            np.hstack([listed, chances, rest], dtype=np.float32),
            np.hstack([known.classes[:, : known.listed], known.total + classes, np.full(rest.shape, REST)]),
            total,
        )
        scores = Scores.of(scores.dense()) if scores.listed == total else scores
        best, confidence = (each[:, 0] for each in scores.ranked(1))
        by_name = best >= known.total
        standing = dataclasses.replace(standing, unfamiliar=standing.unfamiliar & ~by_name)
        return Answer(scores, confidence, standing, by_name)

    def telling_words(self, texts: list[str], classes: list[str], count: int) -> list[str]:
        """For each text, up to `count` of its words that speak for its class, as in `mascara, lash`."""
        from lexigraph.ops.products import sampled_product

        words = Tokens.of(map(pieces, texts))
        wanted = np.repeat(positions(classes, numbered(self.classes)), np.diff(words.starts))
        pairs = csr_array(
            (np.ones(len(wanted)), wanted, np.arange(len(wanted) + 1)), (len(wanted), len(self.classes))
        )
        vectors = self.names.vectors(words.words)[words.ids]
        scores = np.split(sampled_product(vectors, self._terms(self.lessons), pairs), words.starts[1:-1])
        return [
            ", ".join(
                own[place]
                for place in np.argsort(-each)[:count]
                if each[place] >= max(each.max() / 3, LEAST_MATCH)
            )
            for own, each in zip(words.lists(), scores, strict=True)
        ]

    def _fit(self, vectors: csr_array, labelled: np.ndarray, folds: np.ndarray, seed: int) -> None:
        count, rate = len(self.classes), (labelled.sum() + 0.5) / (len(labelled) + 1)
        usual = Novelty(weights=NOVELTY_WEIGHTS, shifts=np.full(count, NOVELTY_SHIFT), rate=float(rate))
        self.sizes, self.novelty = np.full(count, 1 / count), None
        self._lessons = [
            Lessons(weights=None, scarcity=_scarcity(vectors[folds != fold], labelled[folds != fold]))
            for fold in range(FOLDS)
        ]
        for remaining in reversed(range(ROUNDS + 1)):
            matches = self._matches(vectors, folds)
            if labelled.any():
                matched = matches.shares[:, 0] > 0
                signs, best = matches.signs[matched], matches.classes[matched, 0]
                self.novelty = usual.refitted(signs, best, labelled[matched]) if matched.any() else usual
            if remaining:
                self._teach(vectors, labelled, folds, matches, seed)
        weights = [each.weights for each in self._lessons if each.weights is not None]
        self.lessons = Lessons(
            weights=sum(weights[1:], weights[0]) / FOLDS,
            scarcity=np.mean([each.scarcity for each in self._lessons], 0),
        )

    def _teach(
        self, vectors: csr_array, labelled: np.ndarray, folds: np.ndarray, matches: Matches, seed: int
    ) -> None:
        from lexigraph.ops.svm import Solver  # imports Numba

        chances, count = self._chances(matches), len(self.classes)
        sizes = np.bincount(matches.classes.ravel(), chances.ravel(), count)
        self.sizes = (sizes + 1) / (sizes.sum() + 1)
        # That a row has no label is itself a sign.
        unlabelled = 1 - (self.novelty.rate if self.novelty else 0) * (1 - chances.sum(1))
        guessed = ~labelled & (chances[:, 0] > LEAST_CHANCE * unlabelled)
        guesses = np.where(guessed, matches.classes[:, 0], -1)
        taught = np.unique(guesses[guessed])
        taught = taught[np.argsort(-sizes[taught], kind="stable")[:MOST_TAUGHT]]
        placed = csr_array(
            (np.ones(len(taught), np.float32), (taught, range(len(taught)))), (count, len(taught))
        )
        signs = np.where(guesses == taught[:, None], np.float32(1), np.float32(-1))
        solver = Solver(penalty=0.5, passes=3, tolerance=0.03, least_weight=0.02, seed=seed)
        for fold, lessons in enumerate(self._lessons):
            examples = csr_array(signs * ((guessed | labelled) & (folds != fold)))
            lessons.weights = placed @ solver.fit(vectors, examples, np.tile([0, 1], (len(taught), 1)))[0]

    def _chances(self, matches: Matches, shift: np.ndarray | float = 0) -> np.ndarray:
        if not self.novelty:
            return matches.shares
        return matches.shares * self.novelty(matches.signs, matches.classes[:, 0], shift)[:, None]

    def _matches(self, vectors: csr_array, folds: np.ndarray) -> Matches:
        """A row in a fold is matched by what the other folds taught."""
        parts = [
            self._matched(vectors[folds == fold], self.lessons if fold == NO_FOLD else self._lessons[fold])
            for fold in np.unique(folds).tolist()
        ]
        order = np.argsort(np.argsort(folds, kind="stable"))
        return Matches(*(np.concatenate(each)[order] for each in zip(*parts, strict=True)))

    def _terms(self, lessons: Lessons) -> csr_array:
        """Classes × terms: all that speaks for a class, roughly weighed."""
        terms = self.names.leaves + self.names.descriptions + 0.3 * self.names.parents
        return terms if lessons.weights is None else terms + lessons.weights

    def _matched(self, vectors: csr_array, lessons: Lessons) -> tuple[np.ndarray, ...]:
        from lexigraph.auto.shortlist import Shortlist  # imports Numba
        from lexigraph.ops.products import top_product

        names, count = self.names, len(self.classes)
        terms, width = self._terms(lessons), min(CANDIDATES, count)
        shortlist = Shortlist.of(top_product(vectors, csr_array(terms.T), width), width, np.arange(count))
        cosines = np.maximum(
            *(shortlist.product(vectors, each) for each in (names.leaves, names.descriptions))
        )
        scores = (
            cosines if lessons.weights is None else shortlist.product(vectors, lessons.weights).clip(0, 1.2)
        )
        signs = np.dstack(
            [
                scores,
                np.sqrt(cosines),
                np.sqrt(shortlist.product(vectors, names.parents)),
                np.log(self.sizes)[shortlist.classes],
                np.ones_like(scores),
            ]
        )
        logits = np.where(np.maximum(cosines, scores) >= LEAST_MATCH, signs @ NAME_WEIGHTS, -np.inf)
        order = np.arange(len(logits))[:, None], np.argsort(-logits, 1, kind="stable")
        shares = softmax(np.pad(logits[order], ((0, 0), (0, 1))), 1)[:, :-1]
        of_row = np.sqrt(names.best_rival(vectors)), vectors.power(2) @ lessons.scarcity
        return shortlist.classes[order], shares, np.column_stack([signs[order][:, 0, :2], *of_row])


def _scarcity(vectors: csr_array, labelled: np.ndarray) -> np.ndarray:
    has = vectors.sign()
    due, found = has.sum(0) * labelled.sum() / max(len(labelled), 1), has.T @ labelled
    return np.log((due + IMAGINED_ROWS) / (found + IMAGINED_ROWS), dtype=np.float32)
