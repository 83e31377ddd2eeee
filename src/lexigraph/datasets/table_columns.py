"""The names of a user's columns, and how labels are written. A saved model keeps them for new rows."""

import dataclasses

from lexigraph.core.errors import UserError
from lexigraph.corpus import PATH_SEPARATOR
from lexigraph.parts import Part
from lexigraph.tables.reader import CellBlock, Reader


class Columns(Part, kind="dataset/columns"):
    """An optional column may be absent while it has its standard name. None ignores it."""

    text_column: str | list[str] = "text"
    id_column: str | None = "id"
    label_column: str = "label"
    split_column: str | None = "split"
    group_column: str | None = None
    label_separator: str | None = None
    path_separator: str | None = PATH_SEPARATOR
    missing_labels: list[str] = dataclasses.field(default_factory=list)
    src_column: str = "src"
    dst_column: str = "dst"
    weight_column: str | None = "weight"
    interaction_id_column: str = "id"
    item_column: str = "item"
    count_column: str | None = "count"

    def __post_init__(self) -> None:
        if not self.text_columns:
            raise UserError("text_column is empty. Name at least one column.")
        if self.label_separator == "":
            raise UserError("label_separator is empty. Set a character such as '|', or null.")
        if self.path_separator == "":
            raise UserError("path_separator is empty. Set a character such as '/', or null.")

    @property
    def text_columns(self) -> list[str]:
        return [self.text_column] if isinstance(self.text_column, str) else list(self.text_column)

    def of_nodes(self) -> list[str]:
        others = [self.id_column, self.label_column, self.split_column, self.group_column]
        return [*self.text_columns, *filter(None, others)]

    def required(self, table: Reader, setting: str) -> str:
        return table.require(getattr(self, setting), hint_for(setting))

    def optional(self, table: Reader, setting: str) -> str | None:
        name = getattr(self, setting)
        if name is None or (name == getattr(Columns, setting) and not table.has(name)):
            return None
        return self.required(table, setting)


def hint_for(setting: str) -> str:
    group = "split" if setting == "group_column" else "dataset"
    return f"Rename a column, or set {group}.{setting} when training"


def joined_texts(block: CellBlock, columns: list[str]) -> list[str]:
    if len(columns) == 1:
        return block.cells[columns[0]]
    return [
        " ".join(filter(None, parts)) for parts in zip(*map(block.cells.__getitem__, columns), strict=True)
    ]
