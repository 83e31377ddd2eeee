"""Where the labelled table goes: never over an input, nor over labels that someone has typed."""

import re
from itertools import count
from pathlib import Path

from lexigraph.core.console import counted
from lexigraph.core.errors import UserError
from lexigraph.labelling.user_table import UserTable
from lexigraph.reporting.run_folder import check_writable
from lexigraph.tables.files import format_of, refuse_inputs
from lexigraph.tables.rewriting import keeps_format

_ROUND = re.compile(r"(.*)\.labelled(?:-(\d+))?")


def destination(table: UserTable, output: Path | None) -> Path:
    output = output or _next_name(table)
    refuse_inputs(output, table.dataset.files())
    if file := next(filter(Path.is_file, output.parents), None):
        raise UserError(f"Cannot write {output}: {file} is a file. Choose another --output.")
    check_writable(output.absolute().parent, "give an --output in another folder")
    if output.is_file() and output.stat().st_size:
        _check_replaceable(table, output)
    return output


def _next_name(table: UserTable) -> Path:
    """products.labelled.csv, and then products.labelled-2.csv."""
    path = table.path
    if not keeps_format(path, table.reader):
        raise UserError(
            f"{path} cannot be written again in its own format. Save it as .xlsx or .csv, "
            "or give an --output with such a name, which gets the table's values only."
        )
    name = path.name.lower()
    packing = ".gz" if name.endswith(".gz") else ""
    stem = Path(path.name[: len(name) - len(packing)]).stem
    suffix = format_of(path)
    stem = stem.removesuffix(suffix) if name.endswith(".zip") else stem
    stem, last = (found[1], int(found[2] or 1)) if (found := _ROUND.fullmatch(stem)) else (stem, 0)
    names = (f"{stem}.labelled{f'-{number}' * (number > 1)}{suffix}{packing}" for number in count(last + 1))
    return next(output for output in map(path.with_name, names) if not output.exists())


def _check_replaceable(table: UserTable, output: Path) -> None:
    try:
        earlier = UserTable(table.dataset, output)
    except UserError:
        earlier = None
    if not (earlier and earlier.ours) or set(earlier.corpus.texts).isdisjoint(table.corpus.texts):
        raise UserError(
            f"{output} exists, and is not this table's output. Delete it, or choose another --output."
        )
    if lost := earlier.labels_lacking_in(table):
        raise UserError(
            f"{output} has {counted(len(lost), 'label')} that {table.path} lacks. "
            "Run the command on that file, or choose another --output."
        )
