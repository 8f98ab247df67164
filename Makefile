# Each target makes the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e
DEMO := build/demo
LOWEST ?= build/lowest

.PHONY: demo test test-lowest lint bench-setup

demo: $(VENV)/.kbeval
	$(BIN)/kbeval simulate ranking --world good --out $(DEMO)/shop.csv --force
	$(BIN)/kbeval judge examples/shop/shop.kb $(DEMO)/shop.csv --report $(DEMO)/report.html

# Spark is a large download, and of no use without Java.
test: $(VENV)/.test $(if $(shell command -v java),$(VENV)/.spark)
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

test-lowest: $(LOWEST)/pins.txt
	$(LOWEST)/bin/pytest -n 2 --dist loadfile $(ARGS)

# Each `>=` of pyproject.toml becomes `==`.
$(LOWEST)/pins.txt: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	grep -oE '[a-z0-9-]+>=[0-9a-z.]+' pyproject.toml | sed 's/>=/==/' > $@.new
	$(LOWEST)/bin/python -m pip install --quiet --disable-pip-version-check -c $@.new -e '.[test,spark]'
	mv $@.new $@

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The toolkit's own requirements are PyTorch and an older pandas, and its pivot needs neither.
bench-setup: $(VENV)/.bench
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps ultr-bias-toolkit

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.kbeval: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
