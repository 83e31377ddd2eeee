"""Whole runs on a GPU, and their saved models with and without one."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch

from running import in_a_process, json_of, rows_of
from toys import WORDS, tiny_encoder, toy_corpus

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]

RUNS = {
    "stgcn": "model=stgcn dataset.edges=links.csv",
    "hybrid": "model=hybrid",
    "auto": "model=auto features=encoder features.name={encoder}",
    "encoder": "model=swem features=encoder features.name={encoder} trainer.devices=[0]",
    "transformer": "model=transformer model.name={encoder} optimizer.lr=3e-3",
}


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.usefixtures("store")
def test_a_run_on_cuda_predicts_the_same_where_there_is_no_gpu(name, lexigraph):
    corpus = toy_corpus()
    rows = map(",".join, zip(corpus.ids, corpus.texts, corpus.labels, strict=True))
    Path("rows.csv").write_text("\n".join(["id,text,label", *rows]))
    links = (f"r{source},r{target}" for source, target in np.argwhere(corpus.links["links"].matrix.toarray()))
    Path("links.csv").write_text("\n".join(["src,dst", *links]))
    Path("new.txt").write_text("\n".join(toy_corpus(12, seed=1).texts))
    options = RUNS[name].format(encoder=tiny_encoder()).split()

    lexigraph("run", "dataset=table", "dataset.path=rows.csv", *options, "hydra.run.dir=run")
    assert json_of("run/metrics.json")["test/accuracy"] >= 0.9
    assert json_of("run/run.json")["device"] == ("cpu" if name == "auto" else "cuda")

    before = torch.cuda.memory_stats()["allocation.all.allocated"]
    lexigraph("predict", "run", "new.txt", "--output", "gpu.csv")
    used_the_gpu = torch.cuda.memory_stats()["allocation.all.allocated"] > before
    assert used_the_gpu == ("{encoder}" in RUNS[name])

    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    in_a_process("predict", "run", "new.txt", "--output", "cpu.csv", env=hidden)
    answers = rows_of("gpu.csv"), rows_of("cpu.csv")
    first, second = ([row["predicted"] for row in rows] for rows in answers)
    assert first == second
    assert np.mean(np.array(first) == [*WORDS] * 4) >= 0.8
    np.testing.assert_allclose(*([float(row["confidence"]) for row in rows] for rows in answers), atol=1e-3)
