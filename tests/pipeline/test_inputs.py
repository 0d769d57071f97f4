"""Users' files, Atlas tables and cohorts, from the message to the files that a workflow would read."""

import csv
import gzip
import io

import openpyxl
import pytest
from tests.fixtures.datasets import GENES, publish_simulated

from benchside import Context
from benchside.data.tables import cohorts
from benchside.data.tables.declared import load
from benchside.data.tables.layout import AtlasLayout, Column, TableLayout
from benchside.platform.store.sources import DataSource
from benchside.testing import Chat
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.agent import agent
from benchside_agents.pipeline.plans import plan

NAMES = ["1-a", "2-a", "3-b", "4-b", "5-c", "6-c"]
COUNTS = [["gene_id", *NAMES], *([gene, *(str(7 * n + s + 1) for s in range(6))] for n, gene in enumerate(GENES[:8]))]
SHEET = [["sample", "group", "donor"], *([name, ["wt", "ko"][n % 2], name[-1]] for n, name in enumerate(NAMES))]
REQUEST = "Run differential expression on these files, ko vs wt"


def text(rows, delimiter="\t"):
    return "".join(delimiter.join(row) + "\n" for row in rows).encode()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        page = book.create_sheet(name)
        for row in rows:
            page.append([int(cell) if cell.isdecimal() else cell for cell in row])
    book.save(content)
    return content.getvalue()


def changed(rows, row, column, value):
    copy = [list(each) for each in rows]
    copy[row][column] = value
    return copy


@pytest.fixture(scope="module")
def shared(postgres, embedder):
    with Chat(agent, database_url=postgres.new_database(), embedder=embedder) as chat:
        publish_simulated(chat.platform)
        yield chat


@pytest.fixture
def chat(shared):
    shared.thread = None
    return shared


@pytest.fixture
def attach(chat, tmp_path):
    def say(message, *contents):
        paths = [tmp_path / f"file{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        return chat.say(message, files=paths)

    return say


def staged(chat, reply, pipeline="differential-expression"):
    """The plan, and the rows of each file that its workflow gets. They are looked up from another thread."""
    assert reply.cards("approval"), reply.text
    made = plan.make(
        Context(chat.platform, chat.user), catalogue.read().find(pipeline), reply.cards("approval")[-1].parameters
    )
    files = {}
    for name, stored in made.order().model_dump()["inputs"].items():
        with chat.platform.files.open(stored["key"]) as content:
            files[name] = list(csv.reader(content.read().decode().splitlines(), delimiter="\t"))
    return made, files


FORMS = {
    "gzip": gzip.compress(text(COUNTS)),
    "semicolons and a title": b"\xef\xbb\xbfRun 7;;\r\n\r\n" + text(COUNTS, ";").replace(b"\n", b"\r\n"),
    "UTF-16": text(COUNTS).decode().encode("utf-16"),
    "Excel": workbook(counts=COUNTS),
    "another order": text([[row[0], *row[:0:-1]] for row in COUNTS], ","),
    "R": text([[f'"X{name.replace("-", ".")}"' for name in NAMES], *COUNTS[1:]], " "),
    "pandas": text([["", *NAMES], *([row[0], *(f"{cell}.0" for cell in row[1:])] for row in COUNTS[1:])], ","),
    "HTSeq": text([*COUNTS, ["__no_feature", *"999999"]]),
    "featureCounts": b'# Program:featureCounts v2.0.6; Command:"featureCounts" "-a"\n'
    + text(
        [
            ["Geneid", "Chr", "Start", "End", "Strand", "Length", *(f"bam/{name}.sorted.bam" for name in NAMES)],
            *([row[0], "1;1", "10;90", "50;120", "+;+", "72", *row[1:]] for row in COUNTS[1:]),
        ]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_counts_in_any_usual_form_reach_the_workflow_alike(chat, attach, form):
    made, files = staged(chat, attach(REQUEST, text(SHEET, ","), FORMS[form]))
    assert (files["counts"], files["samples"]) == (COUNTS, SHEET)
    assert (made.namespace, files["gene_names"][1]) == ("Ensembl", [GENES[0], "SIM1"])


def test_one_workbook_may_hold_both(chat, attach):
    _, files = staged(chat, attach("run DE on this file, ko vs wt", workbook(design=SHEET, reads=COUNTS)))
    assert (files["counts"], files["samples"]) == (COUNTS, SHEET)


def test_a_symbol_column_names_the_genes_and_is_no_sample(chat, attach):
    named = [[row[0], f"G{number}" if number else "Gene name", *row[1:]] for number, row in enumerate(COUNTS)]
    _, files = staged(chat, attach(REQUEST, text(named), text(SHEET)))
    assert (files["counts"], files["gene_names"][1]) == (COUNTS, [GENES[0], "G1"])


def test_files_of_an_earlier_message_are_used_and_what_is_missing_is_asked_for(chat, attach):
    assert "Attach a sample sheet" in attach("run differential expression on this", text(COUNTS)).text
    [question] = attach("run differential expression on my files", text(SHEET)).cards("question")
    labels = [option.label for option in question.options]
    made, _ = staged(chat, chat.choose(labels.index("group: ko vs wt") + 1))
    assert made.parameters["contrast"] == {"column": "group", "test": "ko", "reference": "wt"}


@pytest.mark.parametrize(
    ("counts", "sheet", "cause"),
    [
        (changed(COUNTS, 2, 3, "1.5"), SHEET, f"not hold raw counts: it has 1.5 for {GENES[1]} in 3-b"),
        (changed(COUNTS, 2, 3, "-4"), SHEET, "not hold raw counts"),
        (changed(COUNTS, 2, 3, ""), SHEET, f"has nothing for {GENES[1]} in 3-b"),
        (changed(COUNTS, 2, 3, "1,000"), SHEET, "no thousands separator"),
        (changed(COUNTS, 2, 0, GENES[0]), SHEET, f"more than once: {GENES[0]}"),
        (changed(COUNTS, 0, 2, "1-a"), SHEET, "twice: 1-a"),
        (
            changed(COUNTS, 0, 2, "x"),
            SHEET,
            "not in the counts: 2-a. In the counts (file0) but not in the sample sheet: x",
        ),
        (COUNTS, SHEET[:-1], "not in the sample sheet: 6-c"),
        (COUNTS, changed(changed(SHEET, 2, 1, "wt"), 4, 1, "wt"), "group ko of group has only one sample"),
        (COUNTS, changed(SHEET, 1, 2, "NA"), "donor has no value for 1 of the 6 samples: 1-a"),
        (COUNTS, [[*row[:2], row[1] + "x" if n else "donor"] for n, row in enumerate(SHEET)], "confounded"),
        ([list(row) for row in zip(*COUNTS, strict=True)], SHEET, "transpose"),
    ],
)
def test_a_fault_is_named_before_anything_runs(attach, counts, sheet, cause):
    reply = attach(f"{REQUEST}, adjusting for donor", text(counts), text(sheet))
    assert not reply.cards("approval")
    assert cause in reply.text


@pytest.mark.parametrize(
    ("content", "cause"), [(FORMS["gzip"][:-20], "incomplete gzip"), (b"\x89PNG\0\0", "not UTF-8")]
)
def test_an_unreadable_file_is_named(attach, content, cause):
    assert cause in attach(REQUEST, content, text(SHEET)).text


def test_the_plan_says_whether_numbers_are_groups_and_a_design_can_overrule_it(chat, attach):
    extra = zip(["batch", *"112233"], ["age", "31", "47", "52", "40", "66", "29"], strict=True)
    sheet = [[*row, *more] for row, more in zip(SHEET, extra, strict=True)]
    [card] = attach(f"{REQUEST}, adjusting for batch and age", text(COUNTS), text(sheet)).cards("approval")
    assert "batch as 3 groups and age as a quantity" in card.summary
    made, _ = staged(chat, chat.decide("change", design="~ numeric(batch)"))
    assert made.parameters["design"][0] == {"column": "batch", "numeric": True}


def test_an_atlas_table_is_a_sample_sheet_and_a_cohort_narrows_it(chat, attach):
    columns = [Column(name=name, type="text") for name in ("sample_id", "patient_id", "arm")]
    layout = AtlasLayout(tables=[TableLayout(name="biopsies", row="sample", key="sample_id", columns=columns)])
    rows = [[name, f"P{name[-1]}", group] for name, group, _ in SHEET[1:]] + [["7-d", "Pd", "wt"]]
    source = DataSource(kind="atlas", name="trial", version="1", title="A trial")
    source = load(chat.platform.db, source, layout, {"biopsies": rows})
    made, files = staged(chat, attach("run DE on this file with trial as the samples, ko vs wt", text(COUNTS)))
    assert files["counts"] == COUNTS
    assert "1 of its 7 rows have no counts" in made.preview().details["Samples"]

    about = {"atlas": "trial", "atlas_owner": source.owner, "source": source.id, "version": "1", "table": "patients"}
    cohort = cohorts.Cohort(name="older", key="patient_id", row="patient", size=3, steps=[], **about)
    cohorts.save(chat.platform.db, chat.user, cohort, ["Pa", "Pc", "Pd"], "once")
    made, files = staged(chat, chat.say("run DE on file0 and trial, ko vs wt, only in the cohort older"))
    assert files["counts"] == [row[:3] + row[5:] for row in COUNTS]
    assert "2 of its 3 members have data here" in made.preview().details["Cohort"]


def test_a_gene_list_and_gene_sets_come_from_files(chat, tmp_path):
    (tmp_path / "hits.txt").write_text(f"{GENES[0]}.7\n{GENES[1]}.2\n{GENES[0]}.7\n")
    (tmp_path / "mine.gmt").write_text("first\tna\tSIM1\tSIM2\t\nsecond\t\tSIM3\n")
    reply = chat.say("run enrichment on these", files=[tmp_path / "mine.gmt", tmp_path / "hits.txt"])
    _, files = staged(chat, reply, "enrichment")
    assert files["genes"] == [["gene_id", "symbol"], [f"{GENES[0]}.7", "SIM1"], [f"{GENES[1]}.2", "SIM2"]]
    assert files["gene_sets"] == [["first", "na", "SIM1", "SIM2"], ["second", "", "SIM3"]]


def test_another_users_file_is_not_found_by_its_pinned_name(chat, attach):
    [card] = attach(REQUEST, text(COUNTS), text(SHEET)).cards("approval")
    with pytest.raises(Exception, match="there is no data set, attached file"):
        plan.make(Context(chat.platform, "eve"), catalogue.read().find("differential-expression"), card.parameters)
