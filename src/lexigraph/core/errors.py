"""The errors that users see."""

import errno
from collections.abc import Iterator, Mapping
from typing import Any

# The settings, of whichever part has them, that a run's memory grows with.
_SIZES = (
    *("hidden", "layers", "maps", "dimensions", "candidates", "extra_words"),
    *("max_words", "max_terms", "max_symbols", "max_length", "max_topics", "max_weights"),
)


class UserError(ValueError):
    """Something the user can fix. The message names the place, the cause and the fix."""


class TooLargeError(UserError):
    """Work that does not fit in memory. The message names the settings that `config` has."""

    def __init__(self, cause: str, config: Mapping[str, Any] | None = None) -> None:
        super().__init__(cause, config)
        self.cause, self.config = cause, config or {}

    def __str__(self) -> str:
        keys = [
            key for group in ("model", "features", "graph") for key in _sizes(self.config.get(group), group)
        ]
        if "optimizer" in self.config and self.config["model"].get("kind") != "auto/learner":
            keys.insert(0, "optimizer.batch_size")
        if not keys:
            return f"{self.cause} Close other programs, or use a machine with more."
        return f"{self.cause} Set a smaller {' or '.join(filter(None, [', '.join(keys[:-1]), keys[-1]]))}."


def _sizes(settings: Any, prefix: str) -> Iterator[str]:
    for name, value in settings.items() if isinstance(settings, Mapping) else ():
        if (name in _SIZES and value) or (prefix, name) == ("model", "neighbours"):  # null takes them all
            yield f"{prefix}.{name}"
        yield from _sizes(value, f"{prefix}.{name}")


def explained(error: BaseException, config: Mapping[str, Any] | None = None) -> str | None:
    """What to tell the user, or None if the error is a bug and needs its traceback.

    `config` is the run's resolved config, where there is one.
    """
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        place = f" at {error.filename}" if error.filename else ""
        return (
            f"The disk is full{place}. Free some space (`lexigraph cache --clear` may help) and start again."
        )
    if isinstance(error, TooLargeError) and config:
        return str(TooLargeError(error.cause, config))
    if isinstance(error, UserError | OSError):
        return str(error)
    signs = ("out of memory", "can't allocate", "not enough memory")  # CUDA; the CPU; the CPU on Windows
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in signs):
        return str(TooLargeError("The memory ran out.", config))
    return None
