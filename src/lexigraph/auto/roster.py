"""The sources that `auto`'s YAML lists, checked and built."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from lexigraph.auto.sources import Source
from lexigraph.auto.views import COLUMN, LINK_VIEWS, TEXT_VIEWS, Views
from lexigraph.core.errors import UserError
from lexigraph.parts import build, part_class

Specs = dict[str, dict[str, Any] | None]  # by name: a kind and its settings, or None to leave it out


@dataclass(frozen=True)
class Roster:
    own: list[Source]
    for_columns: list[Source]
    for_links: list[Source]

    @classmethod
    def of(cls, own: Specs, for_columns: Specs, for_links: Specs) -> "Roster":
        roster = cls(
            _built(own, "sources", TEXT_VIEWS),
            _built(for_columns, "column_sources", (COLUMN,)),
            _built(for_links, "link_sources", LINK_VIEWS),
        )
        if not any(source.prior and source.view != "dense" for source in roster.own):
            raise UserError("model.sources needs a source on the text with a prior above 0. Put one back.")
        return roster

    def sources(self, views: Views) -> list[Source]:
        """A row's own, the one with the largest prior first, and then each relation's."""
        own = sorted(self.own, key=lambda source: (source.view == "dense", -source.prior))
        sources = [source for source in own if (None, source.view) in views]
        for _, view in views:
            if column := view.partition(":")[2]:
                sources += [
                    dataclasses.replace(each, view=view, name=f"{each.name} by {column}")
                    for each in self.for_columns
                ]
        for relation in dict.fromkeys(relation for relation, _ in views if relation):
            sources += [dataclasses.replace(each, relation=relation) for each in self.for_links]
        return sources


def _built(specs: Specs, group: str, views: tuple[str, ...]) -> list[Source]:
    sources = []
    for name, spec in specs.items():
        if spec is None:
            continue
        key = f"model.{group}.{name}"
        if not spec.get("kind") or spec.get("view") not in views or "relation" in spec:
            raise UserError(f"{key} needs a kind, and a view from: {', '.join(views)}. It takes no relation.")
        if not issubclass(part_class(str(spec["kind"])), Source):
            raise UserError(f"{key}.kind={spec['kind']} is not a source. Try auto/svm.")
        source = build({"name": name.replace("_", " ")} | spec, key)
        if source.view not in (fitting := [view for view in views if source.reads(view)]):
            raise UserError(
                f"{key} cannot read the view {source.view}. Choose from: {', '.join(fitting) or 'none here'}."
            )
        sources.append(source)
    return sources
