"""Reads the requests that need no columns: SQL, what there is, and the keeping of cohorts."""

import re
from collections.abc import Sequence
from typing import Any

from benchside import Problem
from benchside.reader import Clause, Proposal, Span
from benchside.tables import Cohort, check_sql

LONGEST_SEARCH = 3
_SQL = re.compile(r"\s*(?:(?:run\s+)?(?:sql\s*)?:?\s*)`*(?:sql\s)?\s*((?:select|with)\b.*?)[`\s]*", re.I | re.S)
_SEARCH = re.compile(
    r"(?:search (?:the |all )?(?:atlases|tables|studies) for|which (?:atlas|atlases|table|tables|study|studies) "
    r"(?:has|have|mentions?|records?)(?: a column| columns| data| anything)?(?: about| on| for| called)?) (.+?)[?.]*",
    re.I,
)
_NAME = r"[\"'“]?(?P<name>[A-Za-z][\w-]*)[\"'”]?"
_CALLED = r"(?:(?:a|the) (?:new )?)?(?:cohort )?(?:called |named )?"
_IT = r"(?:(?:it|them|that|this|those|these|the)(?: (?:cohort|group|selection|subset|patients|samples))? )?"
_SAVING = [
    re.compile(pattern, re.I | re.S)
    for pattern in (
        rf"(?P<rest>.*?)[\s,.;]*(?:and |then |please )*\b(?:save|store|freeze|keep) {_IT}(?:as|under) {_CALLED}{_NAME}",
        rf"(?P<rest>.*?)[\s,.;]*(?:and |then )*\b(?:call|name) (?=it|th){_IT}{_NAME}",
        rf"(?:please )?(?:save|store|freeze) (?P<rest>.+) (?:as|under) {_CALLED}{_NAME}",
        rf"(?:please )?(?:create|make|define|build) a (?:new )?cohort of (?P<rest>.+?),? (?:called|named|as) {_NAME}",
        rf"(?:please )?(?:create|make|define|build) {_CALLED}{_NAME} (?:of|from|with|as) (?P<rest>.+)",
    )
]
_COMBINING = {
    "minus": ("minus", "but not", "not", "except", "without", "excluding", "subtract"),
    "or": ("union", "or", "either", "merge", "pool"),
    "and": ("intersect", "intersection", "both", "and"),
}


def whole(clause: Clause, tool: str, arguments: dict[str, Any], says: str) -> Proposal:
    masks = {Span(0, len(clause.words)): says}
    return Proposal(tool, arguments, says, paraphrases=[says], masks=masks, settled=True)


def saving(text: str) -> tuple[str, str] | None:
    """The words that say whom to save, and the name."""
    match = next(filter(None, (pattern.fullmatch(text.strip(" .!?")) for pattern in _SAVING)), None)
    return (match["rest"], match["name"]) if match else None


def sql(clause: Clause) -> Proposal | None:
    """English may also start with "select" or "with", so in lower case it must parse and read a table."""
    if not (match := _SQL.fullmatch(clause.text)):
        return None
    try:
        meant = bool(check_sql(match[1]).tables)
    except Problem:
        meant = bool(re.search(r"[*=;]|\w\(", match[1])) and bool(clause.find(["from"]))
    return (
        whole(clause, "run_sql", {"sql": match[1]}, "Run this SQL") if meant or match[1].startswith("SELECT") else None
    )


def _only(clause: Clause, needed: Sequence[str], allowed: Sequence[str]) -> bool:
    """Whether the clause has one of the needed phrases, and nothing else but filler and those allowed."""
    found = clause.find(needed, exact=True)
    read = {at for span in (*found, *clause.find(allowed)) for at in span.words}
    return bool(found) and all(at in read or clause.is_filler(at) for at in range(len(clause.words)))


def catalogue(clause: Clause, cohorts: Sequence[Cohort]) -> Proposal | None:
    there = ["available", "loaded", "all", "clinical", "how many", "exist", "query", "ask"]
    if _only(clause, ["cohorts"], [*there, "saved"]) and (cohorts or clause.find(["saved", "my"])):
        return whole(clause, "list_cohorts", {}, "Your saved cohorts")
    if _only(clause, ["atlases", "tables", "studies", "trials", "datasets", "data sets", "cohorts"], there):
        return whole(clause, "list_atlases", {}, "The atlases that you can ask about")
    if (match := _SEARCH.fullmatch(clause.text.strip())) and len(match[1].split()) <= LONGEST_SEARCH:
        return search(clause, match[1])
    return None


def search(clause: Clause, text: str) -> Proposal:
    return whole(clause, "search", {"text": text}, f"Search the atlases for “{text}”")


def about_cohorts(clause: Clause, cohorts: Sequence[Cohort]) -> Proposal | None:
    rest, name = saving(clause.text) or (clause.text, None)
    own, known = Clause(rest), {cohort.name.casefold(): cohort.name for cohort in cohorts}
    names = [known[word.folded] for word in own.words if word.folded in known]
    if len(names) == 1 and not name and _only(own, ["delete", "remove", "drop", "forget"], [*names, "cohort"]):
        return whole(clause, "delete_cohort", {"name": names[0]}, f"Delete the cohort {names[0]}")
    if len(names) < 2:
        return None
    allowed = [*names, "cohort", "and", "between", "how many", "patient", "sample", "combine", "as", "much"]
    if not name and _only(own, ["compare", "overlap", "vs", "versus", "common"], allowed):
        return whole(clause, "compare_cohorts", {"cohorts": names}, f"The sizes and overlap of {' and '.join(names)}")
    for operation, phrases in _COMBINING.items():
        unclear = (operation == "and" and own.find(["combine"])) or own.find(["subtract"])
        if _only(own, phrases, allowed) and not unclear:
            says = f"Those in {f' {operation} '.join(names)}" + (f", saved as {name}" if name else "")
            return whole(clause, "combine_cohorts", {"operation": operation, "cohorts": names, "name": name}, says)
    return None
