"""What is said after a plan, a run or an attachment, with all the agents that could claim it."""

import re

import pytest
from tests.fixtures.datasets import REQUEST, publish_simulated, sheet, simulated_counts
from tests.runs.engine import Engine

from benchside.testing import Chat
from benchside_agents.atlas.agent import agent as atlas
from benchside_agents.code.agent import agent as code
from benchside_agents.literature.agent import agent as literature
from benchside_agents.pipeline.agent import agent as pipeline
from benchside_agents.results.agent import agent as results
from benchside_agents.writer.agent import agent as writer

PLAN = {"contrast": "genotype,ko,wt", "design": "~ prep day + genotype", "alpha": 0.05, "min_samples": 4}
RIS = "TY  - JOUR\nTI  - Sleep and memory\nPY  - 2020\nER  - \n"


@pytest.fixture(scope="module")
def lab(postgres, embedder):
    engine, agents = Engine(), (pipeline, atlas, literature, code, writer, results)
    with Chat(*agents, database_url=postgres.new_database(), embedder=embedder, launcher=engine) as chat:
        engine.chat = chat
        publish_simulated(chat.platform)
        yield engine


@pytest.fixture
def chat(lab):
    lab.chat.thread = None
    return lab.chat


@pytest.fixture
def experiment(tmp_path):
    layout = sheet()
    rows = zip(layout.samples, layout.columns[0].values, layout.columns[1].values, strict=True)
    (tmp_path / "samples.csv").write_text("\n".join(["sample,genotype,day", *map(",".join, rows)]))
    (tmp_path / "counts.tsv").write_text(simulated_counts())
    return [tmp_path / "counts.tsv", tmp_path / "samples.csv"]


def pending(reply):
    cards = [card for card in reply.cards("approval") if card.state == "pending"]
    assert len(cards) == 1, reply.text
    return cards[0]


def settings(reply):
    given = pending(reply).parameters
    return {name: given[name] for name in (*PLAN, "without_samples") if given[name]}


def finish(lab):
    lab.chat.say(REQUEST)
    name = re.search(r"\br\d+", lab.chat.say("yes").text)[0]
    assert lab.chat.wait(lab.finish(name).job).rows


@pytest.mark.parametrize(
    ("text", "change"),
    [
        ("use FDR 0.01", {"alpha": 0.01}),
        ("change the FDR to 1%", {"alpha": 0.01}),
        ("0.1 instead of 0.05", {"alpha": 0.1}),
        ("also adjust for weight", {"design": "~ prep day + weight + genotype"}),
        ("add weight to the design", {"design": "~ prep day + weight + genotype"}),
        ("adjust for weight instead", {"design": "~ weight + genotype"}),
        ("weight instead of batch", {"design": "~ weight + genotype"}),
        ("don't adjust for batch", {"design": "~ genotype"}),
        ("drop batch from the design", {"design": "~ genotype"}),
        ("swap the groups", {"contrast": "genotype,wt,ko"}),
        ("with knockout as the reference", {"contrast": "genotype,wt,ko"}),
        ("Run it without s4", {"without_samples": "s4", "min_samples": 3}),
        ("rerun it without s4", {"without_samples": "s4", "min_samples": 3}),
        ("drop s1 and s2", {"without_samples": "s1,s2", "min_samples": 3}),
    ],
)
def test_a_follow_up_changes_one_thing_of_the_waiting_plan(chat, text, change):
    assert settings(chat.say(REQUEST)) == PLAN
    assert settings(chat.say(text)) == PLAN | change


def test_a_follow_up_that_cannot_be_carried_out_leaves_the_plan_waiting(chat):
    chat.say(REQUEST)
    for text in ("use a fold change of 2", "without s9", "drop weight", "don't swap the groups", "without FDR 0.01"):
        reply = chat.say(text)
        assert (reply.status, reply.cards("approval")) == ("needs_input", []), text
        assert not [option for card in reply.cards("question") for option in card.options], text


def test_a_second_comparison_does_not_replace_the_first_unasked(chat):
    chat.say(REQUEST)
    assert "take the place of the other" in chat.say("also fat vs chow").text


def test_a_run_that_does_not_exist_is_the_tools_error(chat):
    reply = chat.say("rerun r999 with FDR 0.01")
    assert reply.status == "failed" and "r999" in reply.text


def test_changes_add_up_and_the_workflow_gets_only_the_samples_that_are_left(chat, lab):
    for text in (REQUEST, "without s1", "use FDR 0.01", "also without s2", "add s1 back"):
        card = pending(chat.say(text))
    assert (card.details["Left out"], card.parameters["alpha"]) == ("s2", 0.01)
    assert "(without s2)" in card.summary
    chat.say("yes")
    order = [*lab.payloads.values()][-1]
    with chat.platform.files.open(order["inputs"]["counts"]["key"]) as counts:
        assert counts.readline().decode().split()[1:] == ["s1", "s3", "s4", "s5", "s6", "s7", "s8"]
    chat.say("cancel the run")


def test_a_finished_run_is_planned_again_with_the_change(chat, lab):
    finish(lab)
    assert settings(chat.say("swap the groups")) == PLAN | {"contrast": "genotype,wt,ko"}
    assert settings(chat.say("rerun it without s4")) == PLAN | {"without_samples": "s4", "min_samples": 3}


def test_a_genes_row_and_the_figure_of_a_finished_run_are_shown(chat, lab):
    finish(lab)
    reply = chat.say("What is the fold change of G2?")
    assert [(row["symbol"], row["log2FoldChange"]) for row in reply.rows] == [("G2", -1)]
    assert "log2FoldChange -1; significant" in reply.text.replace("\\", "") and "; down" in reply.text
    assert [row["symbol"] for row in chat.say("and G1?").rows] == ["G1"]
    assert "not significant" in chat.say("Is G4 significant?").text
    assert "no row for G9" in chat.say("lfc and padj for G1, G9").text
    assert [row["symbol"] for row in chat.say("Show G3 in a1").rows] == ["G3"]
    for text in ("What is the fold change of G2 in mice?", "fold change of G2 in A549", "Which of those have G1?"):
        assert chat.say(text).status == "needs_input", text
    [figure] = chat.say("Show a volcano plot").artifacts
    assert (figure.media_type, figure.size) == ("image/png", 4)
    assert chat.say("Show a volcano plot of the males").artifacts == []


def symbols(reply):
    assert reply.status == "answered", reply.text
    return " ".join(row["symbol"] for row in reply.rows)


def offered(reply):
    assert (reply.status, reply.artifacts) == ("needs_input", []), reply.text
    return [option.label for card in reply.cards("question") for option in card.options if not option.form]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("top 2 by padj", "G1 G2"),
        ("the top 2 genes by absolute log2FC", "G1 G2"),
        ("Which gene has the lowest fold change?", "G2"),
        ("top 1 downregulated genes by fold change", "G2"),
        ("how many with padj < 0.05 and log2FoldChange > 1", "G1"),
        ("genes with padj<0.03", "G1 G2"),
        ("which of those have FDR at most 0.03?", "G1 G2 G3"),
        ("how many have |log2FC| >= 1?", "G1 G2"),
        ("how many are down at least 2-fold at FDR 5%", "G2"),
        ("how many are down more than 2-fold at FDR 5%", ""),
        ("How many genes are significant?", "G1 G2 G3"),
        ("how many significant genes at FDR 0.95?", "G1 G2 G3 G4"),
        ("rows of a1 with lfc between 0 and 1", "G3 G4"),
        ("any NAs in padj?", "G5"),
    ],
)
def test_a_runs_table_is_filtered_and_ranked_by_its_columns(chat, lab, text, rows):
    finish(lab)
    assert symbols(chat.say(text)) == rows


def test_words_that_a_filter_would_not_carry_out_get_no_rows(chat, lab):
    finish(lab)
    for text in (
        "how many with padj < 0.05 or lfc > 1",
        "how many do not have padj < 0.05",
        "how many with padj < 0.05 in mice",
        "how many pathways have padj < 0.05",
        "which of the top 2 by padj are down?",
        "sort the top 2 by log2FC",
        "how many are down with lfc > 1",
        "padj < 0.05 and lfc",
    ):
        assert offered(chat.say(text)) == [], text
    assert len(offered(chat.say("top 2 by fold change"))) == 2
    assert "log2 scale" in chat.say("how many have a fold change above 2?").text
    chat.say("how many with padj < 0.05 or so")
    assert symbols(chat.choose(1, column_1="padj", test_1="is below", value_1=0.01)) == "G1"


def test_after_a_selection_the_table_is_asked_for_unless_the_words_say_it(chat, lab):
    finish(lab)
    assert symbols(chat.say("genes with padj < 0.05")) == "G1 G2 G3"
    assert symbols(chat.say("genes with padj < 0.95")) == "G1 G2 G3 G4"
    assert symbols(chat.say("what about padj < 0.025?")) == "G1 G2"
    for text in ("how many are down at least 2-fold?", "genes with lfc > 0", "top 1 by padj"):
        assert len(offered(chat.say(text))) == 2, text
    assert symbols(chat.say("rows of a1 with padj < 0.025")) == "G1 G2"
    assert symbols(chat.say("only lfc > 0")) == "G1"


def test_an_attached_table_of_results_is_counted_and_starts_no_run(chat, tmp_path):
    (file := tmp_path / "de.csv").write_text("gene_id,logFC,FDR\nA,2,1e-5\nB,-3,0.2\nC,1,NA\n")
    [option] = (
        chat.say("A collaborator sent this DESeq2 output. How many genes?", files=[file]).cards("question")[0].options
    )
    assert option.label == "Rows of a1 (de.csv)"
    reply = chat.say("how many with padj < 0.05")
    assert reply.rows == [{"gene_id": "A", "logFC": 2, "FDR": 1e-5}] and "lack of a value of FDR: 1 row" in reply.text
    assert len(chat.say("genes with padj < 0.5").rows) == 2
    assert len(offered(chat.say("genes with lfc > 0"))) == 2


def test_a_change_with_a_reason_is_offered_and_the_plan_can_be_asked_about(chat):
    chat.say(REQUEST)
    assert "Reference level: wt" in chat.say("which level is the reference?").text.splitlines()[4]
    for text in ("FDR 0.01, without s9", "don't, drop s1"):
        assert offered(chat.say(text)) == [], text
    assert len(offered(chat.say("FDR 0.01, the reviewer asked for it"))) == 1
    assert settings(chat.choose(1)) == PLAN | {"alpha": 0.01}


def test_this_is_written_up(chat, lab):
    finish(lab)
    assert [card.file_name for card in chat.say("write this up").artifacts] == ["report.docx"]


@pytest.mark.parametrize("text", ["Run DESeq2 on my data, treated vs control", "Which genes go up with the drug?"])
def test_counts_and_a_sheet_get_the_pipelines_form_and_no_import(chat, experiment, text):
    [option] = chat.say(text, files=experiment).cards("question")[0].options
    assert option.label == "Differential expression on counts.tsv and samples.csv"
    assert "genotype: ko vs wt" in option.form["properties"]["contrast"]["enum"]
    planned = chat.choose(1, contrast="genotype: ko vs wt", design=["day"], alpha=0.1)
    assert settings(planned) == PLAN | {"design": "~ day + genotype", "alpha": 0.1}


def test_files_attached_earlier_come_before_a_data_set_that_fits_the_words_better(chat, experiment):
    chat.say("Run QC on these", files=experiment)
    [option] = chat.say("Run DESeq2, knockout vs wild type").cards("question")[0].options
    assert option.label == "Differential expression on counts.tsv and samples.csv"


def test_my_data_are_not_a_data_set_that_everyone_has(chat):
    assert chat.say("Run DESeq2 on my data, knockout vs wild type").cards("approval") == []


def test_a_file_is_given_to_the_input_that_the_plan_asked_for(chat, experiment):
    assert "sample sheet" in chat.say("Run differential expression", files=experiment[:1]).text
    reply = chat.say("here is the sample sheet", files=experiment[1:])
    assert "Which groups" in reply.text
    given = pending(chat.say("ko vs wt")).parameters
    assert (given["counts"][:10], given["samples"][:11], given["contrast"]) == (
        "counts.tsv",
        "samples.csv",
        PLAN["contrast"],
    )


@pytest.mark.parametrize("text", ["", "import it", "Import these papers"])
def test_a_file_of_papers_is_imported_as_papers_now_or_later(chat, tmp_path, text):
    (file := tmp_path / "library.ris").write_text(RIS)
    assert pending(chat.say(text, files=[file])).agent == "literature"
    chat.say("no")
    assert pending(chat.say(text or "import the file")).details == {"Files": "library.ris (RIS)"}
