"""A logged model in Spark, against `lexigraph predict`: python -m benchmarks.spark NEW_FOLDER [ROWS [CORES]]

It needs pyspark and Java. The executors are local, and the driver listens on loopback.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

REVIEWED = (
    "predicted string, confidence double, status string, suggestion string, "
    "ancestor_confidence double, predicted_2 string"
)
INPUTS = ["title", "brand", "price", "barcode"]
CHECKED_ROWS = 2000


def catalogue(rows: int, seed: int) -> pd.DataFrame:
    """Made-up products in 40 classes. Every column says something of the class, and has gaps."""
    random = np.random.default_rng(seed)
    classes = random.integers(40, size=rows)
    own = classes[:, None] * 30 + random.integers(90, size=(rows, 8))
    words = np.where(random.random((rows, 8)) < 0.4, own, random.integers(5000, size=(rows, 8)))
    near = classes + random.integers(6, size=(3, rows))
    table = pd.DataFrame(
        {
            "title": [" ".join(f"w{word}" for word in title) for title in words],
            "brand": [f"brand {number}" for number in near[0]],
            "price": (near[1] * 2.5 + 0.99).round(2),
            "barcode": pd.array((400 + near[2]) * 10**10 + random.integers(10**10, size=rows), "Int64"),
        }
    ).mask(random.random((rows, 4)) < 0.05)
    return table.assign(
        id=np.arange(rows) + seed * 10**6, label=[f"d{number // 4} > c{number}" for number in classes]
    )


def lexigraph(*arguments: str) -> float:
    started = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("lexigraph"), *arguments], check=True)
    return time.perf_counter() - started


def with_links(rows: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """Two rows in three link to two training rows of their class."""
    random, ids = np.random.default_rng(0), training.groupby("label")["id"].unique()
    links = [random.choice(ids[label], 2, replace=False) for label in rows["label"]]
    return rows.assign(links=[pair if place % 3 else None for place, pair in enumerate(links)])


def write_edges(rows: pd.DataFrame, path: str) -> None:
    rows[["id", "links"]].explode("links").dropna().set_axis(["src", "dst"], axis=1).to_csv(path, index=False)


def train(folder: str, *overrides: str) -> dict[str, Any]:
    table = ["dataset=table", "dataset.path=training.parquet", "dataset.text_column=title"]
    lexigraph("run", *table, *overrides, f"hydra.run.dir={folder}")
    return json.loads(Path(folder, "run.json").read_text())


def compare(what: str, ours: str, sparks: str) -> pd.DataFrame:
    wanted = pd.read_parquet(ours).astype({"id": int}).set_index("id")
    found = pd.read_parquet(sparks).set_index("id").sort_index()
    pd.testing.assert_frame_equal(found, wanted[list(found)], check_dtype=False, rtol=0, atol=1e-5)
    print(f"ok: {what}: {len(found):,} rows have the same {', '.join(found)}", flush=True)
    return found


def main(rows: int = 200_000, cores: int = 2) -> None:
    os.environ.update(MLFLOW_TRACKING_URI="sqlite:///mlflow.db", MLFLOW_DISABLE_TELEMETRY="true")
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    os.environ.update(MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false")
    import mlflow
    from pyspark.sql import SparkSession
    from pyspark.sql.functions import struct

    training, new = catalogue(3000, seed=0), catalogue(rows, seed=1)
    few = with_links(new[:CHECKED_ROWS], training)
    assert few.drop(columns=["id", "label"]).isna().any().all(), "a column has no null"
    for name, table in {"training": training, "new": new, "few": few}.items():
        table.to_parquet(f"{name}.parquet", row_group_size=10_000)
    write_edges(with_links(training, training), "training.csv")
    write_edges(few, "few.csv")
    svm = train("svm", "model=linear_svm", "features=columns", "dataset.extra_columns=[brand,price,barcode]")
    assert list(svm["extra_columns"]) == INPUTS[1:], svm["extra_columns"]
    brief = ["features.passes=2", "trainer.max_epochs=10"]
    gcn = train("gcn", "model=stgcn", "dataset.edges=training.csv", *brief)
    seconds = {"lexigraph predict": lexigraph("predict", "svm", "new.parquet", "--output=plain.parquet")}
    lexigraph("predict", "svm", "few.parquet", "--output=review.parquet", "--target-accuracy=0.85", "--top=2")
    lexigraph("predict", "gcn", "few.parquet", "--output=linked.parquet", "--edges=few.csv")

    builder = SparkSession.builder.master(f"local[{cores}]")
    with builder.config("spark.ui.enabled", "false").getOrCreate() as spark:

        def label(
            run: Any, source: str, target: str, columns: Any, result: Any = None, **params: Any
        ) -> float:
            started = time.perf_counter()
            model = mlflow.pyfunc.spark_udf(spark, f"runs:/{run['mlflow_run']}/model", result, params=params)
            answered = spark.read.parquet(source).withColumn("answer", model(*columns))
            answered.select("id", "answer.*").write.parquet(target)
            return time.perf_counter() - started

        seconds["Spark, first job"] = label(svm, "new.parquet", "first", [struct(*INPUTS)])
        seconds["Spark, second job"] = label(svm, "new.parquet", "second", INPUTS)
        label(svm, "few.parquet", "review", [struct(*INPUTS)], REVIEWED, target_accuracy=0.85, top=2)
        label(gcn, "few.parquet", "linked", [struct("title", "links")])

    for name, taken in seconds.items():
        print(f"{name}: {taken:.1f} s, {rows / taken:,.0f} rows a second")
    assert list(compare("columns by name", "plain.parquet", "first")) == ["predicted", "confidence"]
    compare("columns by position", "plain.parquet", "second")
    statuses = set(compare("with params", "review.parquet", "review")["status"])
    assert {"accepted", "ancestor"} <= statuses, statuses
    compare("with links", "linked.parquet", "linked")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).mkdir(parents=True)
    os.chdir(sys.argv[1])
    main(*map(int, sys.argv[2:]))
