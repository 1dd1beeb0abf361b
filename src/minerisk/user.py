"""Who runs the command, as runs and the prediction record name them."""

import getpass


def current_user() -> str:
    """The account's name, or "unknown"."""
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):
        # A container may run under a number that has no account.
        return "unknown"
