"""A package imports only from the layers before it, and never another module's private names."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import gan_fraud

ROOT = Path(gan_fraud.__file__).parent
LAYERS = [
    ["__version__", "checks"],
    ["runtime", "style"],
    ["drawings", "storage"],
    ["tables"],
    ["datasets", "features"],
    ["boosters"],
    ["game"],
    ["variants"],
    ["sampler"],
    ["augmented"],
    ["comparison", "loading"],
    ["reproduction"],
    ["cli"],
]
RANKS = {package: rank for rank, layer in enumerate(LAYERS) for package in layer}
MODULES = sorted(path for path in ROOT.rglob("*.py") if path.name != "_modidx.py" and path != ROOT / "__init__.py")


def imported_names(source, package):
    """The full dotted name of everything that `source` imports, at any depth and in any spelling."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def faults(source, path):
    """The imports that a module at `path`, within the package, should not make."""
    own = path.parts[0].removesuffix(".py")
    for name in imported_names(source, ".".join(["gan_fraud", *path.parent.parts])):
        top, *parts = name.split(".")
        if top == "gan_fraud" and parts:
            is_later = parts[0] != own and RANKS.get(parts[0], len(LAYERS)) >= RANKS[own]
            is_private = parts[-1].startswith("_") and not parts[-1].startswith("__")
            if is_later or is_private:
                yield name
        elif top == "pandas" and own in ("game", "variants"):  # tensor code knows nothing of tables
            yield name


@pytest.mark.parametrize("path", [path.relative_to(ROOT) for path in MODULES], ids=str)
def test_imports_keep_to_the_layers(path):
    assert not list(faults((ROOT / path).read_text(encoding="utf-8"), path))


@pytest.mark.parametrize(
    "source",
    [
        "import gan_fraud.comparison",
        "from gan_fraud.comparison import compare",
        "from gan_fraud import comparison",
        "from gan_fraud import compare",
        "from ..comparison.results import Results",
        "from .. import comparison",
        "def late():\n    from ..sampler import oversampler",
        "from .networks import _hidden",
        "import pandas as pd",
    ],
)
def test_every_spelling_of_a_wrong_import_is_caught(source):
    assert list(faults(source, Path("game/step.py")))
