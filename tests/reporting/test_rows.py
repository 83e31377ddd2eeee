"""What a run keeps of its scored rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from lexigraph.reporting.classes import class_scores, confusions
from lexigraph.reporting.rows import read_link_counts, read_predictions, read_texts, scored_rows
from lexigraph.reporting.run_folder import read_metrics
from lexigraph.tables.writing import write_table

RUN = Path("run")
TEXTS = {
    f"-r{row}": f'={["red", "blue"][row % 2]} "{row}",\nsuch ' + "long " * 99 * (row > 0) for row in range(12)
}
SPLITS = ["val", "val", "test", "test", *["train"] * 8]


@pytest.fixture
def run(lexigraph, store):
    columns = {"id": list(TEXTS), "text": list(TEXTS.values()), "label": ["a", "b"] * 6, "split": SPLITS}
    write_table(Path("rows.csv"), columns)
    write_table(Path("edges.csv"), {"src": ["-r0", "-r5", "-r0", "-r1"], "dst": ["-r5", "-r0", "-r2", "-r1"]})
    table = [
        "dataset=table",
        "dataset.path=rows.csv",
        "dataset.edges=edges.csv",
        "dataset.split_column=split",
    ]
    return lambda *more: lexigraph("run", "model=linear_svm", *table, f"hydra.run.dir={RUN}", *more)


@pytest.mark.slow
def test_a_run_keeps_its_scored_rows_texts_and_links_and_is_charged_for_its_stages(run):
    run()
    texts = read_texts(RUN)
    assert list(texts) == ["-r0", "-r1", "-r2", "-r3"]
    assert texts["-r0"] == '=red "0", such'
    assert (len(texts["-r1"]), texts["-r1"][-1]) == (300, "…")
    assert read_link_counts(RUN) == {"-r0": 2, "-r1": 0, "-r2": 1, "-r3": 0}
    rows = scored_rows(read_predictions(RUN), "test", None)
    assert rows["id"].tolist() == ["-r2", "-r3"]
    assert rows["right"].equals(rows["label"].astype(str) == rows["predicted"].astype(str))

    cold = read_metrics(RUN)
    run("score_test=false")
    warm = read_metrics(RUN)
    assert warm["time/cold"] > warm["time/stages"] == pytest.approx(cold["time/stages"])
    assert list(read_texts(RUN)) == list(read_link_counts(RUN)) == ["-r0", "-r1"]
    run("tracking.texts=false")
    assert not (RUN / "texts.csv").exists()


def test_class_scores_and_confusions_agree_with_scikit_learn():
    true, given = np.random.default_rng(0).choice(list("abcd"), (2, 200), p=[0.5, 0.3, 0.15, 0.05])
    rows = pd.DataFrame({"label": true, "predicted": np.where(given == "d", "a", given)})
    reference = precision_recall_fscore_support(true, rows["predicted"], zero_division=np.nan)
    scores = class_scores(rows, None)
    np.testing.assert_allclose(scores[["precision", "recall", "f1", "rows"]].T, reference)
    matrix = confusion_matrix(true, rows["predicted"])
    np.fill_diagonal(matrix, 0)
    found = confusions(rows, None)
    assert found["rows"].tolist() == sorted(matrix[matrix > 0], reverse=True)
    assert all(matrix["abcd".index(a), "abcd".index(b)] == count for a, b, count in found.values)
