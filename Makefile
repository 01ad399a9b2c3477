PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
TOO_OLD := votesift needs Python 3.15 or later. Name one with: make PYTHON=python3.15
IS_RECENT = $(shell $(PYTHON) -c 'import sys; print(sys.version_info >= (3, 15))')
NEW_VENV = $(if $(filter True,$(IS_RECENT)),$(PYTHON) -m venv --clear .venv,$(error $(TOO_OLD)))
PIP_INSTALL := -m pip install --quiet --only-binary :all: --editable '.[cluster]'

.PHONY: install demo test lint bench pins

install: $(READY)

$(READY): pyproject.toml requirements-dev.txt
	$(NEW_VENV)
	$(BIN)/python $(PIP_INSTALL) --requirement requirements-dev.txt
	touch $@

demo: $(READY)
	$(BIN)/votesift run sample_logs/ring/archives --out demo-audit

test: $(READY)
	$(BIN)/python -m pytest --numprocesses auto

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python benchmarks/speed.py

pins:
	$(NEW_VENV)
	$(BIN)/python $(PIP_INSTALL) --group dev
	echo '# Written by `make pins`, from pyproject.toml.' > requirements-dev.txt
	$(BIN)/python -m pip freeze --exclude-editable >> requirements-dev.txt
	touch $(READY)
