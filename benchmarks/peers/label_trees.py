"""napkinXC and Omikuji at their defaults, on TF-IDF of words, pairs and character 3- to 5-grams.

`napkinxc|omikuji FOLDER OVERRIDES...` trains on the training and validation rows, as `auto` does, and scores
the test rows. `predict FOLDER` labels FOLDER/titles.txt with the napkinXC model, file to file.
"""

import json
import pickle
import sys
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Normalizer

OMIKUJI_SCORED = 5000  # test rows. It answers one row a call, so its whole time would mostly be Python's


def vectorizer() -> Any:
    shared = {"sublinear_tf": True, "min_df": 2, "dtype": np.float32}
    words = TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), max_features=300_000, **shared)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), max_features=150_000, **shared)
    return make_pipeline(make_union(words, characters), Normalizer())


def entries(matrix: csr_matrix) -> Any:
    matrix.sort_indices()
    for start, end in pairwise(matrix.indptr.tolist()):
        yield zip(matrix.indices[start:end].tolist(), matrix.data[start:end].tolist(), strict=True)


def napkinxc(folder: Path, x: csr_matrix, y: csr_matrix, test: csr_matrix) -> tuple[Any, float]:
    from napkinxc.models import PLT

    model = PLT(str(folder / "napkinxc"), seed=0)
    model.fit(x, [row.tolist() for row in np.split(y.indices, y.indptr[1:-1])])
    return model.predict(test, top_k=5), 0


def omikuji(folder: Path, x: csr_matrix, y: csr_matrix, test: csr_matrix) -> tuple[Any, float]:
    from omikuji import Model

    started = time.perf_counter()
    with (folder / "omikuji.txt").open("w") as file:
        print(*x.shape, y.shape[1], file=file)
        for labels, row in zip(np.split(y.indices, y.indptr[1:-1]), entries(x), strict=True):
            print(",".join(map(str, labels)), *(f"{column}:{value:.4f}" for column, value in row), file=file)
    writing = time.perf_counter() - started
    model = Model.train_on_data(str(folder / "omikuji.txt"))
    started = time.perf_counter()
    ranked = [[label for label, _ in model.predict(row, top_k=5)] for row in entries(test[:OMIKUJI_SCORED])]
    return ranked, writing + time.perf_counter() - started


def train(peer: str, folder: Path) -> None:
    started = time.perf_counter()
    from benchmarks.peers.common import job
    from lexigraph.core.metrics import label_matrix, ranking_scores
    from lexigraph.corpus import classes_of, numbered

    task, imports = job(), time.perf_counter() - started
    corpus, separator = task.corpus, task.corpus.label_separator
    texts, labels = np.array(corpus.texts, object), np.array(corpus.labels, object)
    test = np.array(corpus.splits) == "test"
    classes, features = classes_of(labels[~test], separator), vectorizer()
    x, y = (
        features.fit_transform(texts[~test]),
        label_matrix(labels[~test].tolist(), separator, numbered(classes)),
    )
    ranked, ours = {"napkinxc": napkinxc, "omikuji": omikuji}[peer](
        folder, x, y, features.transform(texts[test])
    )
    (folder / "features.pickle").write_bytes(pickle.dumps((features, classes)))
    names = np.array([[classes[label] for label in row] + [""] * (5 - len(row)) for row in ranked], object)
    scores = ranking_scores(labels[test][: len(names)].tolist(), names, separator or "\n")
    figures = {f"test/{name}": float(values.mean()) for name, values in scores.items()}
    print(json.dumps(figures | {"time/not_counted": imports + ours}))


def predict(folder: Path) -> None:
    from napkinxc.models import PLT

    features, classes = pickle.loads((folder / "features.pickle").read_bytes())  # written above
    x = features.transform((folder / "titles.txt").read_text().splitlines())
    answers = enumerate(PLT(str(folder / "napkinxc")).predict_proba(x, top_k=1))
    lines = (f"{row},{classes[label]},{sure:.6g}\n" for row, ((label, sure),) in answers)
    (folder / "napkinxc.csv").write_text("".join(lines))


if __name__ == "__main__":
    predict(Path(sys.argv[2])) if sys.argv[1] == "predict" else train(sys.argv[1], Path(sys.argv[2]))
