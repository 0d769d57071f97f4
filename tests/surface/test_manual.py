import re
from pathlib import Path

from markdown_it import MarkdownIt

from benchside.platform.settings import Settings

ROOT = Path(__file__).parents[2]
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", *MANUAL, *ROOT.glob("examples/*/README.md"), *ROOT.glob("benchmarks/*/README.md")]


def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    inline = (child for token in parsed(page) for child in token.children or ())
    targets = (child.attrs.get("href") or child.attrs.get("src") for child in inline)
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    tokens = parsed(page)
    headings = (tokens[place + 1].content for place, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def test_every_relative_link_and_anchor_resolves():
    assert [(page.name, link) for page in PAGES for link in broken(page)] == []


def test_a_missing_page_and_a_missing_anchor_are_both_noticed(tmp_path):
    (page := tmp_path / "a.md").write_text("## It's here\n\n[x](#its-here) [y](a.md#gone) [z](b.md)")
    assert list(broken(page)) == ["a.md#gone", "b.md"]


def test_the_readme_links_every_page():
    assert {f"docs/{page.name}" for page in MANUAL} - set(links(ROOT / "README.md")) == set()


def test_every_setting_is_in_the_manual():
    said = set(re.findall(r"\w+", " ".join(page.read_text(encoding="utf-8") for page in MANUAL)))
    settings = {field.validation_alias or f"BENCHSIDE_{name.upper()}" for name, field in Settings.model_fields.items()}
    assert settings - said == set()
