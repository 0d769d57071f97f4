"""Says a call in plain words. The Atlas agent's own checks do the saying, so a call that they refuse has no words."""

from typing import Any

from benchside.data.tables.layout import Atlas
from benchside_agents.atlas import checking
from benchside_agents.atlas.request import Variable

_ANALYSES = {
    "survival": "Kaplan-Meier estimate of {time}",
    "follow_up": "Median follow-up ({time})",
    "cox": "Cox model of {time} on {covariates}",
    "crosstab": "{rows} against {columns}",
    "compare": "Comparison of {value}",
    "correlate": "Correlation of {x} with {y}",
    "distribution": "Distribution of {value}",
}


def says(atlas: Atlas, tool: str, arguments: dict[str, Any]) -> str:
    """Raises a Problem if the call does not fit the atlas."""
    if tool == "summarise":
        return checking.summary(atlas, **arguments).says()
    if tool == "list_rows":
        return checking.listing(atlas, **arguments).says()
    selected = checking.selection(atlas, arguments["of"])
    if tool == "save_cohort":
        return f"Save as {arguments['name']}: {selected.says()}"
    said = {
        key: " and ".join(
            checking.variable(selected, each).says() for each in (part if isinstance(part, list) else [part])
        )
        for key, part in arguments.items()
        if isinstance(part, Variable) or key == "covariates"
    }
    test = arguments.get("test") or arguments.get("method") or "auto"
    text = _ANALYSES[tool].format(**said) + (f" by {said['by']}" if "by" in said else "")
    if event := arguments.get("event"):
        text += f" with {event.column} = {' or '.join(map(str, event.values))} as the event"
    text += f" at {', '.join(f'{moment:g}' for moment in arguments['at'])}" if arguments.get("at") else ""
    return f"{text[0].upper()}{text[1:]}{'' if test == 'auto' else f' ({test})'}, for {selected.says()}"
