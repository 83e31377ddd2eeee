"""The zip file of XML parts that an xlsx workbook is."""

import io
import posixpath
import zipfile
from collections.abc import Iterable
from itertools import count
from typing import IO, Any
from urllib.parse import unquote

from lxml import etree

Element = Any  # lxml's, which unlike the standard library's keeps the prefixes that Excel insists on

_OPEN_XML = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_OPEN_XML}/spreadsheetml/2006/main"'
_LINKS = f'<Relationships xmlns="{_OPEN_XML}/package/2006/relationships">{{}}</Relationships>'
_LINK_TYPES = f"{_OPEN_XML}/officeDocument/2006/relationships"
_CONTENT = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
_TYPES = "[Content_Types].xml"
_BLANK = {
    _TYPES: f'<Types xmlns="{_OPEN_XML}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_CONTENT.format("sheet.main")}"/></Types>',
    "_rels/.rels": _LINKS.format(
        f'<Relationship Id="rId1" Type="{_LINK_TYPES}/officeDocument" Target="xl/workbook.xml"/>'
    ),
    "xl/_rels/workbook.xml.rels": _LINKS.format(""),
    "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_LINK_TYPES}">'
    "<bookViews><workbookView/></bookViews><sheets/></workbook>",
}


def parsed(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))


def serialised(root: Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def add(parent: Element, tag: str, /, **attributes: Any) -> Element:
    """A last child, in its parent's namespace."""
    texts = {key: str(value) for key, value in attributes.items()}
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), texts)


def child(parent: Element, tag: str, after: str) -> Element:
    """The child of that name. The schema fixes the order, so a new one follows those named in `after`."""
    if (found := parent.find(f"{{*}}{tag}")) is None:
        earlier = [place for place, other in enumerate(parent) if local_name(other) in after.split()]
        parent.insert(max(earlier, default=-1) + 1, found := add(parent, tag))
    return found


class Package:
    """Without a file it is a workbook that has no sheet yet."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self._parts: dict[str, Iterable[bytes]] = {name: [xml.encode()] for name, xml in _BLANK.items()}
        if file:
            with zipfile.ZipFile(file) as archive:
                self._parts = {name: [archive.read(name)] for name in archive.namelist()}
        self._edited: dict[str, Element] = {}
        [(self.main, link)] = self._links("", "officeDocument")
        self.link_types = link.get("Type").rpartition("/")[0]  # Strict Open XML has its own
        self.workbook = self.edit(self.main)

    def read(self, part: str) -> bytes:
        return b"".join(self._parts[part])

    def replace(self, part: str, chunks: Iterable[bytes]) -> None:
        self._parts[part] = chunks

    def edit(self, part: str) -> Element:
        """The part's tree, which is saved as it is left."""
        if part not in self._edited:
            self._edited[part] = parsed(self.read(part))
        return self._edited[part]

    def linked(self, part: str, kind: str) -> dict[str, str]:
        """The parts of that kind that `part` points at, by the link's id."""
        return {link.get("Id"): target for target, link in self._links(part, kind)}

    def add_part(self, kind: str, pattern: str, root: str, content: str) -> tuple[str, str]:
        """A new part of the workbook's: its name, and its link's id. Some readers need the usual names."""
        folder, links = posixpath.dirname(self.main), self.edit(_links_part(self.main))
        parts = (posixpath.join(folder, pattern.format(number)) for number in count(1))
        part = next(name for name in parts if name not in self._parts or "{}" not in pattern)
        taken = {link.get("Id") for link in links}
        link = next(name for name in map("rId{}".format, count(1)) if name not in taken)
        target = posixpath.relpath(f"/{part}", f"/{folder}")
        add(links, "Relationship", Id=link, Type=f"{self.link_types}/{kind}", Target=target)
        add(self.edit(_TYPES), "Override", PartName=f"/{part}", ContentType=_CONTENT.format(kind))
        namespace = etree.QName(self.workbook).namespace
        self.replace(part, [f'<{root} xmlns="{namespace}">{content}</{root}>'.encode()])
        return part, link

    def remove_parts(self, kind: str) -> None:
        for part, link in self._links(self.main, kind):
            self._parts.pop(part, None)
            link.getparent().remove(link)
            for entry in [entry for entry in self.edit(_TYPES) if entry.get("PartName") == f"/{part}"]:
                entry.getparent().remove(entry)

    def save(self, file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            for name, chunks in self._parts.items():
                with archive.open(name, "w") as packed, io.BufferedWriter(packed, 1 << 20) as member:
                    member.writelines([serialised(self._edited[name])] if name in self._edited else chunks)

    def _links(self, part: str, kind: str) -> list[tuple[str, Element]]:
        links = self.edit(_links_part(part)) if _links_part(part) in self._parts else []
        folder = posixpath.dirname(f"/{part}")
        return [
            (posixpath.normpath(posixpath.join(folder, unquote(link.get("Target"))))[1:], link)
            for link in links
            if link.get("Type", "").endswith(f"/{kind}")
        ]


def _links_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")
