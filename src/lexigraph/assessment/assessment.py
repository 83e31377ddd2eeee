"""A saved model's answers on a table's labelled rows, and the figures that follow from them."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from lexigraph.assessment.labelled_table import LabelledTable
from lexigraph.core.console import progress
from lexigraph.core.metrics import matches
from lexigraph.corpus import Corpus, classes_of, split_labels
from lexigraph.datasets.table_pairs import Edges
from lexigraph.experiments.scoring import (
    TARGETS,
    mean_score,
    scores_with_intervals,
    target_scores,
    twin_scores,
)
from lexigraph.inference.drift import Drift
from lexigraph.inference.review import Review
from lexigraph.pipeline import NEW_ROWS_PER_BLOCK, Pipeline
from lexigraph.reporting.classes import class_sizes
from lexigraph.reporting.report.coverage import calibration
from lexigraph.reporting.texts import excerpt
from lexigraph.text.copies import BLANK, copy_keys, leaders
from lexigraph.text.lost import lost_rows

SCORES_PER_BLOCK = 2**24  # rows × classes that are held at once
FEWEST_PER_BLOCK = 256


class Assessment:
    """`rows` has a line for each labelled row, and `metrics` is what metrics.json holds."""

    def __init__(
        self,
        pipeline: Pipeline,
        table: LabelledTable,
        target: float,
        edges: Edges = None,
        interactions: str | None = None,
    ) -> None:
        self.pipeline, self.table, self.target = pipeline, table, target
        self.reviews = {each: Review(pipeline, each) for each in sorted({*TARGETS, target})}
        self.drift = Drift(pipeline.labelled) if pipeline.labelled else None
        self.lost: Counter[str] = Counter()
        self.unused_pairs = 0
        task, separator = pipeline.task, pipeline.task.label_separator

        size = min(max(SCORES_PER_BLOCK // len(task.classes), FEWEST_PER_BLOCK), NEW_ROWS_PER_BLOCK)
        blocks = []
        with progress(None, "Scoring", total=len(table.labels), unit=" rows") as bar:
            for batch in table.batches(edges, interactions, size):
                blocks.append(self._answered(batch))
                bar.update(len(batch))
        self.rows, self._row_scores = (
            pd.concat(each, ignore_index=True) for each in zip(*blocks, strict=True)
        )

        self.unknown_classes = unknown = set(classes_of(table.labels, separator)) - set(task.classes)
        self.rows = self.rows.assign(
            right=matches(table.labels, self.rows["predicted"].tolist(), separator),
            unknown_class=[not unknown.isdisjoint(split_labels(cell, separator)) for cell in table.labels],
            leader=leaders(self.rows["key"].to_numpy(), table.groups),
            picked=table.picked,
        )
        if pipeline.labelled:
            self.rows["class_size"] = class_sizes(table.labels, pipeline.labelled.labels, separator)
        self.metrics = {f"test/{name}": value for name, value in self._scores().items()}

    @property
    def new_texts(self) -> pd.DataFrame:
        """The rows that are no copies of training rows. Only they can test the confidence and the targets."""
        return self.rows[~self.rows["twin"]]

    def _answered(self, batch: Corpus) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows' columns, and the scores that need their probabilities, which are then let go."""
        pipeline, task = self.pipeline, self.pipeline.task
        inputs = pipeline.new_inputs(batch)
        answer = pipeline.answer(inputs)
        decisions, twin = task.decide(answer.probabilities), answer.standing.keys != BLANK
        self.lost.update(lost_rows(batch.texts, inputs.documents.tokens))
        self.unused_pairs += pipeline.unused_pairs(batch)
        if self.drift:
            self.drift.add(answer.familiarity[~twin])
        columns: dict[Any, Any] = {
            "id": batch.ids,
            "text": list(map(excerpt, batch.texts)),
            "label": batch.labels,
            "predicted": decisions["predicted"],
            "confidence": answer.confidence.astype(np.float64),
            "status": self.reviews[self.target].apply(answer, decisions)["status"],
            "twin": twin,
            "key": copy_keys(batch.texts),
            "unlinked": answer.standing.unlinked,
        }
        columns |= {accepted_at(target): review.accepted(answer) for target, review in self.reviews.items()}
        if links := [relation.matrix for relation in batch.links.values()]:
            columns["links"] = sum(matrix.count_nonzero(axis=1) for matrix in links)
        return pd.DataFrame(columns), pd.DataFrame(task.row_scores(answer.probabilities, batch.labels or []))

    def _scores(self) -> dict[str, float]:
        pipeline, rows, new = self.pipeline, self.rows, self.new_texts
        scores: dict[str, float] = {"rows": len(rows), "unlabelled_rows": int((~self.table.has_label).sum())}
        scores |= scores_with_intervals(
            pipeline.task,
            self.table.labels,
            rows["predicted"].tolist(),
            {str(name): column.to_numpy() for name, column in self._row_scores.items()},
            rows["leader"].to_numpy(),
            pipeline.columns.path_separator,
        )
        scores |= {"confidence": float(rows["confidence"].mean()), "calibration_error": calibration(rows)[1]}
        scores["unknown_classes"] = len(self.unknown_classes)
        scores["unknown_class_rows"] = int(rows["unknown_class"].sum())
        if self.unknown_classes:
            scores |= accuracy_of(rows[~rows["unknown_class"]], "accuracy_of_known_classes")
        if twins := pipeline.confidence.twins:
            scores |= twin_scores(rows["right"].to_numpy(), rows["key"].to_numpy(), twins.distinct)
        if self.drift:
            scores["drift"] = self.drift.excess
        if some_twins := 0 < len(new) < len(rows):
            scores["confidence_without_twins"] = float(new["confidence"].mean())
            if self.unknown_classes:
                scores |= accuracy_of(new[~new["unknown_class"]], "accuracy_of_known_classes_without_twins")
        for target in self.reviews:
            outcome = outcome_of(rows, target)
            outcome["unknown_class_rows"] = int((rows["unknown_class"] & rows[accepted_at(target)]).sum())
            scores |= {f"target/{target}/{name}": value for name, value in outcome.items()}
            if some_twins:
                outcome = outcome_of(new, target)
                scores |= {f"target/{target}/without_twins/{name}": value for name, value in outcome.items()}
        return scores


def accepted_at(target: float) -> str:
    """The column of `rows` that says which of them the target accepts."""
    return f"accepted at {target}"


def accuracy_of(rows: pd.DataFrame, name: str = "accuracy") -> dict[str, float]:
    return mean_score(name, rows["right"].to_numpy(), rows["leader"].to_numpy())


def outcome_of(rows: pd.DataFrame, target: float) -> dict[str, float]:
    return target_scores(*(rows[name].to_numpy() for name in ("right", accepted_at(target), "leader")))
