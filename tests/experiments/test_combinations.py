"""Which options go together. Running this file rewrites the tables of docs/combinations.md."""

import itertools
from pathlib import Path

import pytest
from hydra import compose, initialize_config_module

from lexigraph.core.errors import UserError
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.compatibility import accepts, declarations, fitting_options
from toys import fitted, settings_of, toy_corpus

PAGE = Path(__file__).parents[2] / "docs" / "combinations.md"
GROUPS = ("graph", "features", "loss")
GIVES = {group: declarations(group, "gives") for group in GROUPS}
TAKES = {taker: declarations(taker, "takes") for taker in ("model", "noise")}


def tables():
    def row(*cells):
        return f"| {' | '.join(cells)} |"

    def listed(options):
        return ", ".join(f"`{option}`" for option in options)

    lines = []
    for taker, options in TAKES.items():
        lines += ["", f"## What each {taker} takes", "", row(*(f"`{name}=`" for name in (taker, *GROUPS)))]
        lines.append("|---" * (1 + len(GROUPS)) + "|")
        for option, takes in options.items():
            for fitting in map(fitting_options, takes):
                lines.append(
                    row(f"`{option}`", *(listed(fitting.get(group, [])) or "any" for group in GROUPS))
                )
    return "\n".join([*lines, ""])


def fresh_page():
    return PAGE.read_text(encoding="utf-8").partition("\n## What each")[0] + tables()


def test_the_docs_show_the_declarations():
    assert PAGE.read_text(encoding="utf-8") == fresh_page(), "Run this file, with PYTHONPATH=tests"


@pytest.mark.parametrize("group", GROUPS)
def test_every_option_gives_something_that_a_model_takes(group):
    assert None not in GIVES[group].values()
    combinations = [each for takes in TAKES["model"].values() for each in takes]
    assert {kind for each in combinations for kind in each.get(group, [])} == set(GIVES[group].values())


def test_every_model_says_which_graphs_and_features_it_takes():
    for model, takes in TAKES["model"].items():
        assert takes, model
        assert all({"graph", "features"} <= each.keys() <= set(GROUPS) for each in takes), model


def test_every_noise_fits_a_model_and_names_only_what_is_given():
    everything = itertools.product(*(set(GIVES[group].values()) for group in GROUPS))
    given = [dict(zip(GROUPS, kinds, strict=True)) for kinds in everything]
    usable = [each for each in given if any(accepts(takes, each) for takes in TAKES["model"].values())]
    for takes in TAKES["noise"].values():
        for group, kinds in (pair for combination in takes for pair in combination.items()):
            assert set(kinds) <= {each[group] for each in usable if accepts(takes, each)}


@pytest.mark.parametrize(
    ("options", "refused", "would_fit"),
    [
        ("model=stgcn graph=none", "model=stgcn", "graph=.*knn.*side"),
        ("model=stgcn features=tokens", "model=stgcn", "features=.*fasttext.*tfidf"),
        ("model=cnn_rand features=tfidf", "model=cnn_rand", "features=.*tokens"),
        ("model=char_cnn features=tokens", "model=char_cnn", "features=characters"),
        ("model=graph_cnn graph=knn", "model=graph_cnn", "graph=word_knn"),
        ("model=linear_svm loss=focal", "model=linear_svm", "loss=hinge"),
        ("model=textgcn noise=gaussian", "noise=gaussian", "features=.*fasttext"),
        ("model=swem noise=edges", "noise=edges", "graph=.*links"),
        ("model=textgcn graph=links noise=typos", "noise=typos", "graph=.*word_document"),
    ],
)
def test_a_refusal_names_what_would_fit(options, refused, would_fit):
    with pytest.raises(UserError, match=f"{refused} cannot work with .* It takes .*{would_fit}"):
        settings_of(*options.split())


@pytest.mark.parametrize(
    "options",
    [
        "model=stgcn features=tfidf",
        "model=stgcn graph=knn",
        "model=cnn_rand loss=focal",
        *(
            pytest.param(options, marks=pytest.mark.slow)
            for options in (
                "model=sage graph=knn features=tfidf features@graph.vectors=tfidf",
                "model=textgcn graph=links",
                "model=textgcn graph=knn",
                "model=cnn_rand features=characters",
                "model=lstm features=pretrained_tokens loss=hinge",
                "model=graph_cnn loss=focal",
                "model=swem features=tfidf",
                "model=linear_svm features=fasttext",
            )
        ),
    ],
)
@pytest.mark.slow
def test_a_sample_of_the_matrix_learns(options):
    small = ["optimizer.batch_size=16", "trainer.max_epochs=8"]
    batched = settings_of(*options.split()).optimizer["batch_size"]
    evaluation = fitted(toy_corpus(), *options.split(), *(small if batched else []))
    assert evaluation.score(evaluation.predict())["test/accuracy"] >= 0.9


@pytest.mark.parametrize("experiment", ["stgcn_table", "hybrid_table", "robustness"])
@pytest.mark.slow
def test_an_experiment_sweeps_options_that_go_together(experiment):
    with initialize_config_module("lexigraph.conf", version_base="1.3"):
        hydra = compose("config", [f"experiment={experiment}"], return_hydra_config=True).hydra
    assert hydra.mode.name == "MULTIRUN"
    models, datasets = (hydra.sweeper.params[group].split(",") for group in ("model", "dataset"))
    for model, dataset in zip(models, itertools.cycle(datasets)):
        settings = settings_of(f"experiment={experiment}", f"model={model}", f"dataset={dataset}")
        assert (settings.choices["loss"] == "focal") == (model == "hybrid_focal")
        noise = wiring.noise(settings)
        assert noise.level == 0 if experiment == "robustness" else noise is None


if __name__ == "__main__":
    PAGE.write_text(fresh_page(), encoding="utf-8")
