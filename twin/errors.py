"""The one exception that is shown to a person instead of a traceback."""


class Problem(Exception):
    """Something the user can put right. The message is one line: the cause, then the fix."""
