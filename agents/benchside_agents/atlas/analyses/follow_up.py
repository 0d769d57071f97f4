"""Finds a censored time and its status, and reads them as times and events."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from benchside import Ask, BadArguments, Context
from benchside.tables import Column, Scalar, may_be_time, names_status, plain
from benchside.wording import capitalised
from benchside_agents.atlas.analyses.sample import Sample, Series
from benchside_agents.atlas.query import checking
from benchside_agents.atlas.query.routes import routes, table_named
from benchside_agents.atlas.query.selection import Selected
from benchside_agents.atlas.request import Filter, Variable

MOST_CHOICES = 8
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


def follow(
    ctx: Context, selected: Selected, time: Variable | None, event: Filter | None, others: Sequence[Variable]
) -> Followed | Ask:
    if time is None:
        times = _times(selected, lambda column: bool(column.censored_by))
        if not (times := times or _times(selected, may_be_time)):
            raise BadArguments(
                f"{selected.atlas.name} has no time to an event for its {selected.table.plural}. {_DECLARE}"
            )
        if len(times) > 1:
            choices = {label: {"time": each.model_dump(exclude_defaults=True)} for label, each in times.items()}
            return Ask("Which time do you mean?", choices)
        [time] = times.values()
    measure = checking.variable(selected, time)
    timed = measure.column and (measure.column.censored_by or event or may_be_time(measure.column))
    if not (measure.column and timed and measure.quantity) or measure.levels:
        here = checking.listed(_times(selected, may_be_time))
        raise BadArguments(f"{capitalised(measure.says())} is not a time to an event. Here: {here}. {_DECLARE}")
    if measure.several:
        raise BadArguments(
            f"One {selected.table.row} may have several values of {measure.says()}. "
            f"Ask about {measure.rows.table.plural} instead."
        )
    table, named = measure.rows.table, event.column if event else measure.column.censored_by
    column = checking.column(table, named) if named else None
    if column is None or not (event or column.event_values):
        return _which_event(measure.column, [column] if column else table.columns, others)
    happened = {plain(value) for value in _event_values(column, event)}
    status = Variable(column=column.name, table=measure.rows.table.name)
    sample = Sample.of(ctx, selected, [time, status, *others])
    times_seen, statuses, *rest = sample.series
    if any(each.measure.column in (measure.column, column) for each in rest):
        raise BadArguments(
            f"{capitalised(measure.says())} and {column.shown} are the outcome, so they cannot explain it."
        )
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


def _times(selected: Selected, fits: Callable[[Column], bool]) -> dict[str, Variable]:
    reached = routes(selected.atlas, selected.table)
    tables = [table_named(selected.atlas, name) for name, route in reached.items() if not route.several]
    found = [(table, column) for table in tables for column in table.columns if fits(column)]
    plainly = len({column.shown for _, column in found}) == len(found)
    return {c.shown if plainly else f"{t.name}.{c.name}": Variable(column=c.name, table=t.name) for t, c in found}


def _which_event(time: Column, columns: Sequence[Column], others: Sequence[Variable]) -> Ask:
    taken = {time.name, *(each.column for each in others)}
    possible = [c for c in columns if c.name not in taken and (len(columns) == 1 or c.distinct == 2)]
    possible = [column for column in possible if names_status(column)] or possible
    choices = {
        f"{column.shown} is {value.shown}": {"event": {"column": column.name, "operator": "=", "values": [value.value]}}
        for column in possible
        for value in reversed(column.present)
        if len(possible) == 1 or plain(value.value) not in ("0", "false", "no", "n")
    }
    if not choices:
        raise BadArguments(f"No column says whether {time.shown} ends in an event. {_DECLARE}")
    return Ask(
        f"The data do not say which rows of {time.shown} end in the event. The others will count as censored. Which "
        "is the event? You can also say it in the question: “with COLUMN = VALUE as the event”.",
        dict(islice(choices.items(), MOST_CHOICES)),
    )


def _event_values(status: Column, event: Filter | None) -> list[Scalar]:
    if event is None:
        return [_whole(status.parse(value)) for value in status.event_values]
    found = [status.matching(value) for value in event.values]
    if event.operator not in ("=", "in") or not found or not all(found):
        present = checking.listed(str(value.value) for value in status.present)
        raise BadArguments(f"Give the event as values that {status.shown} has: {present}.")
    return [_whole(value.value) for values in found for value in values]


def _whole(value: Scalar) -> Scalar:
    return int(value) if isinstance(value, float) and value.is_integer() else value
