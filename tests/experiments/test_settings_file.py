"""A user's own YAML file of settings, as docs/settings-file.md shows it."""

from pathlib import Path

import pandas as pd
import pytest

from lexigraph.experiments.config import credentials
from pages import example
from running import json_of
from toys import toy_corpus

FILE = example("settings-file.md", "yaml")
RUN = ["run", "--config-dir", ".", "--config-name", "catalogue"]
PASSWORD = "s3cret-word"


@pytest.fixture(autouse=True)
def catalogue(store):
    corpus = toy_corpus(60)
    pd.DataFrame({"title": corpus.texts, "label": corpus.labels}).to_csv("products.csv", index=False)
    Path("catalogue.yaml").write_text(FILE)


@pytest.mark.slow
def test_the_file_is_obeyed_and_the_command_line_wins(lexigraph):
    lexigraph("run", "hydra.run.dir=run", "--config-dir=.", "--config-name=catalogue", "features.min_count=2")
    record = json_of("run/run.json")
    assert (record["choices"]["model"], record["config"]["seed"]) == ("linear_svm", 1)
    assert record["config"]["features"]["min_count"] == 2
    assert json_of("run/metrics.json")["test/accuracy"] == 1


@pytest.mark.slow
def test_the_best_of_a_search_keeps_the_files_settings(lexigraph):
    lexigraph(*RUN, "-m", "search=linear_svm", "hydra.sweeper.trials=1", "hydra.sweep.dir=search")
    lexigraph("run", "--config-dir", "search", "experiment=best", "hydra.run.dir=best")
    config = json_of("best/run.json")["config"]
    assert (config["dataset"]["path"], config["seed"], config["score_test"]) == ("products.csv", 1, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "There is no catalogue.yaml"),
        ("seed: [", r"Cannot read a YAML file: .*catalogue.yaml.*line \d"),
        ("seed: 1", r"Start it with: defaults: \[config, _self_\]"),
        ("defaults: [config, _self_]\nmodel: stgcn", "Put `- override model: stgcn` under `defaults`"),
        (f"{FILE}sede: 2", "Did you mean seed"),
        (f"{FILE}  colour: red", "dataset.colour is not a setting"),
    ],
    ids=["missing", "syntax", "no defaults", "option as a value", "key", "nested key"],
)
def test_a_slip_is_explained(lexigraph, text, message):
    file = Path("catalogue.yaml")
    file.write_text(text) if text else file.unlink()
    with pytest.raises(SystemExit, match=f"^error: .*{message}"):
        lexigraph(*RUN)


@pytest.mark.slow
@pytest.mark.parametrize(
    "more",
    [
        ["-m", "seed=0,1", "hydra.output_subdir=.hydra"],
        ["-m", "hydra/sweeper=basic"],
        ["hydra.output_subdir=.hydra"],
        ["-m", "hydra/launcher=submitit_local"],
    ],
    ids=["sweep", "Hydra's sweeper", "run", "submitit"],
)
@pytest.mark.filterwarnings("ignore:Query string argument")
def test_no_other_file_holds_its_password(lexigraph, monkeypatch, capfd, store, more):
    uri, used = f"sqlite:///{store}?password={PASSWORD}", set()  # SQLite ignores it
    Path("catalogue.yaml").write_text(f"{FILE}tracking:\n  uri: {uri}\n")
    monkeypatch.setenv("LEXIGRAPH_TRACKING_URI", "")  # so that it is put back
    restored = credentials.restored
    monkeypatch.setattr(credentials, "restored", lambda masked: used.add(real := restored(masked)) or real)
    lexigraph(*RUN, *more)
    assert used == {uri}
    assert PASSWORD not in "".join(capfd.readouterr())
    files = [path for path in Path().rglob("*") if path.is_file()]
    assert {"config.yaml", "metrics.json"} <= {path.name for path in files}
    assert [path.name for path in files if PASSWORD.encode() in path.read_bytes()] == ["catalogue.yaml"]
