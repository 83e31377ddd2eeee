from pathlib import Path
from types import SimpleNamespace

import pandas as pd

from lexigraph.inference.serving import Served


def test_a_request_without_rows_gets_an_answer_without_rows():
    served, rows = Served(), pd.DataFrame({"text": ["plum"]})
    served.load_context(
        SimpleNamespace(artifacts={"model": Path(__file__).parents[1] / "saved_models/v3/auto"})
    )
    one, none = served.predict(None, rows), served.predict(None, rows[:0])
    assert (none.shape, list(none)) == ((0, 2), list(one))
