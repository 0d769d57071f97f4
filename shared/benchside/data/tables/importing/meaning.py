"""What the columns of a plain table mean, where their headers and values make it clear."""

import re

from benchside.data.tables import storage
from benchside.data.tables.importing import headers
from benchside.data.tables.layout import Column, Scalar, TableLayout, plain
from benchside.platform.store.database import Connection
from benchside.wording import plural, singular

ENDPOINTS = {
    "os": "overall survival",
    "pfs": "progression-free survival",
    "dfs": "disease-free survival",
    "dss": "disease-specific survival",
    "rfs": "relapse-free survival",
    "efs": "event-free survival",
}
_TIME = {"time", "futime", "survtime", "duration", "followup", "fu", "follow", "survival", "surv", "tte"}
_TIME |= {"followed", "survived"}
_SPAN = {"days", "weeks", "months", "years"}
_DEATH = {"death", "dead", "died", "deceased"}
_EVENT = {*_DEATH, "event", "relapse", "recurrence", "progression", "progressed"}
_STATUS = {"status", "fustat", "vital", "outcome", "indicator"}
_CENSORING = {"cens", "censor", "censored", "censoring", "cnsr"}
_TO_THE_END = re.compile(r"\b(between .+ and|from .+ (to|until)) (death or )?last (observation|contact|follow|seen)")
_HAPPENED = re.compile(r"1:.*|dead|died|death|deceased|event|progressed|relapsed|recurred(/progressed)?")
_DID_NOT = re.compile(r"0:.*|alive|living|censored|no event|disease ?free|not progressed")


def describe_columns(table: TableLayout) -> None:
    for column in table.columns:
        title, unit = headers.unit(column.title or column.header)
        unit = unit or headers.unit(column.header)[1]
        if unit and column.quantity and not column.units:
            column.units = [unit]
        if column.title:
            column.words = [title] if title != column.title else []
        elif plain(title) != column.name:
            column.title = title
        if column.type == "text":
            column.entity = headers.entity(column.header)
        if column.header and (spoken := " ".join(headers.words(column.header))) != plain(column.shown):
            column.words.append(spoken)
        for value in column.values:
            if coded := re.fullmatch(r"\d:\s*(\D.*)", str(value.value)):
                value.label = coded[1]


def describe_age(table: TableLayout) -> None:
    ages = [column for column in table.columns if column.quantity and "age" in headers.words(column.header)]
    if len(ages) == 1:
        [age] = ages
        age.above, age.below, age.highest, age.lowest = ["older"], ["younger"], ["oldest"], ["youngest"]
        age.words = list(dict.fromkeys([*age.words, "age", "aged"]))
        human = table.row in headers.PEOPLE and isinstance(age.high, int | float) and 18 <= age.high <= 120
        if age.units == ["years"] or (human and not age.units):
            age.units, age.implied = ["years", "years old", "years of age"], True


def choose_key(tx: Connection, table: TableLayout, notes: list[str]) -> None:
    """An id without gaps or repeats, or else a first column of such names."""
    noun, first = _file_noun(table), table.columns[0]
    ids = [column for column in table.columns if column.type in ("text", "integer") and headers.is_id(column.header)]
    ids.sort(key=lambda column: headers.identified(column.header) not in (noun, ""))
    named = first.type == "text" or (first.type == "integer" and not first.header)
    for column in (ids or ([first] if named else []))[:4]:
        possible = not column.missing and (column.more or column.distinct == table.count)
        if possible and storage.make_key(tx, table, column.name):
            table.key, column.distinct, column.more = column.name, table.count, False
            column.category = column.numeric
            break
    if ids and not table.key:
        notes.append(f"It has no key: {storage.key_fault(tx, table, ids[0].name) or 'its ids are too long'}.")
    of_key = ""
    if table.key:
        key = table.column(table.key)
        of_key = headers.identified(key.header) or key.entity.lower()
    # In patients.csv with each patient on several rows, a row is not a patient.
    repeated = any(c.name == "id" and not table.key for c in ids) or any(
        c.name != table.key and noun in (headers.identified(c.header), c.entity.lower()) for c in table.columns
    )
    name_rows(table, of_key or (noun if noun and not repeated else "row"))


def name_rows(table: TableLayout, noun: str) -> None:
    table.row = noun
    table.row_plural = "" if plural(noun) == f"{noun}s" else plural(noun)
    others = ("patient", "person", "people", "participant", "subject", "case")
    table.row_words = [word for word in others if word != noun] if noun in ("patient", "participant") else []


def rename_dependent_rows(table: TableLayout, parent: TableLayout) -> None:
    """Mutations that happen to be one to a sample are still mutations."""
    if table.row == parent.row:
        noun = _file_noun(table)
        name_rows(
            table, noun if noun and noun != parent.row else f"{' '.join(headers.words(table.file))} record".strip()
        )


def _file_noun(table: TableLayout) -> str | None:
    said = [word for word in headers.words(table.file) if word.isalpha()]
    return next(filter(None, map(singular, reversed(said))), None)


def may_be_time(column: Column) -> bool:
    """Whether its name allows it to be a time to an event."""
    said = set(headers.words(column.header or column.name))
    timed = said & (_TIME | _SPAN | ENDPOINTS.keys()) or said in ({"t"}, {"day"}, {"week"}, {"month"})
    named = bool(timed or _SPAN & set(column.units)) and "age" not in said and column.distinct > 2
    return bool(column.censored_by) or (column.quantity and named)


def names_status(column: Column) -> bool:
    return bool(set(headers.words(column.header or column.name)) & (_EVENT | _STATUS | _CENSORING))


def pair_times(table: TableLayout, notes: list[str]) -> None:
    """A time with the status that shares its other words, as OS_MONTHS does with OS_STATUS."""
    said = {column.name: set(headers.words(column.header)) for column in table.columns}
    if said.keys() >= {"t", "e"}:  # The textbooks' names.
        said["t"], said["e"] = {"time"}, {"event"}
    for name in said.keys() & {"observed", "delta"}:
        said[name] = {"event"}
    general = _TIME | _SPAN | _STATUS | _CENSORING | {"event", "to", "up", "in", "of", "observed", "observation"}
    statuses = [
        column
        for column in table.columns
        if 0 < column.distinct <= 2 and said[column.name] & (_EVENT | _STATUS | _CENSORING | ENDPOINTS.keys())
        if not said[column.name] & (_TIME - {"survival", "surv"} | _SPAN)
    ]
    times = [
        column
        for column in table.columns
        if column.quantity and column not in statuses and "age" not in said[column.name]
        if said[column.name] & (_TIME | _SPAN | ENDPOINTS.keys())
    ]
    for time in times:
        own = said[time.name] - general
        matching = [status for status in statuses if said[status.name] - general == own]
        if not matching and (not own or own == {"os"} or own == {"overall"}):
            matching = [status for status in statuses if not said[status.name] - general - _EVENT]
            if said[time.name] & {"os", "overall"}:
                matching = [status for status in matching if not said[status.name] & (_EVENT - _DEATH - {"event"})]
        if not own and not said[time.name] & _TIME:
            matching = [status for status in matching if said[status.name] & (_EVENT | _CENSORING)]
        if not matching and len(statuses) == 1 and said[statuses[0].name] & _DEATH:
            # Beside a time to death, or with gaps, a time to last contact is only that of the living.
            whole = time.missing * 50 <= table.count and not any(said[t.name] & _DEATH for t in times if t is not time)
            matching = statuses if whole and _TO_THE_END.search(" ".join(headers.words(time.header))) else []
        if len(matching) != 1 or (events := _events(matching[0], said[matching[0].name])) is None:
            continue
        [status] = matching
        time.censored_by, status.event_values = status.name, events
        for short in own & ENDPOINTS.keys():
            time.words = list(dict.fromkeys([*time.words, ENDPOINTS[short], short]))
        if events and (not own or "last" in own):
            notes.append(f"{time.name} is taken as a time to an event, which happened if {status.name} is {events[0]}.")
        elif not events:
            notes.append(
                f"{time.name} looks like a time to an event, but {status.name} does not say which value is the event. "
                f"Say it with: benchside atlas annotate NAME {table.name} {status.name} --event VALUE"
            )


def _events(status: Column, said: set[str]) -> list[Scalar] | None:
    """The values that mean that it happened: none if that is unclear, and None if this is no such status."""
    values = {plain(value.value): value.value for value in status.present}
    if all(_HAPPENED.fullmatch(text) or _DID_NOT.fullmatch(text) for text in values):
        return [value for text, value in values.items() if _HAPPENED.fullmatch(text)]
    yes = [value for text, value in values.items() if text in ("1", "true", "yes", "y")]
    if values.keys() <= {"0", "1", "true", "false", "yes", "no", "y", "n"}:
        # Data sets disagree on whether 1 in a column called cens means censored.
        return [] if said & _CENSORING or not (status.numeric or said & _EVENT) else yes
    return [] if values.keys() == {"1", "2"} else None
