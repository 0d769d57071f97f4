"""A word that is added to a question either changes the call, stops the reading, or is true of the call."""

import random
import re
from dataclasses import replace
from pathlib import Path

import pytest
from tests.atlas.test_questions import ask, proposals, sure

from benchside.reader import grammar


def phrases(text):
    return re.split(r",\s+|\n", text.strip())


WORDS = phrases(Path(__file__).with_name("added_words.txt").read_text(encoding="utf-8"))
# These ask, join, or say that someone has what follows, and add nothing to it.
IDLE = {
    *grammar.FILLER,
    *phrases("""run, perform, make, calculate, compute, work out, figure out, determine, pull, pull up, fetch
return, provide, print, check, double check, sanity check, confirm, verify, identify, report, help, remind, know
wonder, wondering, curious, interested, interested in, looking for, i mean, ok, okay, so, well, then, quick
quickly, quick one, briefly, out of interest, out of curiosity, by the way, for me, what about, how about
there are, answer, figure, figures, in numbers, table of, roughly, approximately, exactly, exact, precise, rough
ballpark, as, into, among, amongst, within, out of, via, using, regarding, in terms of, across, whose, where
when, if, whether, how, this, here, it, its, his, her, own, ones, plus, all, overall, at all, total, in general
on the whole, as a whole, all in all, all told, whatever, regardless, irrespective, got, receive, given, take
took, taken, undergo, underwent, undergone, carry, harbour, bear, shown, achieve, derive, reach, attain, obtain
experience, suffer, present with, exhibit, possess, belong, fall, fell, fall into, come, came, go, went, lie
live in, reside in, meet, met, use, involve, involved, evidence of, account for, class as, count as, through
than, names, call, called, occur, happen, happen to, appear, appear to, detect, found, seen, observe, note
enrol, recruit, include, cover, participate, take part, took part, record, entry, variable, column, field, group
subgroup, arm, band, bracket, subset, population, cohort, tumour, status"""),
}
TESTED = """significant, p value, two sided, two tailed, test, tests, estimate, estimator, statistic
test statistic, degrees of freedom, analysis, analyse, confidence interval, 95 % ci, 95 % confidence interval
ci, affected, chance"""
# "Up", "she" and "indicator" are in the names or descriptions of the time and its event.
TIMED = """time, outcome, fare, event, censored, rate, eventually, ultimately, at last follow up
during follow up, by last follow up, by the end of follow up, by the end of the study, at the end of the study
at the end of follow up, indicator, up, she, at the end, at last visit, at data cutoff, during the study period
at last contact"""
THERAPY = """therapy, treatment, treated, regimen, drug, agent, strategy, history, user, sufferer, positive
ever, assign, allocate, randomise, administer, stratum, strata, at any point, at some point, at any time
at least once"""
MEASURED = (
    "level, value, score, result, results, measurement, reading, amount, scale, point, rating, number, numbers, count"
)
GRADE = """type, subtype, kind, kind of, category, class, variety, classification, histology, histological
disease, diagnosis, diagnosed, cancer, lesion"""
AGE = "baseline, at baseline, at entry"
QUESTIONS = {
    ("gbsg2", "how many patients over 60 had hormone therapy"): [
        THERAPY,
        "both, only, just, either, count, counted once, each counted once, once each, of any kind, any kind of",
        "any type of, of any type, one or more of, at least one of",
    ],
    ("gbsg2", "mean tumour size by grade"): [
        MEASURED,
        GRADE,
        "mean, average, typical, typically, stratified, stratum, strata, respectively, side by side, apiece",
        "counted once, each counted once, once each, plain, raw, simple",
    ],
    ("gbsg2", "compare survival by hormone therapy"): [
        TESTED,
        TIMED,
        THERAPY,
        "Kaplan-Meier, curves, log-rank, median, typical, typically, numbers at risk, univariable, univariate",
        "unadjusted, crude, stratified, respectively, side by side, apiece, only, just",
    ],
    ("gbsg2", "Cox model with age and grade"): [
        TESTED,
        TIMED,
        MEASURED,
        GRADE,
        AGE,
        "treated, Cox, hazard ratio",
        "model, fit, regression, multivariable, multivariate, adjusted, coefficient, predictor",
        "each other, one another, strength, strong, strongly, closely, continuous, one unit, per, additional, extra",
    ],
    ("lung", "correlate age and weight loss"): [
        TESTED,
        MEASURED,
        AGE,
        "scatter, versus, coefficient, r, strength, strong, strongly, closely, each other, one another, continuous",
        "univariable, univariate, unadjusted, crude",
    ],
}


@pytest.mark.parametrize(("on", "question"), QUESTIONS)
def test_an_added_word_never_leaves_the_call_sure_unless_it_is_true_of_it(studies, on, question):
    ctx, pick = replace(studies, on=on), random.Random(question)
    true = IDLE.union(*map(phrases, QUESTIONS[on, question]))
    [asked], words, passed_over = sure(ctx, question), question.split(), []
    for word in (word for word in WORDS if word not in true):
        at = pick.randint(0, len(words))
        text = " ".join([*words[:at], word, *words[at:]])
        passed_over += [
            text for each in sure(ctx, text) if (each.tool, each.arguments) == (asked.tool, asked.arguments)
        ]
    assert passed_over == []


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("univariate Cox model with age", "cox"),
        ("multivariable Cox regression with age and grade", "cox"),
        ("Kaplan-Meier curves stratified by grade, with a two-sided log-rank test", "survival"),
        ("Kaplan-Meier curves and hazard ratio by hormone therapy", "survival"),
        ("mean progesterone receptor level in each grade group", "summarise"),
    ],
)
def test_a_word_that_is_true_of_the_call_is_read(studies, text, tool):
    assert [each.tool for each in sure(replace(studies, on="gbsg2"), text)] == [tool]


@pytest.mark.parametrize(
    "text",
    [
        "multivariable Cox model with age",
        "Kaplan-Meier curves adjusted for age and grade",
        "mean age regression by grade",
        "how many had hormone therapy level",
        "mean age therapy",
        "how many had an event during hormone therapy",
        "age and mean tumour size",
        "how many had hormone therapy only",
    ],
)
def test_a_word_that_is_not_true_of_the_call_stops_the_reading(studies, text):
    assert [each.says for each in sure(replace(studies, on="gbsg2"), text)] == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Univariate Cox for each of age, grade and tumour size", "one model for each"),
        ("Hazard ratio for age above the median within each subgroup of grade and menopausal status", "subgroups"),
        ("Hazard ratio for hormone therapy by menopausal status", "subgroups"),
        ("Hazard ratio for hormone therapy by age", "subgroups"),
        ("Cox model with age stratified by grade", "stratified"),
        ("logistic regression of hormone therapy on age", "logistic"),
        ("compare tumour size by grade adjusted for age", "adjusts"),
        ("paired t test of PR and ER", "paired"),
    ],
)
def test_an_analysis_that_no_tool_does_is_told_so_and_left_to_any_model(studies, text, said):
    ctx = replace(studies, on="gbsg2")
    assert said in ask(ctx, text).question
    assert not any(each.exact for each in proposals(ctx, text))


def test_a_synonym_is_not_exact(studies):
    [named], [synonym] = (sure(studies, f"mean {word} in gbsg2") for word in ("tumour size", "tumour diameter"))
    assert (named.exact, synonym.exact, synonym.arguments) == (True, False, named.arguments)
