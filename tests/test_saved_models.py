"""Models saved by a released format must go on opening, and answering as they did.

`python tests/test_saved_models.py` adds the families that the current format lacks, and rewrites none.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

from lexigraph.core.storage.saved_model import FORMAT_VERSION
from lexigraph.corpus import Corpus, Relation
from lexigraph.pipeline import Pipeline
from toys import fitted, tiny_encoder, toy_corpus

FOLDER = Path(__file__).with_name("saved_models")
VECTORS = "features.dimensions=4"
FAMILIES = {
    "stgcn": f"model=stgcn {VECTORS} model.hidden=4 fallback.model.layers=[4]",
    "sage": f"model=sage graph=interactions {VECTORS} model.hidden=4 fallback=none",
    "gnn": f"model=gat {VECTORS} model.hidden=4 model.heads=2 model.neighbours=2 fallback=none",
    "gnn_hops": f"model=appnp {VECTORS} model.hidden=4 model.norm=batch fallback=none",
    "knn": "model=stgcn graph=knn graph.vectors.dimensions=4 features=tfidf model.hidden=4 fallback=none",
    "textgcn": "model=textgcn model.hidden=4 text=papers",
    "sgc": "model=sgc",
    "hybrid": "model=hybrid_focal",
    "linear_svm": "model=linear_svm optimizer.fewest_classes=2",
    "multi_label": f"model=swem {VECTORS} model.layers=[4]",
    "cnn": "model=cnn_nonstatic features.vectors.dimensions=4 model.maps=2",
    "bilstm": "model=bilstm features.vectors.dimensions=4 model.hidden=4",
    "char_cnn": "model=char_cnn model.maps=4 model.hidden=4 trainer.max_epochs=2",
    "graph_cnn": "model=graph_cnn graph.vectors.dimensions=4 model.maps=2",
    "auto": f"model=auto {VECTORS}",
    "taxonomy": "model=auto features=none",
    "transformer": "model=transformer model.name={encoder} trainer.max_epochs=1",
    "encoder": "model=fasttext features=encoder features.name={encoder}",
}
NEW_ROWS = Corpus(
    ids=["a", "b"],
    texts=["small plums and mango", "owl heron"],
    links={"links": Relation(matrix=csr_array(np.array([[1], [0]], np.float32)), targets=["r3"])},
    interactions=Relation(matrix=csr_array(np.array([[1], [0]], np.float32)), targets=["r3"]),
)


@pytest.mark.parametrize(
    "folder",
    [
        pytest.param(
            path,
            id=f"{path.parent.name}/{path.name}",
            marks=[pytest.mark.slow] * (path.name in ("encoder", "transformer")),
        )
        for path in sorted(FOLDER.glob("*/*"))
    ],
)
def test_it_opens_and_answers_as_it_did(folder):
    expected = json.loads((folder / "expected.json").read_text())
    np.testing.assert_allclose(Pipeline.load(folder).predict_proba(NEW_ROWS), expected, atol=1e-3)


def test_the_current_format_has_a_model_of_each_family():
    assert {path.name for path in (FOLDER / f"v{FORMAT_VERSION}").iterdir()} == set(FAMILIES)


if __name__ == "__main__":
    for family, options in FAMILIES.items():
        if not (place := FOLDER / f"v{FORMAT_VERSION}" / family).exists():
            corpus = toy_corpus(90, multi_label=family == "multi_label")
            corpus.labels[::11] = ["tools"] * 9  # so that the probabilities are not all 0 or 1
            corpus.interactions = corpus.links["links"]
            corpus.taxonomy = (
                {"owl": "", "fruit": "", "tools": "", "birds": ""} if family == "taxonomy" else None
            )
            pipeline = fitted(corpus, *options.format(encoder=tiny_encoder()).split()).pipeline
            pipeline.save(place / "model")
            (place / "expected.json").write_text(json.dumps(pipeline.predict_proba(NEW_ROWS).tolist()) + "\n")
