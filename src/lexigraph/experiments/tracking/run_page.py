"""What a finished run's page shows of its mistakes: a description, and the files behind it."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from mlflow.entities import Run

from lexigraph.experiments.tracking.confusion_picture import confusion_picture, short_names
from lexigraph.experiments.tracking.dashboard import page_of
from lexigraph.experiments.tracking.descriptions import escaped, table
from lexigraph.experiments.tracking.points import score_key
from lexigraph.reporting import run_folder
from lexigraph.reporting.classes import class_scores, confusions
from lexigraph.reporting.rows import read_predictions, read_texts, scored_rows
from lexigraph.reporting.run_folder import Record
from lexigraph.reporting.texts import excerpt
from lexigraph.tables.writing import write_table

PICTURE, SMALL_PICTURE, CLASSES = "confusions.svg", "commonest_confusions.svg", "class_scores.csv"
MISTAKES, LEAST_SURE = "surest_mistakes.csv", "least_sure.csv"
IN_FILES, ON_THE_PAGE = 50, 5  # rows
CLASSES_DRAWN, CLASSES_ON_THE_PAGE = 30, 10


def run_page(
    run: Run, folder: Path, record: Record, metrics: Mapping[str, float], with_texts: bool, output: Path
) -> list[str]:
    """Writes the files to `output`, and returns the description's paragraphs."""
    if not (folder / run_folder.PREDICTIONS).exists():
        return []
    score, separator = score_key(metrics), record.data.get("label_separator")
    split, _, measure = score.partition("/")
    rows = scored_rows(read_predictions(folder), split, separator)
    if rows.empty:
        return []
    rows_name = f"{len(rows):,} {'test' if split == 'test' else 'validation'} rows"
    classes = class_scores(rows, separator)
    confused = confusions(rows, separator)
    shown = PICTURE if len(classes) <= CLASSES_ON_THE_PAGE else SMALL_PICTURE
    for name, most in {PICTURE: CLASSES_DRAWN, shown: CLASSES_ON_THE_PAGE}.items():
        (output / name).write_text(confusion_picture(classes, confused, rows_name, most), encoding="utf-8")
    _write(output / CLASSES, classes)

    texts = read_texts(folder) if with_texts else {}
    paragraphs, links = [], {"confusions": PICTURE, "each class's scores": CLASSES}
    for title, name, chosen in (
        ("Surest mistakes", MISTAKES, rows[~rows["right"]].nlargest(IN_FILES, "confidence")),
        ("Least sure rows", LEAST_SURE, rows.nsmallest(IN_FILES, "confidence")),
    ):
        if len(chosen):
            chosen = chosen[["id", "label", "predicted", "confidence"]]
            if texts:
                chosen.insert(0, "text", [texts.get(row, "") for row in chosen["id"]])
            _write(output / name, chosen)
            paragraphs += [f"#### {title}", _rows_table(chosen)]
            links[title.lower()] = name
    missed = (classes["rows"] * (1 - classes["recall"])).nlargest(CLASSES_ON_THE_PAGE)
    files = ", ".join(f"[{title}]({page_of(run, name)[1:]})" for title, name in links.items())
    return [
        f"**{metrics[score]:.2%}** {measure.replace('_f1', ' F1')} on {rows_name}. In full: {files}.",
        *paragraphs,
        f"![Confusions](get-artifact?path={shown}&run_uuid={run.info.run_id})",
        "#### Classes, by their number of mistakes",
        _classes_table(classes.loc[missed.index]),
    ]


def _rows_table(rows: pd.DataFrame) -> str:
    first = rows.columns[0]
    cells = rows[[first, "label", "predicted", "confidence"]][:ON_THE_PAGE].itertuples(index=False)
    names, lines = short_names([*rows["label"], *rows["predicted"]]), []
    for text, label, predicted, confidence in cells:
        line = excerpt(text, 120), names[label], names[predicted], f"{confidence:.1%}"
        lines += [list(map(escaped, line)), [""] * len(line)]  # cells wrap, and the dashboard draws no rules
    return table([first.capitalize(), "Label", "Predicted", "Confidence"], lines)


def _classes_table(classes: pd.DataFrame) -> str:
    def percent(share: float) -> str:
        return "–" if pd.isna(share) else f"{share:.1%}"

    names, cells = short_names(classes["label"]), classes.itertuples(index=False)
    return table(
        ["Class", "Rows", "Precision", "Recall", "F1"],
        ([escaped(names[label]), f"{size:,}", *map(percent, shares)] for label, size, *shares in cells),
    )


def _write(path: Path, frame: pd.DataFrame) -> None:
    write_table(path, {name: column.to_numpy() for name, column in frame.round(4).items()})
