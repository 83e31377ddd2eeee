"""One sheet of a workbook: its cells, its columns' widths and its filter."""

import heapq
import html
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from copy import deepcopy
from itertools import chain, groupby
from operator import attrgetter
from typing import Any, NamedTuple

from lexigraph.tables.xlsx.cells import Area, Row, cell_xml, column_number, rows_in
from lexigraph.tables.xlsx.package import Element, Package, add, child, parsed, serialised

Values = Mapping[int, tuple[Any, int]]  # a row's value and style, by column

_DATA = re.compile(rb"<((\w+:)?sheetData)\b[^>]*?(/?)>")
_SPANS, _HIDDEN = (re.compile(rb"""\s%b=["'][^"']*["']""" % name) for name in (b"spans", b"hidden"))
_FORMULA = re.compile(rb"<(?:\w+:)?f\b[^>]*>([^<]*)")
_ELSEWHERE = re.compile(r""""[^"]*"|'[^']*'|\w*![\w$:]+""")  # in a formula: text, and other sheets' cells
_REFERENCE = re.compile(r"\b[A-Z]{1,3}(?:[$\d]*:\$?[A-Z]{1,3}[$\d]*|\$?\d+)(?![\w(\[\]])")  # D2, B2:E9, B:E
_STORED_VALUE = re.compile(rb'<(?:\w+:)?v>[^<]| t="str"')  # text may be empty
_FILTERED = "_xlnm._FilterDatabase"
_BEFORE_FILTER = "sheetData sheetCalcPr sheetProtection protectedRanges scenarios"
_EMPTY = '<sheetViews><sheetView workbookViewId="0">{}</sheetView></sheetViews><sheetData/>'
_FROZEN = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'


class Formula(NamedTuple):
    row: int
    column: int
    text: str  # empty in a cell that shares another's
    has_value: bool

    def reads(self, column: int, name: str) -> bool:
        """Whether it names that column of its own sheet or of an Excel table, or a range across it."""
        text = _ELSEWHERE.sub("", self.text)
        ranges = (re.findall(b"[A-Z]+", reference.encode()) for reference in _REFERENCE.findall(text))
        return f"[{name}]" in text or any(
            column_number(ends[0]) <= column <= column_number(ends[-1]) for ends in ranges
        )


class Sheet:
    """The sheet of that name, which is added if the workbook has none."""

    def __init__(self, package: Package, name: str, frozen_header: bool = False) -> None:
        self._package, sheets = package, package.workbook.find("{*}sheets")
        link = f"{{{package.link_types}}}id"
        names = [sheet.get("name", "").casefold() for sheet in sheets]
        if name.casefold() not in names:
            _, link_id = package.add_part(
                "worksheet", "worksheets/sheet{}.xml", "worksheet", _EMPTY.format(_FROZEN * frozen_header)
            )
            number = 1 + max((int(sheet.get("sheetId", 0)) for sheet in sheets), default=0)
            add(sheets, "sheet", name=name, sheetId=number).set(link, link_id)
            names.append(name.casefold())
        self._name, self._place = name, names.index(name.casefold())
        self._part = package.linked(package.main, "worksheet")[sheets[self._place].get(link)]

        self._xml = package.read(self._part)
        before, self._rows, after, self._prefix = _cut(self._xml)
        self._root = parsed(b"%b<%bsheetData/>%b" % (before, self._prefix, after))
        self._tables = list(map(package.edit, package.linked(self._part, "table").values()))
        self._unhidden = range(0)

    def rows(self) -> Iterator[Row]:
        return rows_in(self._xml, self._rows)

    def first_free_column(self, top: int, least: int) -> int:
        """Right of every value, merged cell and table, from row `top` down."""
        areas = [
            Area.of(each.get("ref")) for each in [*self._root.iterfind(".//{*}mergeCell"), *self._tables]
        ]
        rows = (row for row in self.rows() if row.number >= top and not row.ends_before(least, self._prefix))
        filled = (column for row in rows for column, _, content in row.cells() if content)
        return 1 + max(chain([least - 1], filled, (area.right for area in areas if area.bottom >= top)))

    def formulas(self, columns: Collection[int]) -> Iterator[Formula]:
        """A reference that names this very sheet comes without the name."""
        tag, quoted = b"<%bf" % self._prefix, self._name.replace("'", "''")
        own_name = re.compile(rf"(?<![\w'\]])('?){re.escape(quoted)}\1!")
        for row in (row for row in self.rows() if tag in row.content):
            for column, xml, _ in row.cells():
                if column in columns and (found := _FORMULA.search(xml)):
                    text = own_name.sub("", html.unescape(found[1].decode()))
                    yield Formula(row.number, column, text, bool(_STORED_VALUE.search(xml)))

    def clear(self) -> None:
        self._rows = range(0)

    def set_width(self, column: int, width: float) -> None:
        """A range of columns that has this one, and may be hidden, is cut round it."""
        ranges = child(self._root, "cols", after="sheetPr dimension sheetViews sheetFormatPr")
        number = column + 1
        for old in list(ranges):
            if (first := int(old.get("min"))) <= number <= (last := int(old.get("max"))):
                ranges.remove(old)
                for start, end in (first, number - 1), (number + 1, last):
                    if start <= end:
                        ranges.append(piece := deepcopy(old))
                        piece.attrib.update({"min": str(start), "max": str(end)})
        add(ranges, "col", min=number, max=number, width=width, customWidth=1)
        ranges[:] = sorted(ranges, key=lambda each: int(each.get("min")))

    def filter(self, area: Area, names: Mapping[int, str], changed: Collection[int]) -> None:
        """Widens the filter or the Excel table that is there, or else adds a filter to `area`.

        `names` are the new columns'. A choice among the old values of a `changed` column is dropped.
        """
        if tables := [table for table in self._tables if area.meets(Area.of(table.get("ref")))]:
            for table in tables:  # Excel allows no other filter across one
                _widen(table, area.top, names)
                if (found := table.find("{*}autoFilter")) is not None:
                    self._reset(found, changed)
            return
        found = child(self._root, "autoFilter", after=_BEFORE_FILTER)
        if found.get("ref"):
            if (old := Area.of(found.get("ref"))).top != area.top:
                return  # a sheet has one filter, and this is another table's
            self._reset(found, changed)
            area = old._replace(right=max(old.right, area.right), bottom=max(old.bottom, area.bottom))
        found.set("ref", area.reference())
        self._name_filtered(area)

    def write(self, area: Area, rows: Collection[int], values: Callable[[int], Values]) -> None:
        """The last step. Each of `rows`, which ascend, gets its `values` when the workbook is saved."""
        size = child(self._root, "dimension", after="sheetPr")
        old = Area.of(size.get("ref", "")) if self._rows else area
        corners = *map(min, old[:2], area[:2]), *map(max, old[2:], area[2:])
        size.set("ref", Area(*corners).reference())
        before, _, after, _ = _cut(serialised(self._root))
        start, end = b"%b<%bsheetData>" % (before, self._prefix), b"</%bsheetData>%b" % (self._prefix, after)
        self._package.replace(self._part, chain([start], self._merged(rows, values), [end]))

    def _merged(self, numbers: Collection[int], values: Callable[[int], Values]) -> Iterator[bytes]:
        prefix, written, by_number = self._prefix.decode(), set(numbers), attrgetter("number")
        rows = heapq.merge(self.rows(), (Row(number, b"", b"") for number in numbers), key=by_number)
        for number, equals in groupby(rows, by_number):
            _, attributes, content = row = next(equals)  # the sheet's own, if it has one
            if number in written:
                cells = {
                    column: cell_xml(prefix, column, number, value, style).encode()
                    for column, (value, style) in values(number).items()
                }
                if not row.ends_before(min(cells, default=0), self._prefix):
                    content, cells = b"", {column: xml for column, xml, _ in row.cells()} | cells
                content += b"".join([cells[column] for column in sorted(cells)])
                attributes = _SPANS.sub(b"", attributes)
            if number in self._unhidden:
                attributes = _HIDDEN.sub(b"", attributes)
            yield b'<%brow r="%d"%b>%b</%brow>' % (self._prefix, number, attributes, content, self._prefix)

    def _reset(self, found: Element, changed: Collection[int]) -> None:
        area, choices = Area.of(found.get("ref")), found.findall("{*}filterColumn")
        if any(area.left + int(choice.get("colId")) in changed for choice in choices):
            found[:] = [each for each in found if each not in choices]
            self._unhidden = range(area.top, area.bottom + 1)

    def _name_filtered(self, area: Area) -> None:
        """LibreOffice finds a filter by this hidden name."""
        names = child(
            self._package.workbook, "definedNames", after="sheets functionGroups externalReferences"
        )
        key = _FILTERED, str(self._place)
        names[:] = [name for name in names if (name.get("name"), name.get("localSheetId")) != key]
        sheet = self._name.replace("'", "''")
        name = add(names, "definedName", name=_FILTERED, localSheetId=self._place, hidden=1)
        name.text = f"'{sheet}'!{area.reference('$')}"


def _cut(xml: bytes) -> tuple[bytes, range, bytes, bytes]:
    """What comes before the rows, where they lie, what comes after, and the prefix of their tags."""
    if not (start := _DATA.search(xml)):
        raise ValueError("a sheet has no cells")
    closing = b"" if start[3] else b"</%b>" % start[1]
    end = xml.rindex(closing) if closing else start.end()
    return xml[: start.start()], range(start.end(), end), xml[end + len(closing) :], start[2] or b""


def _widen(table: Element, header_row: int, names: Mapping[int, str]) -> None:
    """New columns that touch an Excel table join it, so that they are sorted with their rows."""
    area, columns = Area.of(table.get("ref")), table.find("{*}tableColumns")
    ordinary = table.get("tableType", "worksheet") == "worksheet" and table.get("headerRowCount") != "0"
    if not (ordinary and area.top == header_row and area.right + 1 in names):
        return
    last = max(int(column.get("id")) for column in columns)
    for number, name in enumerate(names.values(), last + 1):
        add(columns, "tableColumn", id=number, name=name)
    columns.set("count", str(len(columns)))
    for element in [table, *table.iterfind("{*}autoFilter"), *table.iterfind("{*}sortState")]:
        element.set("ref", Area.of(element.get("ref"))._replace(right=max(names)).reference())
