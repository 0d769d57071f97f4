"""A question as slots and verbs, each with the small words that lead up to it."""

from dataclasses import dataclass, field
from typing import Literal

from benchside_agents.kg.reader.slots.conditions import Conditions
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import Meaning
from benchside_agents.kg.reader.words.tags import Tag
from benchside_agents.kg.request import Wanted

Joint = Literal["and", "or"]


@dataclass(eq=False)
class Item:
    tag: Tag
    lead: list[Tag] = field(default_factory=list)
    mark: str = ""
    """The punctuation within its lead and just before it."""
    negated: bool = False
    joined: Joint | None = None
    """It is one more of what came before, as after "and"."""
    governed: bool = False
    """An operator has been taken from its lead."""

    def has(self, *kinds: Kind) -> bool:
        return any(tag.kind in kinds for tag in self.lead)

    def says(self, *said: str) -> bool:
        return any(tag.said in said for tag in self.lead)

    def only(self, *kinds: Kind) -> bool:
        return all(tag.kind in kinds for tag in self.lead)

    def take(self, *kinds: Kind) -> list[Tag]:
        """Remove these operators from its lead. Whatever operator is never taken counts as unread."""
        taken = [tag for tag in self.lead if tag.kind in kinds]
        self.lead = [tag for tag in self.lead if tag.kind not in kinds]
        self.governed |= bool(taken)
        return taken

    @property
    def touches(self) -> bool:
        """Nothing stands between it and the item before."""
        return not self.lead and not self.governed and self.mark in ("", "-", "'", "’")

    @property
    def at(self) -> int:
        return self.tag.tokens[0].start


@dataclass(eq=False)
class Slot(Item):
    """Things of one type: named, referred to, or open."""

    labels: tuple[str, ...] = ()
    """Empty for any."""
    names: list[Tag] = field(default_factory=list)
    joint: Joint | None = None
    typed: bool = False
    """A noun gave the names' type."""
    match_all: bool | None = None
    head: "Slot | None" = None
    """The noun that it qualifies, as in "asthma genes"."""
    mirrors: "Slot | None" = None
    """In "share genes with X", X is joined to the genes as their owner is."""
    shared: bool = False
    bounds: tuple[int, int | None] | None = None
    narrower: bool | None = None

    @property
    def refers(self) -> bool:
        return self.tag.kind is Kind.REFERENCE

    @property
    def open(self) -> bool:
        return not self.names and not self.refers


@dataclass(frozen=True)
class Said:
    """One verb as it was used."""

    meanings: frozenset[Meaning]
    passive: bool = False
    negated: bool = False

    @property
    def senses(self) -> set[str]:
        return {meaning.sense for meaning in self.meanings}


@dataclass(eq=False)
class Verb(Item):
    said: list[Said] = field(default_factory=list)
    """Several, as in "treat or palliate"."""
    joint: Joint | None = None
    holder: Slot | None = None
    """For a role noun or an adjective, the things that it is said of."""
    partner: Slot | None = None
    """The other end, where the words leave no doubt of it."""
    finite: bool = False
    echoes: "Verb | None" = None
    deep: bool | None = None


@dataclass
class Sentence:
    items: list[Item]
    tail: Item
    root: Slot
    conditions: Conditions
    wanted: Wanted = "list"
    counted: Slot | None = None
    ranked: bool = False
    """The results are ranked by a count. If nothing is `counted` yet, it is of what they are linked to."""
    descending: bool = True
    top: int | None = None
    others: bool = False
    longer: bool = False
    shares: bool = False
    excepted: list[Slot] = field(default_factory=list)
    unread: list[Tag] = field(default_factory=list)
    doubt: str = ""

    @property
    def slots(self) -> list[Slot]:
        return [item for item in self.items if isinstance(item, Slot)]

    @property
    def verbs(self) -> list[Verb]:
        return [item for item in self.items if isinstance(item, Verb)]

    def after(self, item: Item) -> Item:
        return [*self.items, self.tail][self.items.index(item) + 1]

    def before(self, item: Item) -> Item | None:
        return [None, *self.items][self.items.index(item)]
