"""Submission, waiting and cancelling on submitit's local executor. See also scripts/cluster.py."""

import os
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

from minerisk.config.hydra_app import App
from minerisk.sweep.launch import Launcher
from minerisk.sweep.plan import plan
from minerisk.sweep.runner import JobRunner, Outcome

pytest.importorskip("submitit")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="submitit needs POSIX signals")


def launch(folder, seeds, work):
    """Runs `work(seed)` in each job's own process, in place of training."""

    class Runner(JobRunner):
        def _run(self, job):
            return Outcome(job.label, work(job.config["seed"]))

    app = App([f"seed={seeds}", "hydra/launcher=submitit_local", "output=out"])
    first = app.sweep_config()
    runner = Runner(plan(app, first), "parent", folder, cores=1)
    with app.multirun(first) as context:
        Launcher(context, first).run(runner)
    return runner


def test_the_sweep_waits_for_every_job_and_names_the_log_of_one_that_died(workspace):
    def work(seed):
        if seed == 0:
            os._exit(9)
        time.sleep(1)
        return str(os.getpid())

    runner = launch(workspace, "0,1", work)
    dead, finished = runner.outcome(0), runner.outcome(1)
    assert dead.run_id is None
    assert Path(dead.error.removeprefix("it died or ran out of time: see ")).is_file()
    assert int(finished.run_id) != os.getpid()


def test_ctrl_c_cancels_the_running_job(workspace):
    sweep = os.getpid()

    def work(seed):
        Path("pid").write_text(str(os.getpid()))
        os.kill(sweep, signal.SIGINT)
        time.sleep(120)

    # A test run that was started in the background would ignore the signal.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        launch(workspace, "0", work)
    signal.signal(signal.SIGINT, handler)
    pid, deadline = int(Path("pid").read_text()), time.monotonic() + 60
    while psutil.pid_exists(pid):
        assert time.monotonic() < deadline
        time.sleep(0.1)
