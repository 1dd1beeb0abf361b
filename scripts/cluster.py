"""Sweeps on a real one-node SLURM, logging to a real MLflow server on PostgreSQL.

    apt-get install slurmctld slurmd slurm-client munge postgresql iproute2
    pip install ".[cluster]" psycopg2-binary
    sudo .venv/bin/python scripts/cluster.py

It needs Debian and root. Everything runs in a temporary folder and in network and process
namespaces of its own, so it reaches no other service and leaves nothing running.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from minerisk.config.locations import SAMPLES
from minerisk.tracking.server import mlflow_server

SWEEP = ["train", "-m", "model=svm,linear", "imputer=mcmc,mean", "eval.repeats=10"]
SLURM = "hydra/launcher=submitit_slurm"
_NODE = "node"
_SLURM_CONF = """\
ClusterName=test
SlurmctldHost={node}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={node} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=main Nodes={node} Default=YES State=UP
"""


def check(folder: Path, server: str) -> None:
    serial, joblib, cluster = (folder / name for name in ("serial", "joblib", "cluster"))
    refusal = minerisk(cluster, [*SWEEP, SLURM], status=2)
    require("MLFLOW_TRACKING_URI" in refusal, "SLURM with SQLite is refused, with the remedy")

    minerisk(serial, [*SWEEP, "output=sweep"])
    minerisk(joblib, [*SWEEP, "output=sweep", "hydra/launcher=joblib"])
    os.environ["MLFLOW_TRACKING_URI"] = server
    minerisk(cluster, [*SWEEP, "output=sweep", SLURM])
    require(len(predictions(cluster / "sweep")) == 4, "SLURM ran the four jobs")
    require(
        predictions(serial / "sweep")
        == predictions(joblib / "sweep")
        == predictions(cluster / "sweep"),
        "serial, joblib and SLURM sweeps give identical predictions",
    )

    again = minerisk(cluster, [*SWEEP, "output=again", SLURM])
    require("Skipping 4 of 4" in again, "the repeated sweep submits nothing")
    require(predictions(cluster / "again") == predictions(cluster / "sweep"), "it gets its files")

    minerisk(cluster, ["compare"])
    for workspace, address in ((cluster, server), (serial, "")):
        os.environ["MLFLOW_TRACKING_URI"] = address
        minerisk(workspace, ["promote"])
        minerisk(workspace, ["predict", str(SAMPLES / "outburst.csv"), "-o", "today.csv"])
    require(
        (cluster / "today.csv").read_bytes() == (serial / "today.csv").read_bytes(),
        "the server's champion predicts as the workstation's does",
    )


def minerisk(workspace: Path, words: list[str], status: int = 0) -> str:
    print(f"$ minerisk {' '.join(words)}", flush=True)
    (workspace / "mlruns").mkdir(parents=True, exist_ok=True)
    done = subprocess.run(
        [sys.executable, "-m", "minerisk", *words], cwd=workspace, capture_output=True, text=True
    )
    if done.returncode != status:
        sys.exit(f"exit status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stderr


def predictions(output: Path) -> dict[str, bytes]:
    return {file.parent.name: file.read_bytes() for file in output.glob("*/predictions.csv")}


def require(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


@contextmanager
def services(folder: Path) -> Iterator[str]:
    """SLURM, PostgreSQL and the MLflow server, whose address it gives."""
    # SLURM resolves no name unless the namespace has an address besides loopback.
    for line in (
        f"hostname {_NODE}",
        "ip link set lo up",
        "ip link add near type veth peer name far",
        "ip address add 192.0.2.1/32 dev near",
        "ip link set near up",
    ):
        subprocess.run(line.split(), check=True)
    with ExitStack() as stack:
        _start_slurm(stack, folder)
        database = _start_postgres(stack, folder / "postgres")
        arguments = ["server", "--backend-store-uri", database]
        arguments += ["--artifacts-destination", str(folder / "artifacts")]
        yield stack.enter_context(mlflow_server(arguments)).url


def _start_slurm(stack: ExitStack, folder: Path) -> None:
    key, conf = folder / "munge.key", folder / "slurm.conf"
    subprocess.run(["mungekey", "--create", f"--keyfile={key}"], check=True)
    conf.write_text(_SLURM_CONF.format(node=_NODE, folder=folder))
    os.environ["SLURM_CONF"] = str(conf)
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
    socket = folder / "munge.socket"
    _daemon(stack, folder, ["munged", "--foreground", "--force", f"--socket={socket}", *files])
    _wait_for(["munge", "--no-input", f"--socket={socket}"], "MUNGE", folder)
    for name in ("slurmctld", "slurmd"):
        _daemon(stack, folder, [name, "-D"])
    _wait_for(["sinfo", "--noheader", "--format=%T"], "idle", folder)


def _start_postgres(stack: ExitStack, data: Path) -> str:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    data.mkdir()
    shutil.chown(data, "postgres")
    initdb = [programs / "initdb", "--auth=trust", "--encoding=UTF8", "--no-sync", data]
    subprocess.run(initdb, user="postgres", cwd=data, check=True, stdout=subprocess.DEVNULL)
    command = [str(programs / "postgres"), "-D", str(data), "-h", "127.0.0.1", "-k", str(data)]
    _daemon(stack, data.parent, command, user="postgres")
    _wait_for([str(programs / "pg_isready"), "-h", "127.0.0.1"], "accepting", data.parent)
    return "postgresql+psycopg2://postgres@127.0.0.1/postgres"


def _daemon(stack: ExitStack, folder: Path, command: list[str], user: str | None = None) -> None:
    with (folder / "services.log").open("ab") as log:
        process = subprocess.Popen(command, cwd=folder, user=user, stdout=log, stderr=log)
    stack.enter_context(process)
    stack.callback(process.terminate)


def _wait_for(command: list[str], word: str, folder: Path) -> None:
    deadline = time.monotonic() + 90
    while word not in subprocess.run(command, capture_output=True, text=True).stdout:
        if time.monotonic() > deadline:
            sys.exit(f"{command[0]} got no answer:\n{(folder / 'services.log').read_text()}")
        time.sleep(0.5)


def main() -> None:
    if sys.argv[1:] != ["--inside"] or os.getpid() != 1:
        apart = ["--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
        os.execvp("unshare", ["unshare", *apart, sys.executable, __file__, "--inside"])
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # PostgreSQL's own account must be able to pass through.
        folder.chmod(0o711)
        with services(folder) as server:
            check(folder, server)
    print("Everything has stopped.")


if __name__ == "__main__":
    main()
