"""What every option of the model group must do."""

import dataclasses
import shutil
import tempfile
import weakref
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from lexigraph.corpus import Corpus
from lexigraph.experiments.config.compose import compose_settings, override
from lexigraph.experiments.evaluation import Evaluation, evaluate
from lexigraph.pipeline import Pipeline
from lexigraph.testing.corpora import WORDS, graph_corpus, toy_corpus


class ModelContract:
    """Checks a model on small corpora. Each `check_` method raises AssertionError if the model fails it.

    Parameters
    ----------
    *overrides : str
        Options and settings, as on the command line. A plug-in's features, graph or loss are checked
        together with a model that takes them.

    Examples
    --------
    >>> ModelContract("model=tfidf_lr").check_all()
    """

    def __init__(self, *overrides: str) -> None:
        settings = compose_settings(overrides)
        small = (
            ["optimizer.batch_size=16", "trainer.max_epochs=12"] if settings.optimizer["batch_size"] else []
        )
        self.overrides = ["trainer.accelerator=cpu", *small, *overrides]
        self.reads_links = settings.graph["gives"] in ("side", "relations")
        self._folder = Path(tempfile.mkdtemp(prefix="contract"))
        self._cache = override("cache_dir", self._folder / "cache")
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    @classmethod
    def checks(cls) -> list[str]:
        """The names of the checks, for a test that is parametrized by them."""
        return [name for name in dir(cls) if name.startswith("check_") and name != "check_all"]

    def check_all(self) -> None:
        """Runs every check."""
        for name in self.checks():
            getattr(self, name)()

    def fit(self, corpus: Corpus, *overrides: str) -> Evaluation:
        """Trains and scores the model on `corpus`."""
        return evaluate(compose_settings([*self.overrides, "cache_dir=null", *overrides]), corpus)

    @cached_property
    def trained(self) -> Evaluation:
        """The fit that most checks share. It fills the cache."""
        return self.fit(corpus_with_split(), self._cache)

    def check_learns_a_separable_corpus(self) -> None:
        _at_least(0.95, self.trained.metrics["test/accuracy"], "The test accuracy")

    def check_labels_new_rows_with_and_without_links(self) -> None:
        assert_array_equal(_predicted(self.trained.pipeline, new_rows()), [*WORDS] * 4)

    def check_learns_what_only_the_links_tell(self) -> None:
        """For a model whose graph is made of the dataset's links."""
        if not self.reads_links:
            return
        evaluation = self.fit(graph_corpus())
        _at_least(0.9, evaluation.metrics["test/accuracy"], "The test accuracy")
        rows = _as_new(graph_corpus(seed=1), 30)
        right = np.array(_predicted(evaluation.pipeline, rows)) == [*WORDS] * 10
        _at_least(0.9, right.mean(), "The accuracy on new rows")

    def check_repeats_under_a_seed_whatever_the_test_labels(self) -> None:
        corpus = corpus_with_split()
        assert corpus.labels
        shuffled = np.random.default_rng(0).permutation([*corpus.labels[5::5], "only in test"])
        corpus.labels[::5] = shuffled.tolist()
        self._assert_as_trained(self.fit(corpus))

    def check_predicts_the_same_after_saving_and_loading(self) -> None:
        self._assert_survives_saving(self.trained.pipeline)

    def check_a_row_does_not_depend_on_the_rest_of_the_input(self) -> None:
        pipeline, rows = self.trained.pipeline, new_rows()
        rows.texts[2:5] = ["", "zzz 未知", "apple drill owl " * 40]
        alone = [pipeline.predict_proba(rows.take(np.array([row])))[0] for row in range(len(rows))]
        assert np.isfinite(alone).all(), "An empty, unknown or long text gets NaN or infinity."
        assert_allclose(pipeline.predict_proba(rows), alone, atol=1e-4)

    def check_repeats_from_a_warm_cache_and_refits(self) -> None:
        """A stage that keeps state outside its `fitted()` fields fails here."""
        assert self.trained
        evaluation = self.fit(corpus_with_split(), self._cache, "refit=true")
        self._assert_as_trained(evaluation)  # its predictions are those from before the refit
        assert_array_equal(_predicted(evaluation.pipeline, new_rows()), [*WORDS] * 4)
        self._assert_survives_saving(evaluation.pipeline)

    def check_learns_several_labels_inductively_and_refits(self) -> None:
        corpus = toy_corpus(multi_label=True)
        evaluation = self.fit(corpus, "inductive=true", "refit=true")
        assert len(evaluation.inputs) == 192, "The test rows were present in training."
        _at_least(0.9, evaluation.metrics["test/micro_f1"], "The test micro-F1")
        assert "birds|fruit" in evaluation.predictions.predicted[evaluation.absent], "No row has two labels."
        scores = evaluation.pipeline.task.score(corpus.labels or [], _predicted(evaluation.pipeline, corpus))
        _at_least(0.9, scores["micro_f1"], "The micro-F1 after the refit")

    def _assert_as_trained(self, evaluation: Evaluation) -> None:
        again, first = evaluation.predictions, self.trained.predictions
        assert_array_equal(again.predicted, first.predicted)
        assert_array_equal(again.confidence, first.confidence)

    def _assert_survives_saving(self, pipeline: Pipeline) -> None:
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        pipeline.save(folder / "saved")
        loaded = Pipeline.load((folder / "saved").rename(folder / "moved"))
        assert_allclose(loaded.predict_proba(new_rows()), pipeline.predict_proba(new_rows()), atol=1e-6)


def corpus_with_split() -> Corpus:
    """The toy corpus with every fifth row as a test row, whatever the labels."""
    corpus = toy_corpus()
    return dataclasses.replace(corpus, splits=["train" if row % 5 else "test" for row in range(len(corpus))])


def new_rows() -> Corpus:
    """Twelve texts that training never saw. Every other one links to training rows of its class."""
    corpus = _as_new(toy_corpus(seed=1), 12)
    links = corpus.links["links"].matrix
    links.data[np.repeat(np.arange(len(corpus)) % 2 == 1, np.diff(links.indptr))] = 0
    links.eliminate_zeros()
    return corpus


def _as_new(corpus: Corpus, count: int) -> Corpus:
    first = corpus.take(np.arange(count)).without_labels()
    return dataclasses.replace(first, ids=[f"new{row}" for row in range(count)])


def _predicted(pipeline: Pipeline, rows: Corpus) -> list[str]:
    return pipeline.task.decide(pipeline.predict_proba(rows))["predicted"]


def _at_least(least: float, score: float, name: str) -> None:
    assert score >= least, f"{name} is {score:.3f}, and must be {least} or more."
