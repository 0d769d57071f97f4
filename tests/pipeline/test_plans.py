import random
import subprocess
import sys

import numpy as np
import pytest
from tests.fixtures.datasets import publish_simulated, sheet

from benchside import Ask, Problem
from benchside.files import Column
from benchside_agents.pipeline.agent import agent
from benchside_agents.pipeline.briefing import briefing
from benchside_agents.pipeline.inputs import origins
from benchside_agents.pipeline.plans import design

RUN = agent.tools["run_differential_expression"]


def preview(ctx, **arguments):
    return RUN.previewer(ctx, **RUN.check({"counts": "livers", "contrast": "genotype,ko,wt"} | arguments))


def test_the_plan_shows_what_a_scientist_must_check(ctx):
    shown = preview(ctx, design="batch", contrast="Genotype, knockout, WT")
    assert shown.details["Groups"] == "ko (knockout): 4 samples; wt (wild type): 4 samples"
    assert shown.details["Reference level"].startswith("wt")
    assert shown.details["Up means"].startswith("Higher in ko (knockout) than in wt")
    assert "10 reads in at least 4 samples" in shown.details["Filter"]
    assert "adjusted p-value" in shown.details["Top N means"]
    assert (
        "up: higher in ko (knockout) than in wt (wild type), with an adjusted p-value below 0.05"
        in shown.details["Top N means"]
    )
    assert shown.arguments == {
        "counts": origins.data_set(ctx, "livers").pinned,
        "samples": origins.data_set(ctx, "livers").pinned,
        "design": "~ prep day + genotype",
        "contrast": "genotype,ko,wt",
        "alpha": 0.05,
        "min_count": 10,
        "min_samples": 4,
        "workflow": shown.arguments["workflow"],
    }
    assert preview(ctx, **shown.arguments) == shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"counts": "kidneys"}, "atlas called “kidneys”. There is: livers"),
        ({"design": "~ sex + genotype"}, "“sex” is not a column of the sample sheet, which has: genotype"),
        ({"contrast": "genotype,het,wt"}, "“het” is not a level of genotype, which has: wt, ko"),
        ({"contrast": "genotype,ko,knockout"}, "with itself"),
        ({"contrast": "genotype,ko,wt,wt"}, "A contrast is"),
        ({"contrast": "diet,fasted,chow"}, "fasted of diet has only one sample"),
        ({"contrast": "weight,21,25"}, "is a quantity"),
        ({"design": "weight + cage"}, "confounded: the effects of cage and genotype cannot"),
        ({"design": "~ batch * genotype"}, "interactions"),
        ({"design": "~ print('hello')"}, "sum of sample-sheet columns"),
        ({"min_samples": 9}, "only 8 samples"),
        ({"alpha": 5}, "alpha"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_its_cause(ctx, arguments, cause):
    with pytest.raises(Problem) as refusal:
        preview(ctx, **arguments)
    assert cause in str(refusal.value)


def test_what_is_missing_is_asked_for_and_each_answer_leads_on(ctx):
    [data] = preview(ctx, counts=None, contrast=None).choices.values()
    groups = preview(ctx, **data, contrast=None)
    assert preview(ctx, **next(iter(groups.choices.values()))).arguments["contrast"] == "genotype,ko,wt"


def test_a_direction_is_assumed_only_where_a_reference_is_declared(ctx):
    assert preview(ctx, contrast="genotype").arguments["contrast"] == "genotype,ko,wt"
    question = preview(ctx, contrast="cage")
    assert isinstance(question, Ask)
    assert {choice["contrast"] for choice in question.choices.values()} == {"cage,north,south", "cage,south,north"}


def test_another_users_private_data_set_is_not_there(ctx):
    publish_simulated(ctx._platform, "secret", layout=sheet(), owner="bob", visibility="private")
    with pytest.raises(Problem, match="There is: livers"):
        preview(ctx, counts="secret")
    assert "secret" not in briefing(ctx)


def test_a_design_fits_just_when_numpy_finds_full_rank_and_a_replicate():
    draw, verdicts = random.Random(1), set()
    for _ in range(400):
        size = draw.randint(4, 9)
        columns = [Column(name=name, values=draw.choices("abc"[: draw.randint(2, 3)], k=size)) for name in "xyz"]
        if all(len(column.sizes) > 1 for column in columns):
            rows = [[1] * size] + [[v == level for v in c.values] for c in columns for level in sorted(c.sizes)[1:]]
            expected = np.linalg.matrix_rank(np.array(rows, float)) == len(rows) < size
            assert design.fits(columns) == expected
            verdicts.add(bool(expected))
    assert verdicts == {True, False}


def test_the_briefing_holds_no_values_when_rows_are_private(ctx):
    assert "ko (knockout) n=4" in briefing(ctx)
    private = briefing(type(ctx)(ctx._platform, ctx.user, _private_rows=True))
    assert "genotype" in private
    assert "north" not in private


def test_the_worker_imports_nothing_numeric():
    code = "import sys, benchside_agents.pipeline.agent; print({'numpy', 'pandas', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
