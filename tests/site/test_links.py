"""The rendered site: its links lead somewhere, its search finds prose, and it loads nothing from outside."""

import json
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

SITE = Path(__file__).parents[2] / "_docs"
pytestmark = pytest.mark.skipif(not SITE.exists(), reason="`make docs` builds the site, and then runs these")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.links, self.loads = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.ids.add(attrs.get("id"))
        if address := attrs.get("href") or attrs.get("src"):
            (self.links if tag == "a" else self.loads).append(urlsplit(address))


@pytest.fixture(scope="module")
def pages():
    return {path.resolve(): Page(path) for path in SITE.rglob("*.html")}


def test_internal_links_lead_somewhere(pages):
    broken = []
    for path, page in pages.items():
        for link in (link for link in page.links + page.loads if not link.scheme):
            folder = SITE if link.path.startswith("/") else path.parent
            target = (folder / unquote(link.path).lstrip("/")).resolve() if link.path else path
            if not target.exists() or (link.fragment and unquote(link.fragment) not in pages[target].ids):
                broken.append((path.name, link.geturl()))
    assert len(pages) > 40 and not broken


def test_nothing_is_loaded_from_outside(pages):
    assert not [(path.name, load.geturl()) for path, page in pages.items() for load in page.loads if load.netloc]
    assert not [path.name for path in SITE.rglob("*.css") if 'url("http' in path.read_text(encoding="utf-8")]


def test_the_course_is_searched_by_its_prose_and_not_its_code():
    entries = json.loads((SITE / "search.json").read_text(encoding="utf-8"))
    chapter = " ".join(entry["text"] for entry in entries if entry["href"].startswith("wgan_gp.html"))
    assert "gradient penalty" in chapter
    assert "import torch" not in chapter and "def gradient_norms" not in chapter
