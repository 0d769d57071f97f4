"""Every kind of chart, drawn from many rows with names that would break an expression."""

import json
import random
from importlib.metadata import distribution

import pytest
from jsonschema import Draft7Validator

from benchside.data.statistics.results import Description, Survival
from benchside.platform.compute import LocalCompute
from benchside_agents.atlas.analyses import charts

NAME = "odd'] + datum.x[\"\\ <b>"
KINDS = ["bars", "shares", "histogram", "boxes", "scatter", "curves", "forest"]


def draw(labels, name, count):
    rng, run = random.Random(0), LocalCompute().run
    groups = [i % len(labels) for i in range(count)]
    values = [rng.expovariate(0.01 * (1 + group / 2)) for group in groups]
    events = [int(rng.random() < 0.2) for _ in groups]
    described = Description(**run("describe", {"values": values, "groups": groups}))
    curves = Survival(
        **run("kaplan_meier", {"time": values, "event": events, "groups": groups, "reference": 0, "at": []})
    )
    counts = [[i + j + 1 for j in range(len(labels))] for i in range(len(labels))]
    return {
        "bars": charts.bars(labels * 20, range(len(labels) * 20), category=name, quantity=name, title=name),
        "shares": charts.shares(labels, labels, counts, (name, name), name),
        "histogram": charts.histogram(described, name, name, name),
        "boxes": charts.boxes(labels, described.groups, name, name, name),
        "scatter": charts.scatter([(v, v * rng.random()) for v in values], [(0, 0), (1, 1)], (name, name), name),
        "curves": charts.curves(labels, curves, name, name, "Log-rank p = 0.5", name),
        "forest": charts.forest(labels[1:], curves.ratios, name),
    }


@pytest.fixture(scope="module")
def drawn():
    return draw([f"{NAME} {n}" for n in range(3)], NAME, 6000)


@pytest.fixture(scope="module")
def schema():
    path = distribution("altair").locate_file("altair/vegalite/v6/schema/vega-lite-schema.json")
    return Draft7Validator(json.loads(path.read_bytes()))


def leaves(node, key=None):
    if isinstance(node, dict | list):
        for name, child in node.items() if isinstance(node, dict) else ((key, each) for each in node):
            yield from leaves(child, name)
    else:
        yield key, node


@pytest.mark.parametrize("kind", KINDS)
def test_a_chart_is_valid_vega_lite(drawn, schema, kind):
    spec = json.loads(json.dumps(drawn[kind].spec, allow_nan=False))
    assert schema.is_valid(spec)
    assert not schema.is_valid(spec | {"layer": [{"mark": "pie"}]})


@pytest.mark.parametrize("kind", KINDS)
def test_names_from_the_data_are_never_fields_or_expressions(drawn, kind):
    found = list(leaves(drawn[kind].spec))
    assert {key for key, value in found if "odd" in str(value)} <= {"title", "description", "domain"}
    assert {value for key, value in found if key == "field"} <= set(drawn[kind].columns)


@pytest.mark.parametrize(
    ("kind", "says"), [("bars", "first 30 of 60"), ("scatter", "2,000 of 6,000"), ("curves", "thin"), ("boxes", "thin")]
)
def test_a_large_chart_is_thinned_and_says_so(drawn, kind, says):
    assert len(drawn[kind].rows) <= 2100
    assert says in drawn[kind].title
