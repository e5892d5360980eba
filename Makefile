PYTHON ?= python3
BIN ?= .venv/bin
# In an environment of your own: make test BIN=path/to/its/bin READY=
READY ?= .venv/.ready
TOOLS = $(if $(READY),.venv/.tools)

NBVAL = -m pytest -q -n 2 --dist loadscope --nbval-lax --nbval-current-env --nbval-cell-timeout 300

.PHONY: lab test test-all lint wheel-test notebooks api pins

lab: $(READY)
	$(BIN)/python -m santoto lab .

test: lint
	$(BIN)/python -m pytest -q -n 2 --dist loadfile -m "not slow"

# Reordering would start the browser tests last, and leave the other core idle.
test-all: test
	$(BIN)/python -m pytest -q -n 2 --dist loadfile --no-loadscope-reorder -m slow
	folder=$$(mktemp -d) && $(BIN)/python -m santoto lab --no-open $$folder && \
		$(BIN)/python $(NBVAL) $$folder/notebooks && rm -r $$folder

# The notebooks again, from a wheel in a new environment outside the checkout.
wheel-test:
	folder=$$(mktemp -d) && $(PYTHON) -m venv $$folder/venv && \
		$$folder/venv/bin/pip wheel --quiet --no-deps --wheel-dir $$folder . && \
		$$folder/venv/bin/pip install --quiet -c constraints.txt $$folder/*.whl nbval pytest-xdist && \
		cd $$folder && venv/bin/santoto lab --no-open study && \
		venv/bin/python $(NBVAL) study/notebooks && rm -r $$folder

lint: $(TOOLS)
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy

notebooks: $(TOOLS)
	$(BIN)/python -m scripts.rebuild $(ARGS)

api: $(READY)
	$(BIN)/python -m scripts.api

pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --upgrade \
		--no-header --no-annotate | sed 's/\[[a-z,-]*\]==/==/' > constraints.txt

.venv/.ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("santoto needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.tools: .venv/.ready
	.venv/bin/python -m pip install --quiet -c constraints.txt -e '.[test]'
	touch $@
