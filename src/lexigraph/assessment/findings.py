"""What an evaluation found, as the lines that close the command and open its report."""

from collections import Counter

import numpy as np
import pandas as pd

from lexigraph.assessment.assessment import Assessment, accepted_at
from lexigraph.assessment.verdicts import Verdict, confidence_verdict, target_verdict
from lexigraph.core.console import counted
from lexigraph.corpus import split_labels
from lexigraph.experiments.scoring import mean_score
from lexigraph.experiments.summary import score_text, twin_lines
from lexigraph.inference.drift import LEAST_EXCESS
from lexigraph.tables.reader import quoted
from lexigraph.text.lost import lost_notes

NAMED_CLASSES = 3


def verdicts(rows: pd.DataFrame, target: float) -> list[Verdict]:
    return [confidence_verdict(rows), target_verdict(rows, target)] if len(rows) else []


def remarks(assessment: Assessment) -> list[str]:
    """What bears on the scores."""
    topics = _held_out, _inputs, _twins, _unknown, _drift
    lines = [line for topic in topics for line in topic(assessment)]
    if picked := assessment.new_texts["picked"].sum():
        lines.append(
            f"label_next picked {picked:,} of the new rows for being hard, so they are no fair sample."
        )
    return lines + assessment.reviews[assessment.target].notes()


def advice(assessment: Assessment) -> list[str]:
    rows, target = assessment.new_texts, assessment.target
    if not any(verdict.broken for verdict in verdicts(rows, target)):
        return []
    known = verdicts(rows[~rows["unknown_class"]], target)
    if known and not any(verdict.broken for verdict in known):
        return ["On the classes that it knows, its promises show no fault. Train again with the others."]
    return ["Add these rows to the training table, and train again."]


def unknown_class_counts(assessment: Assessment, rows: pd.DataFrame) -> Counter[str]:
    separator, unknown = assessment.pipeline.task.label_separator, assessment.unknown_classes
    return Counter(
        name for cell in rows["label"] for name in split_labels(cell, separator) if name in unknown
    )


def _held_out(assessment: Assessment) -> list[str]:
    confidence, unlinked = assessment.pipeline.confidence, assessment.rows["unlinked"].mean() > 0.5
    right = (confidence.unlinked_calibration if unlinked else confidence.calibration).right
    scores = mean_score("accuracy", right, np.arange(len(right)))
    return [f"In training, its accuracy on held-out rows was {score_text(scores, 'accuracy')}."]


def _inputs(assessment: Assessment) -> list[str]:
    pipeline, rows, lines = assessment.pipeline, assessment.rows, lost_notes(**assessment.lost)
    if assessment.unused_pairs:
        lines.append(f"The model could not use {assessment.unused_pairs:,} of the links or interactions.")
    confidence = pipeline.confidence
    reads_links = confidence.uses_links or (pipeline.labelled_ids and not confidence.new_rows_unlinked)
    if reads_links and (alone := int(rows["unlinked"].sum())):
        lines.append(
            f"{counted(alone, 'row')} had no link to a training row, and went by the text alone."
            + " The model does better with --edges or --interactions." * (alone == len(rows))
        )
    return lines


def _twins(assessment: Assessment) -> list[str]:
    if not assessment.pipeline.confidence.twins:
        return [
            "This model is from an older release, and cannot tell copies of its training rows, or drift. "
            "Any copies flatter these scores."
        ]
    lines = twin_lines(len(assessment.rows), assessment.metrics)
    if lines and len(assessment.new_texts):
        lines[-1] += " Only they judge the confidence and the target."
    return lines


def _unknown(assessment: Assessment) -> list[str]:
    rows, metrics, target = assessment.rows, assessment.metrics, assessment.target
    if not len(unknown := rows[rows["unknown_class"]]):
        return []
    counts = unknown_class_counts(assessment, unknown)
    names = ", ".join(quoted(name) for name, _ in counts.most_common(NAMED_CLASSES))
    names += f" and {len(counts) - NAMED_CLASSES:,} more" * (len(counts) > NAMED_CLASSES)
    line = (
        f"Counted as mistakes: {counted(len(unknown), 'row')} of classes that the model does not know "
        f"({names}). The {100 * target:g}% target accepts {unknown[accepted_at(target)].sum():,} of them."
    )
    if (key := "test/accuracy_of_known_classes_without_twins") in metrics:
        line += f" Without them and the copies, the accuracy is {score_text(metrics, key)}."
    elif (key := "test/accuracy_of_known_classes") in metrics and not metrics.get("test/twins"):
        line += f" Without them, the accuracy is {score_text(metrics, key)}."
    return [line]


def _drift(assessment: Assessment) -> list[str]:
    if not (drift := assessment.drift) or not drift.rows:
        return []
    if drift.excess >= LEAST_EXCESS:
        verdict = "The texts have drifted from the training rows"
    else:
        verdict = "No clear drift in the texts"
    return [
        f"{verdict}: {drift.far / drift.rows:.0%} are far from every training row, "
        f"where {drift.usual:.0%} is usual."
    ]
