PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test lint qt-libraries

run: $(READY) qt-libraries
	$(BIN)/accgui

test: $(READY) qt-libraries
	scripts/loopback-only $(BIN)/pytest -q -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy accgui main.py
	$(BIN)/lint-imports

qt-libraries:
	@scripts/qt-libraries

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
