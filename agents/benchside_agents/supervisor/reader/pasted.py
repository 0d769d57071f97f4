"""Turns a long list of names in a message into a table, so that either reader takes it by reference."""

import re
from collections import Counter
from dataclasses import dataclass

from benchside import EntityColumn, Table
from benchside.data.entities import lookup
from benchside.data.graphs import layout
from benchside.platform.protocol.cards import USER
from benchside.platform.store import artifacts, references, sources
from benchside.reader import blocks, words
from benchside_agents.supervisor.turn import Turn

FEWEST = 25
_SAMPLE = 100
_SYMBOL = r"[^\W_][\w.:/@+-]{0,59}"
# Lower-case words with only spaces between them are a sentence.
_SPACED = r"(?=[^\s,;]*[A-Z\d])" + _SYMBOL
_LINE = r"[^\W_][^\n\t?\"]{0,149}(?<![:\s])"
# Each kind of list, and what separates its names. None can backtrack far, since a name cannot hold its separator.
_LISTS = [
    (
        re.compile(
            rf"(?<![^\s:]){_SYMBOL}(?:\s*[,;]\s*(?:(?:and|or) )?{_SYMBOL}){{{FEWEST - 1},}}(?: (?:and|or) {_SPACED})?"
        ),
        r"\s*[,;]\s*(?:(?:and|or) )?| (?:and|or) ",
    ),
    (re.compile(rf"(?<![^\s:]){_SPACED}(?:\s+{_SPACED}){{{FEWEST - 1},}}"), r"\s+"),
    (re.compile(rf"(?m)(?:^{_LINE}[ \t\r]*(?:\n+|\Z)){{{FEWEST},}}"), r"\s*\n\s*"),
]
_POINTER = re.compile(
    r"\b(?:these|those|them|the following|(?:this|my|the) list(?: below| of)?)\b(?: \d[\d,]*)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Pasted:
    before: str
    names: list[str]
    after: str

    def pointing_to(self, label: str) -> str:
        rest = f"{self.before.rstrip().removesuffix(':')} {self.after.strip()}".strip()
        if _POINTER.search(rest):
            return _POINTER.sub(label, rest, count=1)
        lead = self.before.rstrip()
        joint = " in" if lead.endswith("s:") else ""
        return f"{lead.removesuffix(':')}{joint} {label} {self.after.strip()}".strip()


def find(text: str) -> Pasted | None:
    """The list that has the most names."""
    found = []
    for pattern, separator in _LISTS:
        for match in pattern.finditer(text):
            before = text[: match.start()]
            if sum(map(before.count, "([")) > sum(map(before.count, ")]")):
                continue  # It is part of a query.
            names = [name.rstrip(".,;") for name in re.split(separator, match[0].strip())]
            found.append(Pasted(before, names, text[match.end() :]))
    return max(found, key=lambda pasted: len(pasted.names) - 2 * any(" " in n for n in pasted.names), default=None)


def set_aside(turn: Turn, text: str) -> str:
    """The message with the table's label in place of the list, if a graph knows what kind of thing it names."""
    pasted = find(text) if len(text) > 2 * FEWEST and "```" not in text and not blocks.find(text) else None
    kind = _kind(turn, pasted.names) if pasted else None
    if pasted is None or kind is None:
        return text
    key = turn.key("pasted")
    if stored := references.by_ids(turn.db, [key]):
        return pasted.pointing_to(stored[0].label)
    table = Table(
        ["name"],
        ([name] for name in dict.fromkeys(pasted.names)),
        title=f"Your list of {words.spell_out(kind)} names",
        entities=[EntityColumn(type=kind, id_column="name", name_column="name", namespace=references.AS_TYPED)],
    )
    with turn.writing() as writer:
        card = artifacts.write_content(writer.tx, turn.desk.platform.files, writer.thread, key, USER, table)
        writer.lock()
        artifacts.register(writer.tx, writer.thread, turn.open.id, card, table, "")
        writer.show(card)
    return pasted.pointing_to(card.label)


def _kind(turn: Turn, names: list[str]) -> str | None:
    sample = names[:: max(1, len(names) // _SAMPLE)]
    votes: Counter[tuple[str, str]] = Counter()
    for source in sources.visible(turn.db, turn.open.owner, layout.KIND):
        for matches in lookup.find(turn.db, source.id, sample).values():
            votes.update({(source.id, match.node.type) for match in matches if match.how <= lookup.How.SYNONYM})
    return next((kind for (_, kind), count in votes.most_common(1) if count >= len(set(sample)) / 10), None)
