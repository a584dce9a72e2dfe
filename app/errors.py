"""The one error that users are meant to read."""


class PolyarmError(Exception):
    """A mistake that a user can mend. The message names the place, the cause and the cure."""
