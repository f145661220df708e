"""The one kind of error that users are meant to read."""


class StudioError(Exception):
    """A problem the user can mend. The message names the cause and the remedy."""
