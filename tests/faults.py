"""A full disk, and file permissions that bind even when the tests run as root."""

import builtins
import ctypes
import errno
import io
import os
from contextlib import contextmanager
from pathlib import Path

import pytest

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and links")


def snapshot(folder):
    """Everything under the folder: the bytes of each file, and None for each folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in Path(folder).rglob("*")
    }


@contextmanager
def full_disk(folder, room):
    """After `room` more files, one that is opened for writing there is emptied and then fails."""
    folder, real_open = Path(folder).resolve(), io.open

    def limited_open(file, mode="r", *arguments, **options):
        nonlocal room
        opened = real_open(file, mode, *arguments, **options)
        there = not isinstance(file, int) and Path(os.fsdecode(file)).resolve().is_relative_to(
            folder
        )
        if there and {*mode} & {*"wax"}:
            room -= 1
            if room < 0:
                opened.close()
                raise OSError(errno.ENOSPC, "No space left on device")
        return opened

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(io, "open", limited_open)
        patch.setattr(builtins, "open", limited_open)
        yield


@contextmanager
def read_only(top):
    """Takes the write permission from a file, or from a folder and all that it holds."""
    modes = {path: path.stat().st_mode for path in (top, *top.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        with _without_privileges():
            yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@contextmanager
def _without_privileges():
    """Root may write anything, so for a while this thread sets its Linux capabilities aside."""
    if os.geteuid() != 0:
        yield
        return
    libc, header = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0)
    held = (ctypes.c_uint32 * 6)()
    assert libc.capget(header, held) == 0
    assert libc.capset(header, (ctypes.c_uint32 * 6)(0, *held[1:])) == 0
    try:
        yield
    finally:
        libc.capset(header, held)
