import pytest

from benchside.data.entities import index
from benchside.platform.store.database import Database
from benchside_agents.supervisor.model.claims import Evidence

DIGEST = """Found **1,204 genes** in the liver.
a1: table "Hits" (1204 rows; from Screens)
Columns: gene, log2FoldChange, padj, disease
["CDK4", 2.468, 0.00312, "Marfan syndrome"]
["IL-6", -1.5, 3.2e-12, "gout"]
a2: table "Total" (1 row; from Atlas)
Columns: n
[4100]"""


@pytest.fixture(scope="module")
def evidence(postgres):
    db = Database(postgres.new_database())
    with db.transaction() as tx:
        names = [("1", "Disease", "Cystic fibrosis"), ("2", "Disease", "Marfan syndrome"), ("3", "Gene", "LARGE")]
        index.build(tx, "00000000-0000-0000-0000-000000000001", names, [])
    found = Evidence(db)
    found.add(DIGEST)
    found.allow_names("Are there 500 genes, like TP53?")
    yield found
    db.close()


@pytest.mark.parametrize(
    "sentence",
    [
        "There are 1,204 genes.",
        "CDK4 has a log2FoldChange of 2.47 (padj 0.003).",
        "IL-6 changes by −1.5, with padj 3.2e-12.",
        "1. CDK4 is linked to marfan syndrome in a1, a large table.",
        "You asked about TP53.",
        "IL-6 has a padj of 3.2 × 10⁻¹².",
        "| _CDK4_ | _2.47_ |",
        "Gout is an IL-6-linked disease.",
        "It is a CDK4-mutant disease.",
        "The two tables differ: CDK4 has 2.47, and the total is 4,100.",
    ],
)
def test_what_the_results_show_passes(evidence, sentence):
    assert evidence.unsupported(sentence) == []


@pytest.mark.parametrize(
    ("sentence", "fault"),
    [
        ("There are 1,205 genes.", "1,205"),
        ("There are 500 genes.", "500"),
        ("There are seven genes.", "seven"),
        ("There are about forty genes.", "forty"),
        ("The ratio is 7:3.", "7:3"),
        ("CDK4 changes by 1e999.", "1e999"),
        ("IL-6 has a padj of 3.2 × 10^-9.", "3.2e-9"),
        ("CDK4 is up threefold.", "threefold"),
        ("CDK44 is a hit.", "CDK44"),
        ("IL-6 changes by 1.5.", "1.5"),
        ("IL-6 changes by 2.47.", "2.47"),
        ("CDK4 is up 9-fold.", "9-fold"),
        ("CDK4 has a padj of 0.", "0"),
        ("CDK4 is linked to Alzheimer disease.", "Alzheimer"),
        ("CDK4 is linked to cystic fibrosis.", "cystic fibrosis"),
        ("See https://example.org/proof for more.", "https://example.org/proof"),
    ],
)
def test_what_they_do_not_show_is_caught(evidence, sentence, fault):
    assert fault in evidence.unsupported(sentence)


@pytest.mark.parametrize(
    ("cited", "held"),
    [
        ("10.5555/gut.one", True),
        ("DOI 10.5555/GUT.ONE", True),
        ("[10.5555/gut.one](https://doi.org/10.5555/gut.one)", True),
        ("(doi:10.5555/s01(97)11-0)", True),
        ("https://doi.org/10.5555/s01%2897%2911-0", True),
        ("10.5555/gut.invented", False),
        ("10.5555/gut", False),
        ("10.5555/gut.one.more", False),
        ("[10.5555/gut.one](https://doi.org/10.5555/gut)", False),
        ("https://example.org/10.5555/gut.one", False),
    ],
)
def test_an_identifier_passes_only_if_a_result_holds_the_whole_of_it(evidence, cited, held):
    papers = Evidence(evidence.db)
    papers.add('Columns: title, doi\n["Gut flora", "10.5555/gut.one"]\n["Bile", "10.5555/s01(97)11-0"]')
    assert (papers.unsupported(f"This is shown in {cited}.") == []) is held


def test_a_doi_says_which_row_a_number_is_from(evidence):
    papers = Evidence(evidence.db)
    papers.add('["Gut flora: a review", "10.5555/gut", 156]\n["Bile", "10.5555/bile", 174]\n["Fat", "10.5555/fat", 9]')
    assert papers.unsupported("Bile has 174 citations, and the review (10.5555/gut) 156.") == []
    assert papers.unsupported("The review (10.5555/gut) has 9 citations.") == ["9"]
