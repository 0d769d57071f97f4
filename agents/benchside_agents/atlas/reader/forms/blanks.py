"""Each tool's form, and the call that it makes once it is filled in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, get_args

from benchside import BadArguments, Context
from benchside.reader import Blank, Form, Proposal
from benchside.tables import may_be_time
from benchside.wording import capitalised
from benchside_agents.atlas.query import checking, grounding
from benchside_agents.atlas.reader import readings
from benchside_agents.atlas.reader.draft import Draft
from benchside_agents.atlas.reader.fields import Family, Field
from benchside_agents.atlas.reader.forms import choices
from benchside_agents.atlas.reader.forms.choices import OPERATORS, Choices
from benchside_agents.atlas.request import Filter, Function, Selection, Summary, Variable

_OTHER_CONDITIONS = (1, 2)
_ORDERS = {"highest first": True, "lowest first": False}


@dataclass(frozen=True)
class Slot:
    """A tool's argument that takes variables."""

    name: str
    label: str
    fits: Callable[[Field], bool] = lambda field: True
    many: bool = False
    required: bool = False
    groups: bool = False


def _measured(field: Field) -> bool:
    return field.measured and not field.column.censored_by


def _explains(field: Field) -> bool:
    return not field.column.censored_by and field.name != field.table.key


_TIME = Slot("time", "Time to the event", lambda field: bool(field.column.censored_by) or may_be_time(field.column))
_BY = Slot("by", "Groups", _explains, groups=True)
SLOTS: dict[str, tuple[str, list[Slot]]] = {
    "summarise": (
        "Count or summarise",
        [
            Slot("measured", "Measurements to summarise", lambda field: field.column.quantity, many=True),
            Slot("by", "Groups", _explains, many=True, groups=True),
        ],
    ),
    "list_rows": ("List", [Slot("columns", "Columns (all, if none)", many=True), Slot("sort", "Sorted by")]),
    "survival": ("Kaplan-Meier survival of", [_TIME, _BY]),
    "follow_up": ("Median follow-up of", [_TIME]),
    "cox": ("Cox model of", [_TIME, Slot("covariates", "Covariates", _explains, many=True, groups=True)]),
    "crosstab": (
        "Cross-tabulate",
        [Slot("rows", "Groups", _explains, groups=True), Slot("columns", "Outcome", _explains, required=True)],
    ),
    "compare": (
        "Compare a measurement between groups of",
        [Slot("value", "Measurement", _measured, required=True), _BY],
    ),
    "correlate": (
        "Correlate two measurements of",
        [Slot("x", "One measurement", _measured, required=True), Slot("y", "The other", _measured, required=True)],
    ),
    "distribution": ("Draw a distribution among", [Slot("value", "What to draw", required=True), _BY]),
}
_TESTS = {
    "crosstab": ("test", ["fisher", "chi-square"]),
    "compare": ("test", ["t", "mann-whitney", "anova", "kruskal-wallis"]),
    "correlate": ("method", ["pearson", "spearman"]),
}
_NEEDS_GROUPS = ("cox", "crosstab", "compare")


def form(offered: Choices, draft: Draft) -> Form:
    """Filled in with the parts of the draft."""
    of: Selection = draft.arguments["of"]
    unit, (title, slots) = checking.table(offered.atlas, of.table or ""), SLOTS[draft.tool]
    usual = Choices(offered.atlas, offered.family, {})
    plain = set(usual.variables), set(usual.conditions)
    draft.arguments["measured"] = [
        Variable(column=s.column, table=s.table, where=s.where) for s in draft.under("statistics")
    ]
    named = {slot.name: [offered.name_variable(of, each) for each in draft.under(slot.name)] for slot in slots}
    shared: Selection | None = draft.arguments.get("share_of")
    where = offered.name_conditions(shared or of)
    share = [label for label in offered.name_conditions(of) if label not in where] if shared else []
    blanks = []
    if len(offered.family.tables) > 1:
        units = [table.plural for table in offered.family.tables]
        blanks.append(Blank("unit", "What is counted", choices=units, required=True, value=unit.plural))
    for slot in slots:
        labels = [each for each in offered.variables if each not in offered.fields or slot.fits(offered.fields[each])]
        chosen = [label for label in dict.fromkeys(named[slot.name]) if label in labels]
        value = chosen if slot.many else next(iter(chosen), None)
        blanks += [
            Blank(slot.name, slot.label, choices=labels, many=slot.many, required=slot.required, value=value)
        ] * bool(labels)
        if slot.groups:
            blanks += [Blank("gene", "Or whether this gene is mutated")] * bool(offered.family.findings)
            blanks.append(Blank("cut", "Split a measurement into groups at (median, tertiles, quartiles, or numbers)"))
    blanks += [*_settings(draft, offered, share), *_conditions(offered, where)]
    kept = {
        "tool": draft.tool,
        "of": readings.plain(of.model_copy(update={"where": []})),
        "event": readings.plain(draft.arguments.get("event")),
        "variables": {k: readings.plain(v) for k, v in offered.variables.items() if k not in plain[0]},
        "conditions": {k: readings.plain(v) for k, v in offered.conditions.items() if k not in plain[1]},
    }
    among = checking.selection(offered.atlas, of.model_copy(update={"where": []}))
    return Form(f"{title} {among.says()}", blanks, kept)


def _settings(draft: Draft, offered: Choices, share: list[str]) -> Iterator[Blank]:
    given = draft.arguments
    if draft.tool == "summarise":
        functions = list({each.function: 0 for each in draft.under("statistics")})
        yield Blank(
            "functions", "Statistics of the measurements", choices=get_args(Function), many=True, value=functions
        )
        if offered.conditions:
            yield Blank("share", "Or give the share where", choices=[*offered.conditions], many=True, value=share)
    if draft.tool in ("summarise", "list_rows"):
        highest = given.get("descending") if draft.tool == "list_rows" else not given.get("ascending")
        order = next(label for label, down in _ORDERS.items() if down == bool(highest))
        yield Blank("top", "Only the first few: how many", number=True, value=given.get("top"))
        yield Blank(
            "order", "Order", choices=[*_ORDERS], value=order if given.get("top") or given.get("sort") else None
        )
    if draft.tool == "survival":
        at = ", ".join(f"{each:g}" for each in draft.under("at"))
        yield Blank("at", "Give survival at these times, in the unit of the time to the event", value=at or None)
    if draft.tool in _TESTS:
        name, tests = _TESTS[draft.tool]
        yield Blank(
            name,
            "Test (chosen for you, if none)",
            choices=tests,
            value=given.get(name) if given.get(name) in tests else None,
        )


def _conditions(offered: Choices, where: list[str]) -> Iterator[Blank]:
    if offered.conditions:
        yield Blank("where", "Only those where", choices=[*offered.conditions], many=True, value=where)
    for n in _OTHER_CONDITIONS:
        yield Blank(f"column_{n}", f"Condition {n}: column", choices=[*offered.fields])
        yield Blank(f"operator_{n}", f"Condition {n}: comparison", choices=[*OPERATORS])
        yield Blank(f"value_{n}", f"Condition {n}: value (several with commas)")


def filled(ctx: Context, kept: dict[str, Any], values: dict[str, Any]) -> Proposal:
    tool, of = kept["tool"], Selection.model_validate(kept["of"])
    atlas = grounding.atlases(ctx, of.atlas)[0]
    offered = Choices(atlas, Family(atlas), kept)
    try:
        arguments = _selected(offered, of, values) | _variables(offered, tool, values)
    except KeyError as gone:
        raise BadArguments(f"{atlas.name} no longer has {gone}. Ask again.") from None
    measured: list[Variable] = arguments.pop("measured", [])
    if bool(measured) != bool(functions := values.get("functions", [])):
        raise BadArguments("Choose both the measurements and their statistics, or neither.")
    arguments["statistics"] = [
        Summary(function=function, column=each.column, table=each.table, where=each.where)
        for each in measured
        for function in functions
    ]
    if "top" in values and (values["top"] < 1 or values["top"] % 1):
        raise BadArguments("How many must be a whole number, from 1.")
    down = _ORDERS[values.get("order", "highest first")]
    arguments |= {"top": int(values.get("top", 0)), "event": kept["event"] and Filter.model_validate(kept["event"])}
    arguments |= {"descending": down and "sort" in values} if tool == "list_rows" else {"ascending": not down}
    arguments |= {name: values.get(name) for name in ("test", "method")}
    arguments["at"] = choices.numbers(values["at"], "Give the times as numbers") if "at" in values else None
    arguments = {name: part for name, part in arguments.items() if part}
    says = capitalised(readings.says(atlas, tool, arguments))
    return Proposal(tool, {name: readings.plain(part) for name, part in arguments.items()}, says, paraphrases=[])


def _selected(offered: Choices, of: Selection, values: dict[str, Any]) -> dict[str, Any]:
    of.table = checking.table(offered.atlas, values.get("unit") or of.table or "").name
    of.where = offered.criteria(values.get("where", []), 0)
    for n in _OTHER_CONDITIONS:
        column, how, typed = (values.get(f"{part}_{n}") for part in ("column", "operator", "value"))
        if column:
            of.where.append(offered.criterion(column, how or "is", typed or ""))
        elif how or typed:
            raise BadArguments(f"Condition {n} needs a column.")
    if share := offered.criteria(values.get("share", []), len(values.get("where", []))):
        return {"of": of.model_copy(update={"where": [*of.where, *share]}), "share_of": of}
    return {"of": of}


def _variables(offered: Choices, tool: str, values: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for slot in SLOTS[tool][1]:
        labels = values.get(slot.name, [])
        labels = labels if isinstance(labels, list) else [labels]
        chosen = [offered.variables[label].model_copy() for label in labels]
        if slot.groups:
            measured = [
                v
                for v, label in zip(chosen, labels, strict=True)
                if v.cut or (label in offered.fields and offered.fields[label].measured)
            ]
            if "cut" in values and not measured:
                raise BadArguments(f"To split it, choose a measurement under “{slot.label}”.")
            for each in measured if "cut" in values else ():
                each.cut = choices.cut(values["cut"])
            chosen += [offered.mutated(values["gene"])] if "gene" in values else []
            if (not chosen and tool in _NEEDS_GROUPS) or (len(chosen) > 1 and not slot.many):
                raise BadArguments(f"Under “{slot.label}”, choose a column or name a gene.")
        found[slot.name] = chosen if slot.many else next(iter(chosen), None)
    return found
