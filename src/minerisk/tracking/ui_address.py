"""The port on which `minerisk ui` serves a store, noted beside the store so that links work."""

import json
import os
from contextlib import suppress
from pathlib import Path

import psutil

_FILE, _MLFLOWS_PORT = "ui.json", 5000


def announce(database: Path, port: int) -> None:
    """Notes that this process serves the store, unless the store is read-only."""
    with suppress(OSError):
        note = {"port": port, "pid": os.getpid(), "born": round(psutil.Process().create_time())}
        database.with_name(_FILE).write_text(json.dumps(note), encoding="utf-8")


def last_port(database: Path | None) -> int:
    return _note(database).get("port", _MLFLOWS_PORT)


def is_served(database: Path | None) -> bool:
    note = _note(database)
    with suppress(KeyError, psutil.Error):
        return abs(psutil.Process(note["pid"]).create_time() - note["born"]) < 2
    return False


def _note(database: Path | None) -> dict[str, int]:
    with suppress(OSError, ValueError):
        return json.loads(database.with_name(_FILE).read_bytes()) if database else {}
    return {}
