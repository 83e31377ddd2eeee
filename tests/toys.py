"""Short cuts that many tests share."""

import atexit
import shutil
import tempfile
from functools import cache
from itertools import chain

import pytest

from lexigraph.corpus import Corpus
from lexigraph.experiments.config.compose import compose_settings
from lexigraph.experiments.evaluation import evaluate
from lexigraph.stages import Documents
from lexigraph.testing.corpora import FILLER, WORDS, toy_corpus
from lexigraph.text.unicode import UnicodeWords

__all__ = ["FILLER", "WORDS", "documents_of", "fitted", "settings_of", "tiny_encoder", "toy_corpus"]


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
