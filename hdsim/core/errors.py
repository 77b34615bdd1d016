"""The errors that users see as one line."""


class InputError(ValueError):
    """Data, a file or a setting cannot be used. The message names the place and the remedy."""


class SensorWarning(UserWarning):
    """Windows were labelled although a channel is dead or their units look wrong."""


class ToolError(RuntimeError):
    """An outside tool is missing or failed. The message says how to get it, or quotes its error."""
