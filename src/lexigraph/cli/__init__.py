"""The `lexigraph` command. Each command's module is imported only when it runs."""

import argparse
import importlib
import os
import re
import sys
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from lexigraph.core.console import show_messages
from lexigraph.core.errors import explained

_EXAMPLES = """examples:
  lexigraph label products.xlsx --text "Product Name" --label Category
  lexigraph run model=stgcn dataset=demo
  lexigraph run dataset=table dataset.path=products.csv dataset.edges=links.csv
  lexigraph run --help       the groups (dataset, graph, features, model, loss, noise) and their options
  lexigraph predict RUN_DIR new.csv --output labelled.csv
  lexigraph evaluate RUN_DIR checked.csv
"""
_OVERRIDE = re.compile(r"[+~]*[A-Za-z_][\w./@]*=|~[A-Za-z_][\w.]*\Z")


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _count(text: str, least: int = 1) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"give a whole number from {least}, not {text!r}")
    return int(text)


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"give a share between 0 and 1, such as 0.95, not {text!r}")


def _add_label(label: argparse.ArgumentParser) -> None:
    label.description = (
        "Learns from a table's labels, and writes the table again with a suggestion for each row."
    )
    label.epilog = "Any key=value of `lexigraph run` may follow, such as dataset.sheet=Stock or model=swem."
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COL"}
    label.add_argument(
        "table", type=_path, metavar="TABLE", help="a workbook, CSV, TSV, JSON Lines or Parquet"
    )
    label.add_argument("--text", **several, help="the columns of text; default: text")
    label.add_argument("--label", metavar="COL", help="empty where a label is wanted; default: label")
    label.add_argument("--id", dest="row_id", metavar="COL", help="for edges and interactions; default: id")
    label.add_argument("--extra", **several, help="further evidence, such as a brand or a price")
    label.add_argument("--edges", action="append", default=[], metavar="F", help="links, as (src, dst)")
    label.add_argument("--interactions", metavar="F", help="a log of (id, item, count)")
    label.add_argument(
        "--target-accuracy",
        type=_share,
        default=0.95,
        metavar="P",
        help="of the accepted rows; default: 0.95",
    )
    label.add_argument(
        "--next",
        dest="batch",
        type=partial(_count, least=0),
        metavar="N",
        help="how many rows to pick for labelling next; default: a tenth of the unlabelled, from 10 to 200",
    )
    label.add_argument("--output", type=_path, metavar="F", help="default: NAME.labelled beside the table")
    label.add_argument("--run", dest="folder", type=_path, metavar="DIR", help="for the model and its scores")


def _label_options(arguments: list[str]) -> dict[str, Any]:
    """The overrides are taken out first, or `--text` would take them for columns."""
    own = ["label"]
    overrides: list[str] = []
    for before, word in pairwise(arguments):
        is_value = (before.startswith("--") and "=" not in before) or os.access(word, os.F_OK)
        (overrides if _OVERRIDE.match(word) and not is_value else own).append(word)
    return vars(_parser().parse_args(own)) | {"overrides": overrides}


def _add_model_and_table(command: argparse.ArgumentParser, metavar: str, table: str) -> None:
    command.add_argument(
        "model", type=_path, metavar="RUN_DIR", help="a run's folder, or the model/ folder in it"
    )
    command.add_argument("source", metavar=metavar, help=table)
    command.add_argument("--edges", action="append", default=[], metavar="F", help="links to training rows")
    command.add_argument("--interactions", metavar="F", help="the new rows' log of (id, item, count)")
    command.add_argument(
        "--encoding", metavar="E", help="of the text files, such as cp1251; default: guessed"
    )


def _add_no_texts(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--no-texts", dest="texts", action="store_false", help="name rows by their ids, and quote no text"
    )


def _add_evaluate(evaluate: argparse.ArgumentParser) -> None:
    evaluate.description = (
        "Scores a saved model on newly labelled rows, and says whether its confidence and target still hold."
    )
    _add_model_and_table(evaluate, "TABLE", "a table with labels; rows without one are left out")
    evaluate.add_argument("--label", metavar="COL", help="default: the training table's, or label")
    evaluate.add_argument(
        "--target-accuracy", type=_share, default=0.95, metavar="P", help="the one to check; default: 0.95"
    )
    evaluate.add_argument(
        "--output", type=_path, metavar="DIR", help="default: a new folder under evaluations/"
    )
    _add_no_texts(evaluate)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "lexigraph",
        description="Text classification with graphs.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True)
    _add_label(commands.add_parser("label", help="fill in a half-labelled table, ready to review"))
    commands.add_parser("run", help="train and score a model, or sweep several with -m")

    predict = commands.add_parser("predict", help="label new texts with a saved model")
    _add_model_and_table(predict, "INPUT", "a table, a .txt file of lines, or - for standard input")
    predict.add_argument("--output", type=_path, metavar="F", help="default: CSV on standard output")
    predict.add_argument("--keep-columns", action="store_true", help="write the input's own columns too")
    predict.add_argument("--top", type=_count, default=1, metavar="K", help="give the K likeliest labels")
    predict.add_argument(
        "--explain", action="store_true", help="add the words, neighbours and topics behind it"
    )
    predict.add_argument(
        "--embeddings", action="store_true", help="add the model's hidden rows, in .parquet or .jsonl"
    )
    predict.add_argument(
        "--target-accuracy", type=_share, metavar="P", help="label only rows sure enough for P, such as 0.95"
    )

    _add_evaluate(commands.add_parser("evaluate", help="score a saved model on newly labelled rows"))

    report = commands.add_parser("report", help="make tables and plots from run or sweep folders")
    report.add_argument("folders", type=_path, nargs="+", metavar="DIR")
    report.add_argument("--output", type=_path, metavar="DIR", help="default: report/ in the first folder")
    _add_no_texts(report)

    ui = commands.add_parser("ui", help="open the MLflow dashboard on this project's runs")
    ui.add_argument("--uri", help="the store, if the runs were given tracking.uri")
    ui.add_argument("--port", type=_count, default=5000)

    cache = commands.add_parser("cache", help="show the size of the stage cache, or clear it")
    cache.add_argument("--clear", action="store_true")
    cache.add_argument(
        "--dir",
        dest="folder",
        type=_path,
        default=".cache/lexigraph",
        help="if the runs were given cache_dir",
    )
    return parser


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["run"]:
        options = {"command": "run", "arguments": arguments[1:]}  # Hydra parses them
    elif arguments[:1] == ["label"]:
        options = _label_options(arguments)
    else:
        options = vars(_parser().parse_args(arguments))
    command = str(options.pop("command"))
    show_messages()
    if sys.platform == "linux":  # page faults on fresh tensors are a seventh of a large graph's epoch
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    try:
        getattr(importlib.import_module(f"lexigraph.cli.{command}"), command)(**options)
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        if (cause := explained(error)) is None:
            raise
        sys.exit(f"error: {cause}")
    except KeyboardInterrupt:
        sys.exit(130)
