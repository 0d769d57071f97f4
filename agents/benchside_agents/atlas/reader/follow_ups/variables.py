"""Changes what a call measures, groups by or adjusts for. Each function gives every call that may be meant."""

from benchside.tables import plain
from benchside_agents.atlas.reader.draft import Draft
from benchside_agents.atlas.reader.fields import Field
from benchside_agents.atlas.reader.sentence import Unreadable, Unsupported
from benchside_agents.atlas.request import Summary, Variable

_GROUPED = ("survival", "compare", "distribution")


def is_named(variable: Variable | Summary, names: frozenset[str]) -> bool:
    """`names` holds columns and, in lower case, genes."""
    has = variable.has if isinstance(variable, Variable) else None
    filters = has.filters[:1] if has else []
    own = {name for f in filters for name in (f.column, *map(plain, f.values))}
    return not names.isdisjoint({variable.column, *own})


def adjusted(draft: Draft, new: list[Variable]) -> list[Draft]:
    if draft.tool not in ("survival", "cox"):
        raise Unsupported("adjusted")
    before = draft.under("by", "covariates")
    covariates = [*before, *(each for each in new if each not in before)]
    return [draft.turned("cox", "time", "event", covariates=covariates)]


def regrouped(draft: Draft, new: list[Variable], *, further: bool) -> list[Draft]:
    """`further` keeps the groups that there are, as "split it by sex" does."""
    before = draft.under("by")
    if draft.tool == "summarise":
        return [draft.changed(by=[*(each for each in before if further and each not in new), *new])]
    if draft.tool == "list_rows":
        return [draft.turned("summarise", by=new)]
    if draft.tool not in _GROUPED or len(new) > 1 or (further and before):
        raise Unsupported("subgroups")
    return [draft.changed(by=new[0])]


def added(draft: Draft, new: Variable, *, measured: bool) -> list[Draft]:
    statistics: list[Summary] = draft.under("statistics")
    if draft.tool in ("survival", "cox") and draft.under("by", "covariates"):
        return adjusted(draft, [new])
    if draft.tool == "list_rows" and draft.under("columns"):
        return [draft.changed(columns=[*draft.under("columns"), new])]
    if statistics and measured:
        more = [Summary(function=f, column=new.column, table=new.table) for f in {s.function: 0 for s in statistics}]
        return [draft.changed(statistics=[*statistics, *more])]
    if draft.tool == "summarise" and not measured and not draft.arguments.get("top"):
        return regrouped(draft, [new], further=True)
    raise Unreadable


def removed(draft: Draft, names: frozenset[str]) -> list[Draft]:
    parts = [each for each in draft.under("by", "covariates", "statistics") if is_named(each, names)]
    parts += [each for each in draft.under("columns") if draft.tool == "list_rows" and is_named(each, names)]
    if not parts:
        return []
    for part in parts:
        draft = draft.replaced(part, None)
    if draft.tool == "compare":
        return [draft.turned("distribution", "value")]
    if draft.tool == "cox" and not draft.under("covariates"):
        return [draft.turned("survival", "time", "event")]
    return [draft]


def swapped(draft: Draft, new: Variable, field: Field | None, old: frozenset[str], *, measured: bool) -> list[Draft]:
    if field and field.column.censored_by and "time" in draft.arguments:
        return [draft.changed(time=new, event=None)]
    for each in draft.where if new.levels and new.column else ():
        # After a count of women, "men vs women" must not keep only the women.
        if not each.either and [f.column for f in each.filters] == [new.column]:
            draft = draft.replaced(each, None)
    statistics = [each for each in draft.under("statistics") if not old or is_named(each, old)]
    if statistics and measured:
        found = []
        for column in {each.column: 0 for each in statistics}:
            made = draft
            for each in (each for each in statistics if each.column == column):
                made = made.replaced(each, Summary(function=each.function, column=new.column, table=new.table))
            found.append(made)
        return found
    places = draft.variables
    if old:
        places = [each for each in places if is_named(each, old)]
    elif own := [each for each in places if new.column and each.column == new.column and each != new]:
        places = own
    elif draft.tool in ("compare", "distribution"):
        places = draft.under("value") if measured or not draft.under("by") else draft.under("by")
    elif not places and draft.tool in ("survival", "summarise") and not measured:
        return regrouped(draft, [new], further=False)
    found = []
    for place in places:
        splits = measured and place in draft.under("by")
        if splits and draft.tool == "survival" and not isinstance(place.cut, str):
            found.append(draft.turned("cox", "time", "event", covariates=[new]))
        elif not splits or isinstance(place.cut, str):
            found.append(draft.replaced(place, new.model_copy(update={"cut": place.cut}) if splits else new))
    return found
