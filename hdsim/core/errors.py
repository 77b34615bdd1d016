"""The errors that users see as one line."""


class InputError(ValueError):
    """Data, a file or a setting cannot be used. The message names the place and the remedy."""


class ToolError(RuntimeError):
    """An outside tool is missing or failed. The message says how to get it, or quotes its error."""
