"""`auto` on real tables with thousands of classes. They score test rows, so they are not for tuning."""

import dataclasses
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import COLD, case
from benchmarks.harness import Bench, Result, row
from benchmarks.peers.label_trees import OMIKUJI_SCORED

UHTT_SIZE = 278_694, 2270


def _table(path: Path, *more: str) -> list[str]:
    return ["dataset=table", f"dataset.path={path}", *more, COLD]


def _peer(bench: Bench, name: str, folder: Path, data: list[str]) -> Result:
    """Less what is not the peer's fault: our imports, writing Omikuji's input file, and its predictions."""
    result = bench.peer("label_trees", name, str(folder), *data)
    return dataclasses.replace(result, wall=result.wall - result.figures["time/not_counted"])


def _scores(name: str, result: Result) -> None:
    keys = [f"test/{key}" for key in ("accuracy", "precision_at_1", "ndcg_at_5")]
    print(
        f"|  {name}:", ", ".join(f"{key} {result.figures[key]:.2%}" for key in keys if key in result.figures)
    )


def _ours(bench: Bench, data: list[str]) -> Result:
    result = bench.ours(*data, "score_test=true")
    _scores(
        f"auto, {sum(path.stat().st_size for path in (result.folder / 'model').iterdir()) / 1e6:.0f} MB",
        result,
    )
    return result


def _on_omikujis_rows(ours: Result, table: Path, separator: str) -> None:
    from lexigraph.core.metrics import ranking_scores
    from lexigraph.corpus import Corpus
    from lexigraph.pipeline import Pipeline

    rows, pipeline = (
        pd.read_parquet(table).query("split == 'test'")[:OMIKUJI_SCORED],
        Pipeline.load(ours.folder),
    )
    (scores,) = pipeline.new_probabilities(Corpus(ids=rows["id"].tolist(), texts=rows["text"].tolist()))
    ranked = np.array(pipeline.task.classes, object)[scores.ranked(5)[0]]
    figures = ranking_scores(rows["label"].tolist(), ranked, separator)
    _scores(
        "auto on Omikuji's rows", Result(0, 0, {f"test/{key}": each.mean() for key, each in figures.items()})
    )


@case
def uhtt(bench: Bench) -> None:
    if not bench.uhtt:
        return
    data, folder = _table(bench.uhtt, "dataset.path_separator=/"), bench.work / "uhtt"
    folder.mkdir(exist_ok=True)
    row(
        "auto, uhtt with brand and barcode, cold",
        _ours(bench, [*data, "dataset.extra_columns=[brand,barcode]"]),
    )
    ours = _ours(bench, data)
    for name in ("omikuji", "napkinxc"):
        row("auto, uhtt, cold", ours, name, theirs := _peer(bench, name, folder, data))
        _scores(name, theirs)
    _on_omikujis_rows(ours, bench.uhtt, "\n")
    bench.peer("fasttext_predict", "train", str(folder), *data)  # it also leaves titles.txt
    predicted = bench.lexigraph(
        "predict", ours.folder, folder / "titles.txt", "--output", folder / "ours.csv"
    )
    for name, module in {"napkinxc": "label_trees", "fastText": "fasttext_predict"}.items():
        theirs = bench.process("-m", f"benchmarks.peers.{module}", "predict", folder)
        row("predict with auto, uhtt, file to file", predicted, name, theirs)
    (folder / "one.txt").write_text("Unheardofword yoghurt\n")
    row(
        "predict with auto, uhtt, a first answer", bench.lexigraph("predict", ours.folder, folder / "one.txt")
    )


@case
def tib_sid(bench: Bench) -> None:
    if not bench.tib_sid:
        return
    data = _table(bench.tib_sid, 'dataset.label_separator="|"')
    ours, theirs = _ours(bench, data), _peer(bench, "omikuji", bench.work, data)
    row("auto, tib_sid, cold", ours, "omikuji", theirs)
    _scores("omikuji", theirs)
    _on_omikujis_rows(ours, bench.tib_sid, "|")


@case
def auto_ten_times(bench: Bench) -> None:
    rows, classes = UHTT_SIZE
    for size in (rows, 10 * rows):
        data = [
            f"dataset.rows={size}",
            f"dataset.classes={classes}",
            f"dataset.links={size}",
            "graph=none",
            COLD,
        ]
        row(f"auto, {size:,} generated rows without their links, cold", bench.ours(*data))
