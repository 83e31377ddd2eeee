"""Small corpora and short cuts that many tests share."""

import atexit
import shutil
import tempfile
from functools import cache
from itertools import chain

import numpy as np
import pytest

from lexigraph.corpus import Corpus, Relation
from lexigraph.experiments.config.compose import compose_settings
from lexigraph.experiments.evaluation import evaluate
from lexigraph.stages import Documents
from lexigraph.text.unicode import UnicodeWords

WORDS = {
    "fruit": ["apple", "pear", "plum", "cherry", "mango", "lemon", "grape", "peach"],
    "tools": ["hammer", "wrench", "drill", "chisel", "pliers", "saw", "clamp", "rasp"],
    "birds": ["robin", "heron", "finch", "swift", "crow", "owl", "gull", "wren"],
}
FILLER = ["small", "large", "new", "old"]


def toy_corpus(rows=240, multi_label=False, seed=0):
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


def documents_of(texts, classes=2, **more):
    corpus = Corpus(ids=[str(row) for row in range(len(texts))], texts=list(texts), **more)
    return Documents(corpus, UnicodeWords().fit(corpus.texts), classes)


def settings_of(*overrides):
    return compose_settings(["cache_dir=null", *overrides])


def fitted(corpus, *overrides):
    """An Evaluation of these command-line options on `corpus`."""
    return evaluate(settings_of(*overrides), corpus)


@cache
def tiny_encoder():
    """The folder of an untrained one-layer BERT that knows the toy words, so that no test downloads one."""
    transformers = pytest.importorskip("transformers")
    folder = tempfile.mkdtemp(prefix="encoder")
    atexit.register(shutil.rmtree, folder)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLER, *chain(*WORDS.values())]
    transformers.BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(
        folder
    )
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    transformers.set_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    return folder
