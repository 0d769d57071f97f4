"""The loaded graph against the source files, read here in a separate and simpler way."""

from types import SimpleNamespace

import pytest

from benchside.data.graphs import bolt
from benchside.platform.store.database import Database
from benchside_infra.demo import hpo


def found(graph, cypher):
    return sorted(map(tuple, bolt.read(graph.settings, graph.hpo.layout["database"], cypher, timeout=600)))


def table(path):
    return [line.split("\t") for line in path.read_text().splitlines() if not line.startswith("#")][1:]


def test_each_gene_and_disease_pair_has_one_edge(graph, hpo_files):
    expected = {(f"NCBIGene:{row[0]}", row[5]) for row in table(hpo_files["genes_to_phenotype.txt"])}
    assert found(graph, "MATCH (g:Gene)-[:ASSOCIATED_WITH]->(d:Disease) RETURN g.id, d.id") == sorted(expected)


@pytest.mark.parametrize(
    ("aspect", "types"), [("P", "HAS_PHENOTYPE"), ("I", "HAS_INHERITANCE"), ("CM", "HAS_ONSET|HAS_MODIFIER")]
)
def test_annotations_follow_their_aspect_and_excluded_ones_are_left_out(graph, hpo_files, aspect, types):
    rows = table(hpo_files["phenotype.hpoa"])
    expected = {(r[0], r[3]) for r in rows if r[10] in aspect and r[2] != "NOT" and not r[7].startswith("0/")}
    assert found(graph, f"MATCH (d:Disease)-[:{types}]->(t) RETURN d.id, t.id") == sorted(expected)


def test_both_catalogues_keep_their_entry_and_obsolete_terms_are_gone(graph):
    assert found(graph, "MATCH (d:Disease {name: 'Marfan syndrome'}) RETURN d.id") == [("OMIM:154700",), ("ORPHA:558",)]
    assert found(graph, "MATCH (n) WHERE n.name STARTS WITH 'obsolete' OR n.name = '-' RETURN n.id") == []


def test_the_version_is_the_release_date_and_a_second_install_fetches_nothing(graph, hpo_files):
    assert f"releases/{graph.hpo.version}\n" in hpo_files["hp.obo"].read_text()[:100]
    db = Database(graph.database_url)
    hpo.install(SimpleNamespace(db=db), graph.server, None, None)
    assert db.all("SELECT id FROM sources WHERE name = 'hpo'") == [{"id": graph.hpo.id}]
    db.close()
