"""Amazon product metadata: titles to classify by category, linked by what shoppers also viewed."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import msgspec
import numpy as np

from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus, Relation
from lexigraph.datasets.amazon_cleaning import CategoryPath, category_paths, clean, clean_title
from lexigraph.datasets.amazon_file import FullRecord, Record, check_download, read_records
from lexigraph.datasets.base import Dataset
from lexigraph.datasets.demo_file import SYNTHETIC_PREFIX
from lexigraph.datasets.download import fetch
from lexigraph.datasets.table_columns import Columns, ExtraColumns, Names
from lexigraph.parts import Count
from lexigraph.tables.reader import cell_text

RELATIONS = ("also_viewed", "also_bought", "bought_together", "buy_after_viewing")
KINDS = {"brand": "category", "price": "number"}  # of the extra columns
RELEASES_WITH_LINKS = (
    "The 2023 release has no links between products. For links, use a metadata file of the 2014 or 2018 "
    "release, such as that of dataset=home_kitchen."
)


class ListedLinks:
    """One relation's lists, each joined into one string: ten million separate ones would take 700 MB."""

    def __init__(self, relation: str) -> None:
        self.relation = relation
        self.lists: list[bytes | None] = []
        self.entries = 0

    def add(self, record: Record) -> None:
        in_2018 = {"also_viewed": record.also_view, "also_bought": record.also_buy}
        listed = (record.related or in_2018).get(self.relation) or []
        self.lists.append("\0".join(listed).encode(errors="replace") or None)
        self.entries += len(listed)

    def between(self, ids: list[str]) -> np.ndarray:
        """The (source, target) rows of the entries that name another product. `ids` are those added."""
        import pyarrow as pa
        import pyarrow.compute as pc

        # Arrow looks names up faster than a dict. Its own pool would keep the freed memory.
        pool = pa.system_memory_pool()
        lists = pc.split_pattern(
            pa.array(self.lists, pa.large_binary(), memory_pool=pool), "\0", memory_pool=pool
        )
        known = pa.array([asin.encode(errors="replace") for asin in ids], pa.large_binary())
        target = pc.index_in(lists.flatten(), known, memory_pool=pool).fill_null(-1).to_numpy()
        source = np.repeat(np.arange(len(ids), dtype=np.int32), np.diff(lists.offsets))
        inside = (target >= 0) & (target != source)
        return np.stack([source[inside], target[inside]])


class Amazon(Dataset, kind="dataset/amazon"):
    path: str | None
    url: str | list[str] | None
    size: Count | None
    label: Literal["path", "leaf"]
    depth: Count | None
    relation: str | Annotated[list[str], msgspec.Meta(min_length=1)]
    linked_only: bool
    extra_columns: ExtraColumns = None
    trusted_columns: Names = None

    version: ClassVar[int] = 2

    def columns(self) -> Columns:
        kinds = Columns(extra_columns=self.extra_columns).extra_kinds
        for name in kinds.keys() - KINDS.keys():
            raise UserError(
                f"dataset.extra_columns has {name!r}. An Amazon file offers {' and '.join(KINDS)}."
            )
        kinds = {name: kind or KINDS[name] for name, kind in kinds.items()}
        return Columns(extra_columns=kinds or None, trusted_columns=self.trusted_columns)

    def files(self) -> list[Path]:
        self._relations()  # a misspelt one should not wait for a download
        self.columns()
        if not self.path:
            raise UserError("dataset.path is not set. Give it a metadata file, such as meta_Beauty.json.gz.")
        path = Path(self.path).expanduser()
        if self.url:
            fetch(self.url, path, check=self._check_download)
        if not path.is_file():
            raise UserError(f"There is no file at {path.absolute()}. Check dataset.path.")
        return [path]

    def _check_download(self, download: Path) -> str | None:
        if self.size not in (None, size := download.stat().st_size):
            return f"it has {size:,} bytes, not {self.size:,}"
        return check_download(download)

    def read(self) -> Corpus:
        [path] = self.files()
        dropped: Counter[str] = Counter()
        columns: dict[str, list[str]] = {name: [] for name in self.columns().extra_kinds}
        titles, categories, pairs, notes = self._scan(path, dropped, columns)
        ids, texts, labels = list(titles), list(titles.values()), self._labels(categories)
        records = len(ids) + dropped.total()
        if self.linked_only:
            linked = np.zeros(len(ids), bool)
            for ends in pairs.values():
                linked[ends] = True
            new_row = np.cumsum(linked, dtype=np.int32) - 1
            pairs = {name: new_row[ends] for name, ends in pairs.items()}
            dropped["without a link to a kept product"] = len(ids) - int(linked.sum())
            kept = np.flatnonzero(linked).tolist()
            ids, texts, labels = ([column[row] for row in kept] for column in (ids, texts, labels))
            columns = {name: [cells[row] for row in kept] for name, cells in columns.items()}
        reasons = ", ".join(f"{number:,} {reason}" for reason, number in (+dropped).most_common())
        if not ids:
            hint = RELEASES_WITH_LINKS if titles and RELEASES_WITH_LINKS in notes else "Choose another file."
            raise UserError(f"{path} has no usable product: {reasons}. {hint}")
        if reasons:
            notes.insert(0, f"Dropped {dropped.total():,} of {records:,} records: {reasons}.")
        return Corpus(
            ids=ids,
            texts=texts,
            labels=labels,
            links={name: Relation.of_links(ids, *ends) for name, ends in pairs.items() if ends.size},
            columns=columns,
            synthetic=ids[0].startswith(SYNTHETIC_PREFIX),
            notes=notes,
        )

    def _relations(self) -> list[str]:
        names = [self.relation] if isinstance(self.relation, str) else self.relation
        for name in names:
            if name not in RELATIONS:
                raise UserError(
                    f"dataset.relation={name} is not allowed: choose from {', '.join(RELATIONS)}."
                )
        return list(dict.fromkeys(names))

    def _scan(
        self, path: Path, dropped: Counter[str], columns: dict[str, list[str]]
    ) -> tuple[dict[str, str], list[tuple[CategoryPath, ...]], dict[str, np.ndarray], list[str]]:
        """The usable products' titles by ASIN, their categories, their links by relation, and notes.

        It adds their cells to `columns`.
        """
        titles: dict[str, str] = {}
        categories = []
        relations = [ListedLinks(name) for name in self._relations()]
        from_2023 = True
        for record in read_records(path, FullRecord if columns else Record):
            from_2023 &= not record.asin
            asin = record.asin or record.parent_asin or ""
            if asin in titles:
                dropped["repeating an earlier product"] += 1
            elif not record.title:
                dropped["without a title"] += 1
            elif not (title := clean_title(record.title)):
                dropped["with a junk title"] += 1
            elif not (paths := category_paths(record)):
                dropped["without a category"] += 1
            else:
                titles[asin] = title
                categories.append(paths)
                for name, cells in columns.items():
                    cells.append(_cell(record, name))
                for links in relations:
                    links.add(record)
        pairs, notes = {}, []
        for links in relations:
            pairs[links.relation] = ends = links.between(list(titles))
            if not links.entries:
                notes.append(f"The file has no {links.relation} links.")
            elif ignored := links.entries - ends.shape[1]:
                notes.append(
                    f"Ignored {ignored:,} of {links.entries:,} {links.relation} entries, "
                    "which name no other kept product."
                )
        if from_2023 and not any(links.entries for links in relations):
            notes = [RELEASES_WITH_LINKS]
        return titles, categories, pairs, notes

    def _labels(self, categories: list[tuple[CategoryPath, ...]]) -> list[str]:
        """Of a product's several paths, the first under the file's commonest top category counts."""
        tops = Counter(path[0] for paths in categories for path in paths)
        top = max(tops, key=tops.__getitem__, default=None)
        labels = {}
        for paths in set(categories):
            path = next((path for path in paths if path[0] == top), paths[0])[: self.depth]
            labels[paths] = path[-1] if self.label == "leaf" else " > ".join(path)
        return [labels[paths] for paths in categories]


def _cell(record: Any, name: str) -> str:
    value = record.price if name == "price" else record.brand or record.store
    return clean(cell_text(value)) if isinstance(value, str | int | float) else ""
