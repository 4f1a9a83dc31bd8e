"""Data flows one way: a notebook imports only from lower numbers."""

import json
import re
from pathlib import Path


def test_no_notebook_imports_from_a_higher_number():
    defined = set()
    for path in sorted((Path(__file__).parent.parent / "nbs").glob("[0-9]*.ipynb")):
        cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
        code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
        assert set(re.findall(r"from gan_fraud\.([\w.]+) import", code)) <= defined, path.name
        defined.update(re.findall(r"default_exp (\S+)", code))
    assert "cli" in defined
