"""The Atlas agent's statistical tools."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from benchside import Agent, Answer, Ask, Context
from benchside_agents.atlas import grounding
from benchside_agents.atlas.analyses import counts, events, quantities
from benchside_agents.atlas.analyses.follow_up import follow
from benchside_agents.atlas.analyses.sample import Sample
from benchside_agents.atlas.asking import asking
from benchside_agents.atlas.request import Filter, Selection, Variable

Time = Annotated[Variable | None, Field(description="A censored time. Null if the user named none.")]
Event = Annotated[
    Filter | None,
    Field(description="For a time that is not marked CENSORED: the column and values that the user calls the event."),
]
Times = Annotated[
    list[Annotated[float, Field(ge=0, allow_inf_nan=False)]] | None,
    Field(max_length=10, description="Times at which to give survival, in the time column's own unit."),
]
Covariates = Annotated[list[Variable], Field(min_length=1, max_length=20)]


def register(agent: Agent) -> None:
    tools: list[Callable[..., Answer | Ask]] = [survival, follow_up, cox]
    tools += [crosstab, compare, correlate, distribution]
    for tool in tools:
        agent.tool()(asking(tool))


def survival(
    ctx: Context, of: Selection, time: Time = None, by: Variable | None = None, at: Times = None, event: Event = None
) -> Answer | Ask:
    """Kaplan-Meier curves and median survival. By group, also a log-rank test and hazard ratios."""
    followed = follow(ctx, grounding.place(ctx, of, _given(time, by)), time, event, _given(by))
    return followed if isinstance(followed, Ask) else events.survival(ctx, followed, sorted(set(at or [])))


def follow_up(ctx: Context, of: Selection, time: Time = None, event: Event = None) -> Answer | Ask:
    """Median follow-up, both as recorded and by reverse Kaplan-Meier."""
    followed = follow(ctx, grounding.place(ctx, of, _given(time)), time, event, [])
    return followed if isinstance(followed, Ask) else events.follow_up(ctx, followed)


def cox(ctx: Context, of: Selection, covariates: Covariates, time: Time = None, event: Event = None) -> Answer | Ask:
    """Cox regression: the hazard ratio of each covariate, adjusted for the others."""
    followed = follow(ctx, grounding.place(ctx, of, _given(time, *covariates)), time, event, covariates)
    return followed if isinstance(followed, Ask) else events.cox(ctx, followed)


def crosstab(
    ctx: Context,
    of: Selection,
    rows: Variable,
    columns: Variable,
    test: Literal["auto", "fisher", "chi-square"] = "auto",
) -> Answer | Ask:
    """Cross-tabulate two groupings and test whether they are associated. `columns` is the outcome, if one is."""
    return counts.crosstab(ctx, _sample(ctx, of, rows, columns), test)


def compare(
    ctx: Context,
    of: Selection,
    value: Variable,
    by: Variable,
    test: Literal["auto", "t", "mann-whitney", "anova", "kruskal-wallis"] = "auto",
) -> Answer | Ask:
    """Test whether a quantity differs between groups, with box plots. Not for a censored time."""
    return quantities.compare(ctx, _sample(ctx, of, value, by), test)


def correlate(
    ctx: Context, of: Selection, x: Variable, y: Variable, method: Literal["auto", "pearson", "spearman"] = "auto"
) -> Answer | Ask:
    """Correlate two quantities, with a scatter plot."""
    return quantities.correlate(ctx, _sample(ctx, of, x, y), method)


def distribution(ctx: Context, of: Selection, value: Variable, by: Variable | None = None) -> Answer | Ask:
    """Summarise and draw one variable, in all or by group: a histogram, box plots or bars. No test is run."""
    sample = _sample(ctx, of, value, by)
    return quantities.distribution(ctx, sample) if sample.series[0].quantity else counts.distribution(ctx, sample)


def _given(*variables: Variable | None) -> list[Variable]:
    return [variable for variable in variables if variable]


def _sample(ctx: Context, of: Selection, *variables: Variable | None) -> Sample:
    return Sample.of(ctx, grounding.place(ctx, of, _given(*variables)), _given(*variables))
