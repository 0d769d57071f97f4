"""`benchside run`, against a real server."""

import json

from tests.pipeline.test_catalogue import EXAMPLE


def test_the_guides_example_runs_on_a_local_file_in_a_server_that_was_already_up(start_stack, tmp_path):
    stack = start_stack(demo=False)
    folder = stack.home / "pipelines" / "top-expressed"
    counts = tmp_path / "my counts.csv"
    counts.write_text("gene,a,b\nACTB,70,50\nTP53,29,49\nINS,1,1\n")

    def run(*options):
        done = stack.cli("run", "top-expressed", "--set", f"counts={counts}", *options, "--json")
        return done.returncode, json.loads(done.stdout)

    code, result = run()
    assert (code, result["status"]) == (1, "failed")
    assert "There is no pipeline called “top-expressed”" in result["text"]

    folder.mkdir(parents=True)
    for name, content in EXAMPLE.items():
        (folder / name).write_text(content)
    code, result = run("--set", "min_cpm=lots")
    assert code == 1
    assert "min_cpm" in result["text"]

    code, result = run("--set", "min_cpm=20000", "--tag", "guide", "--priority", "2", "--wait")
    assert (code, result["status"], result["model_calls"]) == (0, "answered", 0), result["text"]
    [table] = result["artifacts"]
    assert table["rows"] == [["ACTB", 600_000], ["TP53", 390_000]]
