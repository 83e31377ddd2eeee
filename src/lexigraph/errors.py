"""The one error that users see."""


class UserError(ValueError):
    """Something the user can mend. The message names the place, the cause and the mend."""
