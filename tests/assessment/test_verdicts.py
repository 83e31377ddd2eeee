import numpy as np
import pandas as pd
import pytest

from lexigraph.assessment.assessment import accepted_at
from lexigraph.assessment.labelled_table import spelt_as_classes
from lexigraph.assessment.verdicts import confidence_verdict, target_verdict
from lexigraph.core.task import task_for
from lexigraph.datasets.table_columns import Columns


def answered(right, rows, **columns):
    return pd.DataFrame({"right": np.arange(rows) < right, "leader": np.arange(rows), **columns})


@pytest.mark.parametrize(
    ("right", "rows", "headline"),
    [
        (790, 1000, "holds"),
        (79_000, 100_000, "holds"),  # certain, but only by a point
        (750, 1000, "too high"),
        (850, 1000, "too low"),
        (8, 10, "Too few"),
        (10, 10, "Too few"),
        (2, 10, "too high"),
    ],
)
def test_a_confidence_of_80_per_cent(right, rows, headline):
    assert headline in confidence_verdict(answered(right, rows, confidence=0.8)).headline


@pytest.mark.parametrize(
    ("right", "rows", "headline"),
    [
        (960, 1000, "holds"),
        (945, 1000, "within chance"),
        (920, 1000, "missed"),
        (10, 10, "Too few"),
        (5, 10, "missed"),
    ],
)
def test_a_target_of_95_per_cent(right, rows, headline):
    table = answered(right, 2 * rows, **{accepted_at(0.95): np.arange(2 * rows) < rows})
    assert headline in target_verdict(table, 0.95).headline
    assert "accepts no row" in target_verdict(table[rows:], 0.95).headline


@pytest.mark.parametrize(
    ("classes", "settings", "cells", "labels"),
    [
        (["1", "2"], {}, ["1.0", "2", "nan", "3.0"], ["1", "2", "", "3"]),
        (["1.0", "2.0"], {}, ["1", "2.0"], ["1.0", "2.0"]),
        (["Pans", "b"], {}, ["pans"], ["pans"]),
        (["Pans", "b"], {"ignore_label_case": True}, ["pans", "pans", "B"], ["Pans", "Pans", "b"]),
        (["+", "-"], {"missing_labels": ["usual"]}, ["-", "?"], ["-", ""]),
        (["N/A", "b"], {}, ["N/A", "NULL"], ["N/A", ""]),
        (["a", "b"], {"missing_labels": ["todo"]}, ["todo", "N/A"], ["", "N/A"]),
        (["cafe\u0301", "b"], {}, ["caf\u00e9"], ["cafe\u0301"]),
        (["1", "2"], {"label_separator": "|"}, ["2.0 | 1|N/A"], ["2|1"]),
    ],
)
def test_labels_are_spelt_as_the_classes(classes, settings, cells, labels):
    columns = Columns(**settings)
    assert spelt_as_classes(cells, task_for(classes, columns.label_separator), columns)[0] == labels
