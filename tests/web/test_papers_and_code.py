"""What the literature, code and writer agents show."""

import json
import zipfile

import pytest
from playwright.sync_api import expect

TITLE = "Bile acids shape the gut bacteria of volunteers who were fed a controlled diet for a month, in cohort {}"
PAPERS = [
    {
        "doi": f"10.5555/bile.{n}",
        "title": TITLE.format(n),
        "year": 2010 + n % 7,
        "venue": "Journal of Invented Results",
        "authors": [{"name": f"Ada Okafor{'abcdefghij'[k % 10] * (1 + k // 10)}"} for k in range(40 if n % 2 else 3)],
    }
    for n in range(30)
]


@pytest.fixture(scope="module")
def library(start_module_stack, tmp_path_factory):
    stack = start_module_stack(demo=False)
    path = tmp_path_factory.mktemp("papers") / "papers.jsonl"
    path.write_text("\n".join(map(json.dumps, PAPERS)))
    imported = stack.cli("papers", "import", str(path))
    assert imported.returncode == 0, imported.stdout + imported.stderr
    return stack


def test_code_is_typed_over_several_lines_and_shown_as_it_was_typed(visit, library):
    tab = visit(library).sign_in()
    code = ["rows = []", "for n in range(3):", '    rows.append({"n": n})', "table(rows)"]
    for line in ["Run this: ```python", *code]:
        tab.page.keyboard.insert_text(line)
        tab.message.press("Enter")
    tab.page.keyboard.insert_text("```")
    turn = tab.after(lambda: tab.message.press("Enter"))
    assert turn.locator(".said pre").inner_text() == "\n".join(code)
    turn.get_by_text("Python code", exact=True).click()
    tab.picture("python")
    assert turn.locator(".statement pre").inner_text().strip() == "\n".join(code)
    expect(turn.locator(".statement button")).to_have_text(["Copy code"])


@pytest.mark.parametrize("count", [5, 25])
def test_papers_link_to_their_dois_and_have_titles_that_can_be_read_whole(visit, library, count):
    tab = visit(library).sign_in()
    table = tab.ask(f"Find {count} papers on bile acids").locator(".artifact").first
    table.scroll_into_view_if_needed()
    tab.picture(f"papers-{count}")
    link = table.get_by_role("link", name="10.5555/bile.").first
    expect(link).to_have_attribute("href", f"https://doi.org/{link.inner_text().removeprefix('doi:')}")
    title = table.get_by_text("Bile acids shape").first
    assert title.evaluate("box => box.scrollHeight <= box.clientHeight && box.scrollWidth <= box.clientWidth")
    assert table.locator("tbody tr[aria-rowindex]").evaluate_all("rows => rows.every(row => row.offsetHeight < 130)")
    expect(table.locator(".extent")).to_contain_text(str(count))


def test_documents_are_saved_and_html_is_never_shown_from_the_pages_origin(visit, library):
    tab = visit(library).sign_in()
    tab.ask("Find 5 papers on bile acids")
    for words, suffix in [
        ("Write a report in Word", ".docx"),
        ("Export this", ".zip"),
        ("Write a report in HTML", ".html"),
    ]:
        turn = tab.ask(words)
        with tab.page.expect_download() as started:
            tab.button("Download", turn).click()
        download = started.value
        assert download.suggested_filename.endswith(suffix)
        assert zipfile.is_zipfile(download.path()) == (suffix != ".html")
    tab.picture("documents")
    headers = tab.page.request.get(download.url).headers
    assert headers["content-disposition"].startswith("attachment")
    assert headers["content-security-policy"].startswith("sandbox")
