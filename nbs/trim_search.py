"""After rendering: keep the supporting code out of the search, so that a search finds the page that explains."""

import json
from pathlib import Path

index = Path(__file__).parents[1] / "_docs" / "search.json"
entries = json.loads(index.read_text(encoding="utf-8"))
kept = [entry for entry in entries if Path(entry["href"]).parent.name in ("", "guides", "studies")]
for entry in kept:
    if entry["href"].startswith("studies/"):  # their tables repeat every method's name
        entry["text"] = ""
index.write_text(json.dumps(kept), encoding="utf-8")
