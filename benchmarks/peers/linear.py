"""scikit-learn's pipelines: `tfidf_lr` or `linear_svm`."""

import sys

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.peers.common import job, report

if __name__ == "__main__":
    task = job()
    features, c, (train, val) = task.settings.features, task.settings.optimizer["c"], task.rows
    words = TfidfVectorizer(
        token_pattern=r"\w+",
        min_df=features["min_count"],
        max_features=features["max_words"],
        sublinear_tf=features["sublinear"],
    )
    model = make_pipeline(
        words, LogisticRegression(C=c, max_iter=300) if sys.argv[1] == "tfidf_lr" else LinearSVC(C=c)
    )
    texts = np.array(task.corpus.texts, object)
    report(model.fit(texts[train], task.targets[train]).score(texts[val], task.targets[val]))
