"""Random requests, answered by the tools and by plain Python that shares no code with them."""

import operator
import random
import statistics
from collections import Counter

import pytest
from tests.atlas.biopsies import PANELS, call, invent, records, store
from tests.atlas.conftest import context

from benchside import Ask
from benchside.platform.store.database import Database
from benchside_agents.atlas.query.frame import frame
from benchside_agents.atlas.request import Selection, Variable

ROWS = invent(panels=("small", "large", "exome"))
SAMPLES = {row["sample"]: row for row in ROWS["samples"]}
CHOICES = {
    "patients": {"sex": ["female", "MALE"], "age": [50, 55, 70], "smoker": [True, False]},
    "samples": {"site": ["PRIMARY", "Metastasis"], "purity": [0.2, 0.5, 0.9]},
    "mutations": {"gene": ["KRAS", "stk11", "CDK4", "MLL2"], "origin": ["germline", "Somatic"], "depth": [30, 100]},
    "visits": {"dose": [10, 20]},
}
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@pytest.fixture(scope="module")
def ctx(postgres):
    db = Database(postgres.new_database())
    store(db, ROWS)
    yield context(db)
    db.close()


def fold(value):
    return value.lower() if isinstance(value, str) else value


def every(truths):
    truths = list(truths)
    return False if False in truths else None if None in truths else True


def negate(truth):
    return None if truth is None else not truth


def some(truths):
    return negate(every(map(negate, truths)))


def passes(row, given, child):
    value, how, values = fold(row[given["column"]]), given["operator"], [fold(v) for v in given["values"]]
    if how in ("missing", "present"):
        return (value is None) == (how == "missing")
    if value is None:
        return False if child and given["column"] == "gene" else None
    if how in ORDERS:
        return ORDERS[how](value, values[0])
    if how in ("between", "not between"):
        return (values[0] <= value <= values[1]) == (how == "between")
    return (value in values) == (how == "in")


def patient_of(row):
    return row.get("patient") or SAMPLES[row["sample"]]["patient"]


def related(unit, row, table):
    if table == unit:
        return [row]
    if {unit, table} == {"samples", "mutations"}:
        return [other for other in ROWS[table] if other["sample"] == row["sample"]]
    return [other for other in ROWS[table] if patient_of(other) == patient_of(row)]


def truth(unit, row, criterion):
    table, filters, enough = criterion["table"], criterion["filters"], criterion.get("at_least", 1)
    child = is_child(unit, table)
    found = [every(passes(other, given, child) for given in filters) for other in related(unit, row, table)]
    if not child:
        [result] = found
    elif found.count(True) >= enough:
        result = True
    else:
        result = None if len(found) - found.count(False) >= enough else False
        if table == "mutations":
            panels = [PANELS[s["panel"]] for s in related(unit, row, "samples") if s["panel"]]
            genes = [gene for f in filters if (f["column"], f["operator"]) == ("gene", "in") for gene in f["values"]]
            if not panels or not all(any(g.upper() in panel or None in panel for panel in panels) for g in genes):
                result = None
    return negate(result) if criterion.get("negated") else result


def is_child(unit, table):
    return table not in (unit, "patients") and (unit, table) != ("mutations", "samples")


def verdict(of, row):
    steps = {}
    for at, criterion in enumerate(of["where"]):
        steps.setdefault(criterion["either"] or -at - 1, []).append(truth(of["table"], row, criterion))
    return every(map(some, steps.values()))


def any_filter(pick, column, values):
    ordered = type(values[0]) in (int, float)
    how = pick.choice(
        ["in", "in", "in", "not in", "missing", "present", *([*ORDERS, "between", "not between"] * ordered)]
    )
    taken = (
        0 if how in ("missing", "present") else 2 if "between" in how else 1 if how in ORDERS else pick.randint(1, 2)
    )
    return {"column": column, "operator": how, "values": sorted(pick.sample(values, taken))}


def any_criterion(pick, unit):
    table = pick.choice([*CHOICES, "mutations"])
    child, columns = is_child(unit, table), list(CHOICES[table])
    chosen = pick.sample(columns, min(len(columns), pick.choice([1, 1, 1, 2, 0 if child else 1])))
    return {
        "table": table,
        "filters": [any_filter(pick, column, CHOICES[table][column]) for column in chosen],
        "negated": pick.random() < 0.4,
        "at_least": pick.choice([1, 1, 1, 2]) if child else 1,
        "either": pick.choice([None, 1]),
    }


def any_selection(pick, units=tuple(CHOICES), sizes=(1, 2, 3)):
    unit = pick.choice(units)
    return {"table": unit, "where": [any_criterion(pick, unit) for _ in range(pick.choice(sizes))]}


def chosen(of):
    return [row for row in ROWS[of["table"]] if verdict(of, row)]


def test_counts_and_unknowns_agree_with_plain_python(ctx):
    pick, seen = random.Random(7), Counter()
    for _ in range(120):
        of = any_selection(pick)
        expected = Counter(verdict(of, row) for row in ROWS[of["table"]])
        answer = call(ctx, "summarise", of=of)
        if isinstance(answer, Ask):
            assert set(expected) == {None}, of
            continue
        [row] = records(answer)
        known = expected[True] + expected[False]
        assert (row[of["table"]], row["out_of"], row["unknown"]) == (expected[True], known, expected[None]), of
        assert f"**{expected[True]}** of {known} " in answer.text
        if of["table"] in ("patients", "samples"):
            assert [row[0] for row in answer.artifacts[1].rows] == [row[of["table"][:-1]] for row in chosen(of)], of
        seen.update(set(expected))
    assert min(seen[outcome] for outcome in (True, False, None)) > 60


def test_each_gene_has_its_own_denominator(ctx):
    pick = random.Random(8)
    for _ in range(25):
        of = any_selection(pick, ["patients", "samples"], [0, 1])
        only = pick.choice([[], [any_filter(pick, "origin", CHOICES["mutations"]["origin"])]])
        genes = pick.choice([[], ["CDK4", "stk11"]])
        by = [{"column": "gene", "where": only, "levels": genes}, *pick.choice([[], [{"column": "sex"}]])]
        expected = {}
        for gene in map(fold, genes or ["KRAS", "TP53", "STK11", "MLL2"]):
            criterion = {
                "table": "mutations",
                "filters": [{"column": "gene", "operator": "in", "values": [gene]}, *only],
            }
            found = [(truth(of["table"], row, criterion), row) for row in chosen(of)]
            for result, row in found if genes or any(result for result, _ in found) else []:
                sex = fold(related(of["table"], row, "patients")[0]["sex"]) if len(by) > 1 else None
                if result is not None:
                    affected, known = expected.get((gene, sex), (0, 0))
                    expected[gene, sex] = (affected + result, known + 1)
        rows = records(call(ctx, "summarise", of=of, by=by))
        got = {(fold(r["gene"]), fold(r.get("sex"))): (r[of["table"]], r["profiled"]) for r in rows if r["profiled"]}
        assert got == expected, (of, by)
        ranked = [r[of["table"]] for r in rows if r.get("sex", "no such group")]
        assert ranked == sorted(ranked, reverse=True)


def test_groups_and_their_statistics_take_each_patient_once(ctx):
    pick = random.Random(9)
    for _ in range(25):
        of = any_selection(pick, ["patients"], [0, 1])
        table, column = pick.choice([("patients", "sex"), ("samples", "site"), ("visits", "dose")])
        groups = {}
        for row in chosen(of):
            for value in {fold(other[column]) for other in related("patients", row, table)} - {None} or {None}:
                groups.setdefault(value, []).append(row["age"])
        median = [{"function": "median", "column": "age"}]
        rows = records(call(ctx, "summarise", of=of, by=[{"column": column}], statistics=median))
        expected = {
            value: (len(ages), statistics.median(known) if (known := list(filter(None, ages))) else None)
            for value, ages in groups.items()
        }
        assert {fold(r[column]): (r["patients"], r["median_age"]) for r in rows} == expected, of
        assert len(rows) == len(expected)


def test_a_frame_has_one_row_for_each_unit(ctx):
    pick = random.Random(10)
    for _ in range(15):
        of, criterion = any_selection(pick, ["patients"], [0, 1]), any_criterion(pick, "patients")
        variables = [Variable(has=criterion), Variable(column="purity"), Variable(table="mutations")]
        expected = []
        for row in chosen(of):
            samples = related("patients", row, "samples")
            purities = {sample["purity"] for sample in samples} - {None}
            expected.append(
                (
                    {True: "yes", False: "no", None: None}[truth("patients", row, criterion)],
                    purities.pop() if len(purities) == 1 else None,
                    len(related("patients", row, "mutations")) if any(s["panel"] for s in samples) else None,
                )
            )
        assert frame(ctx, Selection(**of), variables).rows == expected, (of, criterion)
