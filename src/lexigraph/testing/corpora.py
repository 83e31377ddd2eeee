"""Small corpora whose right answers are known."""

import dataclasses

import numpy as np

from lexigraph.corpus import Corpus, Relation

WORDS = {
    "fruit": ["apple", "pear", "plum", "cherry", "mango", "lemon", "grape", "peach"],
    "tools": ["hammer", "wrench", "drill", "chisel", "pliers", "saw", "clamp", "rasp"],
    "birds": ["robin", "heron", "finch", "swift", "crow", "owl", "gull", "wren"],
}
FILLER = ["small", "large", "new", "old"]


def toy_corpus(rows: int = 240, multi_label: bool = False, seed: int = 0) -> Corpus:
    """Each class has its own words and links. With `multi_label`, a fourth kind of row has two classes."""
    random = np.random.default_rng(seed)
    kinds = [[name] for name in WORDS] + [["birds", "fruit"]] * multi_label
    ids, texts, labels = [f"r{row}" for row in range(rows)], [], []
    for row in range(rows):
        names = kinds[row % len(kinds)]
        words = [word for name in names for word in random.choice(WORDS[name], random.integers(4, 7))]
        texts.append(" ".join(random.permutation([*words, random.choice(FILLER)])))
        labels.append("|".join(names))
    source = np.repeat(np.arange(rows), 3)
    target = (source + len(kinds) * random.integers(1, rows // len(kinds), len(source))) % rows
    links = {"links": Relation.of_links(ids, source, target)}
    return Corpus(
        ids=ids, texts=texts, labels=labels, links=links, label_separator="|" if multi_label else None
    )


def graph_corpus(rows: int = 360, seed: int = 0) -> Corpus:
    """Only the links give the classes away.

    The first half of the rows have labels, and texts that say nothing. The second half have their class's
    words and no label. Links stay within a class, and each labelled row has some to the second half.
    """
    corpus, random, half = toy_corpus(rows, seed=seed), np.random.default_rng(seed), rows // 2
    classes = np.arange(rows) % len(WORDS)
    source, target = corpus.links["links"].matrix.nonzero()
    worded = [random.choice(half + np.flatnonzero(classes[half:] == own), 3) for own in classes[:half]]
    source, target = np.append(source, np.repeat(np.arange(half), 3)), np.append(target, worded)
    return dataclasses.replace(
        corpus,
        texts=[" ".join(random.choice(FILLER, 5)) for _ in range(half)] + corpus.texts[half:],
        labels=(corpus.labels or [])[:half] + [""] * (rows - half),
        links={"links": Relation.of_links(corpus.ids, source, target)},
    )
