"""The manual's links lead somewhere, and its reference is what the code says."""

import re
import runpy
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links_of(page):
    """Each as its file and its anchor. Those to other sites are left out."""
    parts = (child for token in parsed(page) for child in token.children or ())
    urls = (urlsplit(url) for each in parts if (url := each.attrs.get("href") or each.attrs.get("src")))
    relative = (each for each in urls if not each.scheme)
    return [((page.parent / unquote(url.path)).resolve() if url.path else page, url.fragment) for url in relative]


def anchors_of(page):
    """As GitHub names them."""
    tokens = parsed(page)
    headings = (tokens[index + 1].children for index, each in enumerate(tokens) if each.type == "heading_open")
    texts = ("".join(part.content for part in each) for each in headings)
    counts = Counter(re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in texts)
    return {f"{name}-{number}" if number else name for name, count in counts.items() for number in range(count)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_and_anchor_resolves(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links_of(page)
        if not (file.is_relative_to(ROOT) and file.exists()) or (anchor and anchor not in anchors_of(file))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {file for file, _ in links_of(readme)}


@pytest.mark.parametrize("width", ["40", "200"])
def test_the_reference_has_not_drifted_from_the_code(monkeypatch, width):
    monkeypatch.setenv("COLUMNS", width)
    monkeypatch.setenv("ROADSTEAD_QUEUE", "somebodys-own")
    generator = runpy.run_path(str(ROOT / "docs/generate.py"))
    written = {each.name: each.read_text() for each in generator["FOLDER"].iterdir()}
    assert written == generator["files"](), "run `make reference`"
