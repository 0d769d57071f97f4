import pytest

from benchside import EntityColumn, Table
from benchside.testing import Chat
from benchside_agents.kg.agent import agent

MARFAN = {"OMIM:154700", "ORPHA:558"}
CYSTIC_FIBROSIS = {"OMIM:219700", "ORPHA:586"}
SEIZURE, ATAXIA = "HP:0001250", "HP:0001251"


def reached(links, starts):
    found = set().union(*(links[start] for start in starts))
    assert found
    return found


@pytest.mark.parametrize(
    "question",
    [
        "Which genes are linked to marfan syndrom?",
        "What causes Marfan's syndrome?",
        "find the gene mutated in the disease MARFAN SYNDROME",
        "Marfan syndrome genes",
    ],
)
def test_finds_the_genes_of_a_disease_in_any_words(desk, truth, question):
    reply = desk.ask(question)
    assert reply.names == reached(truth.genes, MARFAN)
    assert all(each in reply.reading for each in MARFAN)


def test_states_a_correction_and_shows_a_query_without_the_name_in_it(desk):
    reply = desk.ask("Which genes are linked to marfan syndrom?")
    assert "Read “marfan syndrom” as Marfan syndrome." in reply.reading
    assert [set(ids) for ids in reply.card.query.parameters.values()] == [MARFAN]
    assert "arfan" not in reply.card.query.text
    assert reply.card.source.name == "Human Phenotype Ontology"


@pytest.mark.parametrize(
    "question",
    [
        "What other diseases involve [those genes]?",
        "what else are [they] associated with",
        "show me all other conditions caused by [these genes]",
        "[those genes] cause which other disorders",
    ],
)
def test_other_leaves_out_the_disease_that_the_genes_came_from(desk, truth, question):
    genes = desk.ask("genes linked to cystic fibrosis")
    reply = desk.ask(question, genes.card)
    pairs = {(disease, gene) for gene in genes.names for disease in truth.diseases[gene] - CYSTIC_FIBROSIS}
    assert {(row[1], row[2]) for row in reply.rows} == pairs
    assert f"**{len(reply.ids)} other diseases**" in reply.text
    assert "Left out, as already named: Cystic fibrosis." in reply.text


def ranked_genes(desk, names):
    rows = [[f"ENSG{number:011}", name] for number, name in enumerate(names)]
    entities = [EntityColumn(type="Gene", id_column="id", name_column="symbol", namespace="Ensembl")]
    return desk.store(Table(["id", "symbol"], rows, title="Genes", entities=entities, ranking="by p"), by="pipeline")


def test_matches_another_agents_genes_by_exact_name_and_names_the_rest(desk, truth):
    card = ranked_genes(desk, ["CFTR", "CDK44", None, "Fbn1", "MECP2", "TP53"])
    reply = desk.ask("find the diseases linked to [the top 5 genes]", card, top=5)
    assert reply.card.entities[0].type == "Disease"
    assert reply.ids == reached(truth.diseases, ["CFTR", "MECP2"])
    assert "2 of 5 genes are in the graph. Not found: CDK44, ENSG00000000002 and Fbn1." in reply.text


def test_takes_a_set_of_thousands(desk, truth):
    known = sorted(truth.diseases.keys() - {"-"})[:2000]
    card = ranked_genes(desk, [*known, *(f"NOSUCH{number}" for number in range(1000))])
    reply = desk.ask("how many diseases are linked to [those genes]", card)
    assert reply.ids == reached(truth.diseases, known)
    assert "2,000 of 3,000 genes are in the graph" in reply.text


def test_says_when_it_cannot_tell_what_other_leaves_out(desk):
    reply = desk.ask("what other diseases involve [those genes]", ranked_genes(desk, ["CFTR"]))
    assert "none was left out" in reply.text
    assert reply.ids > CYSTIC_FIBROSIS


def test_a_set_with_nothing_in_the_graph_is_not_an_empty_table(desk):
    reply = desk.ask("diseases linked to [those genes]", ranked_genes(desk, ["CDK44", "NOSUCH1"]))
    assert reply.card is None
    assert "0 of 2 genes are in the graph" in reply.text


@pytest.mark.parametrize(
    "question",
    [
        "Meanwhile, what are the symptoms of cystic fibrosis?",
        "how many signs and symptoms does cystic fibrosys have",
        "how does cystic fibrosis present",
    ],
)
def test_finds_the_symptoms_of_a_disease(desk, truth, question):
    reply = desk.ask(question)
    assert reply.ids == reached(truth.features, CYSTIC_FIBROSIS)
    assert reply.card.total == len(reply.ids)


def test_both_intersects_and_or_unites(desk, truth):
    seizure, ataxia = truth.under(SEIZURE), truth.under(ATAXIA)
    assert desk.ask("which diseases have both seizures and ataxia").ids == seizure & ataxia
    assert desk.ask("which diseases have seizures or ataxia").ids == seizure | ataxia
    assert desk.ask("diseases linked to SCN1A with ataxia").ids == truth.diseases["SCN1A"] & ataxia


def test_denies_counts_and_ranks(desk, truth):
    assert desk.ask("diseases with seizures but not ataxia").ids == truth.under(SEIZURE) - truth.under(ATAXIA)
    sizes = {disease: len(genes) for disease, genes in truth.genes.items() if "-" not in genes}
    assert desk.ask("which diseases have more than 20 genes").ids >= {d for d, size in sizes.items() if size > 20}
    assert desk.ask("which disease has the most genes").ids == {max(truth.genes, key=lambda d: len(truth.genes[d]))}


def test_follows_on_from_the_last_question(graph, embedder, truth):
    with Chat(agent, database_url=graph.database_url, settings=graph.settings, embedder=embedder) as chat:
        chat.say("Which diseases are linked to TSC1?")
        for question, gene in [("what about TSC2?", "TSC2"), ("and for CFTR?", "CFTR")]:
            assert {row[1] for row in chat.say(question).artifacts[0].rows} == truth.diseases[gene]
        unknown = chat.say("And diseases for CDK44?")
        assert unknown.status == "needs_input"
        assert "is not in this graph" in unknown.text


def test_a_pasted_list_of_thousands_says_how_many_were_found(graph, embedder, truth):
    known = sorted(gene for gene in truth.diseases if gene.isalnum() and gene.isupper() and gene != "FBN1")[:2989]
    unknown = [f"QQX{number}ZZ" for number in range(10)]
    with Chat(agent, database_url=graph.database_url, settings=graph.settings, embedder=embedder) as chat:
        pasted = ", ".join([*known, "FBN-1", *unknown])
        reply = chat.say(f"Which diseases are linked to these genes: {pasted}")
    assert "2,990 of 3,000 genes are in the graph" in reply.text
    assert all(name in reply.text for name in unknown)
    assert "Read “FBN-1” as FBN1" in reply.text
    [table] = [card for card in reply.artifacts if card.title.startswith("Diseases")]
    assert {row[1] for row in table.rows} == reached(truth.diseases, [*known, "FBN1"])


def test_the_things_of_one_and_another_may_be_of_either(desk):
    proposals = desk.complete("the diseases of BRCA1 and BRCA2")
    assert {p.arguments["things"]["links"][0]["to"].get("match", "any") for p in proposals if p.doubt} == {"any", "all"}


def test_what_two_genes_have_in_common_need_not_be_in_one_disease(desk, truth):
    one, other = (reached(truth.features, truth.diseases[gene]) for gene in ("FBN1", "CFTR"))
    assert desk.ask("phenotypes shared by FBN1 and CFTR").ids == one & other != set()


def test_the_types_of_a_term_are_below_it(desk, truth):
    found = desk.ask("what seizure types are listed for ORPHA:33069").ids
    assert truth.features["ORPHA:33069"] >= found > truth.features["ORPHA:33069"] & truth.children[SEIZURE]


def test_filters_an_earlier_result(desk, truth):
    reply = desk.ask("which of [those diseases] have ataxia", desk.ask("diseases linked to SCN1A").card)
    assert reply.ids == truth.diseases["SCN1A"] & truth.under(ATAXIA) != set()


def test_follows_two_hops_and_never_returns_to_the_start(desk, truth):
    assert desk.ask("symptoms of diseases linked to CFTR").ids == reached(truth.features, truth.diseases["CFTR"])
    assert desk.ask("which diseases share genes with Marfan syndrome").ids == truth.diseases["FBN1"] - MARFAN


@pytest.mark.parametrize(
    ("question", "links"),
    [
        ("what are the subtypes of ataxia", "children"),
        ("what subtypes does ataxia have", "children"),
        ("what is ataxia a kind of", "parents"),
        ("parents of ataxia", "parents"),
    ],
)
def test_keeps_the_direction_between_things_of_one_type(desk, truth, question, links):
    assert desk.ask(question).ids == getattr(truth, links)[ATAXIA]


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ("what eats greenfly", {"Ladybird"}),
        ("what does the ladybird eat", {"Aphid", "Whitefly"}),
        ("which crops are attacked by pests eaten by hedgehogs", {"Cabbage"}),
        ("which pests damage both tomato and sunset rose", {"Aphid"}),
        ("list all predators", {"Hedgehog", "Ladybird"}),
    ],
)
def test_works_on_another_graph_and_names_it(desk, question, names):
    reply = desk.ask(question)
    assert reply.names == names
    assert "in Garden" in reply.reading


def test_a_true_none_differs_from_an_unknown_name(desk):
    none, unknown = desk.ask("which pests damage lavender"), desk.ask("which pests damage zucchini")
    assert (none.asked, none.card.total) == (False, 0)
    assert unknown.asked
    assert "“zucchini” is not in this graph" in unknown.text


@pytest.mark.parametrize(
    ("question", "suggestion"),
    [
        ("diseases linked to CDK44", "CDK4 "),
        ("diseases linked to p53", "TP53 "),
        ("diseases linked to CFTRR", "CFTR "),
        ("genes linked to Marfan syndrome type 9", "Marfan syndrome "),
        ("genes linked to hemophilia z", "Hemophilia A "),
        ("which diseases have epilepsy", "Seizure "),
        ("which diseases have severe seizures", "Seizure "),
        ("which pests attack cherry tomato", "Tomato "),
    ],
)
def test_a_near_name_is_offered_never_assumed_and_the_choice_works(desk, question, suggestion):
    reply = desk.ask(question)
    assert reply.asked
    assert "is not in this graph" in reply.text
    arguments = next(choice for label, choice in reply.choices.items() if label.startswith(suggestion))
    assert desk.call("find", **arguments).rows


@pytest.mark.parametrize(
    "question",
    [
        "which genes only cause Marfan syndrome",
        "which symptoms are absent in Marfan syndrome",
        "what are the most common symptoms of cystic fibrosis",
        "symptoms of cystic fibrosis in children",
        "which other genes are linked to Marfan syndrome",
        "which drugs treat cystic fibrosis",
        "which pests eat the ladybird",
        "what does the aphid eat",
        "how many patients have fever",
        "how many genes are differentially expressed",
        "In GBSG2, compare survival by hormone therapy",
        "create a table",
        "yes",
    ],
)
def test_claims_no_question_that_it_would_answer_only_in_part(desk, question):
    assert all(proposal.doubt for proposal in desk.complete(question))


def test_defines_a_term_by_name_or_id(desk):
    assert "slender fingers" in desk.ask("what is arachnodactyly?").text
    assert desk.ask(f"define {SEIZURE}").names == {"Seizure"}


def test_every_offered_example_finds_something(desk):
    examples = [example for offer in agent._offers(desk.ctx) for example in offer.examples]
    assert len(examples) >= 6
    assert all(desk.ask(example).rows for example in examples)
