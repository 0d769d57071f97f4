"""Schemas with no vocabulary, and a reader of them. Reading needs the index of names, but no graph server."""

from contextlib import contextmanager

from benchside import Context, Ref
from benchside.data.entities import index
from benchside.data.graphs.layout import EdgeType, GraphLayout, NodeType, Property
from benchside.platform.services import Platform
from benchside.platform.settings import Settings
from benchside.platform.store import sources
from benchside.platform.store.database import Database
from benchside.platform.store.sources import DataSource
from benchside.reader.clause import Clause, Reference
from benchside_agents.kg.graph import graphs
from benchside_agents.kg.reader import proposals

NUMBER = Property(type="integer")
HARBOUR = (
    {
        "Ship": ["Aurora", "Bold Venture"],
        "Port": ["Oslo", "Cadiz", "Leith"],
        "Cargo": ["timber", "salt"],
        "Shipping Company": ["Nordline"],
    },
    [
        ("Ship", "VISITS", "Port", {"days": NUMBER}),
        ("Ship", "AVOIDS", "Port", {}),
        ("Ship", "TOWS", "Ship", {}),
        ("Port", "EXPORTS", "Cargo", {}),
        ("Port", "IMPORTS", "Cargo", {}),
        ("Shipping Company", "OWNS", "Ship", {}),
        ("Port", "HAS_PILOT", "Shipping Company", {}),
    ],
    {
        "Ship": {
            "tonnage": NUMBER,
            "flag": Property(type="string", values=["Danish", "Maltese"], complete=True),
            "is_retired": Property(type="boolean"),
        }
    },
)
BIOLINK = (
    {
        "biolink:ChemicalEntity": ["zorbitol", "quellin"],
        "biolink:Disease": ["marsh fever", "hill fever", "glass bone", "quiet lung nodule"],
        "biolink:Gene": ["ZRB1", "QLN2"],
        "biolink:PhenotypicFeature": ["itch", "pallor", "chronic"],
    },
    [
        ("biolink:ChemicalEntity", "biolink:treats", "biolink:Disease", {}),
        ("biolink:ChemicalEntity", "biolink:contraindicated_in", "biolink:Disease", {}),
        ("biolink:ChemicalEntity", "biolink:causes", "biolink:PhenotypicFeature", {}),
        ("biolink:ChemicalEntity", "biolink:directly_physically_interacts_with", "biolink:Gene", {}),
        ("biolink:ChemicalEntity", "biolink:upregulates", "biolink:Gene", {}),
        ("biolink:ChemicalEntity", "biolink:downregulates", "biolink:Gene", {}),
        ("biolink:Gene", "biolink:gene_associated_with_condition", "biolink:Disease", {}),
        ("biolink:Gene", "biolink:interacts_with", "biolink:Gene", {}),
        ("biolink:Gene", "biolink:regulates", "biolink:Gene", {}),
        ("biolink:Disease", "biolink:has_phenotype", "biolink:PhenotypicFeature", {}),
        ("biolink:Disease", "biolink:subclass_of", "biolink:Disease", {}),
    ],
    {},
)
CLINIC = (
    {
        "Drug": ["zorbitol", "quellin"],
        "Microbe": ["Bacillus tardus"],
        "Disease": ["marsh fever"],
        "Gene": ["ZRB1"],
        "Sequence Variant": ["rs1"],
        "Tissue": ["liver", "colon"],
        "Symptom": ["itch"],
    },
    [
        ("Drug", "TREATS", "Disease", {}),
        ("Drug", "CAUSES", "Symptom", {}),
        ("Drug", "INTERACTS", "Gene", {"affinity_nM": NUMBER}),
        ("Microbe", "RESISTANT_TO", "Drug", {}),
        ("Microbe", "CAUSES", "Disease", {}),
        ("Microbe", "NOT_CAUSES", "Disease", {}),
        ("Sequence Variant", "IS_SEQUENCE_VARIANT_OF", "Gene", {}),
        ("Microbe", "COLONIZES", "Tissue", {}),
        ("Gene", "BIOMARKER_FOR", "Disease", {}),
        ("Gene", "EXPRESSED_IN", "Tissue", {}),
    ],
    {
        "Drug": {"withdrawn": Property(type="boolean"), "half_life_hours": NUMBER, "phase": NUMBER},
        "Gene": {"species": Property(type="string", values=["human", "mouse"], complete=True)},
    },
)
KINDS = [f"{a}{b}{c}ite" for a in "BDFGK" for b in "aeiou" for c in "lmnprstv"]
WIDE = (
    {kind: [f"{kind.upper()}1"] for kind in KINDS},
    [(kind, "TOUCHES", KINDS[(i + step) % 200], {}) for i, kind in enumerate(KINDS) for step in range(1, 11)],
    {},
)


@contextmanager
def reader(postgres):
    db = Database(postgres.new_database())
    schemas = {"harbour": HARBOUR, "linked": BIOLINK, "clinic": CLINIC, "wide": WIDE}
    for name, (names, edges, details) in schemas.items():
        layout = GraphLayout(
            database=name,
            nodes=[
                NodeType(label=label, count=2, properties=[*details.get(label, {})], details=details.get(label, {}))
                for label in names
            ],
            edges=[
                EdgeType(source=a, type=kind, target=b, count=1, properties=[*own], details=own)
                for a, kind, b, own in edges
            ],
        )
        source = DataSource(kind="graph", name=name, version="1", title=name.title(), layout=layout.model_dump())
        with db.transaction() as tx:
            sources.publish(tx, source)
            every = [(label, each) for label, own in names.items() for each in own]
            aliases = [(f"X:{i}", "QLN", "exact") for i, each in enumerate(every) if each[1] == "QLN2"]
            index.build(tx, source.id, [(f"X:{i}", *each) for i, each in enumerate(every)], aliases)
    known = graphs(Context(Platform(Settings(), db, None, None, None, None, None), "ada", "kg"))

    def read(on, text, refers=None):
        clause = Clause(text)
        if refers:
            clause.reference = Reference(
                clause.find([refers[0]], exact=True)[0], Ref(artifact="a1"), refers[1], "those"
            )
        found = proposals.questions([graph for graph in known if graph.source.name == on], clause)
        return [(p, not p.doubt and not p.unread(clause) and len(found) == 1) for p in found]

    yield read
    db.close()
