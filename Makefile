# Every target sets up what it needs, given python3 (3.11 or newer) and make.
PYTHON ?= python3
DATA ?=
BENCH ?=

BIN := .venv/bin
READY := .venv/.installed
DOMAINS := cypher embeddings ingest reasoning
NEXT_NEO4J := 2026.08.1
# A home holds one catalogue, so each data set gets its own: its name, and a checksum of its full paths.
DEMO_HOME = .kinpath/$(if $(DATA),$(notdir $(abspath $(firstword $(DATA))))-$(firstword $(shell echo '$(abspath $(DATA))' | cksum)),sample)

.PHONY: demo test lint bench stress clean

demo: $(READY)
	$(BIN)/kinpath --home $(DEMO_HOME) demo $(DATA)

test: $(READY)
	$(BIN)/pytest

# mypy does not follow setuptools' package-dir, so it reads a tree of links laid out as the package is installed.
lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	rm -rf build/types/kinpath && mkdir -p build/types/kinpath
	ln -s $(addprefix ../../../,$(wildcard kinpath/*) $(DOMAINS)) build/types/kinpath/
	cd build/types && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p kinpath

bench: build/peers/.installed
	$(BIN)/python -m benchmarks $(DATA) $(BENCH)

stress: $(READY)
	@$(INSTALL) --python $(BIN)/python --editable '.[dev,ray]'
	$(BIN)/pytest -m stress
	KINPATH_NEO4J=$(NEXT_NEO4J) $(BIN)/pytest

clean:
	for home in .kinpath/*/; do [ ! -d "$$home" ] || $(BIN)/kinpath --home "$$home" db stop || exit; done
	rm -rf .kinpath .venv build dist *.egg-info .hypothesis .mypy_cache .pytest_cache .ruff_cache
	find . -name __pycache__ -type d -prune -exec rm -rf {} +

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "kinpath needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

# uv installs torch several times faster than pip does, but it does not read pip's settings.
INSTALL = index=$${PIP_INDEX_URL:-$$($(BIN)/python -m pip config get global.index-url 2>/dev/null)}; \
	[ -z "$$index" ] || export UV_DEFAULT_INDEX="$${UV_DEFAULT_INDEX:-$$index}"; $(BIN)/uv pip install

$(READY): pyproject.toml | $(BIN)/python
	[ -x $(BIN)/uv ] || { $(BIN)/python -m ensurepip >/dev/null && $(BIN)/python -m pip install --quiet --disable-pip-version-check uv; }
	@$(INSTALL) --python $(BIN)/python --compile-bytecode --editable '.[dev]'
	touch $@

build/peers/.installed: benchmarks/peers/requirements.txt | $(READY)
	$(BIN)/uv venv --clear --python $(BIN)/python build/peers
	@$(INSTALL) --python build/peers/bin/python --requirements $<
	touch $@
