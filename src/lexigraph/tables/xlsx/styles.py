"""Cell styles, added after the workbook's own so that those keep their numbers."""

from copy import deepcopy
from typing import Any

from lexigraph.tables.xlsx.package import Element, Package, add, child, local_name

_PER_CENT = 9  # a built-in number format
_PLAIN = (
    '<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>'
    "</fills><borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>"
    '<cellXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
)
_ORDER = "numFmts fonts fills borders cellStyleXfs cellXfs"


class Styles:
    def __init__(self, package: Package) -> None:
        parts = package.linked(package.main, "styles").values()
        self._root = package.edit(
            next(iter(parts), None) or package.add_part("styles", "styles.xml", "styleSheet", _PLAIN)[0]
        )

    def number(self, bold: bool = False, colour: str = "", share: bool = False, centred: bool = False) -> int:
        font = fill = 0
        if bold and len(fonts := self._list("fonts")):
            fonts.append(deepcopy(fonts[0]))
            child(fonts[-1], "b", after="").attrib.clear()
            font = _last_or_equal(fonts)
        if colour:
            pattern = add(add(fills := self._list("fills"), "fill"), "patternFill", patternType="solid")
            add(pattern, "fgColor", rgb=f"FF{colour}")
            fill = _last_or_equal(fills)
        ids = {"numFmtId": _PER_CENT * share, "fontId": font, "fillId": fill, "borderId": 0, "xfId": 0}
        applied = dict.fromkeys(["applyNumberFormat", "applyFont", "applyFill", "applyAlignment"], 1)
        style = add(styles := self._list("cellXfs"), "xf", **ids, **applied)
        if centred:
            add(style, "alignment", horizontal="center")
        return _last_or_equal(styles)

    def _list(self, name: str) -> Element:
        return child(self._root, name, after=_ORDER.partition(name)[0])


def _last_or_equal(items: Element) -> int:
    """The last item's place. It gives way to an equal one, so that each round adds no more styles."""

    def content(item: Element) -> list[Any]:
        return [(local_name(each), dict(each.attrib)) for each in item.iter()]

    contents = list(map(content, items))
    if (place := contents.index(contents[-1])) < len(items) - 1:
        items.remove(items[-1])
    items.set("count", str(len(items)))
    return place
