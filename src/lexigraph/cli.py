"""The `lexigraph` command. Each command's module is imported only when it runs."""

import argparse
import importlib
import logging
import os
import sys
from pathlib import Path

from lexigraph.console import log
from lexigraph.errors import UserError

_EXAMPLES = """examples:
  lexigraph run model=stgcn dataset=demo
  lexigraph run dataset=table dataset.path=products.csv dataset.edges=links.csv
  lexigraph run --help       the groups (dataset, graph, features, model, loss, noise) and their options
  lexigraph predict RUN_DIR new.csv --output labelled.csv
"""


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1, not {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "lexigraph",
        description="Text classification with graphs.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="train and score a model, or sweep several with -m")

    predict = commands.add_parser("predict", help="label new texts with a saved model")
    predict.add_argument(
        "model", type=Path, metavar="RUN_DIR", help="a run's folder, or the model/ folder in it"
    )
    predict.add_argument(
        "source", metavar="INPUT", help="a table, a .txt file of lines, or - for standard input"
    )
    predict.add_argument("--edges", action="append", default=[], metavar="F", help="links to training rows")
    predict.add_argument("--interactions", metavar="F", help="the new rows' log of (id, item, count)")
    predict.add_argument("--output", type=Path, metavar="F", help="default: CSV on standard output")
    predict.add_argument("--top", type=_count, default=1, metavar="K", help="give the K likeliest labels")

    report = commands.add_parser("report", help="make tables and plots from run or sweep folders")
    report.add_argument("folders", type=Path, nargs="+", metavar="DIR")
    report.add_argument("--output", type=Path, metavar="DIR", help="default: report/ in the first folder")

    ui = commands.add_parser("ui", help="open the MLflow dashboard on this project's runs")
    ui.add_argument("--uri", help="the store, if the runs were given tracking.uri")
    ui.add_argument("--port", type=_count, default=5000)
    return parser


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["run"]:
        options = {"command": "run", "arguments": arguments[1:]}  # Hydra parses them
    else:
        options = vars(_parser().parse_args(arguments))
    command = str(options.pop("command"))
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    try:
        getattr(importlib.import_module(f"lexigraph.commands.{command}"), command)(**options)
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
