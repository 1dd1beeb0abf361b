import shutil
import subprocess
import sys

import pytest
import yaml

from minerisk.cli.main import main


def test_help_lists_the_options_without_importing_hydra(workspace):
    (workspace / "conf" / "data").mkdir(parents=True)
    (workspace / "conf" / "data" / "my_mine.yaml").touch()
    code = "from minerisk.cli.main import main; import sys; main(['train', '-h']); "
    code += "sys.exit('hydra' in sys.modules)"
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "which_optimizer" in shown.stdout
    assert "my_mine" in shown.stdout
    assert "_keys" not in shown.stdout


def test_flags_may_stand_between_overrides(workspace, capsys):
    assert main(["train", "seed=7", "--cfg", "job", "coverage=0.8"]) == 0
    shown = yaml.safe_load(capsys.readouterr().out)
    assert (shown["seed"], shown["coverage"]) == (7, 0.8)
    assert not any(workspace.iterdir())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model=svn", "Choose from: auto, "),
        ("-m model=svm,svn", "model=svn is not an option"),
        ("-m modle=svm,linear", "modle is not a config key"),
        ("model=svm,linear", "Add -m"),
        ("seed", "Write KEY=VALUE"),
        ("data.path=absent.csv", "no file absent.csv"),
        ("-m seed=1,x", "In the job seed=x"),
        ("-m optimizer=issa,ga optimizer.sampler.producers=0.5", "In the job optimizer=ga"),
        ("-m model=linear metric=accuracy,rmse", "In the job metric=rmse"),
        ("-m model=linear imputer=mean features.k=3,0", "In the job features.k=0"),
        ("-m model=svm imputer=mean +model.classifier.tol=0.1,-1", "'tol' parameter"),
        ("-m model=forest imputer=mean model.classifier.trees=5,0", "model.classifier.trees must"),
        ("-m output=a,b", "Give it one value"),
        ("-m seed=range(3,3)", "no job to run"),
        ("-m hydra/launcher=joblib hydra.launcher.n_job=2", "n_jobs, "),
        ("-sc install=tcsh", "completion is for bash"),
        ("imputer=mean features._target_=sklearn.decomposition.KernelPCA", "features: KernelPCA"),
        ("-m --cfg job", "only one of"),
        ("-m seed=1,2 hydra/launcher=submitit_slurm", "MLFLOW_TRACKING_URI=http://"),
        ("hydra/launcher=submitit_slurm studies=true", "studies=true writes an SQLite file"),
    ],
)
def test_bad_input_in_any_job_is_one_line_before_anything_is_written(
    workspace, capsys, line, message
):
    if "submitit" in line:
        pytest.importorskip("submitit")
    assert main(["train", *line.split()]) == 2
    [shown] = capsys.readouterr().err.splitlines()
    assert message in shown
    assert not any(workspace.iterdir())


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("mod", ["model.", "model="]),
        ("-m data.target=瓦斯 model=svm,l", ["svm,linear", "svm,lstm"]),
        ("model=svm model.max", ["model.max_rows="]),
        ("data=", ["combustion", "outburst", "outburst_filled", "table"]),
        ("data.path=", []),
    ],
)
def test_completion_offers_options_and_keys(workspace, monkeypatch, capsys, line, offered):
    monkeypatch.setenv("COMP_LINE", f"minerisk train {line}")
    assert main(["train", "-sc", "query=bash"]) == 0
    assert capsys.readouterr().out.split() == offered


@pytest.mark.skipif(sys.platform == "win32", reason="needs bash")
def test_bash_completes_with_the_installed_script(workspace):
    script = """
    run() { "$0" -m minerisk "$@"; }
    eval "$(run train -sc install=bash)"
    COMP_WORDS=(minerisk train); COMP_LINE="minerisk train imputer=m seed=1"; COMP_POINT=24
    _minerisk run; echo "${COMPREPLY[@]}"
    """
    shown = subprocess.check_output([shutil.which("bash"), "-c", script, sys.executable], text=True)
    assert shown.split() == ["mcmc", "mean"]
