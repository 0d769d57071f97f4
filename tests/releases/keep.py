"""Makes a release's fixture: `./test tests/releases/keep.py`. Commit the two files, and never change them."""

import json
import random
from importlib.metadata import version
from pathlib import Path

from tests.lab.conftest import operate  # noqa: F401
from tests.stack.test_up import ask

_random = random.Random(0)
FILES = {
    "nodes.csv": "id,name,type\nL,Ladybird,Predator\nW,Lacewing,Predator\nA,Aphid,Pest\n",
    "edges.csv": "source,type,target\nL,eats,A\nW,eats,A\n",
    "mice.csv": "mouse,strain,weight\nm1,nude,20\nm2,nude,24\nm3,agouti,31\n",
    "papers.jsonl": '{"doi": "10.5555/a", "title": "Aphids on roses", "year": 2001}\n'
    '{"doi": "10.5555/b", "title": "Ladybirds eat aphids", "year": 2003, "references": ["10.5555/a"]}\n',
    "counts.csv": "gene,s1,s2,s3,s4\n"
    + "".join(f"g{n},{','.join(str(_random.randint(20, 400)) for _ in range(4))}\n" for n in range(40)),
    "samples.csv": "sample,group\ns1,control\ns2,control\ns3,fed\ns4,fed\n",
}


def test_keep_a_home_with_one_of_everything(start_stack, operate, tmp_path):  # noqa: F811
    stack = start_stack(demo=False)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    for command in (
        ("kg", "load", "garden", "--nodes", tmp_path / "nodes.csv", "--edges", tmp_path / "edges.csv"),
        ("atlas", "import", "colony", tmp_path / "mice.csv"),
        ("papers", "import", tmp_path / "papers.jsonl"),
    ):
        done = stack.cli(*command)
        assert done.returncode == 0, done.stdout + done.stderr
    inputs = ("--attach", tmp_path / "counts.csv", "--attach", tmp_path / "samples.csv")
    answers = {
        "graph": ask(stack, "Which predators eat Aphid?"),
        "cohort": ask(stack, "How many mice have weight over 21? Save as heavy", "--on", "colony"),
        "brief": ask(stack, "find papers on aphids, chart them by year and write a one-page brief"),
        "run": ask(stack, "Run count QC on these", *inputs, "--yes", "--wait"),
        "approval": json.loads(stack.cli("ask", "Run count QC on these", *inputs, "--json").stdout),
    }
    assert [answer["status"] for answer in answers.values()] == [*["answered"] * 4, "needs_input"], answers
    server, kept = operate(stack), {}
    for name, answer in answers.items():
        rows = {card["id"]: card["rows"] for card in answer["artifacts"] if card["kind"] != "file"}
        files = [card["id"] for card in answer["artifacts"] if card["kind"] == "file"]
        kept[name] = {"thread": answer["thread"], "events": server.log(answer["thread"]), "rows": rows, "files": files}
    for log in stack.home.glob("jobs/*/runner.log"):
        log.write_text("")  # It names local paths.
    backup = Path(__file__).with_name(f"{version('benchside')}.zip")
    done = stack.cli("backup", backup)
    assert done.returncode == 0, done.stderr
    backup.with_suffix(".json").write_text(json.dumps(kept) + "\n")
