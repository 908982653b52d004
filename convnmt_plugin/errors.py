"""The one error that is the user's to fix."""


class ConvnmtError(Exception):
    """Bad input or settings. The message names the cause and the remedy, and is shown without a traceback."""
