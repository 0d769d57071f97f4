"""Finds a censored time and its status, and reads them as times and events."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchside import Ask, Context
from benchside.errors import BadArguments
from benchside.tables.layout import Column, Scalar, plain
from benchside_agents.atlas import check
from benchside_agents.atlas.analyses.sample import Sample, Series
from benchside_agents.atlas.request import Variable
from benchside_agents.atlas.routes import routes, table_named
from benchside_agents.atlas.selection import Selected, sentence

_DECLARE = "The atlas’s owner can declare which column says whether the event happened, and by which values."


@dataclass
class Followed:
    sample: Sample
    time: Series
    events: list[int]
    others: list[Series]
    meaning: str
    """What counts as an event."""

    @property
    def name(self) -> str:
        """The median of a column called “follow-up time” would be taken for the median follow-up."""
        return self.time.name if "surviv" in self.time.name.lower() else f"survival ({self.time.name})"


def follow(ctx: Context, selected: Selected, time: Variable | None, others: Sequence[Variable]) -> Followed | Ask:
    if time is None:
        if len(times := _times(selected)) > 1:
            choices = {label: {"time": each.model_dump(exclude_defaults=True)} for label, each in times.items()}
            return Ask("Which time do you mean?", choices)
        if not times:
            raise BadArguments(
                f"{selected.atlas.name} has no time to an event for its {selected.table.plural}. {_DECLARE}"
            )
        [time] = times.values()
    measure = check.variable(selected, time)
    if not (measure.column and measure.column.censored_by and measure.quantity) or measure.levels:
        raise BadArguments(
            f"{sentence(measure.says())} is not a time to an event. Here: {check.listed(_times(selected))}. {_DECLARE}"
        )
    if measure.several:
        raise BadArguments(
            f"One {selected.table.row} may have several values of {measure.says()}. "
            f"Ask about {measure.rows.table.plural} instead."
        )
    column = check.column(measure.rows.table, measure.column.censored_by)
    happened = {plain(value) for value in _event_values(column)}
    status = Variable(column=column.name, table=measure.rows.table.name)
    sample = Sample.of(ctx, selected, [time, status, *others])
    times_seen, statuses, *rest = sample.series
    if any(each.measure.column in (measure.column, column) for each in rest):
        raise BadArguments(f"{sentence(measure.says())} and {column.shown} are the outcome, so they cannot explain it.")
    sample.exclude(times_seen, lambda value: value < 0, f"with a negative value of {times_seen.name}")
    flags = {value: plain(_whole(value)) in happened for value in sorted(set(statuses.values))}
    if not any(flags.values()):
        raise BadArguments(
            f"No event happened among the {sample.counted(sample.count)}, so there is nothing to estimate."
        )
    events, censored = ([statuses.label(value) for value in flags if flags[value] == kind] for kind in (True, False))
    meaning = f"The event: {column.shown} is “{'” or “'.join(events)}”"
    meaning += f"; “{'” or “'.join(censored)}” counts as censored." if censored else "; no time is censored."
    return Followed(sample, times_seen, [int(flags[value]) for value in statuses.values], rest, meaning)


def _times(selected: Selected) -> dict[str, Variable]:
    reached = routes(selected.atlas, selected.table)
    tables = [table_named(selected.atlas, name) for name, route in reached.items() if not route.several]
    found = [(table, column) for table in tables for column in table.columns if column.censored_by]
    plainly = len({column.shown for _, column in found}) == len(found)
    return {c.shown if plainly else f"{t.name}.{c.name}": Variable(column=c.name, table=t.name) for t, c in found}


def _event_values(status: Column) -> list[Scalar]:
    if status.event_values:
        return [_whole(status.parse(value)) for value in status.event_values]
    raise BadArguments(f"It is not known which values of {status.shown} mean that the event happened. {_DECLARE}")


def _whole(value: Scalar) -> Scalar:
    return int(value) if isinstance(value, float) and value.is_integer() else value
