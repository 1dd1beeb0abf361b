"""Tab completion for `minerisk train` in bash. Hydra's own script knows no subcommands."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from hydra.errors import HydraException

from minerisk.config import adapter
from minerisk.errors import InputError

_SCRIPTS = {
    "install=bash": """\
_minerisk() {
    [[ ${COMP_WORDS[1]} == train ]] || return
    COMPREPLY=($(COMP_LINE=${COMP_LINE:0:COMP_POINT} "$1" train -sc query=bash 2>/dev/null))
}
complete -o nospace -o default -F _minerisk minerisk""",
    "uninstall=bash": "complete -r minerisk",
}


def shell_completion(arguments: Sequence[str]) -> str:
    """What `-sc` prints: a script for bash, or the ways to go on with the line in `COMP_LINE`."""
    request = " ".join(arguments)
    if request in _SCRIPTS:
        return _SCRIPTS[request]
    if request != "query=bash":
        raise InputError('completion is for bash: eval "$(minerisk train -sc install=bash)"')
    *typed, last = re.split(r"\s+", os.environ.get("COMP_LINE", ""))
    # Only the options that were chosen change which keys there are.
    chosen = [word.split(",")[0] for word in typed if re.fullmatch(r"[\w/]+=[\w,]+", word, re.A)]
    # In a sweep's list, only the last value is completed.
    key, equals, values = last.partition("=")
    earlier, comma, value = values.rpartition(",")
    found: list[str] = []
    if not last.startswith("-"):
        with suppress(HydraException):
            found = adapter.completions(adapter.config_loader(), [*chosen, key + equals + value])
    if not equals:
        return "\n".join(found)
    # Bash starts a new word after `=`. A key's value is left to it, since that may be a file.
    options = (each.partition("=")[2] for each in found if "." not in key)
    return "\n".join(earlier + comma + name for name in options if not name.startswith("_"))
