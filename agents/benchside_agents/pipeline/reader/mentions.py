"""Finds the words by which a clause names runs: by name, by state, tag or pipeline, or only as "it"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from benchside import Context, runs
from benchside.reader import Clause, Proposal, grammar
from benchside.runs import Record
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.request import STATES, State

RUN = ("run", "pipeline", "workflow", "analysis", "batch")
RUNS = ("runs", "jobs", "analyses", "batches")
# These may also mean an import or a slow query.
VAGUE = ("it", "its", "that", "this", "job", "everything", "anything", "them")
ALONE = ("status", "progress", "stop", "cancel", "abort", "resume", "rerun", "re-run", "log", "logs")
LATEST = ("last", "latest", "most recent", "newest")
EVERY = ("all", "every", "both", "everything")
HERE = ("this thread", "this chat", "this conversation", "here")
ANYWHERE = ("all threads", "all my threads", "across threads", "across all threads", "any thread", "every thread")
TAGGED = ("tagged", "tag", "labelled", "labeled")
STATE_WORDS: dict[State, tuple[str, ...]] = {
    "active": ("active", "unfinished", "ongoing", "in progress", "under way", "open"),
    "queued": ("queued", "waiting", "pending", "in the queue"),
    "running": ("running",),
    "finished": ("finished", "completed", "complete", "done", "successful", "succeeded"),
    "failed": ("failed", "crashed", "broken"),
    "cancelled": ("cancelled", "canceled", "stopped", "aborted"),
}
MOST_IN_A_RANGE = 100


@dataclass
class Mention:
    ctx: Context
    clause: Clause
    names: list[str] = field(default_factory=list)
    read: frozenset[int] = frozenset()
    """The words that name the runs, apart from those that narrow them."""
    plural: bool = False
    vague: bool = False
    state: State | None = None
    tag: str | None = None
    pipeline: str | None = None
    stated: frozenset[int] = frozenset()
    titles: frozenset[int] = frozenset()
    filtered: frozenset[int] = frozenset()
    """All the words that narrow them."""

    @classmethod
    def find(cls, ctx: Context, clause: Clause) -> Self | None:
        found = cls(ctx, clause)
        found._names()
        found._pipeline()
        nouns = found.words(*RUN, *RUNS, exact=True) - found.words("can i run", "can we run", "can you run")
        going = found.words("running", "queued", "in the queue", exact=True)
        found.plural = bool(found.words(*RUNS, exact=True) or (going and found.words("what", "what's", "anything")))
        found.vague = not (found.names or nouns or found.titles or found.plural)
        pronouns = found.words(*VAGUE, exact=True)
        if found.vague and not (pronouns or found.words(*ALONE, exact=True)):
            return None
        found.read |= nouns | (pronouns - found.words(*HERE))
        found._narrowing()
        found._latest()
        return found

    @property
    def filters(self) -> dict[str, Any]:
        here = bool(self.words(*HERE))
        return {"state": self.state, "tag": self.tag, "pipeline": self.pipeline, "this_thread": here}

    @property
    def narrowed(self) -> bool:
        return bool(self.state or self.tag or self.pipeline)

    def words(self, *phrases: str, exact: bool = False) -> frozenset[int]:
        return frozenset(index for span in self.clause.find(phrases, exact=exact) for index in span.words)

    def single(self) -> str | None:
        """The run that is named, or the only one that the narrowing words leave."""
        if self.names or not self.narrowed:
            return next(iter(self.names), None)
        found = self._search(here=True) or self._search(here=False)
        return found[0].run.name if len(found) == 1 else None

    def several(self, *, ended: bool) -> list[str] | None:
        """The runs to act on. Empty if the tool must work out which one is meant; None if the words fit none."""
        every, batch = self.words(*EVERY, exact=True), self.words("batch", exact=True)
        if self.names and not batch:
            return self.names
        if not (every or batch or self.plural or self.narrowed):
            return []
        # "All" stays within the thread, unless a tag or the words themselves reach further.
        found = self._search(here=not (self.tag or self.names or self.words(*ANYWHERE)))
        if batch:
            meant = {each.run.batch for each in found if each.run.name in self.names or not self.names} - {None}
            found = [each for each in found if each.run.batch in meant]
        found = [each for each in found if each.ended == ended and not each.run.outputs_deleted_at]
        several = len({each.run.batch for each in found} if batch else found) > 1
        self.filtered |= every
        if not found:
            return None if self.narrowed or batch or ended else []
        return [] if several and not (every or self.plural) else [each.run.name for each in reversed(found)]

    def proposal(
        self, tool: str, arguments: dict[str, Any], says: str, read: frozenset[int], yields: Sequence[str] = ()
    ) -> Proposal:
        paraphrases = [re.sub(r"\br\d+\b", "my run", says)]
        return Proposal(
            tool, arguments, says, paraphrases=paraphrases, read=self.read | read, yields=yields, settled=True
        )

    def _search(self, *, here: bool) -> list[Record]:
        states = STATES[self.state] if self.state else ()
        return runs.search(self.ctx, states=states, tag=self.tag, pipeline=self.pipeline, this_thread=here, limit=1000)[
            0
        ]

    def _names(self) -> None:
        folded = [word.folded.removesuffix("'s") for word in self.clause.words]
        numbers: dict[int, list[int]] = {}
        for index, word in enumerate(folded):
            if match := re.fullmatch(r"r(\d{1,9})(?:-r?(\d{1,9}))?", word):
                numbers[index] = [int(end) for end in match.groups() if end]
            elif index and folded[index - 1] == "run" and re.fullmatch(r"\d{1,9}", word):
                numbers[index] = [int(word)]
        for index, ends in numbers.items():
            link = folded[index - 1] if index - 2 in numbers else ""
            if link in ("to", "through") and not self.words("compare"):
                ends = [numbers[index - 2][-1], *ends]
            if 0 <= ends[-1] - ends[0] < MOST_IN_A_RANGE:
                self.names += [name for n in range(ends[0], ends[-1] + 1) if (name := f"r{n}") not in self.names]
                self.read |= {index, *([index - 1] if link in ("and", "through") else [])}

    def _pipeline(self) -> None:
        known = catalogue.pipelines(self.ctx)
        titles = {each.name: found for each in known if (found := self.words(*each.names))}
        if len(titles) == 1:
            [(self.pipeline, self.titles)] = titles.items()

    def _narrowing(self) -> None:
        states = {state: found for state, own in STATE_WORDS.items() if (found := self.words(*own, exact=True))}
        if len(states) == 1 and not self.names:
            [(self.state, self.stated)] = states.items()
        self.filtered = self.stated | self.titles | self.words(*HERE, *ANYWHERE)
        cue = self.words(*TAGGED, exact=True)
        if self.names or not (cue or self.plural):
            return
        known = {tag: own for tag in runs.tags(self.ctx) if (own := self.words(tag, exact=True))}
        known = {tag: own for tag, own in known.items() if cue or not own & (self.read | self.filtered)}
        after = max(cue, default=len(self.clause.words)) + 1
        if not known and after < len(self.clause.words):
            known = {self.clause.words[after].folded: frozenset({after})}
        if known:
            self.tag, own = max(known.items(), key=lambda item: len(item[1]))
            self.filtered |= cue | own | (self.words("as") if cue else frozenset())

    def _latest(self) -> None:
        """ "The last run", "the last two runs"."""
        folded = [*(word.folded for word in self.clause.words), "", ""]
        for span in self.clause.find(LATEST, exact=True):
            count = grammar.number(folded[span.stop])
            noun = span.stop + (count is not None)
            if self.names or noun not in self.read | self.filtered or not isinstance(count or 1, int):
                continue
            found = (self._search(here=True) or self._search(here=False))[: int(count or 1)]
            if len(found) == (count or 1) and (count or not self.plural):
                self.names = [each.run.name for each in reversed(found)]
                self.read |= frozenset(range(span.start, noun)) | self.filtered
                self.state = self.tag = self.pipeline = None
