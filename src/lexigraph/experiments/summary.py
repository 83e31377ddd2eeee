"""What a run prints."""

import os
from collections.abc import Mapping
from pathlib import Path

from lexigraph.experiments.splits import NAMES, UNLABELLED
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
    lines.append(f"{'':4}{'accuracy':>10}{'macro F1':>10}{'micro F1':>10}{'loss':>8}")
    for name in ("val", "test"):
        if f"{name}/loss" in metrics:
            shares = [
                f"{metrics[f'{name}/{score}']:>10.2%}" for score in ("accuracy", "macro_f1", "micro_f1")
            ]
            lines.append(f"{name:4}{''.join(shares)}{metrics[f'{name}/loss']:>8.3f}")
    lines += [line for name in ("val", "test") if (line := _further_scores(metrics, name))]
    if record.data["synthetic"]:
        lines.append("Scores on synthetic data say nothing about real data.")
    count = metrics["epochs"]
    epochs = f"{count} epoch{'s' * (count > 1)} on {record.device}; " if count else ""
    lines += [
        "",
        f"{epochs}{metrics['time/total']:.1f} s and {metrics['memory/peak_gib']:.1f} GiB in all",
        f"Metrics, predictions and model: {min(str(folder), os.path.relpath(folder), key=len)}",
        *([f"MLflow run {record.mlflow_run[:8]}: `lexigraph ui` shows it"] if record.mlflow_run else []),
    ]
    return "\n".join(f"  {line}".rstrip() for line in lines) + "\n"


def _further_scores(metrics: Mapping[str, float], split: str) -> str:
    if f"{split}/ndcg_at_5" in metrics:
        ranking = {"P@1": "precision_at_1", "P@5": "precision_at_5", "nDCG@5": "ndcg_at_5"}
        return f"{split}: " + ", ".join(
            f"{name} {metrics[f'{split}/{key}']:.2%}" for name, key in ranking.items()
        )
    levels = [f"{value:.1%}" for key, value in metrics.items() if key.startswith(f"{split}/accuracy_level_")]
    return f"{split} accuracy by level of the paths: {', '.join(levels)}" if levels else ""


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
