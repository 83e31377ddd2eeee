"""python -m benchmarks.gpu --beauty FILE times each model's epoch on a GPU, beside its peer or the CPU.

All run in this process, since starting one takes longer than most of these fits. Peak GiB is the GPU's.
"""

import argparse
import contextlib
import dataclasses
import gc
import io
import json
import runpy
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import torch

from benchmarks.harness import HOME_KITCHEN, ROOT, Result, heading, row
from benchmarks.peers.common import Job
from lexigraph.experiments.config import wiring
from lexigraph.experiments.evaluation import evaluate

EPOCH, ACCURACY = "time/epoch", "val/accuracy"
ON_CPU = "trainer.accelerator=cpu"
WITHOUT_PEERS = ("sage", "gin", "appnp", "gat", "tfidf_lr", "linear_svm", "fasttext")
ON_TEXTS = ("cnn_nonstatic", "bilstm", "char_cnn", "graph_cnn")


@dataclasses.dataclass
class Runner:
    options: list[str]

    def ours(self, *overrides: str) -> Result:
        def figures() -> dict[str, float]:
            job, epochs = Job([*self.options, *overrides]), []
            runtime = dataclasses.replace(wiring.runtime(job.settings), on_epoch=epochs.append)
            metrics = evaluate(job.settings, job.corpus, runtime=runtime).metrics
            seconds = statistics.median(epoch["seconds"] for epoch in epochs)
            return {EPOCH: seconds, ACCURACY: metrics[ACCURACY], "features": runtime.seconds["features"]}

        return _measured(figures)

    def peer(self, name: str, variant: str, *overrides: str) -> Result:
        def figures() -> dict[str, float]:
            arguments, output = [name, variant, *self.options, *overrides], io.StringIO()
            with patch.object(sys, "argv", arguments), contextlib.redirect_stdout(output):
                runpy.run_path(str(ROOT / "benchmarks" / "peers" / f"{name}.py"), run_name="__main__")
            return json.loads(output.getvalue().splitlines()[-1])

        return _measured(figures)


def _measured(figures: Callable[[], dict[str, float]]) -> Result:
    gc.collect()
    gc.freeze()  # or each collection would scan the libraries' objects again
    torch.cuda.reset_peak_memory_stats()
    found = figures()
    return Result(0, torch.cuda.max_memory_allocated() / 2**30, found)


def _brief(work: str, ours: Result, peer: str, theirs: Result, figure: str = EPOCH) -> None:
    theirs.figures.pop(ACCURACY)  # too few epochs to compare
    row(work, ours, peer, theirs, figure)


def large(runner: Runner, beauty: list[str], encoder: str) -> None:
    """FastText is cut short, which leaves an epoch's work the same."""
    chosen = ["model=stgcn", *HOME_KITCHEN, "features.passes=0.05", "trainer.max_epochs=40"]
    ours, theirs = runner.ours(*chosen), runner.peer("gcn", "pyg", *chosen)
    _brief("stgcn epoch, Home & Kitchen's size", ours, "stock PyG", theirs)


def accuracy(runner: Runner, beauty: list[str], encoder: str) -> None:
    """Whole fits on real data."""
    for model, name, data, seeds in [("stgcn", "Beauty", beauty, 5), ("textgcn", "R8", ["dataset=r8"], 3)]:
        for seed in range(seeds):
            chosen = [f"model={model}", *data, f"seed={seed}"]
            ours, theirs = runner.ours(*chosen), runner.peer("gcn", "pyg", *chosen)
            row(f"{model} epoch, {name}, seed {seed}", ours, "stock PyG", theirs, EPOCH)


def peers(runner: Runner, beauty: list[str], encoder: str) -> None:
    for conv in ("GCNConv", "SAGEConv", "GATConv"):
        chosen = ["model=gnn", f"model.conv={conv}", *beauty, "trainer.max_epochs=20", "patience=null"]
        ours = runner.ours(*chosen)
        for layout in ("edge_index", "csr") if conv != "GATConv" else ("edge_index",):
            _brief(f"{conv} epoch, Beauty", ours, f"PyG on {layout}", runner.peer("gnn", layout, *chosen))
    mr = ["dataset=mr"]
    for model, name, data in [("swem", "Beauty", beauty), ("cnn_rand", "MR", mr), ("lstm", "MR", mr)]:
        chosen = [f"model={model}", *data]
        ours, theirs = runner.ours(*chosen), runner.peer("neural", model, *chosen)
        row(f"{model} epoch, {name}", ours, "a plain PyTorch loop", theirs, EPOCH)


def cpu(runner: Runner, beauty: list[str], encoder: str) -> None:
    """The linear models take L-BFGS here, since the dual solver never leaves the CPU."""
    lbfgs = ["++optimizer.fewest_classes=1000"]
    for model in WITHOUT_PEERS:
        fit = partial(runner.ours, f"model={model}", *beauty, *lbfgs * (model in ("tfidf_lr", "linear_svm")))
        _beside_the_cpu(f"{model} epoch, Beauty", fit, 3)
    for model in ("sgc", "hybrid"):
        _beside_the_cpu(f"{model} epoch, R8", partial(runner.ours, f"model={model}", "dataset=r8"), 3)
    for model in ON_TEXTS:
        _beside_the_cpu(f"{model} epoch, MR", partial(runner.ours, f"model={model}", "dataset=mr"), 1)


def encoders(runner: Runner, beauty: list[str], encoder: str) -> None:
    fit = partial(runner.ours, "model=transformer", f"model.name={encoder}", *beauty)
    _beside_the_cpu("transformer epoch, Beauty", fit, 1)
    frozen = ["features=encoder", f"features.name={encoder}", "cache_dir=null", "trainer.max_epochs=1"]
    fit = partial(runner.ours, "model=fasttext", *frozen, *beauty)
    _brief("Loading the encoder and encoding Beauty", fit(), "the CPU", fit(ON_CPU), "features")


def _beside_the_cpu(work: str, fit: Callable[..., Result], cpu_epochs: int) -> None:
    _brief(work, fit("trainer.max_epochs=3"), "the CPU", fit(f"trainer.max_epochs={cpu_epochs}", ON_CPU))


CASES = {case.__name__: case for case in (large, accuracy, peers, cpu, encoders)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: all of {', '.join(CASES)}")
    parser.add_argument("--beauty", type=Path, required=True, help="meta_Beauty.json.gz")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--work", type=Path, default=ROOT / "outputs" / "benchmarks")
    parser.add_argument("--data-dir", type=Path, default=ROOT / "data")
    given = parser.parse_args()
    if unknown := set(given.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    if not torch.cuda.is_available():
        parser.error("torch sees no GPU")
    places = [f"data_dir={given.data_dir}", f"cache_dir={given.work / 'cache'}"]
    shared = Runner([*places, "score_test=false", "fallback=none", "trainer.accelerator=cuda"])
    heading()
    for chosen_case in given.cases or CASES:
        CASES[chosen_case](shared, ["dataset=amazon", f"dataset.path={given.beauty}"], given.encoder)
