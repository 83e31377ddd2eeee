"""What a run prints."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from lexigraph.core.console import counted
from lexigraph.experiments.splits import NAMES, UNLABELLED
from lexigraph.inference.drift import LEAST_EXCESS
from lexigraph.reporting.run_folder import Record
from lexigraph.text.lost import lost_notes


def opening(record: Record, notes: list[str]) -> str:
    sizes = ", ".join(f"{record.data[name]:,} {name}" for name in (*NAMES, UNLABELLED) if record.data[name])
    counts = _counts(record, rows="rows", classes="classes", edges="links")
    return "\n  ".join(
        [record.name + (" (synthetic data)" if record.data["synthetic"] else ""), *notes, counts, sizes]
    )


def closing(record: Record, metrics: Mapping[str, float], folder: Path) -> str:
    lines = [_counts(record, vocabulary="distinct words", mean_words="words a text")]
    lines += [*lost_notes(record.data["emptied_rows"], record.data["erased_script_rows"]), ""]
    lines += [
        *score_lines(metrics),
        *(line for name in ("val", "test") for line in twin_lines(record.data[name], metrics, name)),
        *_unlabelled(record, metrics),
    ]
    if record.data["synthetic"]:
        lines.append("Scores on synthetic data say nothing about real data.")
    count = metrics["epochs"]
    epochs = f"{count} epoch{'s' * (count > 1)} on {record.device}; " if count else ""
    lines += [
        "",
        f"{epochs}{metrics['time/total']:.1f} s and {metrics['memory/peak_gib']:.1f} GiB in all",
        f"Metrics, predictions and model: {min(str(folder), os.path.relpath(folder), key=len)}",
    ]
    return "\n".join(f"  {line}".rstrip() for line in lines) + "\n"


def score_lines(metrics: Mapping[str, float]) -> list[str]:
    return [*_score_table(metrics), *_further_scores(metrics, "val"), *_further_scores(metrics, "test")]


def _score_table(metrics: Mapping[str, float]) -> list[str]:
    lines = [f"{'':4}{'accuracy':>24}{'macro F1':>24}{'micro F1':>24}{'loss':>8}"]
    for name in ("val", "test"):
        if f"{name}/loss" in metrics:
            cells = [score_text(metrics, f"{name}/{score}") for score in ("accuracy", "macro_f1", "micro_f1")]
            lines.append(f"{name:4}{''.join(f'{cell:>24}' for cell in cells)}{metrics[f'{name}/loss']:>8.3f}")
    return [*lines, "In brackets: 95% intervals, for other rows of the same kind."]


def score_text(metrics: Mapping[str, float], key: str, digits: int = 2) -> str:
    low, high = (100 * metrics[f"{key}_{end}"] for end in ("low", "high"))
    return f"{metrics[key]:.{digits}%} ({low:.1f} to {high:.1f})"


def _further_scores(metrics: Mapping[str, float], split: str) -> list[str]:
    if f"{split}/ndcg_at_5" in metrics:
        ranking = {"P@1": "precision_at_1", "P@5": "precision_at_5", "nDCG@5": "ndcg_at_5"}
        scores = [f"{name} {score_text(metrics, f'{split}/{key}')}" for name, key in ranking.items()]
        return [f"{split}: {', '.join(scores)}"]
    keys = [key for key in metrics if re.fullmatch(rf"{split}/accuracy_level_\d+", key)]
    levels = ", ".join(score_text(metrics, key, 1) for key in keys)
    return [f"{split} accuracy by level of the paths: {levels}"] if levels else []


def twin_lines(rows: int, metrics: Mapping[str, float], split: str = "test") -> list[str]:
    if not (twins := metrics.get(f"{split}/twins")):
        return []
    count = f"Of {rows:,} {split} rows, {twins:,.0f} {'is a copy' if twins == 1 else 'are copies'}"
    if (key := f"{split}/accuracy_without_twins") not in metrics:
        return [f"{count} of training rows, so the score says nothing about new texts."]
    return [f"{count} of training rows. The others score {score_text(metrics, key)}."]


def _unlabelled(record: Record, metrics: Mapping[str, float]) -> list[str]:
    if (key := f"{UNLABELLED}/expected_accuracy") not in metrics:
        return []
    rows = counted(record.data[UNLABELLED], "unlabelled row")
    lines = [f"Accuracy to expect on the {rows}: {score_text(metrics, key, 1)}"]
    if (drift := metrics[f"{UNLABELLED}/drift"]) >= LEAST_EXCESS:
        lines.append(
            f"At least {drift:.0%} of them are of another kind than the labelled rows. Label some of those."
        )
    return lines


def _counts(record: Record, **nouns: str) -> str:
    def number(value: float) -> str:
        return f"{value:,.2f}".removesuffix(".00")

    published = record.config["dataset"].get("published", {})
    return ", ".join(
        f"{number(record.data[key])} {noun}"
        + (f" (paper: {number(published[key])})" if key in published else "")
        for key, noun in nouns.items()
        if key in record.data
    )
