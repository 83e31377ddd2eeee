"""The `--edges` option."""

from pathlib import Path

from lexigraph.core.errors import UserError


def relations_of(edges: list[str]) -> dict[str, str]:
    """Each is FILE, or NAME=FILE for one of several named relations."""
    relations = {}
    for item in edges:
        name, equals, path = item.partition("=")
        name, path = (name, path) if equals and not Path(item).exists() else ("links", item)
        if name in relations:
            raise UserError(f"--edges gives the relation {name} twice. Name each one: --edges NAME=FILE.")
        relations[name] = path
    return relations
