"""The table that a user is labelling, which may be the output of an earlier round."""

from collections import defaultdict
from pathlib import Path

from lexigraph.core.console import counted
from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus, classes_of
from lexigraph.datasets.table import TableDataset
from lexigraph.datasets.table_columns import Columns, joined_texts
from lexigraph.datasets.table_corpus import labels_of, row_numbers
from lexigraph.datasets.taxonomy import add_taxonomy
from lexigraph.labelling import our_columns
from lexigraph.labelling.our_columns import ACCEPTED, GIVEN, REVIEW, SUSPECT, UNFAMILIAR
from lexigraph.tables.files import format_of
from lexigraph.tables.reader import CellBlock, cell_text, folded, listed
from lexigraph.tables.reading import open_table
from lexigraph.tables.rewriting import keeps_format
from lexigraph.tables.workbook import WorkbookReader
from lexigraph.tables.xlsx.editing import opened


class UserTable:
    """Its rows are those of the dataset's corpus, in order. Unlike a dataset, it may have no labels."""

    def __init__(self, dataset: TableDataset, path: Path | None = None) -> None:
        """With `path`, that file is read as the dataset's would be."""
        self.dataset, self.path = dataset, path or Path(dataset.path).expanduser()
        self.columns = columns = dataset.columns()
        same_format = format_of(self.path) == format_of(Path(dataset.path).expanduser())
        sheet, encoding = (dataset.sheet, dataset.encoding) if same_format else (None, None)
        self.reader = reader = open_table(
            self.path, columns.of_nodes(), "input", None if sheet is None else str(sheet), encoding
        )
        self.ours = our_columns.find(reader)
        self._check_columns()

        label, separator = columns.label_column, columns.label_separator or reader.label_separator
        self.rows: list[int] = []
        cells: dict[str, list[str]] = defaultdict(list)
        names = filter(reader.has, [*columns.text_columns, label, *filter(None, [columns.id_column])])
        for block in reader.blocks(names, joined={label: separator}):
            self.rows += block.rows
            for name, column in block.cells.items():
                cells[name] += column
        if not self.rows:
            raise UserError(f"{reader.name} has a header but no rows.")
        ids = cells[columns.id_column or ""]
        self.has_ids = len(set(ids) - {""}) == len(self.rows)
        self.labels, self.label_notes = labels_of(cells[label] or [""] * len(self.rows), separator, columns)
        self.corpus = Corpus(
            ids=row_numbers(reader, self.rows),
            texts=joined_texts(CellBlock(self.rows, cells), columns.text_columns),
            labels=self.labels,
            label_separator=separator,
        )
        if not any(self.corpus.texts):
            raise UserError(f"{reader.name}: every text is empty. Check --text.")
        add_taxonomy(self.corpus, reader, self.rows, columns, dataset.encoding)

    @property
    def has_label_column(self) -> bool:
        return self.reader.has(self.columns.label_column)

    def labels_lacking_in(self, other: "UserTable") -> set[tuple[str, str]]:
        """The texts and labels that would be lost if an output of `other` replaced this table.

        A label from an earlier round is not missed if `other` has relabelled its row, or deleted it.
        """
        theirs = set(zip(other.corpus.texts, map(folded, other.labels), strict=True))
        unlabelled = set(other.corpus.texts) - {text for text, label in theirs if label}
        lacking = set()
        for text, label, status, predicted in zip(
            self.corpus.texts, map(folded, self.labels), *self._earlier("status", "predicted"), strict=True
        ):
            just_typed = status not in (GIVEN, SUSPECT) or label != folded(predicted)
            if label and (just_typed or text in unlabelled):
                lacking.add((text, label))
        return lacking - theirs

    def checked(self) -> list[str]:
        """Notes on what the user may not expect. It refuses a table whose labels cannot be trusted."""
        notes = self._check_formulas() + our_columns.guess_notes(self.reader, self.columns.label_column)
        if not self.has_label_column:
            notes.append(
                f"{self.reader.name} has no column {self.columns.label_column!r}, so the output gets one. "
                "If labels are in another column, name it with --label."
            )
        statuses, predictions, suggestions = self._earlier("status", "predicted", "suggestion")
        separator = self.corpus.label_separator
        given = (
            cell for cell, status in zip(predictions, statuses, strict=True) if status in (GIVEN, SUSPECT)
        )
        known = set(map(folded, classes_of(given, separator)))
        if known and (
            new := [name for name in classes_of(self.labels, separator) if folded(name) not in known]
        ):
            notes.append(f"{self.reader.name}: new classes since the last round: {listed(new)}.")  # or slips
        earlier = zip(self.rows, self.labels, statuses, predictions, suggestions, strict=True)
        edited = [
            row
            for row, label, status, predicted, suggestion in earlier
            if not label
            and (
                (status == ACCEPTED and predicted != suggestion)
                or (status in (REVIEW, UNFAMILIAR) and predicted)
            )
        ]
        if edited and {"predicted", "suggestion"} <= self.ours.keys():
            notes.append(
                f"{self.reader.name}: 'suggestion' or 'predicted' was edited in "
                f"{counted(len(edited), 'row')}, first row {edited[0]}. These columns are written anew: "
                f"type labels in {self.columns.label_column!r}."
            )
        return notes

    def _earlier(self, *names: str) -> list[list[str]]:
        found = [name for name in names if name in self.ours]
        values = self.reader.values([self.ours[name] for name in found]) if found else []
        cells = {name: list(map(cell_text, column)) for name, column in zip(found, values, strict=True)}
        return [cells.get(name, [""] * len(self.rows)) for name in names]

    def _check_columns(self) -> None:
        reader, columns = self.reader, self.columns
        for flag, names in ("--text", columns.text_columns), ("--extra", list(columns.extra_kinds)):
            for name in names:
                reader.require(name, f"Name one of them with {flag}")
        if columns.id_column and columns.id_column != Columns.id_column:
            reader.require(columns.id_column, "Name one of them with --id")
        # A label column can be added, unless its name may be a slip for another's.
        others = set(map(folded, reader.header)) - {"", *map(folded, columns.of_nodes())}
        if others and columns.label_column != Columns.label_column:
            reader.require(columns.label_column, "Name one of them with --label, or add an empty column")
        if folded(columns.label_column) in map(folded, columns.text_columns):
            raise UserError(f"{columns.label_column!r} is both the label and a text. Take it out of --text.")
        ours = {reader.header[place] for place in self.ours.values()}
        for name in ours.intersection(map(folded, columns.of_nodes())):
            raise UserError(
                f"{reader.name}: the column {name!r} holds lexigraph's own guesses, and is written anew. "
                "Copy the labels that you have checked into a column of your own."
            )

    def _check_formulas(self) -> list[str]:
        reader, columns = self.reader, self.columns
        if not (isinstance(reader, WorkbookReader) and keeps_format(self.path, reader)):
            return []
        used = set(map(folded, columns.of_nodes()))
        names = {
            place: name
            for place, name in enumerate(reader.header, reader.first_column)
            if folded(name) in used
        }
        ours = [(reader.first_column + place, reader.header[place]) for place in self.ours.values()]
        notes: list[str] = []
        for formula in opened(self.path, reader.sheet)[1].formulas(names):
            name, in_table = names[formula.column], formula.row > reader.header_row
            if in_table and any(formula.reads(*column) for column in ours):
                problem = f"{name!r} is a formula on lexigraph's guesses, and would change with them"
                raise reader.error(formula.row, f"{problem}. Paste it as a value.")
            if in_table and not formula.has_value and not notes:
                notes.append(
                    f"{reader.name}, row {formula.row}: the formula in {name!r} has no stored value, "
                    "and counts as empty. Open the workbook in a spreadsheet program, and save it."
                )
        return notes
