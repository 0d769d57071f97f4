"""The grammar, on schemas that have no vocabulary."""

import random

import pytest

from benchside.reader.choose import choose
from benchside.reader.clause import Clause
from benchside.reader.proposal import Proposal
from benchside_agents.kg.agent import agent


def brief(things):
    """A tree on one line."""

    def filters(part):
        return "".join(f"{{{f['property']}{f['operator']}{','.join(map(str, f.get('values', [])))}}}" for f in part)

    text = things["label"].removeprefix("biolink:")
    if "names" in things:
        text += f"[{('&' if things.get('match') else ',').join(things['names'])}]"
    text += "".join(mark for key, mark in {"ref": "@", "counted": "#", "narrower": "+"}.items() if key in things)
    text += "".join(f"-{name}" for name in things.get("except_names", [])) + filters(things.get("where", []))
    for link in things.get("links", []):
        verb = "/".join(link["relations"]).replace("biolink:", "").lower()
        if link["to"]["label"] == things["label"]:
            verb += {"out": ">", "in": "<", "either": ""}[link["direction"]] + "*" * ("transitive" in link)
        if "at_least" in link or "at_most" in link:
            verb += f" {link.get('at_least', 1)}..{link.get('at_most', '')}"
        text += f" ({'or ' * ('either' in link)}{verb}{filters(link.get('where', []))} {brief(link['to'])})"
    return text


def sure(found):
    [(proposal, is_sure)] = found
    assert is_sure, proposal
    return proposal.arguments


@pytest.mark.parametrize(
    ("question", "tree"),
    [
        ("Which ships visit Oslo?", "Ship (visits Port[Oslo])"),
        ("could you please list the ports visited by Aurora", "Port (visits Ship[Aurora])"),
        ("What does Cadiz export?", "Cargo (exports Port[Cadiz])"),
        ("Which ships tow Aurora?", "Ship (tows> Ship[Aurora])"),
        ("Which ships does Aurora tow?", "Ship (tows< Ship[Aurora])"),
        ("ships towed by Aurora", "Ship (tows< Ship[Aurora])"),
        ("exporters of salt", "Port (exports Cargo[salt])"),
        ("Nordline ships", "Ship (owns Shipping Company[Nordline])"),
        ("Who are the pilots of Leith?", "Shipping Company (has_pilot Port[Leith])"),
        (
            "Which companies own ships that visit ports exporting salt?",
            "Shipping Company (owns Ship (visits Port (exports Cargo[salt])))",
        ),
        ("Which ships that visit Oslo avoid Leith?", "Ship (visits Port[Oslo]) (avoids Port[Leith])"),
        ("Which ships visit both Oslo and Cadiz?", "Ship (visits Port[Oslo&Cadiz])"),
        ("Which ships visit any of Oslo, Cadiz, Leith?", "Ship (visits Port[Oslo,Cadiz,Leith])"),
        ("Which ships visit Oslo but not Cadiz?", "Ship (visits Port[Oslo]) (visits 0..0 Port[Cadiz])"),
        ("Which ships visit neither Oslo nor Cadiz?", "Ship (visits 0..0 Port[Oslo,Cadiz])"),
        ("Which ports export salt or import timber?", "Port (or exports Cargo[salt]) (or imports Cargo[timber])"),
        ("Which ports export or import salt?", "Port (exports/imports Cargo[salt])"),
        ("What does Oslo export that Leith doesn't?", "Cargo (exports Port[Oslo]) (exports 0..0 Port[Leith])"),
        ("ships other than Aurora that visit Oslo", "Ship-Aurora (visits Port[Oslo])"),
        ("Which ships visit more than two ports?", "Ship (visits 3.. Port)"),
        ("Which ships visit a single port?", "Ship (visits 1..1 Port)"),
        ("Which ships visit the same ports as Aurora?", "Ship (visits Port (visits Ship[Aurora]))"),
        ("Which of Oslo, Leith and Cadiz export salt?", "Port[Oslo,Leith,Cadiz] (exports Cargo[salt])"),
        ("Which Danish ships visit Oslo?", "Ship{flag=Danish} (visits Port[Oslo])"),
        ("Which retired ships visit Oslo?", "Ship{is_retired=True} (visits Port[Oslo])"),
        ("ships with a tonnage over 500 that avoid Leith", "Ship{tonnage>500} (avoids Port[Leith])"),
        ("Which ships visit Oslo for more than 3 days?", "Ship (visits{days>3} Port[Oslo])"),
        ("Which shpis visit Oslo?", "Ship (visits Port[Oslo])"),
        (
            "Which companies share ships with Nordline?",
            "Shipping Company (owns Ship (owns Shipping Company[Nordline]))",
        ),
        (
            "Take the ships that visit Oslo. Which companies own them?",
            "Shipping Company (owns Ship (visits Port[Oslo]))",
        ),
        ("Which ships visit Atlantis?", "Ship (visits Port[Atlantis])"),
        ("Which ships visit Oslo, X:2?", "Ship (visits Port[X:2])"),
        ("Which ships visit Oslo, X:3?", "Ship (visits Port[Oslo,X:3])"),
        ("visits Leith but not Oslo", "Ship (visits Port[Leith]) (visits 0..0 Port[Oslo])"),
        ("Scheduling question: which ships avoid Cadiz?", "Ship (avoids Port[Cadiz])"),
        ("Aurora visits Leith, correct?", "Ship[Aurora] (visits Port[Leith])"),
        ("Which port has the most ships that avoid it?", "Port (avoids Ship#)"),
        (
            "Start from the ships that visit Oslo, list the companies that own them",
            "Shipping Company (owns Ship (visits Port[Oslo]))",
        ),
    ],
)
def test_reads_a_graph_by_its_own_words(read, question, tree):
    assert brief(sure(read("harbour", question))["things"]) == tree


@pytest.mark.parametrize(
    ("question", "tree"),
    [
        ("Which medicines cure marsh fever?", "ChemicalEntity (treats Disease[marsh fever])"),
        ("drugs for marsh fever", "ChemicalEntity (treats Disease[marsh fever])"),
        ("Which drugs are contraindicated in glass bone?", "ChemicalEntity (contraindicated_in Disease[glass bone])"),
        ("symptoms of glass bone", "PhenotypicFeature (has_phenotype Disease[glass bone])"),
        ("drugs that treat hill or marsh fever", "ChemicalEntity (treats Disease[hill fever,marsh fever])"),
        ("targets of zorbitol", "Gene (directly_physically_interacts_with ChemicalEntity[zorbitol])"),
        ("Which drugs reduce the expression of ZRB1?", "ChemicalEntity (downregulates Gene[ZRB1])"),
        ("Which genes are overexpressed by quellin?", "Gene (upregulates ChemicalEntity[quellin])"),
        ("Which drugs regulate ZRB1?", "ChemicalEntity (upregulates/downregulates Gene[ZRB1])"),
        ("regulators of ZRB1", "Gene (regulates> Gene[ZRB1])"),
        ("Which genes are downstream of ZRB1?", "Gene (regulates< Gene[ZRB1])"),
        ("ZRB1-interacting proteins", "Gene (interacts_with Gene[ZRB1])"),
        ("Which illneses are assocaited with QLN2?", "Disease (gene_associated_with_condition Gene[QLN2])"),
        ("Is hill fever chronic?", "Disease[hill fever] (has_phenotype PhenotypicFeature[chronic])"),
        ("diseases with itch and pallor in them", "Disease (has_phenotype PhenotypicFeature[itch&pallor])"),
        ("Which drugs give you pallor as a symptom?", "ChemicalEntity (causes PhenotypicFeature[pallor])"),
        ("What signs might someone with hill fever exhibit?", "PhenotypicFeature (has_phenotype Disease[hill fever])"),
        ("all entries below glass bone, at any level", "Disease (subclass_of>* Disease[glass bone])"),
        ("parents of marsh fever", "Disease (subclass_of< Disease[marsh fever])"),
        ("descendants of marsh fever", "Disease (subclass_of>* Disease[marsh fever])"),
        ("drugs that treat any kind of marsh fever", "ChemicalEntity (treats Disease[marsh fever]+)"),
    ],
)
def test_reads_biolink_by_the_thesaurus(read, question, tree):
    assert brief(sure(read("linked", question))["things"]) == tree


@pytest.mark.parametrize(
    ("question", "tree", "rest"),
    [
        ("How many ships visit Oslo?", "Ship (visits Port[Oslo])", {"wanted": "count"}),
        ("Does Aurora tow Bold Venture? Yes or no", "Ship[Aurora] (tows> Ship[Bold Venture])", {"wanted": "yes_no"}),
        ("Which company owns the most ships?", "Shipping Company (owns Ship#)", {"order": (1, True)}),
        ("the 3 companies with the fewest ships", "Shipping Company (owns Ship#)", {"order": (3, False)}),
        ("How many ships does each company own?", "Shipping Company (owns Ship#)", {}),
        ("Rank ships by how many ships they tow", "Ship (tows> Ship#)", {"order": (None, True)}),
        ("Rank ships by how many ships tow them", "Ship (tows< Ship#)", {"order": (None, True)}),
        ("Which ship has the highest tonnage?", "Ship", {"order": (1, True)}),
        ("What is the tonnage of Aurora?", "Ship[Aurora]", {"show": ["tonnage"]}),
    ],
)
def test_reads_what_is_wanted_of_the_results(read, question, tree, rest):
    arguments = dict(sure(read("harbour", question)))
    assert brief(arguments.pop("things")) == tree
    if order := arguments.get("order"):
        arguments["order"] = (order.get("top"), order["descending"])
    assert arguments == {"graph": "harbour", **rest}


def test_a_reference_may_be_the_results_or_a_condition(read):
    assert brief(sure(read("harbour", "which of those visit Oslo", ("those", "Ship")))["things"]).startswith("Ship@ ")
    assert brief(sure(read("harbour", "who owns them", ("them", "Ship")))["things"]).endswith("(owns Ship@)")
    assert read("harbour", "who owns them", ("them", "Patient")) == []


def test_a_reference_is_not_linked_to_what_it_is_only_said_to_be(read):
    assert not any(is_sure for _, is_sure in read("harbour", "which of those are Nordline ships", ("those", "Port")))


def test_reads_a_path_and_its_limit(read):
    arguments = sure(read("harbour", "shortest path from Nordline to salt in at most 3 hops"))
    assert (brief(arguments["source"]), brief(arguments["target"])) == ("Shipping Company[Nordline]", "Cargo[salt]")
    assert arguments["most_hops"] == 3


@pytest.mark.parametrize(
    ("on", "question"),
    [
        ("harbour", "Which large ships visit Oslo?"),
        ("harbour", "Which ships only visit Oslo?"),
        ("harbour", "Which ships visited Oslo before 1990?"),
        ("harbour", "Which ships are linked to Oslo?"),
        ("harbour", "Which ships left Oslo?"),
        ("harbour", "Insured: which ships visit Oslo?"),
        ("harbour", "Which ship visits ports that export it?"),
        ("clinic", "Which part of the gene does zorbitol bind?"),
        ("harbour", "Which ports visit Aurora?"),
        ("harbour", "Which cargo is unique to Oslo?"),
        ("harbour", "Which ships visit all ports that export salt?"),
        ("harbour", "Which ports export salt and timber or import salt and avoid Aurora?"),
        ("harbour", "Which ships and ports does Nordline own?"),
        ("harbour", "Delete the ships that visit Oslo"),
        ("harbour", "Tankers which visit Oslo"),
        ("harbour", "Which cargo is linked to Nordline?"),
        ("harbour", "Average number of ships owned by a company"),
        ("harbour", "Which cargo is exported by the port that imports the most cargo?"),
        ("linked", "What effects does zorbitol have?"),
        ("linked", "Which drugs help with itch?"),
        ("linked", "drugs for itch"),
        ("linked", "Which drugs prevent itch?"),
        ("linked", "Which genes are unregulated by quellin?"),
        ("linked", "Which gene causes itch?"),
        ("linked", "symptoms of marsh fever and glass bone"),
        ("linked", "How many patients have itch?"),
        ("linked", "Which variants are linked to marsh fever?"),
        ("harbour", "ships that are Danish or visit Oslo"),
        ("harbour", "count ships by flag"),
        ("harbour", "total tonnage of ships that visit Oslo"),
        ("harbour", "When did Aurora visit?"),
        ("clinic", "Which drugs work against Bacillus tardus?"),
        ("clinic", "drugs for Bacillus tardus"),
        ("clinic", "Which drugs help with itch?"),
        ("clinic", "Which drugs contribute to marsh fever?"),
        ("clinic", "Which drugs should not be used for marsh fever?"),
        ("clinic", "Which microbes do not cause marsh fever?"),
        ("clinic", "Which microbes need zorbitol?"),
        ("clinic", "Which genes are expressed specifically in the liver?"),
        ("harbour", "Which ships visit all of the ports?"),
        ("linked", "Which genes upregulate quellin?"),
        ("clinic", "How does zorbitol work?"),
        ("clinic", "Where is marsh fever treated?"),
        ("clinic", "Which genes interact with zorbitol in the liver?"),
    ],
)
def test_is_never_sure_of_a_question_that_it_would_change(read, on, question):
    assert not any(is_sure for _, is_sure in read(on, question))


@pytest.mark.parametrize(
    ("question", "tree"),
    [
        ("microbes that colonize the colon", "Microbe (colonizes Tissue[colon])"),
        ("Which part of the tissue does Bacillus tardus colonize?", "Tissue (colonizes Microbe[Bacillus tardus])"),
        ("variants in ZRB1", "Sequence Variant (is_sequence_variant_of Gene[ZRB1])"),
        ("human genes expressed in the liver", "Gene{species=human} (expressed_in Tissue[liver])"),
        ("drugs that interact with mouse ZRB1", "Drug (interacts Gene[ZRB1]{species=mouse})"),
        ("drugs that have not been withdrawn", "Drug{withdrawn!=True}"),
        ("non-withdrawn drugs for marsh fever", "Drug{withdrawn!=True} (treats Disease[marsh fever])"),
        ("drugs with a half-life under 10 hours", "Drug{half_life_hours<10}"),
        ("drugs binding ZRB1 with an affinity below 1 nM", "Drug (interacts{affinity_nM<1} Gene[ZRB1])"),
        ("drugs in phase 2 or 3", "Drug{phasein2,3}"),
    ],
)
def test_a_word_that_the_graph_uses_is_never_idle(read, question, tree):
    assert brief(sure(read("clinic", question))["things"]) == tree


@pytest.mark.parametrize(
    ("on", "question", "says"),
    [
        ("clinic", "Which genes interact with zorbitol?", "Genes that the drug zorbitol interacts with"),
        ("clinic", "microbes not resistant to quellin", "Microbes not resistant to the drug quellin"),
        ("clinic", "biomarkers of marsh fever", "Genes that are a biomarker for the disease marsh fever"),
        ("linked", "genes linked to glass bone", "Genes associated with the disease glass bone"),
        ("linked", "drugs binding ZRB1", "Chemical entities that directly physically interact with the gene ZRB1"),
        (
            "harbour",
            "ports visited by both Aurora and Bold Venture",
            "Ports that both the ships Aurora and Bold Venture visit",
        ),
        ("harbour", "ports visited by no ship", "Ports that no ship visits"),
        ("harbour", "ships that visit no port", "Ships that do not visit any port"),
    ],
)
def test_words_a_plan_with_no_vocabulary(read, on, question, says):
    [(proposal, _)] = read(on, question)
    assert proposal.says == f"{says}, in {on.title()}"


def test_says_when_one_relationship_stands_in_for_another(read):
    [(proposal, _)] = read("clinic", "Which drugs bind ZRB1?")
    assert proposal.notes == ("The graph has no “bind” link between these, so “interacts” is used.",)


def test_an_alias_that_needs_a_stand_in_relationship_is_asked_with_what_it_may_abbreviate(read):
    found = read("linked", "Which genes are linked to QLN?")
    assert all(proposal.doubt for proposal, _ in found)
    assert {brief(proposal.arguments["things"]) for proposal, _ in found} >= {
        "Gene (gene_associated_with_condition Disease[quiet lung nodule])",
        "Gene (interacts_with Gene[QLN])",
    }
    assert brief(sure(read("linked", "Which genes interact with QLN?"))["things"]) == "Gene (interacts_with Gene[QLN])"


def test_a_name_that_the_graph_lacks_yields_to_another_agents_reading(read):
    clause = Clause("Which ships visit Atlantis?")
    [(unknown, _)] = read("harbour", clause.text)
    other = Proposal("sail", {}, "Sail there", paraphrases=["sail"], read=frozenset(range(4)))
    assert choose(clause, {"kg": [unknown]}, None, strict=False).sure.agent == "kg"
    assert choose(clause, {"kg": [unknown], "sailing": [other]}, None, strict=False).sure.agent == "sailing"


def test_says_which_link_the_graph_lacks(read):
    [(proposal, _)] = read("linked", "Which drugs prevent itch?")
    assert "no “prevent” relationship between chemical entities and phenotypic features" in proposal.doubt


def test_a_wide_schema_is_read_and_a_search_too_large_is_given_up(read):
    assert brief(sure(read("wide", "which bamites touch BANITE1"))["things"]) == "Bamite (touches Banite[BANITE1])"
    assert not any(is_sure for _, is_sure in read("wide", "what touches " + "something that touches " * 5 + "BANITE1"))


def test_any_jumble_of_known_words_is_read_or_left_alone(read):
    jumble = random.Random(4)
    words = "which what ships ports Oslo Aurora salt visit tow owned by and or not both the most 3 of that they"
    words += " share same with each , ? how many is does tonnage over Danish except pilots between it top whose"
    for _ in range(300):
        for proposal, _ in read("harbour", " ".join(jumble.choices(words.split(), k=jumble.randint(1, 9)))):
            agent.tools[proposal.tool].check(proposal.arguments)
