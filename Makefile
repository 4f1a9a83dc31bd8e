PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PIP = $(BIN)/pip install --quiet --constraint constraints.txt
DATA_FLAG = $(if $(DATA),--data $(DATA))
# Notebooks run side by side, so each keeps to one core.
RUN_NOTEBOOKS = LOKY_MAX_CPU_COUNT=1 $(BIN)/nbdev-test
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: demo test lint export notebooks docs lab bench lift

demo: $(VENV)/.package ## Compare the methods on the embedded card data, and write out/report.html
	$(BIN)/gan-fraud compare --splits 4 --methods class_weight ros smote adasyn gan wgan_gp augmented

test: lint ## Lint, then run the package's notebooks and the tests
	$(RUN_NOTEBOOKS) --skip-folder-re '^(guides|studies|[_.].*)$$'
	$(BIN)/pytest --quiet --numprocesses 2 --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/python tests/check_exports.py
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

export: $(VENV)/.dev ## Write gan_fraud/ from the notebooks
	$(BIN)/nbdev-export

notebooks: $(VENV)/.dev ## Run every notebook. SAVE=1 stores the outputs that the site shows
	$(RUN_NOTEBOOKS) --timing $(if $(SAVE),--save)
	$(if $(SAVE),$(BIN)/nbdev-clean)

docs: $(VENV)/.dev ## Render the site into _docs/ and the README, and check the links
	@command -v quarto >/dev/null || { echo "Quarto is missing. Install it from https://quarto.org/docs/get-started/," \
	  "or run: micromamba create -y -n quarto -c conda-forge quarto && micromamba run -n quarto make docs"; exit 1; }
	$(BIN)/nbdev-readme
	$(BIN)/nbdev-docs
	@# Quarto loads these from outside for any table, in case it is a widget. None is.
	find _docs -name '*.html' -exec perl -pi -e 's,<script[^>]*(requirejs\@|jquery\@|>define\(.jquery).*?</script>,,g' {} +
	$(BIN)/pytest --quiet tests/test_site.py

lab: $(VENV)/.dev ## Open the notebooks in Jupyter
	$(PIP) jupyterlab
	$(BIN)/jupyter lab nbs

bench: $(VENV)-peers/.peers ## Speed, fidelity and scale. DATA=folder runs them on your tables
	for part in speed fidelity features; do $(VENV)-peers/bin/python -m benchmarks.$$part $(DATA_FLAG) || exit; done

lift: $(VENV)-peers/.peers ## The lift study
	for part in main boosters ctgan tuned; do $(VENV)-peers/bin/python -m benchmarks.lift $$part $(DATA_FLAG) || exit; done

$(VENV)/.package: settings.ini constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.package
	$(PIP) --editable '.[dev]'
	touch $@

# The peers hold pandas and others at older versions, so they get an environment of their own.
$(VENV)-peers/.peers: settings.ini constraints.txt
	$(PYTHON) -m venv $(VENV)-peers
	$(VENV)-peers/bin/pip install --quiet $$(grep '^torch==' constraints.txt) psutil --editable '.[peers]'
	touch $@
