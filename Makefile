PYTHON ?= python3
BIN ?= .venv/bin
# In an environment of your own: make test BIN=path/to/its/bin READY=
READY ?= .venv/.ready

.PHONY: lab test lint notebooks pins

lab: $(READY)
	$(BIN)/python -m jupyterlab notebooks/01-the-stand.ipynb --ServerApp.root_dir=. \
		$(if $(filter 0,$(shell id -u)),--allow-root)

test: lint
	$(BIN)/python -m pytest -q -n 2 --dist loadfile
	$(BIN)/python -m pytest -q -n 2 --dist loadscope --nbval-lax --nbval-current-env \
		--nbval-cell-timeout 300 notebooks

lint: $(READY)
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy

notebooks: $(READY)
	$(BIN)/python -m scripts.rebuild

pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --upgrade \
		--no-header --no-annotate | sed 's/\[[a-z,-]*\]==/==/' > constraints.txt

.venv/.ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("santoto needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet -c constraints.txt -e '.[test,dask]'
	touch $@
