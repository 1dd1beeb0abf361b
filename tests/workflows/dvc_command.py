"""DVC's command line, run in this process to spare each command its imports."""

import warnings
from contextlib import redirect_stdout
from io import StringIO

from colorama import colorama_text
from dvc.cli import main


def dvc(*words):
    """What the command printed. It must succeed."""
    # DVC prints JSON to the stream that colorama was last started on.
    with redirect_stdout(StringIO()) as printed, colorama_text(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=DeprecationWarning, module="dvc")
        assert main(list(words)) == 0
    return printed.getvalue()
