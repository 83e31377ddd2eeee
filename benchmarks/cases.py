"""What is measured. Accuracy on the generated catalogue shows only that both sides learn alike."""

import json
import shutil
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.harness import HOME_KITCHEN, Bench, Result, row

COLD = "cache_dir=null"
EPOCH = "time/epoch"
PEERS = {"dgl": "stock DGL", "pyg": "stock PyG"}

CASES: dict[str, Callable[[Bench], None]] = {}


def case(function: Callable[[Bench], None]) -> Callable[[Bench], None]:
    CASES[function.__name__] = function
    return function


def _libraries(bench: Bench) -> list[str]:
    return list(PEERS) if bench.accelerator == "cpu" else ["pyg"]


def _beauty(bench: Bench) -> list[list[str]]:
    return [["dataset=amazon", f"dataset.path={bench.beauty}"]] if bench.beauty else []


@case
def stgcn_epoch(bench: Bench) -> None:
    """The median epoch. A CPU gets only a few of them, so there Beauty alone compares accuracy."""
    data, on_cpu = ["model=stgcn", *HOME_KITCHEN, "fallback=none"], bench.accelerator == "cpu"

    def brief(epochs: int) -> list[str]:
        return ["patience=null", f"trainer.max_epochs={epochs}"] if on_cpu else []

    ours = {
        precision: bench.ours(*data, f"trainer.precision={precision}", *brief(12))
        for precision in ("auto", "32-true")
    }
    for library in _libraries(bench):
        theirs = bench.peer("gcn", library, *data, *brief(3))
        if on_cpu:
            theirs.figures.pop("val/accuracy")
        for precision, result in ours.items():
            row(
                f"ST-GCN epoch, Home & Kitchen's size, precision={precision}",
                result,
                PEERS[library],
                theirs,
                EPOCH,
            )
    for data in _beauty(bench):
        result = bench.ours("model=stgcn", *data)
        for library in _libraries(bench):
            row(
                "ST-GCN epoch, Beauty",
                result,
                PEERS[library],
                bench.peer("gcn", library, "model=stgcn", *data),
                EPOCH,
            )


@case
def gnn_epoch(bench: Bench) -> None:
    datasets = {"20,000 rows, 10 classes": ["dataset.rows=20000", "dataset.classes=10"]}
    for data in _beauty(bench):
        datasets["Beauty"] = data
    for conv, name in product(("GCNConv", "SAGEConv", "GATConv"), datasets):
        data = ["model=gnn", f"model.conv={conv}", *datasets[name], "fallback=none", "trainer.max_epochs=10"]
        ours = bench.ours(*data)
        for layout in ("edge_index", "csr") if conv != "GATConv" else ("edge_index",):
            theirs = bench.peer("gnn", layout, *data)
            theirs.figures.pop("val/accuracy")  # too few epochs to compare
            row(f"{conv} epoch, {name}", ours, f"a plain PyG script, on {layout}", theirs, EPOCH)


@case
def gat_large(bench: Bench) -> None:
    brief = ["features.passes=0.05", "trainer.max_epochs=1", "fallback.optimizer.max_epochs=1", COLD]
    row("GAT epoch, Home & Kitchen's size", bench.ours("model=gat", *HOME_KITCHEN, *brief), figure=EPOCH)


@case
def stgcn_cold(bench: Bench) -> None:
    data = ["model=stgcn", *bench.catalogue(), COLD]
    row(
        "ST-GCN, metadata file to metrics",
        bench.ours(*data),
        "literal_eval, gensim, DGL",
        bench.peer("cold_stgcn", *data),
    )


@case
def metadata(bench: Bench) -> None:
    path = bench.catalogue()[1].partition("=")[2]
    both = bench.process("-m", "benchmarks.read_metadata", path)
    ours, theirs = (Result(both.figures[side], both.gib) for side in ("ours", "theirs"))
    row("Reading that file's records", ours, "a literal_eval loop", theirs)


@case
def word_graph(bench: Bench) -> None:
    for dataset in ("r8", "ohsumed", "20ng"):
        data = ["model=sgc", f"dataset={dataset}", COLD]
        loops = bench.peer("word_graph", "loops", *data) if dataset != "20ng" else None
        ours = bench.peer("word_graph", "lexigraph", *data)
        row(f"Raw text to graph, {dataset}", ours, "plain loops" if loops else "", loops, "time/graph")


@case
def textgcn_epoch(bench: Bench) -> None:
    for dataset in ("r8", "ohsumed"):
        data = ["model=textgcn", f"dataset={dataset}"]
        ours = bench.ours(*data)
        for library in _libraries(bench):
            theirs = bench.peer("gcn", library, *data, "trainer.max_epochs=3")
            theirs.figures.pop("val/accuracy")
            row(f"TextGCN epoch, {dataset}", ours, PEERS[library], theirs, EPOCH)


@case
def textgcn(bench: Bench) -> None:
    for dataset in ("r8", "ohsumed"):
        data = ["model=textgcn", f"dataset={dataset}", COLD]
        row(
            f"TextGCN, raw text to metrics, {dataset}",
            bench.ours(*data),
            PEERS["pyg"],
            bench.peer("gcn", "pyg", *data),
        )


@case
def sgc(bench: Bench) -> None:
    for dataset in ("r8", "ohsumed", "20ng"):
        data = ["model=sgc", f"dataset={dataset}", COLD]
        row(f"SGC, raw text to metrics, {dataset}", bench.ours(*data), PEERS["pyg"], bench.peer("sgc", *data))


@case
def textgcn_20ng(bench: Bench) -> None:
    row(
        "TextGCN, 20ng, ten epochs",
        bench.ours("model=textgcn", "dataset=20ng", COLD, "trainer.max_epochs=10"),
    )


@case
def hybrid(bench: Bench) -> None:
    for dataset in ("r8", "ohsumed", "20ng"):
        data = ["model=hybrid", f"dataset={dataset}", COLD]
        row(
            f"Hybrid, raw text to metrics, {dataset}",
            bench.ours(*data),
            "stock PyG, gensim",
            bench.peer("sgc", "topics", *data),
        )


@case
def linear(bench: Bench) -> None:
    datasets = {"60,000 rows, 1,000 classes": ["dataset.rows=60000", "dataset.classes=1000"]}
    for data in _beauty(bench):
        datasets["Beauty"] = data
    for model, name in product(("tfidf_lr", "linear_svm"), datasets):
        data = [f"model={model}", *datasets[name], COLD]
        row(f"{model}, {name}", bench.ours(*data), "scikit-learn", bench.peer("linear", model, *data))


@case
def neural(bench: Bench) -> None:
    _against_a_plain_loop(bench, "cnn_rand", "MR", "dataset=mr")
    _against_a_plain_loop(bench, "lstm", "MR", "dataset=mr")


@case
def swem(bench: Bench) -> None:
    for data in _beauty(bench):
        _against_a_plain_loop(bench, "swem", "Beauty", *data)
    _against_a_plain_loop(
        bench, "swem", "40,000 rows, 300 classes", "dataset.rows=40000", "dataset.classes=300"
    )


def _against_a_plain_loop(bench: Bench, model: str, name: str, *dataset: str) -> None:
    data = [f"model={model}", *dataset, COLD]
    ours, theirs = bench.ours(*data), bench.peer("neural", model, *data)
    row(f"{model}, raw text to metrics, {name}", ours, "a plain PyTorch loop", theirs)


def _fasttext_predicts(bench: Bench) -> Result:
    """It also leaves titles.txt."""
    if not (bench.work / "fasttext.bin").exists():
        bench.peer("fasttext_predict", "train", str(bench.work), *HOME_KITCHEN)
    return bench.process("-m", "benchmarks.peers.fasttext_predict", "predict", bench.work)


def _predicts(bench: Bench, run: Path, name: str) -> Result:
    return bench.lexigraph("predict", run, bench.work / name, "--output", bench.work / "predicted.csv")


@case
def predict(bench: Bench) -> None:
    work, theirs = bench.work, _fasttext_predicts(bench)
    run = bench.ours("model=stgcn", *HOME_KITCHEN, "trainer.max_epochs=3").folder
    titles = (work / "titles.txt").read_text()
    (work / "one.txt").write_text("Unheardofword " + titles.partition("\n")[0])
    (work / "many.txt").write_text(titles * 10)
    timed = partial(_predicts, bench, run)
    row("predict, 279,788 titles, file to file", timed("titles.txt"), "fastText", theirs)
    row("predict, ten times as many", timed("many.txt"))
    row("predict, a first answer", timed("one.txt"))
    row(
        "predict, one title in a loaded process",
        bench.process("-m", "benchmarks.one_title", run, work / "titles.txt"),
        figure="time/one",
    )


@case
def startup(bench: Bench) -> None:
    row("lexigraph --help", bench.lexigraph("--help"))
    for mistake in ("model=nothing", "dataset=table dataset.path=nothing.csv"):
        options = [*mistake.split(), f"hydra.run.dir={bench.work / 'mistake'}"]
        row(f"An error for {mistake}", bench.lexigraph("run", *options, check=False))


@case
def sweep(bench: Bench) -> None:
    """What ten more jobs add to a sweep, less their training."""
    bench.ours("model=stgcn")
    extra = []
    for jobs in (2, 12):
        folder = bench.work / "sweep"
        shutil.rmtree(folder, ignore_errors=True)
        result = bench.process(
            *bench.command("model=stgcn", f"seed=range({jobs})", f"hydra.sweep.dir={folder}"), "-m"
        )
        extra.append(
            result.wall
            - sum(json.loads(path.read_text())["time/train"] for path in folder.glob("*/metrics.json"))
        )
    row("A sweep's cost for each job, beyond training", Result((extra[1] - extra[0]) / 10, result.gib))


@case
def ten_times(bench: Bench) -> None:
    brief = [
        "model=stgcn",
        "features.passes=0.05",
        "trainer.max_epochs=5",
        "fallback.optimizer.max_epochs=1",
        COLD,
    ]
    large = ["dataset.rows=2797880", "dataset.classes=1100", "dataset.links=65497400"]
    row("ST-GCN epoch, Home & Kitchen's size", bench.ours(*brief, *HOME_KITCHEN), figure=EPOCH)
    row("ST-GCN epoch, ten times that size", bench.ours(*brief, *large), figure=EPOCH)


@case
def every_model(bench: Bench) -> None:
    from lexigraph.experiments.config.compatibility import declarations

    for model in sorted(declarations("model", "takes").keys() - {"transformer", "hybrid_focal", "auto"}):
        row(
            f"{model}, one epoch and the scoring at Home & Kitchen's size",
            bench.ours(
                f"model={model}", *HOME_KITCHEN, "trainer.max_epochs=1", "++fallback.optimizer.max_epochs=1"
            ),
        )


@case
def auto(bench: Bench) -> None:
    for data in _beauty(bench):
        row("auto, Beauty, cold", bench.ours("model=auto", *data, COLD))
    row("auto, Home & Kitchen's size, cold", bench.ours("model=auto", *HOME_KITCHEN, COLD))
