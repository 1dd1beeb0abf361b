"""`minerisk init`: a folder with git, DVC, configs, sample data and a pipeline."""

import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from minerisk.config.locations import SAMPLES
from minerisk.errors import InputError
from minerisk.language import language

TEMPLATE = SAMPLES.with_name("workspace_template")
_GIT_FILES = {
    # Git keeps the small result that DVC compares between commits and experiments.
    ".gitignore": (
        "/outputs/",
        "/mlruns/*",
        "!/mlruns/.gitkeep",
        "/dvc_plots/",
        ".minerisk-*/",
        "/results/train/*",
        "!/results/train/headline.json",
    ),
    # DVC knows these by their hashes, so git must not convert their line endings.
    ".gitattributes": ("/conf/** -text", "/results/train/** -text"),
}
_SETTINGS = '# The language of reports and reasons: "en" or "zh".\nlang = "{}"\n'
_DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n    autostage = true\n"


def init(folder: Path) -> list[str]:
    """Adds what is missing and changes nothing that is there. Returns the files that it kept."""
    # It runs in a process of its own, but a missing one should stop this before anything is made.
    import_module("dvc")
    if shutil.which("git") is None:
        raise InputError("A workspace needs git. Install it from https://git-scm.com, and retry.")
    try:
        (folder / "mlruns").mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    (folder / "mlruns" / ".gitkeep").touch()
    for name, lines in _GIT_FILES.items():
        _add_lines(folder / name, lines)
    if not (settings := folder / "minerisk.toml").exists():
        settings.write_text(_SETTINGS.format(language()), encoding="utf-8")
    versioned = (folder / "data.dvc").exists()
    kept = _copy_new(TEMPLATE, folder) + ([] if versioned else _copy_new(SAMPLES, folder / "data"))

    if not (folder / ".git").exists():
        _run(folder, "git", "init", "--quiet")
    dvc = (sys.executable, "-m", "dvc")
    if not (folder / ".dvc").exists():
        _run(folder, *dvc, "init", "--quiet")
        (folder / ".dvc" / "config").write_text(_DVC_CONFIG, encoding="utf-8")
    if not versioned:
        _run(folder, *dvc, "add", "data")
    return kept


def _copy_new(source: Path, target: Path) -> list[str]:
    kept = []
    for file in sorted(filter(Path.is_file, source.rglob("*"))):
        copy = target / file.relative_to(source)
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        elif copy.read_bytes() != file.read_bytes():
            kept.append(str(copy))
    return kept


def _add_lines(path: Path, lines: tuple[str, ...]) -> None:
    present = path.read_bytes().splitlines() if path.exists() else []
    if missing := [line for line in lines if line.encode() not in present]:
        with path.open("a", encoding="utf-8") as file:
            if present:
                file.write("\n")
            file.writelines(f"{line}\n" for line in missing)


def _run(folder: Path, *command: str) -> None:
    environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    if done.returncode:
        raise InputError(f"{folder}: {done.stderr.decode(errors='replace').strip()}")
