"""The word-document graph from raw text: `loops`, as TextGCN's description reads, or `lexigraph`."""

import json
import math
import sys
import time
from collections import Counter
from itertools import combinations

from benchmarks.peers.common import Job, job


def loops(task: Job) -> int:
    texts, window = task.documents.tokens.lists(), task.settings.graph["window"]
    windows = [
        sorted(set(text[start : start + window]))
        for text in texts
        for start in range(max(len(text) - window + 1, 1))
    ]
    alone = Counter(word for words in windows for word in words)
    together = Counter(pair for words in windows for pair in combinations(words, 2))
    edges = {
        (a, b): pmi
        for (a, b), n in together.items()
        if (pmi := math.log(n * len(windows) / (alone[a] * alone[b]))) > 0
    }
    holders = Counter(word for text in texts for word in set(text))
    for row, text in enumerate(texts):
        edges |= {(row, word): n * math.log(len(texts) / holders[word]) for word, n in Counter(text).items()}
    return len(edges)


if __name__ == "__main__":
    task = job()
    import lexigraph.pipeline  # noqa: F401  # so that neither side's time includes imports

    start = time.perf_counter()
    loops(task) if sys.argv[1] == "loops" else task.stage("graph")
    print(json.dumps({"time/graph": time.perf_counter() - start}))
