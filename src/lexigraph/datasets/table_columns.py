"""The names of a user's columns, and how labels are written. A saved model keeps them for new rows."""

import dataclasses
from typing import TypeAlias

from lexigraph.core.errors import UserError
from lexigraph.corpus import PATH_SEPARATOR
from lexigraph.parts import Part
from lexigraph.tables.reader import CellBlock, Reader, folded

KINDS = ("number", "category", "code", "text")

Names: TypeAlias = str | list[str] | None
ExtraColumns: TypeAlias = Names | dict[str, str | None]  # a mapping gives kinds; None is inferred


class Columns(Part, kind="dataset/columns"):
    """An optional column may be absent while it has its standard name. None ignores it."""

    text_column: str | list[str] = "text"
    id_column: str | None = "id"
    label_column: str = "label"
    split_column: str | None = "split"
    group_column: str | None = None
    extra_columns: ExtraColumns = None
    trusted_columns: Names = None  # extra ones that are kept even if they flatter the score
    label_separator: str | None = None
    path_separator: str | None = PATH_SEPARATOR
    missing_labels: list[str] = dataclasses.field(default_factory=list)
    ignore_label_case: bool = False
    taxonomy: str | None = None  # a file; a fitted model has its classes instead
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
        self._check_extras()

    def _check_extras(self) -> None:
        roles = dict.fromkeys(self.text_columns, "a text")
        roles |= {self.label_column: "the label", self.split_column or "": "the split"}
        taken = {folded(name): role for name, role in roles.items() if name}
        for name, kind in self.extra_kinds.items():
            if not isinstance(name, str) or not name.strip():
                raise UserError(f"extra_columns has {name!r}. Give each column's name, as text.")
            if role := taken.get(folded(name)):
                raise UserError(f"{name!r} is already {role} column. Take it out of extra_columns.")
            if kind is not None and kind not in KINDS:
                raise UserError(
                    f"extra_columns gives {name!r} the kind {kind!r}. Choose from {', '.join(KINDS)}, "
                    "or null to have it inferred."
                )
            taken[folded(name)] = "an extra"
        for name in listed_names(self.trusted_columns):
            if taken.get(folded(name)) != "an extra":
                raise UserError(f"trusted_columns has {name!r}, and extra_columns does not. Add it there.")

    @property
    def extra_kinds(self) -> dict[str, str | None]:
        given = self.extra_columns
        return dict(given) if isinstance(given, dict) else dict.fromkeys(listed_names(given))

    def trusts(self, name: str) -> bool:
        return folded(name) in map(folded, listed_names(self.trusted_columns))

    @property
    def text_columns(self) -> list[str]:
        return listed_names(self.text_column)

    def of_nodes(self) -> list[str]:
        others = [self.id_column, self.label_column, self.split_column, self.group_column]
        return [*self.text_columns, *filter(None, others), *self.extra_kinds]

    def required(self, table: Reader, setting: str) -> str:
        return table.require(getattr(self, setting), hint_for(setting))

    def optional(self, table: Reader, setting: str) -> str | None:
        name = getattr(self, setting)
        if name is None or (name == getattr(Columns, setting) and not table.has(name)):
            return None
        return self.required(table, setting)


def listed_names(names: ExtraColumns) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def hint_for(setting: str) -> str:
    group = "split" if setting == "group_column" else "dataset"
    return f"Rename a column, or set {group}.{setting} when training"


def joined_texts(block: CellBlock, columns: list[str]) -> list[str]:
    if len(columns) == 1:
        return block.cells[columns[0]]
    return [
        " ".join(filter(None, parts)) for parts in zip(*map(block.cells.__getitem__, columns), strict=True)
    ]
