"""One call that a clause may mean."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from benchside import thread
from benchside.reader import Clause
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.query import checking, wording
from benchside_agents.kg.reader.words.tags import Tag
from benchside_agents.kg.request import Things


@dataclass(frozen=True)
class Reading:
    tool: str
    arguments: dict[str, Any]
    says: str
    cost: float = 0
    doubt: str = ""
    named: tuple[tuple[Tag, str], ...] = ()
    """Each name, with the label that it was given."""
    unread: tuple[Tag, ...] = ()
    notes: tuple[str, ...] = ()
    yields: tuple[str, ...] = ()
    loose: bool = False
    """A word was understood through the thesaurus, or a type in between was assumed."""
    alias: Tag | None = None
    """A short synonym that fits only if another relationship stands in for the one named."""
    points: str = ""
    """The label of things that are read as any, though the words may mean those of the thread."""

    @property
    def repeats(self) -> bool:
        """A pronoun was taken for a name in the same sentence."""
        return len({tag.tokens for tag, _ in self.named}) < len(self.named)


def in_thread(graph: Graph) -> bool:
    """Whether there is an earlier answer, of any agent, that a question could lean on."""
    return bool(graph.ctx.thread and (thread.last_call(graph.ctx) or thread.results(graph.ctx, 1)))


def find_call(graph: Graph, clause: Clause | None, given: Mapping[str, Any]) -> Reading:
    """Raises BadArguments if the tool would."""
    things: Things = given["things"]
    wanted, order, show, others = (
        given.get("wanted", "list"),
        given.get("order"),
        given.get("show"),
        given.get("others"),
    )
    checking.check(graph, things, wanted, order, show or ())
    says = wording.says(graph, things, wanted, order, bool(others))
    if clause and clause.reference and clause.reference.artifact is None:
        says += f" ({clause.reference.says})"
    arguments = {
        "things": things.model_dump(exclude_defaults=True),
        "wanted": None if wanted == "list" else wanted,
        "order": order and order.model_dump(exclude_defaults=True) | {"descending": order.descending},
        "show": show,
        "others": others,
        "graph": graph.source.name,
    }
    if graph.source.title not in says:
        says += f", in {graph.source.title}"
    return Reading("find", {name: value for name, value in arguments.items() if value}, says, yields=(things.label,))
