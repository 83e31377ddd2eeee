"""An MLflow model keeps the script that it was logged with, and runs it on the lexigraph at hand."""

from pathlib import Path

import mlflow
import numpy as np
import pandas as pd

from running import json_of

SAVED = Path(__file__).parents[1] / "saved_models"


def test_a_model_logged_by_0_2_0_answers_as_it_did():
    mlflow.pyfunc.save_model(
        "logged",
        python_model=str(SAVED / "logged_script_0_2_0.py"),
        artifacts={"model": str(SAVED / "v2" / "stgcn" / "model")},
        pip_requirements=[],
    )
    rows = {"text": ["small plums and mango", "owl heron"], "links": [["r3"], []], "items": [["r3"], []]}
    answer = mlflow.pyfunc.load_model("logged").predict(pd.DataFrame(rows))
    expected = np.array(json_of(SAVED / "v2" / "stgcn" / "expected.json"))
    assert answer["predicted"].tolist() == [["birds", "fruit", "tools"][best] for best in expected.argmax(1)]
    np.testing.assert_allclose(answer["confidence"], expected.max(1), atol=1e-3)
