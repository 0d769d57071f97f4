"""The tools, on real tables.

Expected values for lung and GBSG2 were printed by R 4.5.3 with Therneau's survival package 3.8-12, from that
package's own copies of the data (`lung` and `gbsg`). Each test names the call.
"""

import pytest
from pytest import approx

from benchside import Chart, Context
from benchside.errors import BadArguments
from benchside_agents.atlas.agent import agent
from benchside_agents.atlas.analyses.sample import _usual_reference

STK11 = {"has": {"table": "mutations", "filters": [{"column": "gene", "operator": "=", "values": ["STK11"]}]}}


@pytest.fixture
def ask(study_chat):
    ctx = Context(study_chat.platform, study_chat.user, "atlas", study_chat.thread)

    def variable(given):
        return (
            [*map(variable, given)]
            if isinstance(given, list)
            else {"column": given}
            if isinstance(given, str)
            else given
        )

    def call(tool, atlas, table=None, where=(), **given):
        arguments = {k: v if k in ("test", "method", "at") else variable(v) for k, v in given.items()}
        filters = [{"column": column, "operator": "=", "values": [value]} for column, value in where]
        of = {"atlas": atlas, "table": table, "where": [{"filters": [each]} for each in filters]}
        return agent.tools[tool](ctx, **agent.tools[tool].check({"of": of, **arguments}))

    return call


def rows(answer):
    table = answer.artifacts[0]
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def estimate(row, name):
    return [row[name], row[f"{name}, 95% CI low"], row[f"{name}, 95% CI high"]]


def outcome(answer):
    return [rows(answer)[-1][name] for name in ("Statistic", "p-value")]


def test_survival_by_hormone_therapy_gives_curves_sizes_and_the_log_rank_test(ask):
    """survfit, survdiff and coxph of Surv(rfstime, status) ~ hormon."""
    answer = ask("survival", "gbsg2", by="horth")
    no, yes, _ = rows(answer)
    assert [[row["Patients"], row["Events"], *estimate(row, "Median (days)")] for row in (no, yes)] == [
        [440, 205, 1528, 1296, 1814],
        [246, 94, 2018, 1918, "not reached"],
    ]
    assert outcome(answer) == approx([8.5647808535, 0.0034272823])
    assert yes["Hazard ratio against no"] == approx(0.69488433)
    assert "p = 0.0034" in answer.text and "no (reference): 440 patients, 205 events" in answer.text
    table, chart = answer.artifacts
    assert isinstance(chart, Chart)
    assert [row[-1] for row in chart.rows if row[0] == "at risk" and row[3] == 0] == [440, 246]
    assert "SELECT" in table.query.text and "statsmodels 0." in table.query.text and "Schumacher" in table.source.credit


def test_survival_in_lung_is_as_in_r(ask):
    """survfit and survdiff of Surv(time, status) ~ sex, with summary(times = 365), and ~ ph.ecog."""
    answer = ask("survival", "lung", by="sex", at=[365])
    male, female, _ = rows(answer)
    assert [estimate(row, "Median (days)") for row in (male, female)] == [[270, 212, 310], [426, 348, 550]]
    assert estimate(female, "Survival at 365 days") == approx([0.52646, 0.42149, 0.65759], abs=1e-5)
    assert outcome(answer) == approx([10.3267419549, 0.0013111645])
    by_score = ask("survival", "lung", by="ph_ecog")
    assert outcome(by_score) == approx([21.962132, 6.6425354e-05])
    assert "1 with missing ECOG score" in by_score.text


def test_a_median_that_is_not_reached_says_so(ask):
    assert "**not reached (95% CI 1,990 to not reached)**" in ask("survival", "gbsg2", where=[("tgrade", "I")]).text


def test_the_last_level_named_is_the_reference(ask):
    answer = ask("cox", "lung", covariates=["age", {"column": "sex", "levels": ["male", "female"]}, "ph_ecog"])
    assert (rows(answer)[1]["Contrast"], rows(answer)[1]["Coefficient"]) == ("male against female", approx(0.552612396))


@pytest.mark.parametrize(("labels", "index"), [(["Treated", "control"], 1), (["yes", "no"], 1), (["a", "no"], 0)])
def test_an_unnamed_reference_is_the_control_or_the_absence(labels, index):
    assert _usual_reference(labels) == index


def test_cox_in_lung_is_as_in_r(ask):
    """coxph(Surv(time, status) ~ age + sex + ph.ecog)."""
    answer = ask("cox", "lung", covariates=["age", "sex", "ph_ecog"])
    assert [[row["Coefficient"], row["Standard error"], row["p-value"]] for row in rows(answer)[:3]] == [
        approx([0.011066765, 0.009267411, 0.23241568], rel=1e-5),
        approx([-0.552612396, 0.167739054, 9.8605137e-04], rel=1e-5),
        approx([0.463728475, 0.113577266, 4.4470667e-05], rel=1e-5),
    ]
    assert outcome(answer) == approx([30.500669, 1.0828177e-06])
    assert "Analysed 227 of 228 patients" in answer.text and "Caution" not in answer.text


def test_cox_in_gbsg2_is_as_in_r_and_doubts_that_grade_is_proportional(ask):
    """coxph(Surv(rfstime, status) ~ hormon + age + meno + size + factor(grade) + nodes + pgr + er), and cox.zph."""
    menopause = {"column": "menostat", "levels": ["Post", "Pre"]}
    answer = ask(
        "cox", "gbsg2", covariates=["horth", "age", menopause, "tsize", "tgrade", "pnodes", "progrec", "estrec"]
    )
    expected = [-0.3462784, -0.0094592, 0.2584448, 0.0077961, 0.6361117, 0.7796542, 0.0487886, -0.0022172, 0.0001973]
    assert [row["Coefficient"] for row in rows(answer)[:-1]] == approx(expected, abs=1e-6)
    assert "not be proportional for “tumour grade, III against I”" in answer.text
    assert "proportional for “hormone" not in answer.text


def test_tables_of_counts_are_as_in_r(ask):
    """fisher.test, which finds the limits of the odds ratio only to about four digits, and chisq.test."""
    menopause = {"column": "menostat", "levels": ["Post", "Pre"]}
    exact = rows(ask("crosstab", "gbsg2", rows="horth", columns=menopause))[-1]
    assert [exact["p-value"], *estimate(exact, "Odds ratio")] == approx(
        [2.4752e-13, 3.4966387, 2.4444097, 5.0495483], rel=2e-4, abs=0
    )
    assert outcome(ask("crosstab", "gbsg2", rows="horth", columns=menopause, test="chi-square"))[0] == approx(51.4159)
    assert outcome(ask("crosstab", "gbsg2", rows="horth", columns="tgrade")) == approx([2.59446, 0.27329], rel=1e-4)
    assert outcome(ask("crosstab", "lung", rows="sex", columns="ph_ecog"))[1] == approx(0.82251, abs=0.005)
    assert "2 of 8 expected counts" in ask("crosstab", "lung", rows="sex", columns="ph_ecog", test="chi-square").text


@pytest.mark.parametrize(
    ("atlas", "value", "by", "test", "expected"),
    [
        ("lung", "age", {"column": "sex", "levels": [1, 2]}, "Welch’s t test", [1.86318, 0.063943]),
        ("lung", "wt_loss", {"column": "sex", "levels": [1, 2]}, "Mann-Whitney U test", [6472.5, 0.028887]),
        ("gbsg2", "tsize", "tgrade", "Kruskal-Wallis test", [10.7202, 0.0047005]),
        ("gbsg2", "age", "tgrade", "One-way ANOVA", [1.9795, 0.13893]),
    ],
)
def test_comparisons_are_as_in_r_and_say_how_the_test_was_chosen(ask, atlas, value, by, test, expected):
    """t.test, wilcox.test, kruskal.test and anova."""
    answer = ask("compare", atlas, value=value, by=by)
    assert (rows(answer)[-1]["Test"], outcome(answer)) == (test, approx(expected, rel=1e-4))
    assert "It was chosen because" in answer.text


def test_correlations_are_as_in_r(ask):
    """cor.test."""
    [row] = rows(ask("correlate", "lung", x="age", y="meal_cal", method="pearson"))
    assert [row[name] for name in ("Patients", "Coefficient", "95% CI low", "95% CI high", "p-value")] == approx(
        [181, -0.23141071, -0.364950284, -0.088541504, 0.0017221], rel=1e-4
    )
    assert rows(ask("correlate", "gbsg2", x="estrec", y="progrec"))[0]["Coefficient"] == approx(0.59783484)


def test_distributions_of_quantities_groups_and_censored_times(ask):
    [age] = rows(ask("distribution", "lung", value="age"))
    assert [age[name] for name in ("Minimum", "Lower quartile", "Median", "Upper quartile")] == [39, 56, 63, 69]
    sexes = rows(ask("distribution", "lung", value="sex"))
    assert {row["Sex"]: row["Patients"] for row in sexes} == {"male": 138, "female": 90}
    assert "**are not estimates of survival**" in ask("distribution", "lung", value="time").text


def test_a_count_by_group_comes_with_bars(ask):
    [chart] = [each for each in ask("summarise", "lung", by=["ph_ecog"]).artifacts if isinstance(each, Chart)]
    assert dict(chart.rows) == {"0": 63, "1": 113, "2": 50, "3": 1, "missing": 1}


def test_each_exclusion_has_its_count_and_cause(ask):
    answer = ask("survival", "trial", "patients", by=STK11)
    assert "1 with missing months; 6 not profiled for STK11 mutation; 2 with a negative value of months" in answer.text
    assert [(row["Patients"], row["Events"]) for row in rows(answer)] == [(7, 4), (14, 9), (21, 13)]
    assert "no (reference)" in answer.text


def test_several_samples_of_one_patient_and_few_events_are_warned_of(ask):
    answer = ask("compare", "trial", "samples", value="purity", by="arm")
    assert "60 samples come from 30 patients but are treated as independent" in answer.text
    assert r"\*a\*" in answer.text
    assert "events for each coefficient" in ask("cox", "trial", "patients", covariates=["arm", STK11]).text


def test_a_quantity_is_split_into_groups_only_once_the_user_agrees(ask):
    choice = ask("survival", "lung", by="age").choices["At the median"]
    groups = [(row["Patients"], *list(row.values())[:1]) for row in rows(ask("survival", "lung", **choice))]
    assert groups[:2] == [(117, "at most 63"), (111, "over 63")]


@pytest.mark.parametrize(
    ("tool", "arguments", "reason"),
    [
        ("survival", {"by": "arm", "where": [("arm", "b")]}, "no second group"),
        ("survival", {"where": [("outcome", "Free")]}, "No event happened"),
        ("survival", {"by": "site"}, "at most 20"),
        ("survival", {"by": "outcome"}, "are the outcome"),
        ("survival", {"time": "dose"}, "not a time to an event"),
        ("cox", {"covariates": ["dose"]}, "Dose is 5 in all"),
        ("compare", {"value": "months", "by": "arm"}, "censored time"),
        ("compare", {"value": "site", "by": "arm"}, "not a quantity"),
        ("correlate", {"x": "months", "y": "dose"}, "censored time"),
    ],
)
def test_what_cannot_be_computed_is_refused_with_the_reason(ask, tool, arguments, reason):
    with pytest.raises(BadArguments, match=reason):
        ask(tool, "trial", "patients", **arguments)


def test_a_plain_question_gets_curves_group_sizes_and_a_log_rank_test(study_chat):
    reply = study_chat.say("In GBSG2, compare survival by hormone therapy")
    assert [card.kind for card in reply.artifacts] == ["table", "chart"]
    assert {row["Hormone therapy"]: row["Patients"] for row in reply.rows} == {
        "no": 440,
        "yes": 246,
        "All patients": 686,
    }
    assert "Log-rank test: χ² = 8.56 on 1 df, **p = 0.0034**" in reply.text
