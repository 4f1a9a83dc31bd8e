"""Fail if gan_fraud/ is not what the notebooks export. The working tree is left alone."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory


def modules(root):
    return {path.relative_to(root): path.read_text(encoding="utf-8") for path in (root / "gan_fraud").rglob("*.py")}


root = Path(__file__).parent.parent
with TemporaryDirectory() as folder:
    copy = Path(folder)
    shutil.copytree(root / "nbs", copy / "nbs")
    shutil.copy(root / "pyproject.toml", copy)
    subprocess.run([Path(sys.executable).with_name("nbdev-export")], cwd=copy, check=True)
    stale = sorted({str(path) for path, _ in modules(root).items() ^ modules(copy).items()})
sys.exit(f"Stale exports, run `make export`: {', '.join(stale)}" if stale else 0)
