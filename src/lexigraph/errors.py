"""The errors that users see."""

import errno


class UserError(ValueError):
    """Something the user can mend. The message names the place, the cause and the mend."""


def explained(error: BaseException) -> str | None:
    """What to tell the user, or None if the error is a fault of ours and deserves its traceback."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        place = f" at {error.filename}" if error.filename else ""
        return (
            f"The disk is full{place}. Free some space (`lexigraph cache --clear` may help) and start again."
        )
    if isinstance(error, UserError | OSError):
        return str(error)
    if isinstance(error, MemoryError) or any(
        sign in str(error) for sign in ("out of memory", "can't allocate")
    ):
        return "The memory ran out. Set a smaller optimizer.batch_size, model.hidden or features.max_words."
    return None
