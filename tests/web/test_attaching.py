"""Files that go with a message."""

import re

from playwright.sync_api import expect
from tests.fixtures.stack import until

TREES = "tree,height\noak,31\nelm,22\n"
_CARRY = """([names, text]) => {
  const data = new DataTransfer();
  for (const name of names) data.items.add(new File([text], name));
  return data;
}"""


def pick(tab, name, text=TREES):
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Attach files").click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": text.encode()})


def drag(tab, *paths):
    """A real drag from the desktop, which can carry a folder. Gives the function that lets go."""
    browser = tab.page.context.new_cdp_session(tab.page)
    event = {"x": 700, "y": 300, "data": {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}}
    for step in ("dragEnter", "dragOver"):
        browser.send("Input.dispatchDragEvent", {"type": step, **event})
    return lambda: browser.send("Input.dispatchDragEvent", {"type": "drop", **event})


def paste(tab, *names):
    data = tab.page.evaluate_handle(_CARRY, [names, TREES])
    tab.message.evaluate(
        "(box, clipboardData) => box.dispatchEvent(new ClipboardEvent('paste', {clipboardData, bubbles: true}))", data
    )


def test_files_that_are_picked_pasted_or_dropped_in_a_folder_stand_with_the_message(tab, tmp_path):
    (tmp_path / "inner").mkdir()
    for name in ("inner/dropped.csv", ".DS_Store"):
        (tmp_path / name).write_text(TREES)
    pick(tab, "<b>picked.csv")
    paste(tab, "pasted.csv", "unwanted.csv")
    let_go = drag(tab, tmp_path)
    expect(tab.page.get_by_text("Drop files or a folder")).to_be_visible()
    tab.picture("dropping")
    let_go()
    expect(tab.page.get_by_role("button", name=re.compile("^Remove"))).to_have_count(4)
    tab.button("Remove unwanted.csv").click()
    tab.page.reload()
    tab.picture("attached")

    turn = tab.after(tab.button("Send").click)
    attached = turn.get_by_role("list", name="Attached").locator("span[title]")
    assert sorted(attached.all_inner_texts()) == ["<b>picked.csv", "dropped.csv", "pasted.csv"]
    expect(tab.page.get_by_role("list", name="Files to attach")).to_have_count(0)
    with tab.page.expect_download() as download:
        tab.button("Download dropped.csv", turn).click()
    assert download.value.path().read_text() == TREES
    expect(tab.page.get_by_role("heading", level=1)).to_contain_text(".csv")
    tab.picture("sent-files")


def test_a_dropped_table_is_imported_and_appears_on_the_first_screen(tab, stack):
    pick(tab, "grove.csv")
    expect(tab.button("Remove grove.csv")).to_be_visible()
    tab.ask("Import this as grove")
    tab.picture("import")
    tab.after(tab.button("Approve").click)
    expect(tab.back_from_run()).to_contain_text("grove")
    tab.button("New thread").click()
    expect(tab.button("grove", tab.page.get_by_role("region", name="Atlases"))).to_be_visible()
    tab.page.request.delete(f"{stack.url}/api/atlases/grove", headers={"Authorization": f"Bearer {stack.token}"})


def test_an_upload_holds_the_message_until_it_is_cancelled_or_mended(visit, stack):
    tab, held = visit(stack, expecting=["ERR_FAILED"]).sign_in(), []
    tab.page.route("**/*", lambda route: held.append(route) if route.request.method == "PUT" else route.fallback())
    pick(tab, "slow.csv")
    expect(tab.page.get_by_role("progressbar", name="Uploading slow.csv")).to_be_visible()
    until(lambda: held or tab.page.wait_for_timeout(20))
    pick(tab, "broken.csv")
    until(lambda: len(held) == 2 or tab.page.wait_for_timeout(20))
    held[1].abort()
    pick(tab, "empty.csv", "")
    expect(tab.page.get_by_role("alert")).to_have_text([re.compile("The upload broke off"), "This file is empty."])
    tab.send("What can you do?")
    expect(tab.message).to_have_value("What can you do?")
    tab.picture("upload-trouble")

    tab.button("Cancel slow.csv").click()
    tab.button("Remove empty.csv").click()
    tab.page.unroute("**/*")
    tab.button("Try again").click()
    turn = tab.after(tab.button("Send").click)
    expect(turn.get_by_role("list", name="Attached").locator("span[title]")).to_have_text(["broken.csv"])
    again = tab.after(tab.button("Retry", turn).click)
    expect(again.get_by_role("list", name="Attached").locator("span[title]")).to_have_text(["broken.csv"])


def test_too_many_files_are_refused_together(tab):
    paste(tab, *(f"{number}.csv" for number in range(101)))
    expect(tab.page.get_by_role("alert")).to_contain_text("A message can carry 100 files")
    expect(tab.page.get_by_role("list", name="Files to attach")).to_have_count(0)


def test_a_pasted_list_stands_with_the_message_and_can_be_opened(tab):
    genes = ["FBN1", "CFTR", "TP53", "BRCA1", "BRCA2", "KRAS", "NRAS", "EGFR", "PTEN", "MLH1", "MSH2", "APC"]
    genes += ["RB1", "NF1", "NF2", "VHL", "RET", "ATM", "DMD", "HBB", "PAH", "GBA1", "LDLR", "MEN1", "TSC1"]
    turn = tab.ask("Which diseases are linked to these genes?\n" + "\n".join(genes))
    tab.button("25 rows", turn.get_by_role("list", name="Attached")).click()
    expect(turn.get_by_role("region", name="Your list of").get_by_role("cell", name="CFTR", exact=True)).to_be_visible()
    tab.picture("pasted-list")
