PYTHON ?= python3
BIN := .venv/bin

.PHONY: fig6 test lint bench mnist clean

fig6: .venv/installed
	$(BIN)/phasediag sweep configs/fig6.yaml
	$(BIN)/phasediag plot fig6.h5

test: .venv/installed-dev
	$(BIN)/pytest -n 2

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(SECTIONS)

mnist: .venv/installed-dev
	$(BIN)/python -m benchmarks.mnist

clean:
	rm -rf .venv

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
