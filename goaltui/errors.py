"""The one kind of error that users are meant to read."""


class GoaltuiError(Exception):
    """Its message names the cause and the fix, and is shown as it is, without a traceback."""
