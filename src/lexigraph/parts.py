"""Parts: everything that is built from a config or stored on disk.

A part is a keyword-only dataclass with a stable `kind`, such as `features/fasttext`. Its constructor
fields are its settings, and its `fitted()` fields are what it learns. Configs and saved models name
parts by kind alone, so code can move and a stored file can never choose what is imported.
"""

import dataclasses
import importlib
import pkgutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, dataclass_transform, get_type_hints

import msgspec

from lexigraph.core import plugins
from lexigraph.core.errors import UserError
from lexigraph.core.plugins import MissingPartError

Count = Annotated[int, msgspec.Meta(ge=1)]
Natural = Annotated[int, msgspec.Meta(ge=0)]
Seed = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
NonNegative = Annotated[float, msgspec.Meta(ge=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Dropout = Annotated[float, msgspec.Meta(ge=0, lt=1)]

# Where each family of kinds is defined. Modules there keep slow imports inside their functions.
_HOMES = {
    "data": "corpus",
    "dataset": "datasets",
    "text": "text",
    "column": "columns",
    "features": "features",
    "graph": "graphs",
    "model": "models",
    "loss": "training.losses",
    "noise": "noise",
    "optimizer": "training.optimizers",
    "task": "core.task",
    "confidence": "inference.calibration",
    "learner": "training.learner",
    "fallback": "training.fallbacks",
    "auto": "auto",
    "pipeline": "pipeline",
}
_classes: dict[str, type["Part"]] = {}


def fitted(*, default_factory: Callable[[], Any] | None = None, init: Literal[False] = False) -> Any:
    """Declares state: a field that fitting fills in. A default serves models that were saved without it."""
    return dataclasses.field(init=init, default_factory=default_factory or dataclasses.MISSING)


def local_path() -> Any:
    """Declares a setting that may name a file or folder. Only its last name is stored, not where it was."""
    return dataclasses.field(metadata={"local_path": True})


@dataclass_transform(
    eq_default=False, kw_only_default=True, field_specifiers=(fitted, local_path, dataclasses.field)
)
class Part:
    kind: ClassVar[str]
    version: ClassVar[int] = 1  # raise it when a change makes cached results stale
    requires: ClassVar[tuple[str, ...]] = ()  # packages that serving it needs beyond the usual ones
    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]

    def __init_subclass__(cls, kind: str | None = None) -> None:
        super().__init_subclass__()
        dataclasses.dataclass(cls, eq=False, repr=False, kw_only=True)
        if kind:
            if not cls.__module__.startswith("lexigraph."):
                _import_family(kind)  # so that it cannot take the kind of a part that is yet to be imported
            first = _classes.get(kind, cls)
            if (first.__module__, first.__qualname__) != (cls.__module__, cls.__qualname__):  # not a reload
                raise UserError(
                    f"{cls.__module__}.{cls.__qualname__} and {first.__module__}.{first.__qualname__} "
                    f"both have the kind {kind!r}. Give one of them another kind."
                )
            cls.kind, _classes[kind] = kind, cls

    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self) if field.init}

    def stored_settings(self) -> dict[str, Any]:
        """The settings as a saved model or the cache has them."""
        settings = self.settings()
        for field in dataclasses.fields(self):
            if (
                field.metadata.get("local_path")
                and (path := Path(settings[field.name]).expanduser()).exists()
            ):
                settings[field.name] = path.name
        return settings

    def unfitted(self) -> Self:
        """A part with the same settings that has learned nothing."""
        mounted: dict[str, Any] = {name: part.unfitted() for name, part in self.mounted().items()}
        return dataclasses.replace(self, **mounted)

    def mounted(self) -> dict[str, "Part"]:
        """The settings that are parts themselves."""
        return {name: part for name, part in self.settings().items() if isinstance(part, Part)}

    def state(self) -> dict[str, Any]:
        """What has been learned so far."""
        return {name: vars(self)[name] for name in self._state_names() if name in vars(self)}

    def restore(self, state: Mapping[str, Any]) -> None:
        """The inverse of `state`. It never changes a setting."""
        vars(self).update({name: state[name] for name in self._state_names() if name in state})

    def take_state(self, twin: Self) -> None:
        """Takes what `twin` and the parts that it mounts have learned."""
        self.restore(twin.state())
        for name, part in self.mounted().items():
            part.take_state(twin.mounted()[name])

    def _state_names(self) -> list[str]:
        return [field.name for field in dataclasses.fields(self) if not field.init]


def _import_family(kind: str) -> None:
    if kind not in _classes and (family := kind.partition("/")[0]) in _HOMES:
        home = importlib.import_module(f"lexigraph.{_HOMES[family]}")
        for module in pkgutil.iter_modules(getattr(home, "__path__", [])):
            importlib.import_module(f"{home.__name__}.{module.name}")


def part_class(kind: str, package: str | None = None) -> type[Part]:
    """`package` is the `name==version` of the plug-in that a stored part came from. It picks no import."""
    _import_family(kind)
    name = str(package).partition("==")[0]
    failures = []
    if kind not in _classes or package:
        broken = [plugin for plugin in plugins.installed() if plugin.failure]  # this imports them all
        failures = [str(plugin.failure) for plugin in broken]
        for plugin in broken:
            if plugin.name == name:
                plugin.load()
    if kind in _classes:
        return _classes[kind]
    if not package:
        cause = f"This version of lexigraph has no part of kind {kind!r}, and no installed plug-in adds it."
        raise MissingPartError(" ".join([cause, *failures]))
    versions = [plugin.version for plugin in plugins.installed() if plugin.name == name]
    found = f"Version {versions[0]} is installed, and lacks it" if versions else "That is not installed"
    raise MissingPartError(
        f"This model needs the plug-in package {package!r} for its part {kind!r}. {found}. "
        "Install the package, if you trust it."
    )


def build(spec: Mapping[str, Any], key: str) -> Any:
    """The part that `spec` describes, or None if its kind is null. `key` is its place in the config."""
    settings = dict(spec)
    kind = settings.pop("kind")
    if kind is None:
        return None
    cls = part_class(kind)
    hints = get_type_hints(cls, include_extras=True)
    known = [field.name for field in dataclasses.fields(cls) if field.init]
    for name, value in settings.items():
        if name not in known:
            raise UserError(f"{key}.{name} is not a setting. {key} has: {', '.join(known) or 'none'}.")
        if isinstance(value, Mapping) and "kind" in value:
            settings[name] = build(value, f"{key}.{name}")
        elif not isinstance(value, Part):
            settings[name] = checked(value, hints[name], f"{key}.{name}")
    for field in dataclasses.fields(cls):
        required = field.default is field.default_factory is dataclasses.MISSING
        if field.init and required and field.name not in settings:
            raise UserError(f"{key}.{field.name} has no value. Give it one in the option's YAML file.")
    return cls(**settings)


def checked(value: Any, annotation: Any, key: str) -> Any:
    """`value` as the annotated type, or an error that names the config key."""
    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        choices = getattr(annotation, "__origin__", None) is Literal
        cause = f"choose from {', '.join(map(str, annotation.__args__))}" if choices else error
        if "Expected `str" in str(cause) and isinstance(value, int | float):
            cause = f"it is read as a number. Put it in inner quotes: '{key}=\"{value}\"'"
        raise UserError(f"{key}={value} is not allowed: {cause}.") from None
