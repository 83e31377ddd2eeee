"""ST-GCN from a metadata file with `ast.literal_eval`, gensim on every core, and DGL."""

import ast
import gzip
import os

import numpy as np
from gensim.models import FastText
from gensim.utils import simple_preprocess
from scipy.sparse import csr_array, diags_array, eye_array

from benchmarks.peers.common import job
from benchmarks.peers.gcn import train
from lexigraph.corpus import Corpus

if __name__ == "__main__":
    task = job()
    with gzip.open(task.settings.dataset["path"], "rt") as file:
        records = [
            (
                record["asin"],
                record["title"],
                " > ".join(record["categories"][0]),
                record.get("related", {}).get("also_viewed", []),
            )
            for record in map(ast.literal_eval, file)
            if record.get("title") and record.get("categories")
        ]
    number = {record[0]: row for row, record in enumerate(records)}
    pairs = np.array(
        [(row, number[asin]) for row, record in enumerate(records) for asin in record[3] if asin in number]
    )
    links = csr_array((np.ones(len(pairs), np.float32), tuple(pairs.T)), shape=(len(records),) * 2)
    links = links.maximum(links.T).sign()
    linked = np.flatnonzero(links.sum(1))
    ids, titles, labels, _ = map(list, zip(*(records[row] for row in linked), strict=True))
    task.corpus = Corpus(ids=ids, texts=titles, labels=labels)
    looped = links[linked][:, linked] + eye_array(len(linked), dtype=np.float32)
    scale = diags_array(looped.sum(1) ** -0.5)

    words = [simple_preprocess(title) for title in titles]
    vectors = FastText(words, vector_size=128, sg=1, workers=os.cpu_count()).wv
    features = np.array([vectors.get_sentence_vector(title or [""]) for title in words])
    train("dgl", csr_array(scale @ looped @ scale), (features - features.mean(0)) / features.std(0), task)
