"""What one round of labelling proposes for each row of a table."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lexigraph.core.task import Task
from lexigraph.corpus import Corpus, numbered, split_labels
from lexigraph.experiments.evaluation import Evaluation
from lexigraph.inference.answer import Answer
from lexigraph.inference.explain import TELLING, telling_words
from lexigraph.inference.name_only import NameOnly
from lexigraph.inference.review import Review
from lexigraph.labelling.choosing import label_next
from lexigraph.labelling.groups import Group, unfamiliar_groups
from lexigraph.labelling.growth import Growth, growth
from lexigraph.labelling.our_columns import ANCESTOR, FOR_PATHS, GIVEN, NAMES, REVIEW, SUSPECT, UNFAMILIAR

NEAREST_CHARACTERS = 200
DIGITS = 4  # of a confidence

_EXPECTED = "unlabelled/expected_accuracy"


@dataclass
class Proposals:
    columns: dict[str, Any]  # those of `our_columns`
    target: float | None = None  # None: there were too few labels for a model
    expected: tuple[float, ...] = ()  # the accuracy of all unlabelled rows' suggestions, and its interval
    groups: list[Group] = field(default_factory=list)
    growth: Growth | None = None
    notes: list[str] = field(default_factory=list)
    by_name: list[str] = field(default_factory=list)  # the unlabelled rows' suggestions that rest on a name


def first_batch(corpus: Corpus, batch: int | None, seed: int) -> Proposals:
    """Without a model there is only the choice of rows to label, and what a taxonomy's names suggest."""
    labels = np.array(corpus.labels, object)
    columns: dict[str, Any] = {name: [""] * len(corpus) for name in NAMES}
    columns |= {
        "confidence": np.full(len(corpus), np.nan),
        "status": np.where(labels == "", REVIEW, GIVEN).astype(object),
        "label_next": _ranks(corpus, None, batch, seed),
        "predicted": labels,
    }
    if not (name_only := NameOnly.of(corpus, np.arange(0), [], seed)):
        return Proposals(columns)
    classes, chances = (each[:, 0] for each in name_only.chances(corpus.texts, np.arange(len(corpus))))
    names = np.array(name_only.classes, object)[classes]
    found = (labels == "") & (chances > 0)
    columns |= {
        "suggestion": np.where(found, names, ""),
        "confidence": np.where(found, chances.round(DIGITS), np.nan),
        "words": np.where(found, name_only.telling_words(corpus.texts, names.tolist(), TELLING), ""),
    }
    return Proposals(columns, by_name=names[found].tolist())


def proposals(evaluation: Evaluation, target: float, batch: int | None, seed: int) -> Proposals:
    pipeline, corpus = evaluation.pipeline, evaluation.corpus
    labels = np.array(corpus.labels, object)
    given = labels != ""
    answer, review = evaluation.answer(np.arange(len(corpus))), Review(pipeline, target)
    decided = review.apply(answer, pipeline.task.decide(answer.probabilities))

    status = np.where(given, GIVEN, decided["status"]).astype(object)
    suspects = evaluation.suspects()
    status[suspects["row"][suspects["suspect"]]] = SUSPECT
    groups, group_names = _groups(corpus, answer), [""] * len(corpus)
    for group in groups:
        status[group.rows[status[group.rows] == REVIEW]] = UNFAMILIAR
        for row in group.rows.tolist():
            group_names[row] = group.name

    words, explained = np.full(len(corpus), "", object), np.flatnonzero((status != GIVEN) & ~answer.by_name)
    words[explained] = telling_words(pipeline, corpus.take(explained), answer.probabilities[explained])
    named = np.flatnonzero(answer.by_name & ~given)
    by_name = decided["suggestion"][named].tolist()
    if pipeline.name_only and by_name:
        words[named] = pipeline.name_only.telling_words(corpus.take(named).texts, by_name, TELLING)
    row_of, labelled = numbered(corpus.ids), pipeline.labelled.ids if pipeline.labelled else []
    rows = np.array([*map(row_of.get, labelled), -1])[answer.familiarity.nearest].tolist()
    columns = {
        "suggestion": decided["suggestion"],
        "confidence": decided["confidence"].astype(float).round(DIGITS),
        "status": status,
        "label_next": _ranks(corpus, _doubt(pipeline.task, answer), batch, seed),
        "predicted": np.where(given, labels, decided["predicted"]),
        "runner_up": _runners_up(pipeline.task, answer, decided["suggestion"]),
        "words": words,
        "nearest_text": [_shortened(corpus.texts[row]) if row >= 0 else "" for row in rows],
        "nearest_label": [labels[row] if row >= 0 else "" for row in rows],
        "unfamiliar_group": group_names,
    }
    if FOR_PATHS in decided:
        columns[FOR_PATHS] = np.ma.array(
            decided[FOR_PATHS].astype(float).round(DIGITS), mask=status != ANCESTOR
        )

    metrics = evaluation.metrics
    expected = (
        tuple(metrics[_EXPECTED + end] for end in ("", "_low", "_high")) if _EXPECTED in metrics else ()
    )
    curve = growth(corpus, expected[0], seed) if expected else None
    return Proposals(columns, target, expected, groups, curve, review.notes(), by_name)


def _doubt(task: Task, answer: Answer) -> np.ndarray:
    if not task.exclusive:  # two classes that both apply are no close call
        return 1 - answer.confidence
    best, second = answer.probabilities.ranked(2)[1].T
    return 1 - (best - second)


def _runners_up(task: Task, answer: Answer, suggestions: np.ndarray) -> list[str]:
    """Each row's likeliest class that is not suggested."""
    suggested = [split_labels(cell, task.label_separator) for cell in suggestions]
    ranked = np.array(task.classes, object)[answer.probabilities.ranked(1 + max(map(len, suggested)))[0]]
    return [
        next((name for name in names if name not in taken), "")
        for names, taken in zip(ranked.tolist(), suggested, strict=True)
    ]


def _groups(corpus: Corpus, answer: Answer) -> list[Group]:
    """A class that the taxonomy names is not missing."""
    rows = np.flatnonzero(~answer.by_name | (np.array(corpus.labels, object) != ""))
    groups = unfamiliar_groups(corpus.take(rows), answer.unfamiliar[rows], answer.confidence[rows])
    return [Group(group.words, rows[group.rows]) for group in groups]


def _ranks(corpus: Corpus, doubt: np.ndarray | None, batch: int | None, seed: int) -> np.ndarray:
    if batch is None:
        batch = int(np.clip((corpus.labels or []).count("") // 10, 10, 200))
    ranks, rows = np.zeros(len(corpus), int), label_next(corpus, doubt, batch, seed)
    ranks[rows] = np.arange(len(rows)) + 1
    return np.ma.masked_equal(ranks, 0)


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= NEAREST_CHARACTERS else f"{text[: NEAREST_CHARACTERS - 3]}..."
