PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.txt --editable

.PHONY: demo test test-all lint bench translations screenshots lock

demo: .venv/.product
	$(BIN)/nangkhieu demo $(OPTIONS)

test: .venv/.dev
	tools/install-test-programs
	$(BIN)/pytest -n auto --dist worksteal -m "not slow" $(OPTIONS)

test-all: test
	$(BIN)/pytest -n auto --dist worksteal -m slow

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/djlint --check --quiet templates
	NANGKHIEU_DATA=.venv/data $(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.bench
	tools/install-test-programs
	$(BIN)/python -m benchmarks $(OPTIONS)

translations: .venv/.dev
	$(BIN)/python -m tools.translations

screenshots: .venv/.dev
	$(BIN)/python -m tools.screenshots

lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate pyproject.toml -o requirements.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

INPUTS := pyproject.toml requirements.txt $(wildcard locale/vi/*.po) | $(BIN)/python

.venv/.product: $(INPUTS)
	$(INSTALL) .
	touch $@

.venv/.dev: $(INPUTS)
	$(INSTALL) '.[dev]'
	touch $@

.venv/.bench: $(INPUTS)
	$(INSTALL) '.[dev,bench]'
	touch $@
