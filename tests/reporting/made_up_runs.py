"""Run folders written by hand, and ways to read a report on them."""

import copy
import csv
import json
from pathlib import Path

import numpy as np
from omegaconf import OmegaConf

from lexigraph.reporting import run_folder
from lexigraph.reporting.report import write_report
from lexigraph.reporting.report.finding import find
from lexigraph.reporting.report.study import Study
from lexigraph.tables.writing import write_table

RUNS = Path("runs")
CONFIG = {
    "score_test": True,
    "cache_dir": ".cache",
    "tracking": {"uri": None},
    "text": {"kind": "text/unicode"},
    "features": {"kind": "features/fasttext", "seed": 0},
    "loss": {"kind": "loss/cross_entropy"},
    "optimizer": {"lr": 0.1},
    "noise": {"kind": None},
    "dataset": {"path": "a.csv"},
}


def make_run(
    model="stgcn", seed=0, score=0.5, dataset="shop", *, config=(), typed=(), data=(), metrics=(),
    rows=(), texts=(), links=(), folder=None,
):  # fmt: skip
    """`typed` is the command line and `config` the files. A row is (split, label, predicted, confidence)."""
    folder = folder or RUNS / str(len(list(RUNS.glob("*"))))
    folder.mkdir(parents=True)
    settings = copy.deepcopy(CONFIG) | {"seed": seed}
    typed = dict(typed)
    picked = {"model": model, "dataset": dataset, "text": "unicode", "loss": "cross_entropy", "noise": "none"}
    for key, value in (dict(config) | typed).items():
        if key in picked:
            picked[key], settings[key]["kind"] = value, f"{key}/{value}"
        else:
            part, _, name = key.rpartition(".")
            (settings.setdefault(part, {}) if part else settings)[name] = value
    counts = {name: sum(row[0] == name for row in rows) if rows else 10_000 for name in ("val", "test")}
    facts = {"fingerprint": dataset * 8, "synthetic": False, "rows": 100, "classes": 3} | counts | dict(data)
    overrides = [f"{key}={value}" for key, value in typed.items()]
    resolved = settings
    if "${seed}" in json.dumps(settings):
        (folder / ".hydra").mkdir()
        OmegaConf.save(settings, folder / ".hydra" / "config.yaml")
        resolved = OmegaConf.to_container(OmegaConf.create(settings), resolve=True)
    record = run_folder.Record(f"{model} {seed}", picked, overrides, dataset, resolved, facts, "cpu")
    record.write(folder, "finished")
    splits = ("val", "test") if settings["score_test"] else ("val",)
    scores = {f"{split}/{name}": score for split in splits for name in ("accuracy", "micro_f1", "macro_f1")}
    run_folder.write_json(folder / run_folder.METRICS, scores | dict(metrics))
    if rows:
        split, label, predicted, confidence = map(list, zip(*rows, strict=True))
        columns = {"split": split, "label": label, "predicted": predicted, "confidence": np.array(confidence)}
        ids = {"id": np.arange(len(rows))}
        write_table(folder / run_folder.PREDICTIONS, ids | columns)
        if len(texts):
            write_table(folder / run_folder.TEXTS, ids | {"text": texts})
        if len(links):
            write_table(folder / run_folder.LINK_COUNTS, ids | {"links": np.array(links)})
    return folder


def study():
    return Study(find([RUNS]).runs)


def page():
    return write_report([RUNS]).read_text(encoding="utf-8")


def table(stem):
    """The rows of one of the report's CSV files, without the header."""
    return whole_table(stem)[1:]


def whole_table(stem):
    with (write_report([RUNS]).parent / "tables" / f"{stem}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))
