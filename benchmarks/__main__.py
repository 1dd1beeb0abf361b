"""Times each feature beside its usual alternative, and prints a Markdown table for each topic.

Each topic's module gives its method. Name some topics to run only those.
"""

import argparse
import compileall
import os
import platform
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import minerisk

TOPICS = {
    "train": "Training, end to end",
    "api": "The Python API and forecasts",
    "svm_search": "SVM search",
    "networks": "Networks",
    "impute": "Imputers and ranking",
    "risk": "Risk scores",
    "tables": "Tables",
    "commands": "Other commands",
    "records": "Tracking and reports",
    "predict": "Prediction",
    "compare": "Comparison and promotion",
    "service": "Monitoring and retraining",
    "sweeps": "Sweeps",
}
PEERS = {"risk": "pymcdm", "commands": "pymcdm"}
"""Those that `make install` leaves out."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"of {', '.join(TOPICS)}")
    topics = parser.parse_args().topics or list(TOPICS)
    if unknown := [topic for topic in topics if topic not in TOPICS]:
        parser.error(f"there is no topic {unknown[0]}. Choose from {', '.join(TOPICS)}.")

    print(f"Python {platform.python_version()} on {platform.system()}, {os.cpu_count()} cores.")
    # As pip does for an installed package, and has done for the peers.
    compileall.compile_dir(Path(minerisk.__file__).parent, quiet=1)
    finished = [_run(topic) for topic in topics]
    return 0 if all(finished) else 1


def _run(topic: str) -> bool:
    """In a process of its own, so that no topic inherits another's memory or imports."""
    print(f"\n### {TOPICS[topic]}\n", flush=True)
    if topic in PEERS and not find_spec(PEERS[topic]):
        print(f"Not measured: the peer, {PEERS[topic]}, is not installed. `make bench` adds it.")
        return False
    start = time.perf_counter()
    status = subprocess.call(
        [sys.executable, "-m", f"benchmarks.{topic}"],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"PYTHONUTF8": "1"},
    )
    if status:
        print("\nThis topic failed, so its table is incomplete.", flush=True)
    print(f"{topic} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return not status


if __name__ == "__main__":
    raise SystemExit(main())
