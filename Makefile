# `make demo` and `make test` set up all that they need, in .venv and build.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
PYTEST := $(BIN)/python -m pytest --quiet --numprocesses auto

# .venv runs the source, interpreted. A compiled copy takes its place when it is on PYTHONPATH.
COMPILED := PYTHONPATH=$(CURDIR)/build/compiled
SOURCES := $(shell find src/descodec descriptors -name __pycache__ -prune -o -type f -print)
show = cd examples/data && printf '\n$$ descodec $(1)\n' && $(COMPILED) $(BIN)/descodec $(1)

.SILENT: .venv/base .venv/test .venv/lint .venv/bench build/compiled demo
.PHONY: demo test lint test-oldest conformance bench clean

demo: build/compiled
	$(call show,--version)
	$(call show,show keras_v1)
	$(call show,diff keras_v1 keras_v2) || [ $$? = 1 ]
	$(call show,diff classifier_v1.onnx classifier_v2.onnx) || [ $$? = 1 ]
	$(call show,convert order.base64 -s shop.binpb -t Order)

test: build/compiled .venv/test
	$(COMPILED) $(PYTEST)
	$(PYTEST)

lint: .venv/lint .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-oldest: build/compiled .venv/test
	$(PIP) install --no-deps --upgrade --target build/oldest 'protobuf==5.29.*' 'onnx==1.18.*'
	$(COMPILED):$(CURDIR)/build/oldest $(PYTEST)

conformance: build/compiled .venv/test
	$(COMPILED) tests/conformance/run $(BIN)/python
	tests/conformance/run $(BIN)/python

bench: build/compiled .venv/bench
	$(COMPILED) $(BIN)/python benchmarks/conversions.py

clean:
	rm -rf .venv build

.venv/base: pyproject.toml
	echo "Setting up .venv"
	$(PYTHON) -m venv .venv
	$(PIP) install 'pip>=25.1'
	# setuptools warns of every editable install that maps a package to a folder of its own.
	PYTHONWARNINGS=ignore $(PIP) install --editable .
	touch $@

.venv/test .venv/lint .venv/bench: .venv/%: .venv/base
	$(PIP) install --group $*
	touch $@

build/compiled: .venv/base setup.py $(SOURCES)
	echo "Compiling, which takes a few minutes"
	rm -rf $@
	$(PIP) install --no-deps --target $@ .
	$(COMPILED) $(BIN)/descodec --version | grep -q compiled || { rm -rf $@; \
		echo "descodec did not compile: it needs a C compiler and Python's headers" >&2; exit 1; }
