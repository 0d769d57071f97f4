import gzip
import io
from dataclasses import replace
from types import SimpleNamespace

import pytest

from benchside.data.graphs.records import Edge, Node
from benchside.data.graphs.tabular.files import GraphFiles
from benchside.data.graphs.tabular.report import Report
from benchside.data.graphs.tabular.synonyms import kind_of
from benchside.data.graphs.vocabulary import Vocabulary
from benchside.errors import Problem

NODES = "id,name,kind\na,Aphid,Garden Pest\nb,Slug,Garden Pest\nt,Tomato,Plant\n"
EDGES = "source,type,target\na,EATS,t\n"
TYPES = "metaedge\tabbreviation\nGarden Pest - feeds on - Plant\tPfP\nGarden Pest - resembles - Garden Pest\tPrP\n"


@pytest.fixture
def read(tmp_path):
    def files(name, contents):
        paths = []
        for place, content in enumerate(contents if isinstance(contents, list) else [contents]):
            paths.append(tmp_path / f"{name}{place}")
            paths[-1].write_bytes(content.encode() if isinstance(content, str) else content)
        return paths

    def run(nodes=NODES, edges=EDGES, types=None, synonyms=None, most_bad=None):
        listing = io.StringIO()
        report = Report(listing)
        given = GraphFiles(
            files("nodes", nodes), files("edges", edges), types and files("types", types)[0], files("s", synonyms or [])
        )
        with given.read(report, most_bad) as graph:
            graph = replace(graph, edges=list(graph.edges))
        said = "\n".join([*report.notes, *report.faults()])
        return SimpleNamespace(**vars(graph), layout=graph.describe("x"), said=said, listing=listing.getvalue())

    return run


@pytest.mark.parametrize(
    "nodes",
    [
        gzip.compress(NODES.encode()),
        NODES.replace(",", "\t").encode("utf-16"),
        "\ufeff" + NODES.replace(",", ";").replace("\n", "\r\n"),
        "Garden survey\n\n" + NODES.replace("id,name,kind", "Node ID, Name, Type") + ",,\n",
        NODES.replace("kind", "category").replace("Plant", "biolink:Plant"),
        NODES.replace("id,name,kind", "code:ID,name,:LABEL"),
    ],
)
def test_the_same_table_is_read_however_it_was_saved(read, nodes):
    assert read(nodes).nodes == [
        Node("a", "Garden Pest", "Aphid"),
        Node("b", "Garden Pest", "Slug"),
        Node("t", "Plant", "Tomato"),
    ]


def test_a_types_table_names_the_edges_and_says_which_are_mutual(read):
    types = TYPES + "Garden Pest > hunts > Garden Pest\tPh>P\n"
    edges = "source,metaedge,target\na,PfP,t\nt,PfP,b\na,PrP,b\nb,PrP,a\na,Ph>P,b\nb,Ph>P,a\na,PfP,b\n"
    graph = read(edges=edges, types=types)
    assert {(e.type, e.count, e.mutual, *e.forward, *e.aliases) for e in graph.layout.edges} == {
        ("FEEDS_ON", 2, None, "feeds on", "PfP"),
        ("RESEMBLES", 1, True, "resembles", "PrP"),
        ("HUNTS", 2, False, "hunts", "Ph>P"),
    }
    assert Edge("b", "FEEDS_ON", "t") in graph.edges
    assert "other labels than the types table gives (first at line 8" in graph.said


def test_rows_about_one_edge_merge_unless_they_disagree(read):
    more = "source,type,target,harm,seen\na,EATS,t,2,May|June\nb,EATS,t,1,May\nb,EATS,t,1.5,\n"
    graph = read(edges=[EDGES + "a,EATS,t\n", more])
    assert [(edge.source, edge.properties) for edge in graph.edges] == [
        ("a", {"harm": 2.0, "seen": ["May", "June"]}),
        ("b", {"harm": 1.0, "seen": ["May"]}),
        ("b", {"harm": 1.5}),
    ]
    assert "1 duplicate" in graph.said
    harm, seen = graph.layout.edges[0].details.values()
    assert (harm.type, harm.low, harm.high) == ("float", 1, 2)
    assert (seen.is_list, seen.values, seen.complete) == (True, ["May", "June"], True)


def test_a_column_takes_one_type_and_codes_stay_text(read):
    nodes = 'id,kind,legs,zip,tax_id,wild,mass\na,P,6,01234,7,true,"1,5"\nt,P,NA,20000,8,No,2\n'
    graph = read(nodes)
    assert [node.properties for node in graph.nodes] == [
        {"legs": 6, "zip": "01234", "tax_id": "7", "wild": True, "mass": "1,5"},
        {"zip": "20000", "tax_id": "8", "wild": False, "mass": "2"},
    ]
    assert "mass of P is kept as text" in graph.said


def test_kgx_files_give_specific_labels_synonyms_and_no_negated_facts(read):
    nodes = (
        "id\tcategory\tname\tsynonym\txref\tdescription\n"
        'X:1\tbiolink:NamedThing|biolink:Drug\tAspirin\tASA|2-acetoxybenzoate\tY:9\t"Old | cheap\n'
        "X:2\tbiolink:Disease|biolink:NamedThing\tFever\t\t\t\n"
        "X:3\tbiolink:NamedThing\tLuck\t\t\t\n"
    )
    edges = "subject\tpredicate\tobject\tnegated\nX:1\tbiolink:treats\tX:2\t\nX:3\tbiolink:treats\tX:2\tTrue\n"
    graph = read(nodes, edges)
    assert [(n.label, n.elsewhere) for n in graph.layout.nodes] == [("Drug", 0), ("Disease", 0), ("NamedThing", 2)]
    assert graph.nodes[0].properties["description"] == '"Old | cheap'
    assert graph.synonyms == [
        ("X:1", "ASA", "exact"),
        ("X:1", "2-acetoxybenzoate", "exact"),
        ("X:1", "Y:9", "identifier"),
    ]
    assert [edge.type for edge in graph.edges] == ["treats", "NOT_treats"]


def test_a_quote_joins_lines_of_tsv_only_if_they_make_one_row(read):
    nodes = 'id\tkind\tname\na\tPest\t"Green\nfly"\nb\tPEST\t"Slug\nt\tPlant\tPot 5"\n'
    assert [node[1:3] for node in read(nodes).nodes] == [("Pest", "Green\nfly"), ("Pest", '"Slug'), ("Plant", 'Pot 5"')]


def test_neo4j_groups_keep_equal_ids_apart(read):
    nodes = [":ID(Pest),name,legs:int,tags:string[],x:IGNORE\n1,Aphid,6,1;2,?\n", ":ID(Plant),name\n1,Tomato\n"]
    graph = read(nodes, ":START_ID(Pest),:END_ID(Plant),:TYPE\n1,1,EATS\n")
    assert graph.nodes[0] == Node("Pest::1", "Pest", "Aphid", {"legs": 6, "tags": ["1", "2"]})
    assert graph.edges == [Edge("Pest::1", "EATS", "Plant::1")]


def test_only_a_curie_within_a_scoped_id_is_a_namespace(read):
    graph = read("id,kind\nGene::12,Gene\nDisease::DOID:9,Disease\n", "source,type,target\n")
    assert [(n.id_prefix, n.namespaces) for n in graph.layout.nodes] == [("Gene::", []), ("Disease::", ["DOID"])]
    assert graph.synonyms == [("Disease::DOID:9", "DOID:9", "identifier")]


def test_only_a_kind_that_claims_the_same_meaning_is_exact():
    given = [
        "full-name",
        "hasExactSynonym",
        "alias",
        "see also",
        "former name",
        "hasNarrowSynonym",
        "subtype",
        "broad",
        "xref",
    ]
    kinds = ["exact", "exact", "exact", "related", "related", "subtype", "subtype", "broad", "identifier"]
    assert [kind_of(each) for each in given] == kinds


def test_a_few_bad_rows_are_listed_and_many_refuse_the_load(read):
    edges = EDGES + "b,EATS,t\na,EATS,b\na,EATS,ghost\na,EATS,t,extra\n"
    graph = read(NODES + "a,Ant,Garden Pest\n", edges, synonyms="id,synonym\na,Greenfly\nz,Nobody\n")
    assert [line.split("\t")[1:3] for line in graph.listing.splitlines()[1:]] == [
        ["5", "an earlier row has its id with other values"],
        ["5", "its target is not among the nodes"],
        ["6", "it has more cells than the header"],
        ["3", "its id is not among the nodes"],
    ]
    assert (len(graph.edges), graph.layout.left_out) == (3, 3)
    with pytest.raises(Problem, match="2 rows are bad, and --max-bad-rows is 1"):
        read(edges=edges, most_bad=1)
    many = EDGES + "a,EATS,t\n" * 99 + "a,EATS,ghost\n" * 11
    with pytest.raises(Problem, match="11 of the 111 rows"):
        read(edges=many)
    assert read(edges=many, most_bad=11).layout.left_out == 11


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("", "is empty"),
        ("name,kind\nAphid,Pest\n", "a column for the id"),
        ("id,name,name\na,b,c\n", "two columns named name"),
        (NODES + 'x,"open,Plant\ny,Yew,Plant\n', "line 5.*quotes"),
        (NODES.replace("Slug", "Limaç").encode("latin-1"), "not UTF-8"),
        (gzip.compress(NODES.encode())[:-12], "incomplete gzip"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(read, nodes, cause):
    with pytest.raises(Problem, match=cause):
        read(nodes)


def test_a_vocabulary_changes_only_what_it_states(read):
    layout = read(edges="source,type,target\na,PfP,t\n", types=TYPES).layout
    edge = Vocabulary(edges={"PfP": {"backward": ["feeds"]}}).applied(layout).edges[0]
    assert (edge.forward, edge.backward) == (["feeds on"], ["feeds"])
    with pytest.raises(Problem, match="describes Tree"):
        Vocabulary(nodes={"Tree": {}}).applied(layout)
    with pytest.raises(Problem, match="different labels"):
        Vocabulary(edges={"FEEDS_ON": {"mutual": True}}).applied(layout)
