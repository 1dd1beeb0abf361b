"""The `minerisk` command: picks a subcommand, and turns failures into exit codes."""

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from minerisk import __version__
from minerisk.cli.language import split_language
from minerisk.errors import InputError, PromotionRefusedError
from minerisk.language import use_language

# Each is a module beside this one with a `run(argv)`, imported only when it is asked for.
COMMANDS = {
    "train": "evaluate a recipe on held-out rows, refit it on all rows and log it",
    "score": "rank sites by their risk of spontaneous combustion",
    "template": "write a standards table and a judgement workbook to fill in",
    "compare": "rank runs and test their differences",
    "export": "write a run's or a sweep's figures and tables for a paper",
    "promote": "put a run through the gate and make it the champion",
    "rollback": "restore the previous champion",
    "history": "list promotions, with their evidence",
    "predict": "predict new rows with a champion or any logged model",
    "records": "list or export what was predicted, when and by which model",
    "monitor": "check new rows for drift, and the champion's scores in service",
    "inspect": "show how a file is read",
    "imputers": "compare the imputers on cells hidden in a table",
    "init": "start a workspace",
    "ui": "open the MLflow UI on this workspace's store",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 a job failed, 2 bad input, 3 promotion refused, 4 monitor alert."""
    words = list(sys.argv[1:] if argv is None else argv)
    command = _parser().parse_args(words[:1]).command
    _set_up_output()
    _collect_garbage_less()
    try:
        code, rest = split_language(command, words[1:])
        with use_language(code):
            return import_module(f"minerisk.cli.{command}").run(rest) or 0
    except InputError as error:
        return _fail(f"error: {error}", 2)
    except ModuleNotFoundError as error:
        return _fail(f"error: {_lacking(error)}", 2)
    except PromotionRefusedError as error:
        return _fail(f"refused: {error}", 3)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except BrokenPipeError:
        # The reader has gone, as in `minerisk predict FILE | head`; nothing is left to flush to.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"error: {error}", 1)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="minerisk",
        usage="minerisk COMMAND [ARGUMENT ...]",
        description="Hazard models for coal mines, with scores that can be trusted.",
        epilog="commands:\n"
        + "\n".join(f"  {name:10}{job}" for name, job in COMMANDS.items())
        + "\n\n`minerisk COMMAND --help` describes one of them."
        + "\n--lang zh, after any command, words reports and reasons in Chinese.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    parser.add_argument("--version", action="version", version=f"minerisk {__version__}")
    return parser


def _set_up_output() -> None:
    # A redirected stream on Windows defaults to a code page that lacks some headers' characters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logger = logging.getLogger("minerisk")
    logger.handlers = [logging.StreamHandler(sys.stderr)]
    logger.setLevel(logging.INFO)
    logger.propagate = False


def _collect_garbage_less() -> None:
    # Importing the libraries leaves many lasting objects. Searching them for cycles over and over,
    # and once more on the way out, takes about a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _lacking(error: ModuleNotFoundError) -> str:
    needs = f"this needs the library {str(error.name).partition('.')[0]}"
    if find_spec("sklearn"):
        return f"{needs}, which is not installed ({error})."
    return (
        f"{needs}, and this is a predict-only install, which runs `predict` and `records`. "
        "For the rest, install the whole of minerisk: `pip install .` in a clone."
    )


def _fail(message: str, status: int) -> int:
    print(message, file=sys.stderr)
    return status
