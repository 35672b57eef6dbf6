PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EXTRAS ?= dev

.PHONY: demo test app bench

demo: $(VENV)/.base
	$(BIN)/howsure decide 7/400 --claim "p < 2%" --prior "beta(3, 97)" --tau 0.9 --level 0.9

test: $(addprefix $(VENV)/.extra-,$(EXTRAS))
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2 --dist loadfile

app: $(VENV)/.extra-app
	$(BIN)/howsure app

bench: $(VENV)/.extra-app $(VENV)/.extra-bench
	$(BIN)/python benchmarks/run.py $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.extra-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
