"""scikit-learn's own checks. They feed numbers, so a subclass spells each row out as words."""

import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.utils import estimator_checks

import lexigraph.classifier
from composing import composed_once  # noqa: F401
from lexigraph import Classifier
from toys import toy_corpus

CORPUS = toy_corpus(60)
WITHOUT_ROWS = [
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_valid_tag_types",
    "check_mixin_order",
    "check_no_attributes_set_in_init",
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_parameters_default_constructible",
    "check_get_params_invariance",
    "check_set_params",
    "check_estimators_unfitted",
]
WITH_ROWS = [
    "check_fit_score_takes_y",
    "check_estimators_overwrite_params",
    "check_dont_overwrite_parameters",
    "check_estimators_fit_returns_self",
    "check_readonly_memmap_input",
    "check_pipeline_consistency",
    "check_estimators_pickle",
    "check_dict_unchanged",
    "check_fit_idempotent",
    "check_fit_check_is_fitted",
    "check_methods_sample_order_invariance",
    "check_methods_subset_invariance",
    "check_classifier_data_not_an_array",
    "check_classifiers_classes",
    "check_classifiers_one_label",
    "check_supervised_y_2d",
    "check_classifiers_multilabel_representation_invariance",
    "check_classifiers_multilabel_output_format_predict",
    "check_classifiers_multilabel_output_format_predict_proba",
]


def spelt(rows):
    names = "abcdefghijklmnopqrstuvwxyz"
    return [
        " ".join(f"{names[place % 26]}x{int(np.floor(value * 2)) + 99}" for place, value in enumerate(row))
        for row in np.asarray(rows, float)
    ]


class OnNumbers(Classifier):
    def fit(self, X, y):
        return super().fit(spelt(X), y)

    def predict(self, X):
        return super().predict(spelt(X))

    def predict_proba(self, X):
        return super().predict_proba(spelt(X))

    def score(self, X, y):
        return super().score(spelt(X), y)

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags = type(tags.input_tags)()
        return tags


@pytest.mark.parametrize("check", WITHOUT_ROWS + WITH_ROWS)
@pytest.mark.slow
def test_scikit_learns_check(check):
    estimator = (
        OnNumbers("tfidf_lr", options={"features.min_count": 1}) if check in WITH_ROWS else Classifier()
    )
    getattr(estimator_checks, check)("Classifier", estimator)


def test_a_search_finds_the_column_that_holds_the_words():
    table = pd.DataFrame({"text": ["red", "blue"] * 30, "title": CORPUS.texts, "label": CORPUS.labels})
    grid = {"text_column": ["text", "title"], "options": [{"optimizer.c": np.float64(3)}]}
    search = GridSearchCV(Classifier("tfidf_lr"), grid, cv=2, error_score="raise").fit(table)
    assert (search.best_params_["text_column"], search.best_score_) == ("title", 1)
    assert not hasattr(clone(search.best_estimator_), "classes_")


def test_cross_validation_gets_probabilities_in_its_own_order():
    y = np.array([10, 2, 1] * 20)
    found = cross_val_predict(Classifier("tfidf_lr"), CORPUS.texts, y, cv=2, method="predict_proba")
    assert found.argmax(1).tolist() == [2, 1, 0] * 20
    losses = cross_val_score(Classifier("tfidf_lr"), CORPUS.texts, y, cv=2, scoring="neg_log_loss")
    assert losses.mean() == pytest.approx(np.log(found.max(1)).mean(), abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["auto", "textgcn", "cnn_rand"])
def test_a_fitted_classifier_can_be_pickled(model):
    options = {} if model == "auto" else {"trainer.max_epochs": 2}
    classifier = Classifier(model, options=options).fit(CORPUS.texts, CORPUS.labels)
    expected = classifier.predict_proba(CORPUS.texts[:5])
    copy = pickle.loads(pickle.dumps(classifier))
    np.testing.assert_array_equal(copy.predict_proba(CORPUS.texts[:5]), expected)


def test_the_docstrings_example_runs():
    result = doctest.testmod(lexigraph.classifier)
    assert result.attempted > 0
    assert result.failed == 0
