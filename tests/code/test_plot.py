"""Charts with no model."""

import altair


def drawn(reply):
    [chart] = reply.artifacts
    altair.Chart.from_dict(chart.spec)
    assert (chart.kind, chart.query.language, reply.model_calls) == ("chart", "python", 0)
    return chart


def choices(reply):
    return [option.label for option in reply.cards("question")[0].options]


def test_years_with_no_rows_are_zero_and_rows_with_no_year_are_counted(chat):
    reply = chat.say("Fetch the papers, then chart them by year")
    assert [card.kind for card in reply.artifacts] == ["table", "chart"]
    assert reply.artifacts[1].rows == [[2019, 2], [2020, 0], [2021, 0], [2022, 1]]
    assert reply.artifacts[1].query.parameters["inputs"] == {"a1": {"artifact": "a1"}}
    assert "Left out 1 of the 4 rows, for having no year." in reply.text
    assert drawn(chat.say("Line chart of them by year")).spec["mark"]["type"] == "line"
    assert drawn(chat.say("chart them by id")).total == 4


def test_one_column_is_drawn_against_another_whatever_their_case(chat):
    chat.say("Fetch the genes")
    reply = chat.say("plot a1's log2foldchange against BASEMEAN")
    chart = drawn(reply)
    assert chart.rows == [["DUSP1", 100, 2.5], ["KLF15", 20.5, 4], ["VCAM1", 300, -3.5]]
    assert [chart.spec["encoding"][axis]["field"] for axis in "xy"] == ["baseMean", "log2FoldChange"]
    assert "Left out 1 of the 4 rows" in reply.text


def test_a_histogram_counts_every_row(chat):
    chat.say("Fetch the patients")
    assert drawn(chat.say("histogram of age in a1")).rows == [[age, age + 2, 400] for age in range(20, 80, 2)]
    assert "holds text" in chat.say("histogram of name in a1").text
    assert choices(chat.say("chart a1 by name")) == ["Age", "The number of rows"]
    reply = chat.choose(2)
    assert "the 50 commonest of 12,000" in drawn(reply).title


def test_a_value_on_a_bins_edge_is_in_the_bin_that_starts_there(chat, run):
    run(chat, "[{'p': p} for p in (0.1, 0.3, 0.3, 0.4, 'NA')]")
    reply = chat.say("histogram of p in a1")
    assert drawn(reply).rows == [[0.1, 0.2, 1], [0.2, 0.3, 0], [0.3, 0.4, 2], [0.4, 0.5, 1]]
    assert "Left out 1 of the 5 rows" in reply.text


def test_an_unknown_column_is_asked_about(chat):
    chat.say("Fetch the genes")
    offered = choices(chat.say("chart them by direction"))
    assert sorted(offered) == ["baseMean", "call.dir", "gene", "id", "log2FoldChange"]
    chart = drawn(chat.choose(offered.index("call.dir") + 1))
    assert (chart.rows, chart.spec["encoding"]["x"]["field"]) == ([["up", 2], ["down", 1]], r"call\.dir")


def test_rows_that_would_share_a_bar_are_summed_up_only_as_asked(chat):
    chat.say("Fetch the genes")
    assert choices(chat.say("Bar chart of log2FoldChange by call.dir in a1"))[0] == "Their mean"
    assert drawn(chat.choose(1)).rows == [["down", -3.5, 1], ["up", 3.25, 2]]
    assert drawn(chat.say("Chart the median baseMean by call.dir in a1")).rows == [["down", 300, 1], ["up", 60.25, 2]]


def test_a_table_of_counts_is_not_drawn_as_ones(chat, run):
    run(chat, "[{'year': 2020, 'n': 5}, {'year': 2022, 'n': 7}]")
    assert choices(chat.say("chart them by year")) == ["n", "The number of rows"]
    assert drawn(chat.choose(1)).rows == [[2020, 5], [2022, 7]]


def test_a_columns_name_is_never_code(chat, run):
    name = "a'\"{b}\\\n)"
    run(chat, f"[{{{name!r}: 'x'}}, {{{name!r}: None}}]")
    chat.say("chart them by colour")
    assert drawn(chat.choose(1)).columns == [name, "count"]


def test_a_question_about_no_earlier_table_is_left_to_other_agents(chat):
    chat.say("Fetch the genes")
    for question in ("Plot age against weight", "Histogram of age", "Plot survival by arm", "Chart patients by stage"):
        reply = chat.say(question)
        assert not reply.artifacts and "code" not in reply.agents
