"""The one way to write results: checked first, swapped in whole, and never over a user's file.

A CSV file cannot carry a mark. So each folder gets a record of the hashes of what was written
there, and a file that still has its recorded hash is one that nobody has changed.
"""

import errno
import filecmp
import glob
import hashlib
import json
import os
import secrets
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from minerisk.errors import InputError
from minerisk.prose import quoted
from minerisk.workspace import find_workspace

RECORD = ".minerisk-results.json"
_LOCK = ".minerisk-results.lock"
_LOCK_SECONDS = 120
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
# The checksum of the styles in a workbook of release 0.1, which any spreadsheet would rewrite.
_UNRECORDED_WORKBOOK = ("xl/styles.xml", 3650527627)


class Destination:
    """A folder that is to receive some files. Making one checks it, so do that before the work.

    Parameters
    ----------
    folder : path
        It need not exist. Its other files and its permissions are left as they are.
    names : iterable of str
        Every file that may be written. Earlier results under these names are replaced, or removed
        if they are not written this time.
    inputs : iterable of path
        The files that the work reads. They are never replaced, by whatever name or link.
    overwrite : bool
        Also replace files that minerisk did not write, or that have been changed since.
    flag : str
        How the user asks for `overwrite`, for the error message.
    kind : str
        Results replace only results of their own kind, so that a run's `predictions.csv` and a
        table of that name from `predict` leave each other alone.

    Raises
    ------
    InputError
        If the folder cannot be written, or a file there may not be replaced.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     destination = Destination(folder, ["scores.txt"])
    ...     with destination.writing() as draft:
    ...         _ = (draft / "scores.txt").write_text("0.9")
    ...     Path(folder, "scores.txt").read_text()
    '0.9'
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        names: Iterable[str],
        *,
        inputs: Iterable[str | PathLike[str]] = (),
        overwrite: bool = False,
        flag: str = "--overwrite",
        kind: str = "report",
    ) -> None:
        self.folder, self.names = Path(folder).expanduser(), sorted(names)
        self._overwrite, self._flag, self._kind = overwrite, flag, kind
        self._inputs = [Path(path).expanduser().absolute() for path in inputs]
        # The real path sees through `new/../rows.csv`, whose folder does not exist yet.
        self._place = Path(os.path.realpath(self.folder))
        self._marks: dict[Path, str] = {}
        with self._explaining_faults():
            self._check(self.names)
            nearest = next(path for path in (self._place, *self._place.parents) if path.exists())
            _new_draft(nearest).rmdir()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """An empty folder to write in. Its files take their places if the block completes."""
        from filelock import SoftFileLock

        with self._explaining_faults():
            self._place.mkdir(parents=True, exist_ok=True)
            draft = _new_draft(self._place)
            try:
                yield draft
                for file in draft.iterdir():
                    # A network drive may report only now that it is full.
                    with file.open("r+b") as content:
                        os.fsync(content.fileno())
                with SoftFileLock(self._place / _LOCK, timeout=_LOCK_SECONDS):
                    self._commit(draft)
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def _check(self, names: Iterable[str]) -> None:
        theirs = []
        for name in names:
            file, shown = self._place / name, self.folder / name
            if self._is_input(file):
                raise InputError(
                    f"the results would replace {shown}, which is an input. Choose another output."
                )
            if file.is_symlink():
                theirs.append(name)
            elif file.exists():
                if not file.is_file():
                    raise InputError(f"{shown} cannot be written: it is not a file.")
                # This fails if the file is read-only, or if Excel holds it open.
                file.open("r+b").close()
                if file.stat().st_size and not self._is_ours(file):
                    theirs.append(name)
        if (self._place / RECORD).exists() and not self._recorded():
            theirs.append(RECORD)
        if theirs and not self._overwrite:
            raise InputError(
                f"the results would replace {quoted(theirs)} in {self.folder.absolute()}, which "
                "this command has no record of writing, or which someone has changed since. Choose "
                f"another output, or add {self._flag}."
            )

    def _commit(self, draft: Path) -> None:
        # The work may have taken hours, and anything may have been saved there meanwhile.
        self._marks.clear()
        written = {file.name: self._mark(file) for file in draft.iterdir()}
        self._check(written)
        record = self._recorded()
        earlier = {*self.names}
        if "report.html" in written:
            # Figures belong to the page that is being replaced, whichever command wrote it.
            earlier |= {name for name in record if name.endswith(".svg")}
        stale = [
            file.name
            for file in self._place.iterdir()
            if file.name in earlier - written.keys()
            and self._is_ours(file)
            and not self._is_input(file)
        ]

        # The record goes first and keeps the old hashes too, so it is true wherever a kill comes.
        record = {name: hashes for name, hashes in record.items() if (self._place / name).exists()}
        for name, digest in written.items():
            file = self._place / name
            record[name] = [digest, self._mark(file)] if self._is_ours(file) else [digest]
            if file.is_file() and not file.is_symlink():
                # Some network drives have no modes to set.
                with suppress(OSError):
                    shutil.copymode(file, draft / name)
        (draft / RECORD).write_text(json.dumps({"sha256": record}, indent=1), encoding="utf-8")
        # In a folder such as /tmp, the record can be another user's. Ours then go unrecorded.
        with suppress(PermissionError):
            (draft / RECORD).replace(self._place / RECORD)
        _swap(draft, self._place, list(written), stale)

    def _is_input(self, file: Path) -> bool:
        return file.exists() and any(path.exists() and path.samefile(file) for path in self._inputs)

    def _is_ours(self, file: Path) -> bool:
        if file.is_symlink() or not file.is_file():
            return False
        return (
            self._mark(file) in self._recorded().get(file.name, ())
            or (self._kind == "report" and _is_in_store(file))
            or _is_unrecorded_workbook(file)
        )

    def _mark(self, file: Path) -> str:
        if file not in self._marks:
            with file.open("rb") as content:
                digest = hashlib.file_digest(content, "sha256").hexdigest()
            self._marks[file] = f"{self._kind} {digest}"
        return self._marks[file]

    def _recorded(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads((self._place / RECORD).read_bytes())["sha256"])
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        """One line that names the user's path rather than the draft's."""
        try:
            yield
        except OSError as error:
            if error.strerror is None:
                raise
            name = Path(error.filename or "").name
            where = self.folder / name if name in self.names else self.folder.absolute()
            cause = f"{where} cannot be written: {error.strerror}."
            if error.errno in _DISK_FAULTS:
                raise OSError(f"{cause} What was there is unchanged.") from None
            if name in self.names:
                raise InputError(f"{cause} If it is open in Excel, close it.") from None
            raise InputError(f"{cause} Choose another output.") from None


def _new_draft(folder: Path) -> Path:
    # Not tempfile's folder, whose private permissions its files would keep on Windows.
    draft = folder / f".minerisk-{secrets.token_hex(4)}"
    draft.mkdir()
    return draft


def _swap(draft: Path, folder: Path, written: list[str], stale: list[str]) -> None:
    """Moves the old files out and the new ones in, or else puts everything back."""
    if len(written) == 1 and not stale:
        # In one step, so that a program that watches the file never finds it missing.
        (draft / written[0]).replace(folder / written[0])
        return
    aside = _new_draft(folder)
    old = [name for name in (*written, *stale) if os.path.lexists(folder / name)]
    moves = [(folder / name, aside / name) for name in old]
    moves += [(draft / name, folder / name) for name in written]
    try:
        for source, target in moves:
            source.replace(target)
    except BaseException:
        for source, target in reversed(moves):
            if not os.path.lexists(source):
                target.replace(source)
        aside.rmdir()
        raise
    shutil.rmtree(aside, ignore_errors=True)


def _is_in_store(file: Path) -> bool:
    """Whether a run in the workspace keeps the same bytes, as when a folder has lost its record."""
    copies = find_workspace().glob(f"mlruns/runs/*/artifacts/{glob.escape(file.name)}")
    return any(
        not copy.samefile(file) and filecmp.cmp(copy, file, shallow=False) for copy in copies
    )


def _is_unrecorded_workbook(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as workbook:
            parts = [(part.filename, part.CRC) for part in workbook.infolist()]
    except zipfile.BadZipFile:
        return False
    return len(parts) == 6 and _UNRECORDED_WORKBOOK in parts
