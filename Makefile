# Each target makes the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e
DEMO := build/demo

.PHONY: demo test lint bench-setup

demo: $(VENV)/.kbeval
	$(BIN)/kbeval simulate ranking --world good --out $(DEMO)/shop.csv --force
	$(BIN)/kbeval judge examples/shop/shop.kb $(DEMO)/shop.csv --report $(DEMO)/report.html

# Spark is a large download, and of no use without Java.
test: $(VENV)/.test $(if $(shell command -v java),$(VENV)/.spark)
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench-setup: $(VENV)/.bench

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.kbeval: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
