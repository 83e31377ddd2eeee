"""Installed packages that add parts and option files, through the entry-point group `lexigraph.plugins`.

Finding a plug-in imports nothing. Its code runs when one of its options is chosen, or a kind is unknown.
"""

import importlib
import importlib.util
import pkgutil
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import entry_points
from pathlib import Path

from lexigraph.core.errors import UserError

GROUP = "lexigraph.plugins"


class MissingPartError(UserError):
    """The code of a part is not installed, or cannot be imported."""


@dataclass
class Plugin:
    name: str  # of the distribution, as pip knows it
    version: str
    package: str  # as it is imported

    @cached_property
    def folder(self) -> Path | None:
        top, *inner = self.package.split(".")  # `find_spec` would import the parents of a dotted name
        spec = importlib.util.find_spec(top) if top.isidentifier() else None
        folders = (Path(place, *inner) for place in (spec and spec.submodule_search_locations) or ())
        return next(filter(Path.is_dir, folders), None)

    @cached_property
    def failure(self) -> str | None:
        """Why it cannot be imported, or None once it has been."""
        module = self.package
        try:
            importlib.import_module(module)
            for found in pkgutil.iter_modules([str(self.folder)] if self.folder else []):
                if not found.name.startswith("_"):
                    importlib.import_module(module := f"{self.package}.{found.name}")
        except (Exception, SystemExit) as error:
            return (
                f"The plug-in {self.name} is broken: `import {module}` fails with "
                f"{type(error).__name__}: {str(error).rstrip('.')}. Mend or reinstall it."
            )
        return None

    def load(self) -> None:
        if self.failure:
            raise MissingPartError(self.failure)


@cache
def installed() -> list[Plugin]:
    found = [
        Plugin(point.dist.name, point.dist.version, point.value.partition(":")[0].strip())
        for point in entry_points(group=GROUP)
        if point.dist
    ]
    return sorted(found, key=lambda plugin: (plugin.name, plugin.package))


def owner(cls: type) -> Plugin | None:
    """The plug-in that defines a class."""
    module = f"{cls.__module__}."
    if module.startswith("lexigraph."):
        return None
    return next((plugin for plugin in installed() if module.startswith(f"{plugin.package}.")), None)
