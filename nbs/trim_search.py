"""After rendering: trim the search index, so that a search finds the page that explains."""

import html
import json
import re
from pathlib import Path

SITE = Path(__file__).parents[1] / "_docs"
FORMULA = re.compile(r"<math\b.*?>(.*?)<annotation\b.*?>(.*?)</annotation>", re.DOTALL)


def without_tex(text, page):
    """`text` from `page`, less the TeX that Quarto has put straight after each formula's symbols."""
    for markup, tex in FORMULA.findall(page.read_text(encoding="utf-8")):
        symbols = re.escape(html.unescape(re.sub("<.*?>", "", markup)))
        text = re.sub(rf"(?<!\w)({symbols}){re.escape(html.unescape(tex))}(?!\w)", r"\1", text)
    return text


index = SITE / "search.json"
kept = []
for entry in json.loads(index.read_text(encoding="utf-8")):
    page = Path(entry["href"].partition("#")[0])
    if page.parent.name not in ("", "guides", "studies") or entry["section"] == "Sources":
        continue
    is_study = page.parent.name == "studies"  # their tables repeat every method's name
    kept.append(entry | {"text": "" if is_study else without_tex(entry["text"], SITE / page)})
index.write_text(json.dumps(kept), encoding="utf-8")
