"""`lexigraph label`: a run on a half-labelled table, which is then written again to be reviewed."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexigraph.cli.edges import relations_of
from lexigraph.cli.run import run
from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.core.startup import importing
from lexigraph.corpus import Corpus, classes_of
from lexigraph.datasets.table import TableDataset
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.compose import compose_settings, override
from lexigraph.experiments.config.settings import Settings
from lexigraph.experiments.splits import split_corpus
from lexigraph.labelling.destination import destination
from lexigraph.labelling.user_table import UserTable
from lexigraph.tables.rewriting import Rewriter

if TYPE_CHECKING:
    from lexigraph.experiments.evaluation import Evaluation

FEWEST_LABELS = 10
_DEFAULTS = {"split.shares": [0.9, 0.1, 0], "dataset.split_column": None, "dataset.ignore_label_case": True}
_SWEEPS = ("experiment", "search", "hydra.mode")


def label(
    table: Path,
    text: list[str] | None,
    label: str | None,
    row_id: str | None,
    extra: list[str] | None,
    edges: list[str],
    interactions: str | None,
    target_accuracy: float,
    batch: int | None,
    output: Path | None,
    folder: Path | None,
    overrides: list[str],
) -> None:
    flags = {
        "dataset": "table",
        "dataset.path": table,
        "dataset.text_column": text,
        "dataset.label_column": label,
        "dataset.id_column": row_id,
        "dataset.extra_columns": extra,
        "dataset.edges": relations_of(edges) or None,
        "dataset.interactions": interactions,
        "hydra.run.dir": folder,
    }
    flags = {key: value for key, value in flags.items() if value is not None}
    for key in _keys(overrides):
        if key in flags:
            raise UserError(f"The command's own arguments set {key} already. Leave out {key}=...")
        if key in _SWEEPS:
            raise UserError(f"`lexigraph label` makes one run. Leave out {key}=..., or use `lexigraph run`.")
    overrides = _with_defaults(overrides, flags | _DEFAULTS)
    settings = compose_settings(overrides)
    dataset = wiring.dataset(settings)
    assert isinstance(dataset, TableDataset)
    user_table = UserTable(dataset)
    output = destination(user_table, output)
    rewriter = Rewriter(table, user_table.reader, output)
    for note in user_table.checked():
        log.warning("%s", note)

    with importing():  # torch waits for the checks above
        from lexigraph.labelling.delivery import deliver
        from lexigraph.labelling.proposals import first_batch, proposals

    def sequel(evaluation: "Evaluation") -> None:
        deliver(user_table, proposals(evaluation, target_accuracy, batch, settings.seed), rewriter, output)

    if _can_learn(user_table.corpus, settings):
        run(_with_defaults(overrides, _run_defaults(user_table, dataset, settings)), sequel)
    else:
        for note in [*user_table.reader.notes, *user_table.label_notes, *user_table.corpus.notes]:
            log.warning("%s", note)
        deliver(user_table, first_batch(user_table.corpus, batch, settings.seed), rewriter, output)


def _keys(overrides: list[str]) -> list[str]:
    return [item.lstrip("+~").partition("=")[0] for item in overrides]


def _with_defaults(overrides: list[str], defaults: dict[str, Any]) -> list[str]:
    def spelt(key: str, value: Any) -> str:
        # A group's option takes no quotes.
        return f"{key}={value}" if key == "dataset" else override(key, value)

    return [
        *(spelt(key, value) for key, value in defaults.items() if key not in _keys(overrides)),
        *overrides,
    ]


def _run_defaults(table: UserTable, dataset: TableDataset, settings: Settings) -> dict[str, Any]:
    defaults: dict[str, Any] = {}
    # A learner with folds learns from the validation labels too.
    if "folds" not in settings.model or settings.split.shares[2] or dataset.split_column:
        defaults["refit"] = True
    if not (table.has_ids or dataset.edges or dataset.interactions) and table.reader.has("id"):
        defaults["dataset.id_column"] = None  # nothing needs them, so they may repeat
    return defaults


def _can_learn(corpus: Corpus, settings: Settings) -> bool:
    labels = list(filter(None, corpus.labels or []))
    if len(labels) < FEWEST_LABELS or len(classes_of(labels, corpus.label_separator)) < 2:
        return False
    try:
        if len(labels) < 10 * FEWEST_LABELS:  # copies and lone examples may leave no row to validate on
            split_corpus(corpus, settings.split.shares, settings.seed)
    except UserError:
        return False
    return True
