"""Code that the user types, and code that a model writes."""

import json

import pytest
from tests.code.conftest import shelf

from benchside.testing import ScriptedModel, call, check_contract, output, say
from benchside_agents.code.agent import agent
from benchside_agents.results.agent import agent as results

PLAN = {"kind": "steps", "steps": [{"name": "sum", "agent": "code", "task": "Work it out from a1"}]}


def test_it_keeps_the_contract(chat, run):
    run(chat, "[{'year': 2020 + n // 2, 'group': f'g{n}', 'score': n, 'length': n / 3} for n in range(4)]")
    check_contract(chat, agent)


def test_a_result_carries_its_code_its_source_and_its_genes(chat, run):
    chat.say("Fetch the genes")
    code = "table([row for row in a1 if (row['log2FoldChange'] or 0) > 0], 'Up')"
    [up] = run(chat, code).artifacts
    assert (up.title, [row[1] for row in up.rows]) == ("Up", ["DUSP1", "KLF15"])
    assert (up.query.language, up.query.text) == ("python", code)
    assert up.query.parameters["inputs"] == {"a1": {"artifact": "a1"}}
    assert (up.source.name, up.source.licence) == ("airway", "CC0")
    assert [point[0] for point in chat.say("Plot those genes by gene").artifacts[0].rows] == ["DUSP1", "KLF15"]


@pytest.fixture
def with_results(start_chat):
    return start_chat(agent, shelf, results)


def test_things_are_known_by_name_where_only_their_names_are_left(with_results, run):
    chat = with_results
    chat.say("Fetch the genes")
    [names] = run(chat, "table([{'gene': row['gene']} for row in a1[:2]])").artifacts
    assert [(entity.type, entity.id_column) for entity in names.entities] == [("Gene", "gene")]
    assert chat.say("Show those genes").artifacts[0].total == 2


def test_those_does_not_pass_over_a_shorter_table_that_lost_its_ids(with_results, run):
    chat = with_results
    chat.say("Fetch the genes")
    run(chat, "table([{'change': row['log2FoldChange']} for row in a1[:2]])")
    assert "this goes back to a1" in chat.say("Show those genes").text


def test_a_chart_is_shown_again_as_a_chart(with_results):
    chat = with_results
    chat.say("Fetch the genes")
    [first] = chat.say("histogram of log2FoldChange in a1").artifacts
    [again] = chat.say("show a2 again").artifacts
    assert (again.kind, again.spec, again.rows) == ("chart", first.spec, first.rows)


def test_ids_keep_their_meaning_only_while_they_are_an_inputs(chat, run):
    chat.say("Fetch the genes")
    chat.say("Fetch the papers")
    code = "table([{'id': r['id']} for r in a2])\ntable([{'id': r['gene']} for r in a1])\ntable(a1 + a2)"
    papers, renamed, mixed = run(chat, code).artifacts
    assert ([entity.type for entity in papers.entities], renamed.entities, mixed.entities) == (["Paper"], [], [])
    assert (mixed.source.name, mixed.source.credit) == ("library; airway", "airway: Its authors")


def test_the_code_gets_every_row_or_is_refused(open_chat, run):
    chat = open_chat(settings={"cells": 24_000})
    chat.say("Fetch the patients")
    chat.say("Fetch the papers")
    reply = run(chat, "len(a1), a1[-1]['name']")
    assert "(12000, 'Doe-11999')" in reply.text and "len(a1)" in reply.text
    assert "up to 24,000 cells, and a1 has 12,000 rows of 2; a2 has 4" in run(chat, "len(a1) + len(a2)").text


def test_a_variable_of_the_codes_own_is_not_an_input(chat, run):
    chat.say("Fetch the genes")
    [made] = run(chat, "a1 = 2\n[{'n': a1 * a7} for a7 in (1, 2)]").artifacts
    assert (made.rows, made.source, made.query.parameters["inputs"]) == ([[2], [4]], None, {})


def test_each_result_is_made_again_by_cpython_from_its_query_alone(chat, run):
    genes = chat.say("Fetch the genes").rows
    results = [
        *run(
            chat, "chart(a1, 'scatter', x='baseMean', y='log2FoldChange')\n[{'é': len(a1)}, {'b': 1}]  # end"
        ).artifacts,
        *run(chat, "table = a1[:1]\ntable").artifacts,
        *chat.say("Histogram of baseMean in a1").artifacts,
    ]
    assert len(results) == 4
    for result in results:
        given, names = result.query.parameters, {"a1": genes}
        exec(given["prelude"] + result.query.text, names)
        assert [[row.get(c) for c in result.columns] for row in names["outputs"][given["output"]]] == result.rows


def test_a_failure_shows_the_code_the_line_and_the_cause(chat, run):
    chat.say("Fetch the genes")
    reply = run(chat, "def fold(row):\n    return row['lfc']\nprint('so far')\n[fold(row) for row in a1]")
    assert reply.status == "failed"
    for part in ("at line 2. KeyError: lfc", ">  2      return row['lfc']", "'log2FoldChange'", "printed:\nso far"):
        assert part in reply.text
    assert "at line 2. SyntaxError" in run(chat, "x = 1\ndef (").text
    assert "at line 1. TypeError: A cell of 'a' is a list" in run(chat, "table([{'a': [1]}])").text
    assert "no pandas or numpy" in run(chat, "import pandas").text


def test_no_output_is_said_and_printed_text_stays_text(chat, run):
    assert "showed nothing" in run(chat, "x = 1").text
    assert "gave no rows" in run(chat, "table([])").text
    assert "````text\n```\n<b>\n````" in run(chat, "print('`' * 3 + '\\n<b>')").text


def test_a_model_corrects_its_code_from_the_error(open_chat):
    wrong = call("run_python", code="[{'x': r['mean']} for r in a1]")
    right = call("run_python", code="[{'x': r['baseMean']} for r in a1]", inputs=[{"artifact": "a1", "top": 2}])
    with ScriptedModel(output(PLAN), wrong, right, say("Done.")) as model:
        chat = open_chat(model=model)
        chat.say("Fetch the genes")
        [made] = chat.say("Do something clever").artifacts
        assert "at line 1. KeyError: mean" in json.dumps([request.body for request in model.requests])
    assert (made.rows, made.query.parameters["inputs"]) == ([[100], [20.5]], {"a1": {"artifact": "a1", "top": 2}})


def test_a_model_gets_three_tries_and_the_user_sees_the_last(open_chat):
    with ScriptedModel(output(PLAN), *(call("run_python", code=f"{n} / 0") for n in range(3))) as model:
        chat = open_chat(model=model)
        chat.say("Fetch the genes")
        reply = chat.say("Do something clever")
    assert reply.status == "failed" and "2 / 0" in reply.text and "ZeroDivisionError" in reply.text


def test_private_rows_reach_no_model_by_an_error_a_heading_or_a_result(open_chat):
    tries = [
        "print(a1[0])\nint(a1[0]['name'])",
        "[{a1[0]['name']: 1}]",
        "print(a1[1])\ntable([{'who': a1[0]['name']}], a1[0]['name'])",
    ]
    with ScriptedModel(output(PLAN), *(call("run_python", code=code) for code in tries), say("Done.")) as model:
        chat = open_chat(model=model, config={"private_rows": True})
        chat.say("Fetch the patients")
        assert chat.say("Do something clever").rows == [{"who": "Doe-0"}]
        sent = json.dumps([request.body for request in model.requests])
    assert "at line 2. ValueError" in sent and "a column's name must be" in sent
    assert "Doe-" not in sent
