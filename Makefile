PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PEERS = $(VENV)-peers/bin/python
PIP = $(BIN)/pip install --quiet --constraint constraints.txt
DATA_FLAG = $(if $(DATA),--data $(DATA))
# Notebooks and tests run side by side, so each keeps to one core.
RUN_NOTEBOOKS = LOKY_MAX_CPU_COUNT=1 OMP_NUM_THREADS=1 $(BIN)/nbdev-test
PYTEST = -m pytest --quiet --numprocesses 2 --dist worksteal
CORE_TESTS = tests/basics tests/tables tests/features tests/boosters tests/test_stored.py tests/test_released_programs.py
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: demo test lint oldest export notebooks docs serve lab bench lift verdicts

demo: $(VENV)/.package ## Compare the methods on the embedded card data, and write out/report.html
	$(BIN)/gan-fraud compare

test: lint ## Lint, then run the notebooks and the tests
	$(RUN_NOTEBOOKS)
	$(BIN)/python $(PYTEST) --ignore tests/site

lint: $(VENV)/.dev
	$(BIN)/python tests/check_exports.py
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

oldest: $(VENV)-oldest/.package ## Run the core tests on the oldest versions that settings.ini allows
	$(VENV)-oldest/bin/python $(PYTEST) $(CORE_TESTS)

export: $(VENV)/.dev ## Write gan_fraud/ from the notebooks
	$(BIN)/nbdev-export

notebooks: $(VENV)/.dev ## Run every notebook, and store the outputs that the site shows
	$(RUN_NOTEBOOKS) --timing --save
	$(BIN)/nbdev-clean

docs: $(VENV)/.dev ## Render the site into _docs/ and the README, and check the site
	@command -v quarto >/dev/null || { echo "Quarto is missing. Install it from https://quarto.org/docs/get-started/," \
	  "or run: micromamba create -y -n quarto -c conda-forge quarto && micromamba run -n quarto make docs"; exit 1; }
	$(BIN)/nbdev-readme
	$(BIN)/nbdev-docs
	@# Quarto loads these from outside for any table, in case it is a widget. None is.
	find _docs -name '*.html' -exec perl -pi -e 's,<script[^>]*(requirejs\@|jquery\@|>define\(.jquery).*?</script>,,g' {} +
	$(BIN)/python nbs/trim_search.py
	$(BIN)/python $(PYTEST) tests/site

serve: ## Serve the rendered site on http://127.0.0.1:8000, which its search needs
	$(PYTHON) -m http.server 8000 --bind 127.0.0.1 --directory _docs

lab: $(VENV)/.dev ## Open the notebooks in Jupyter
	$(PIP) jupyterlab
	$(BIN)/jupyter lab nbs

bench: $(VENV)-peers/.peers $(VENV)/.dev ## Speed, fidelity, serving and scale. DATA=folder runs them on your tables
	$(PEERS) -m benchmarks.speed
	$(PEERS) -m benchmarks.fidelity $(DATA_FLAG)
	$(BIN)/python -m benchmarks.serving speed
	$(BIN)/python -m benchmarks.serving agreement $(DATA_FLAG)
	$(BIN)/python -m benchmarks.serving thresholds $(DATA_FLAG)
	$(BIN)/python -m benchmarks.streaming
	$(PEERS) -m benchmarks.features $(DATA_FLAG)

lift: $(VENV)-peers/.peers $(VENV)/.dev ## The lift study, and the time and memory of a fit
	for part in plain smote augmented; do $(BIN)/python -m benchmarks.lift $$part $(DATA_FLAG) || exit; done
	$(BIN)/python -m benchmarks.lift unlabelled --splits 5 $(DATA_FLAG)
	$(PEERS) -m benchmarks.lift autogluon --splits 3 $(DATA_FLAG)
	for part in speed memory; do $(BIN)/python -m benchmarks.fitting $$part $(DATA_FLAG) || exit; done

verdicts: $(VENV)/.dev ## The simulation of the intervals. It needs DATA=folder
	$(BIN)/python -m benchmarks.verdicts $(DATA_FLAG)
	$(BIN)/python -m benchmarks.verdicts --harder $(DATA_FLAG)

$(VENV)/.package: settings.ini constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.package
	$(PIP) --editable '.[dev]'
	touch $@

$(VENV)-oldest/.package: settings.ini
	$(PYTHON) -m venv $(VENV)-oldest
	$(PYTHON) tests/floors.py > $(VENV)-oldest/floors.txt
	$(VENV)-oldest/bin/pip install --quiet --no-compile --requirement $(VENV)-oldest/floors.txt --editable . \
	  pytest pytest-xdist hypothesis 'polars<2' 'python-dateutil<3'
	touch $@

# The peers hold pandas and others at older versions, so they get an environment of their own.
$(VENV)-peers/.peers: settings.ini constraints.txt
	$(PYTHON) -m venv $(VENV)-peers
	$(PEERS) -m pip install --quiet $$(grep '^torch==' constraints.txt) psutil --editable '.[peers]'
	touch $@
