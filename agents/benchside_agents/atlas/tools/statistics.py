"""The tools that run a statistical test or draw a chart. analyses/ writes their answers."""

from typing import Literal

from benchside import Answer, Ask, Context
from benchside_agents.atlas.analyses import counts, events, quantities
from benchside_agents.atlas.analyses.follow_up import follow
from benchside_agents.atlas.analyses.sample import Sample
from benchside_agents.atlas.asking import asking
from benchside_agents.atlas.query import grounding
from benchside_agents.atlas.request import Covariates, Event, Selection, Time, Times, Variable

Lacking = Literal["each", "subgroups", "strata", "interaction", "regression", "adjusted", "paired", "other"]
_LACKING: dict[Lacking, str] = {
    "each": "fits one model for each of several variables, so I have run nothing. Ask for each in turn.",
    "subgroups": "repeats an analysis within subgroups, so I have run nothing. Ask for it once, then say “only” and "
    "each subgroup in turn.",
    "strata": "fits a stratified model or test, so I have run nothing. “Adjusted for” gives a Cox model with that "
    "variable as a covariate, which is not the same.",
    "interaction": "tests an interaction, so I have run nothing.",
    "regression": "fits a linear or logistic regression, so I have run nothing. Cox regression is the only kind.",
    "adjusted": "adjusts this analysis for other variables, so I have run nothing. Only survival can be adjusted.",
    "paired": "runs a paired test, so I have run nothing.",
    "other": "does that analysis, so I have run nothing.",
}


@asking
def survival(
    ctx: Context, of: Selection, time: Time = None, by: Variable | None = None, at: Times = None, event: Event = None
) -> Answer | Ask:
    """Kaplan-Meier curves and median survival. By group, also a log-rank test and hazard ratios."""
    followed = follow(ctx, grounding.place(ctx, of, _given(time, by)), time, event, _given(by))
    return followed if isinstance(followed, Ask) else events.survival(ctx, followed, sorted(set(at or [])))


@asking
def follow_up(ctx: Context, of: Selection, time: Time = None, event: Event = None) -> Answer | Ask:
    """Median follow-up, both as recorded and by reverse Kaplan-Meier."""
    followed = follow(ctx, grounding.place(ctx, of, _given(time)), time, event, [])
    return followed if isinstance(followed, Ask) else events.follow_up(ctx, followed)


@asking
def cox(ctx: Context, of: Selection, covariates: Covariates, time: Time = None, event: Event = None) -> Answer | Ask:
    """Cox regression: the hazard ratio of each covariate, adjusted for the others."""
    followed = follow(ctx, grounding.place(ctx, of, _given(time, *covariates)), time, event, covariates)
    return followed if isinstance(followed, Ask) else events.cox(ctx, followed)


@asking
def crosstab(
    ctx: Context,
    of: Selection,
    rows: Variable,
    columns: Variable,
    test: Literal["auto", "fisher", "chi-square"] = "auto",
) -> Answer | Ask:
    """Cross-tabulate two groupings and test whether they are associated. `columns` is the outcome, if one is."""
    return counts.crosstab(ctx, _sample(ctx, of, rows, columns), test)


@asking
def compare(
    ctx: Context,
    of: Selection,
    value: Variable,
    by: Variable,
    test: Literal["auto", "t", "mann-whitney", "anova", "kruskal-wallis"] = "auto",
) -> Answer | Ask:
    """Test whether a quantity differs between groups, with box plots. Not for a censored time."""
    return quantities.compare(ctx, _sample(ctx, of, value, by), test)


@asking
def correlate(
    ctx: Context, of: Selection, x: Variable, y: Variable, method: Literal["auto", "pearson", "spearman"] = "auto"
) -> Answer | Ask:
    """Correlate two quantities, with a scatter plot."""
    return quantities.correlate(ctx, _sample(ctx, of, x, y), method)


@asking
def distribution(ctx: Context, of: Selection, value: Variable, by: Variable | None = None) -> Answer | Ask:
    """Summarise and draw one variable, in all or by group: a histogram, box plots or bars. No test is run."""
    sample = _sample(ctx, of, value, by)
    return quantities.distribution(ctx, sample) if sample.series[0].quantity else counts.distribution(ctx, sample)


def lacking(ctx: Context, analysis: Lacking) -> Ask:
    """Say that no tool does an analysis, and what comes nearest."""
    return Ask(f"No tool here {_LACKING[analysis]} You can also do it in Python, on a list of the rows.")


def _given(*variables: Variable | None) -> list[Variable]:
    return [variable for variable in variables if variable]


def _sample(ctx: Context, of: Selection, *variables: Variable | None) -> Sample:
    return Sample.of(ctx, grounding.place(ctx, of, _given(*variables)), _given(*variables))
