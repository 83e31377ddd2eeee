"""The docs' example model as a package, built by pip and installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from hydra import compose, initialize_config_dir

from lexigraph import Classifier, parts
from lexigraph.core import plugins
from lexigraph.core.errors import UserError
from lexigraph.core.storage import archive
from lexigraph.experiments import job
from lexigraph.experiments.config import options
from lexigraph.pipeline import Pipeline
from pages import example
from running import in_a_process, json_of, rows_of
from toys import fitted, settings_of, toy_corpus

pytestmark = pytest.mark.slow

FILES = {
    "__init__.py": "",
    "gated.py": example("extending.md", "python"),
    "conf/model/gated.yaml": example("extending.md", "yaml"),
    "more_parts.py": Path(__file__).with_name("more_parts.py").read_text(),
    "conf/dataset/toy.yaml": "{kind: dataset/toy, rows: 150}",
    "conf/features/presence.yaml": "{kind: features/word-presence, gives: dense}",
    "conf/graph/faint.yaml": "{kind: graph/faint, gives: side}",
    "conf/loss/doubled.yaml": "{kind: loss/doubled, gives: probabilities}",
    "conf/noise/cut.yaml": "{kind: noise/cut, takes: [{}], share: [0, 1], when: test, seed: 0}",
}
GATED = ["model=gated", "features=presence", "optimizer.batch_size=16", "trainer.max_epochs=5"]
NEW = pd.DataFrame({"text": ["plum pear mango", "owl crow wren"]})


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def forget_plugins():
    """As in a new process."""
    for cached in (plugins.installed, options.plugin_search_path, job._code_version):
        cached.cache_clear()
    packages = ("lexigraph_gated", "another")
    for name in [name for name in sys.modules if name.startswith(packages)]:
        del sys.modules[name]
    for kind in [kind for kind, part in parts._classes.items() if part.__module__.startswith(packages)]:
        del parts._classes[kind]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("target")
    write(source, {"pyproject.toml": example("plugins.md", "toml")})
    write(source / "lexigraph_gated", FILES)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", *offline]
    subprocess.run([*pip, "--target", target, source], check=True)
    return target


@pytest.fixture
def site(built, tmp_path, monkeypatch):
    """A copy of the installed package that this process and its children can import."""
    site = shutil.copytree(built, tmp_path / "site")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    forget_plugins()
    yield site
    forget_plugins()


def add_another(site, files):
    """A second plug-in, which is found before the first."""
    write(site / "another", files)
    metadata = {
        "METADATA": "Name: another\nVersion: 1\n",
        "entry_points.txt": f"[{plugins.GROUP}]\na = another",
    }
    write(site / "another-1.dist-info", metadata)
    os.utime(site, (0, 0))  # Python lists a folder again only when its time has changed
    forget_plugins()


def saved_gated_model():
    fitted(toy_corpus(60), *GATED).pipeline.save(Path("saved"))
    forget_plugins()
    return Path("saved")


@pytest.mark.usefixtures("site", "store")
def test_it_trains_in_a_sweeps_workers_and_predicts_in_a_new_process():
    workers = ["parallel=local", "hydra.launcher.n_jobs=2", "hydra.sweep.dir=sweep"]
    in_a_process("run", "-m", *workers, *GATED, "dataset=toy", "loss=doubled,focal")
    runs = [path.parent for path in Path("sweep").glob("*/metrics.json")]
    assert [json_of(run / "metrics.json")["test/accuracy"] for run in runs] == [1, 1]
    NEW.to_csv("new.csv", index=False)
    in_a_process("predict", runs[0], "new.csv", "--output", "labelled.csv")
    assert [row["predicted"] for row in rows_of("labelled.csv")] == ["fruit", "birds"]


@pytest.mark.usefixtures("site", "store")
def test_its_stages_run_with_our_model_and_are_served(lexigraph):
    stages = ["dataset=toy", "features=presence", "graph=faint", "loss=doubled", "noise=cut"]
    lexigraph("run", "model=stgcn", *stages, "hydra.run.dir=run")
    clean, cut = (float(row["test/accuracy"]) for row in rows_of("run/noise.csv"))
    assert clean > 0.95 > cut
    (logged,) = (path.parent for path in Path("mlruns/models").rglob("MLmodel"))
    needed = (logged / "requirements.txt").read_text().split()
    assert {"lexigraph-gated==0.1.0", f"pytest=={pytest.__version__}"} <= set(needed)
    forget_plugins()
    assert mlflow.pyfunc.load_model(str(logged)).predict(NEW)["predicted"].tolist() == ["fruit", "birds"]
    lexigraph("cache", "--clear")
    assert not list(Path(".cache/lexigraph").glob("features-*"))


@pytest.mark.usefixtures("site")
def test_the_docs_test_of_the_contract_passes():
    names = {}
    exec(example("plugins.md", "python"), names)
    names["test_gated_keeps_the_contract"]()


@pytest.mark.usefixtures("site")
def test_the_classifier_fits_saves_and_loads_it():
    corpus = toy_corpus(150)
    classifier = Classifier("gated", options={"features": "presence", "optimizer.batch_size": 16})
    classifier.fit(corpus.texts, corpus.labels).save("saved")
    forget_plugins()
    assert list(Classifier.load("saved").predict(NEW["text"].tolist())) == ["fruit", "birds"]


@pytest.mark.usefixtures("site")
def test_its_options_are_listed_without_importing_it(lexigraph, capsys):
    with pytest.raises(SystemExit):
        lexigraph("run", "--help")
    assert "gated" in capsys.readouterr().out
    with pytest.raises(UserError, match=r"Choose from: .*gated"):
        settings_of("model=gate")
    with pytest.raises(UserError, match=r"model=stgcn cannot work with .* It takes graph=faint\|"):
        settings_of("model=stgcn", "graph=none")
    fitted(toy_corpus(60), "model=tfidf_lr").pipeline.save(Path("saved"))
    Pipeline.load(Path("saved"))
    assert "lexigraph_gated" not in sys.modules
    with pytest.raises(UserError, match="model=gated cannot work with graph=faint"):
        settings_of("model=gated", "graph=faint")


@pytest.mark.usefixtures("site")
def test_another_hydra_application_does_not_see_its_options(tmp_path):
    with initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert compose(overrides=["+loss=doubled"]).loss == "doubled"  # a value: there is no such group


def test_a_job_runs_again_when_its_code_has_changed(site):
    before = job.job_key({}, [])
    forget_plugins()
    assert job.job_key({}, []) == before
    write(site / "lexigraph_gated", {"gated.py": FILES["gated.py"].replace("2 *", "4 *")})
    forget_plugins()
    assert job.job_key({}, []) != before


def test_a_model_names_the_package_that_it_lacks(site, lexigraph):
    saved = saved_gated_model()
    write(site / "lexigraph_gated", {"more_parts.py": ""})
    with pytest.raises(
        UserError, match=r"'features/word-presence'. Version 0.1.0 is installed, and lacks it"
    ):
        Pipeline.load(saved)
    sys.path.remove(str(site))
    forget_plugins()
    NEW.to_csv("new.csv", index=False)
    with pytest.raises(
        SystemExit, match=r"^error: This model needs .* 'lexigraph-gated==0.1.0' .* not installed"
    ):
        lexigraph("predict", saved, "new.csv")


def test_a_model_cannot_have_a_package_imported(site):
    write(site, {"another/__init__.py": ""})  # importable, but no plug-in
    node = {"kind": "another/part", "package": "another==1", "settings": {}, "state": {}}
    archive.write(Path(), None)
    Path(archive.TREE).write_text(json.dumps(node))
    with pytest.raises(UserError, match="needs the plug-in package 'another==1'"):
        archive.read(Path())
    assert "another" not in sys.modules


TAKEN = "from lexigraph.parts import Part\nclass Mine(Part, kind='model/gcn'): ..."


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import absent", "No module named 'absent'"),
        ("raise SystemExit(3)", "SystemExit"),
        (TAKEN, "both have the kind 'model/gcn'"),
    ],
    ids=["import", "exit", "kind"],
)
def test_a_broken_plugin_stops_only_the_runs_that_use_it(site, code, cause):
    add_another(site, {"__init__.py": "", "mine.py": code, "conf/loss/mine.yaml": "kind: loss/mine"})
    with pytest.raises(UserError, match=f"plug-in another is broken: `import another.mine` .*{cause}"):
        settings_of("loss=mine")
    assert Pipeline.load(saved_gated_model()).task.classes == ["birds", "fruit", "tools"]


def test_a_model_is_not_opened_with_another_plugins_class(site):
    saved = saved_gated_model()
    add_another(site, {"__init__.py": FILES["gated.py"]})
    with pytest.raises(UserError, match=r"lexigraph-gated is broken.* both have the kind 'model/gated'"):
        Pipeline.load(saved)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind: [", r"Cannot read a YAML file: .*mine\.yaml"),
        ("kind: features/tfidf", "features=mine does not say what it `gives`"),
        ("{kind: features/tfidf, gives: sparse}", r"features\.min_count has no value"),
        ("{kind: features/mine, gives: dense}", "no part of kind 'features/mine'"),
    ],
)
def test_a_faulty_option_file_is_explained_and_harms_no_other(site, text, message):
    write(site / "lexigraph_gated", {"conf/features/mine.yaml": text})
    with pytest.raises(UserError, match=message):
        fitted(toy_corpus(60), "model=swem", "features=mine")
    with pytest.raises(UserError, match=r"It takes .*presence"):
        settings_of("model=swem", "features=none")


def test_options_that_cannot_be_reached_are_warned_of(site, caplog):
    write(site / "lexigraph_gated", {"conf/loss/focal.yaml": "kind: loss/doubled"})
    add_another(site, {})
    assert settings_of("loss=focal").loss["kind"] == "loss/focal"
    assert "loss=focal of the plug-in lexigraph-gated is hidden" in caplog.text
    assert "The plug-in another adds no options" in caplog.text
