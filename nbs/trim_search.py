"""After rendering: trim the search index, so that a search finds the page that explains."""

import html
import json
import re
from pathlib import Path

SITE = Path(__file__).parents[1] / "_docs"
FORMULA = re.compile(r"<math\b.*?>(.*?)<annotation\b.*?>(.*?)</annotation>", re.DOTALL)
CODE = re.compile(r'<summary>.*?</summary>|<pre class="sourceCode.*?</pre>', re.DOTALL)


def shown(markup):
    """The text of some HTML."""
    return html.unescape(re.sub("<.*?>", "", markup, flags=re.DOTALL))


def without_tex(text, page):
    """`text` from `page`, less the TeX that Quarto has put straight after each formula's symbols."""
    for markup, tex in FORMULA.findall(page):
        symbols = re.escape(shown(markup))
        text = re.sub(rf"(?<!\w)({symbols}){re.escape(html.unescape(tex))}(?!\w)", r"\1", text)
    return text


def without_code(text, page):
    """`text` from `page`, less its code cells and the titles of the folded ones."""
    for code in sorted(map(shown, CODE.findall(page)), key=len, reverse=True):
        text = re.sub(rf"^{re.escape(code)}$", "", text, flags=re.MULTILINE)
    return text.strip()


def searched(text, path):
    """The part of an entry's `text` that a search should see."""
    if path.parent.name == "studies":  # their tables repeat every method's name
        return ""
    page = (SITE / path).read_text(encoding="utf-8")
    text = without_tex(text, page)
    if path.parent.name == "guides":  # there, the code is what a reader looks for
        return text
    return html.escape(without_code(html.unescape(text), page), quote=False)


index = SITE / "search.json"
kept = []
for entry in json.loads(index.read_text(encoding="utf-8")):
    page = Path(entry["href"].partition("#")[0])
    if page.parent.name not in ("", "guides", "studies") or entry["section"] == "Sources":
        continue
    kept.append(entry | {"text": searched(entry["text"], page)})
index.write_text(json.dumps(kept), encoding="utf-8")
