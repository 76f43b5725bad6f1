PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/ready
	@$(BIN)/querylift demo

test: .venv/ready
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

# mypy reads the extras' own types, so they must be there.
lint: .venv/ready
	$(BIN)/pip install -q -e ".[integration,lint]"
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e ".[test]"
	@touch $@
