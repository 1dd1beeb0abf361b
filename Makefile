PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PEERS := .venv/peers

# DVC and MLflow would otherwise report usage to their makers.
export DVC_NO_ANALYTICS := 1
export MLFLOW_DISABLE_TELEMETRY := true
# Some containers set this, and then every new process compiles its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run install test test-lowest test-newest test-light lint reproduce bench

run: $(INSTALLED)
	$(BIN)/minerisk train $(ARGS)

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

# The stored models and a short session, at each end of pyproject.toml's version ranges.
# TORCH=1 adds PyTorch, a download of 3 GB on Linux, and the networks' tests.
test-lowest test-newest: test-%: $(INSTALLED)
	$(BIN)/python scripts/environment.py $* .venv/$* $(if $(TORCH),--torch)
	.venv/$*/bin/pytest -q -n 2 -m "" tests/install/test_versions.py tests/stored tests/inference \
		$(if $(TORCH),tests/models/networks tests/models/test_lightning.py)

# Builds the install that only predicts, and compares its answers with the whole's.
test-light: $(INSTALLED)
	$(BIN)/pytest -q -m install tests/install/test_light.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src

reproduce: $(INSTALLED)
	. $(BIN)/activate && dvc pull && dvc repro

bench: $(INSTALLED) $(PEERS)/.installed
	PYTHONPATH=$(abspath $(PEERS)) $(BIN)/python -m benchmarks $(ARGS)

# Kept apart, since one of them pins an old NumPy.
$(PEERS)/.installed: benchmarks/requirements.txt | $(INSTALLED)
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target $(PEERS) -r $<
	touch $@

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable ".[dev,cluster]"
	touch $@
