import pytest
from rich.progress import Progress
from tests.fixtures.changed_meanings import variants

from benchside import Preview, Ref
from benchside.reader import examples
from benchside.reader.choose import choose
from benchside.reader.clause import Clause, Reference
from benchside.reader.grammar import Span
from benchside_agents.pipeline.agent import agent
from benchside_agents.pipeline.inputs import origins
from benchside_agents.pipeline.tools.describing import offers
from benchside_infra.demo import airway

TREATED, PAIRED = "dex,trt,untrt", "~ cell + dex"


@pytest.fixture(scope="module", autouse=True)
def with_airway(ctx, cache):
    airway.install(ctx._platform, cache, Progress(disable=True))


def propose(ctx, clause):
    return examples.propose_beside(list(agent._proposer(ctx, clause)), agent._taught.values(), clause)


def read(ctx, text, reference=None):
    clause = Clause(text, reference)

    def embed(asked, paraphrases):
        return dict(zip([*asked, *paraphrases], ctx._platform.embedder.embed([*asked, *paraphrases]), strict=True))

    return choose(clause, {"pipeline": list(propose(ctx, clause))}, embed, strict=False)


@pytest.mark.parametrize(
    ("text", "contrast", "design"),
    [
        ("Run differential expression on airway, treated vs untreated, adjusting for cell line", TREATED, PAIRED),
        ("run differential expression on airway, untreated vs treated", "dex,untrt,trt", None),
        ("Please do a DESeq2 analysis of the airway data: dex vs. control, controlling for donor", TREATED, PAIRED),
        ("Which genes are differentially expressed between untreated and treated cells in airway?", TREATED, None),
        ("compare treated samples with untreated samples in airway, paired by cell line", TREATED, PAIRED),
        ("DE on airway, dex trt versus untrt, with cell as a covariate", TREATED, PAIRED),
        ("run differential-expression on airway with design ~ cell + dex, contrast dex,trt,untrt", TREATED, PAIRED),
        ("find DEGs in airway by treatment, accounting for cell line", "dex", PAIRED),
        ("run DE on airway with treated as the reference", "dex,untrt,trt", None),
        ("run DE on airway, treated vs untreated, without adjusting for cell line", TREATED, None),
        (
            "run DE on airway comparing cell line N61311 to N052611 and adjust for dex",
            "cell,N61311,N052611",
            "~ dex + cell",
        ),
        ("Run differential expression, treated compared to untreated", TREATED, None),
        ("Run differential expression on airway", None, None),
        ("run DE on the airway samples, treatment vs control, taking cell line into account", TREATED, PAIRED),
        ("What genes change with dexamethasone in airway?", "dex", None),
        (
            "run DE on livers, knockouts vs wild type, adjusted for batch and weight",
            "genotype,ko,wt",
            "~ prep day + weight + genotype",
        ),
        ("differential expression in livers, fat against chow", "diet,fat,chow", None),
    ],
)
def test_a_run_is_read_in_many_wordings(ctx, text, contrast, design):
    verdict = read(ctx, text)
    assert verdict.sure, [candidate.unread for candidate in verdict.candidates]
    proposal = verdict.sure.proposal
    assert (proposal.tool, proposal.yields) == ("run_differential_expression", ["Gene"])
    assert (proposal.arguments.get("contrast"), proposal.arguments.get("design")) == (contrast, design)


@pytest.mark.parametrize("cutoff", ["FDR below 0.01", "padj < 0.01", "at 1% FDR", "with an FDR of 1%", "alpha = 0.01"])
def test_a_cutoff_is_read(ctx, cutoff):
    assert read(ctx, f"run DE on airway, treated vs untreated, {cutoff}").sure.proposal.arguments["alpha"] == 0.01


@pytest.mark.parametrize(
    ("rest", "unread"),
    [
        ("treated vs untreated, adjusting for smoking", "smoking"),
        ("treated vs untreated, adjusting for cell line and age", "age"),
        ("treated vs untreated, in cell line N61311", "N61311"),
        ("treated vs untreated, for each cell line", "each"),
        ("treated vs untreated, by cell line", "line"),
        ("treated vs untreated, excluding SRR1", "excluding"),
        ("treated vs untreated, excluding sample 3", "3"),
        ("treated vs untreated, on the test samples", "test"),
        ("treated vs untreated, FDR above 0.1", "above"),
        ("treated vs untreated, fold change over 2", "2"),
        ("treated vs untreated, using edgeR", "edgeR"),
        ("treated vs mock", "mock"),
        ("treated samples by cell line", "treated"),
    ],
)
def test_what_is_not_carried_out_stays_unread(ctx, rest, unread):
    verdict = read(ctx, f"Run differential expression on airway, {rest}")
    assert verdict.sure is None
    assert unread in verdict.candidates[0].unread


@pytest.mark.parametrize(
    "text",
    [
        "Run differential expression on kidneys, treated vs untreated",
        "Don't run differential expression on airway",
        "run differential expression between north and south in livers",
    ],
)
def test_nothing_is_assumed(ctx, text):
    assert read(ctx, text).sure is None


@pytest.mark.parametrize(
    ("text", "tool", "arguments"),
    [
        ("run QC on airway", "count_qc", {"counts": "airway"}),
        ("check the quality of the airway counts", "count_qc", {"counts": "airway"}),
        ("make a PCA plot of airway coloured by cell line", "count_qc", {"counts": "airway", "colour_by": "cell"}),
        ("PCA of airway with the 1000 most variable genes", "count_qc", {"counts": "airway", "top_genes": 1000}),
        ("run enrichment", "enrichment", {}),
        ("run enrichment on TP53, MDM2, ATM and CHEK2", "enrichment", {"genes": "TP53, MDM2, ATM, CHEK2"}),
        ("enrichment for these genes: TP53 MDM2 ATM", "enrichment", {"genes": "TP53, MDM2, ATM"}),
        ("run GSEA with gene FDR 0.1 and FDR 0.2", "enrichment", {"method": "ranked", "gene_alpha": 0.1, "alpha": 0.2}),
        (
            "run DE on airway min_count 5 min_samples 3",
            "differential_expression",
            {"counts": "airway", "min_count": 5, "min_samples": 3},
        ),
    ],
)
def test_every_pipeline_is_read_from_its_manifest(ctx, text, tool, arguments):
    verdict = read(ctx, text)
    assert verdict.sure, [(candidate.proposal.says, candidate.unread) for candidate in verdict.candidates]
    assert (verdict.sure.proposal.tool, verdict.sure.proposal.arguments) == (f"run_{tool}", arguments)


@pytest.mark.parametrize(
    ("rest", "out"),
    [
        ("treated vs untreated, excluding SRR1039508", "SRR1039508"),
        ("without srr1039508 and SRR1039509, treated vs untreated", "SRR1039508,SRR1039509"),
        ("treated vs untreated, leaving out cell line N080611", "SRR1039516,SRR1039517"),
    ],
)
def test_samples_are_left_out_by_name_or_by_group(ctx, rest, out):
    arguments = read(ctx, f"Run DE on airway, {rest}").sure.proposal.arguments
    assert arguments == {"counts": "airway", "contrast": TREATED, "without_samples": out}


@pytest.mark.parametrize(
    "text",
    [
        "Run differential expression on airway, treated vs untreated, adjusting for cell line, FDR below 0.01",
        "Run DE on livers, knockout vs wild type, without s1, with FDR 0.01 and 0.1",
        "make a PCA plot of airway coloured by cell line",
        "run enrichment on TP53, MDM2, ATM and CHEK2",
        "what does alpha mean in differential expression?",
        "What pipelines can I run?",
        "Show the samples in airway",
    ],
)
def test_a_word_that_changes_the_meaning_never_leaves_the_call_as_it_was(ctx, text):
    def call(said):
        sure = read(ctx, said).sure
        return sure and (sure.proposal.tool, sure.proposal.arguments)

    assert (plain := call(text))
    assert [other for other in variants(text, at_each_place=3) if call(other) == plain] == []


def test_a_reference_is_never_taken_for_the_whole_data_set(ctx):
    those = Reference(Span(3, 5), Ref(artifact="a1"), "Gene", "the genes in a1")
    assert read(ctx, "run DE on those genes in airway, treated vs untreated", those).sure is None


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("What pipelines can I run?", "list_pipelines"),
        ("which data sets are available", "list_datasets"),
        ("describe the differential expression pipeline", "describe_pipeline"),
        ("what parameters does DESeq2 take?", "describe_pipeline"),
        ("is there anything for pathway analysis?", "list_pipelines"),
        ("do you have a variant calling pipeline?", "list_pipelines"),
        ("what does alpha mean in differential expression?", "describe_pipeline"),
        ("what is the default min_count?", "describe_pipeline"),
        ("what is GSEA?", "describe_pipeline"),
        ("how does count QC work?", "describe_pipeline"),
        ("tell me about the airway dataset", "describe_dataset"),
    ],
)
def test_questions_start_no_run(ctx, text, tool):
    assert read(ctx, text).sure.proposal.tool == tool


@pytest.mark.parametrize(
    "text",
    [
        "Which genes are linked to asthma?",
        "compare survival by treatment",
        "count patients by menopausal status",
        "which genes are linked to airway obstruction",
        "is there anything for asthma?",
        "diseases with de novo mutations",
        "?",
    ],
)
def test_other_agents_questions_get_no_proposal(ctx, text):
    assert list(propose(ctx, Clause(text))) == []


def test_every_offered_example_works_as_it_is(ctx):
    offered = [example for offer in offers(ctx) for example in offer.examples]
    assert "Run differential expression on airway, treated vs untreated, adjusting for cell line" in offered
    for example in offered:
        proposal = read(ctx, example).sure.proposal
        tool = agent.tools[proposal.tool]
        outcome = (tool.previewer or tool)(ctx, **tool.check(proposal.arguments))
        assert isinstance(outcome, Preview) or outcome.artifacts


def test_airway_is_installed_once_with_its_credit(ctx, tmp_path):
    before = origins.data_set(ctx, "airway")
    airway.install(ctx._platform, tmp_path, Progress(disable=True))
    assert origins.data_set(ctx, "airway").source.id == before.source.id
    assert "Himes" in before.source.credit
    with ctx._platform.files.open(before.layout.files["gene_names"].key) as names:
        assert b"ENSG00000152583\tSPARCL1\n" in names.read()
