"""One word of a question, with its neighbours and the call that was made of it."""

from collections.abc import Callable
from dataclasses import dataclass

from benchside_agents.atlas.reader.draft import Draft
from benchside_agents.atlas.reader.fields import Field
from benchside_agents.atlas.reader.sentence import DATA, Sentence, Token
from benchside_agents.atlas.request import Filter

TESTS = ("cox", "crosstab", "compare", "correlate")
TIMED = ("survival", "cox", "follow_up")


@dataclass
class Heard:
    s: Sentence
    call: Draft
    at: int

    @property
    def token(self) -> Token:
        return self.s.heard[self.at]

    @property
    def text(self) -> str:
        return self.token.text.lower()

    def near(self, step: int, *past: str) -> Token:
        """The next word on one side that is no filler, nor of these kinds."""
        side = self.s.heard[self.at + 1 :] if step > 0 else self.s.heard[: self.at][::-1]
        idle = ("filler", "link", "verb", *past)
        return next((token for token in side if token.kind not in idle), Token("edge"))

    def touching(self, step: int) -> Token:
        return self.s.heard[self.at + step] if 0 <= self.at + step < len(self.s.heard) else Token("edge")

    def said(self, *kinds: str) -> bool:
        return any(token.kind in kinds for token in self.s.heard if token is not self.token)

    def runs(self, *tools: str) -> bool:
        return self.call.tool in tools

    def has(self, *keys: str) -> bool:
        return bool(self.call.under(*keys))

    @property
    def filters(self) -> list[Filter]:
        own = [each for part in (*self.call.variables, *self.call.under("statistics")) for each in part.where]
        return [*own, *(each for criterion in self.call.criteria for each in criterion.filters)]

    @property
    def functions(self) -> set[str]:
        """The statistics that the answer gives, or that the call goes by."""
        given = {"survival": "median", "follow_up": "median", "compare": "mean median"}.get(self.call.tool, "")
        cuts = [variable.cut for variable in self.call.variables if isinstance(variable.cut, str)]
        asked = [each.function for each in self.call.under("statistics")]
        return {*given.split(), *cuts, *asked, *(each.point for each in self.filters if each.point)}

    @property
    def tests(self) -> bool:
        return self.runs(*TESTS) or (self.runs("survival") and self.has("by"))

    @property
    def analyses(self) -> bool:
        return self.runs(*TESTS, *TIMED, "distribution")

    @property
    def tallies(self) -> bool:
        """It counts groups, which also gives their shares and bars."""
        return self.runs("summarise") and self.has("by") and not self.has("statistics")

    @property
    def covariates(self) -> int:
        return len(self.call.under("covariates"))

    @property
    def owners(self) -> list[Token]:
        """What a word such as "level" is said of: the name right before it, or the one that follows."""
        before, after = self.near(-1, "about", "topic", "sign"), self.near(1, "about", "topic")
        joined = self.touching(-1).kind not in ("filler", "link", "verb") and not self.token.pause
        if before.kind in ("number", "unit"):
            before = self.near(-1, "about", "topic", "number", "unit", "more", "or", "and")
        return [token for token, fits in ((before, joined), (after, not after.pause)) if fits]

    def is_of(self, fits: Callable[[Field], object], *kinds: str) -> bool:
        return any(token.kind in kinds or (token.field and fits(token.field)) for token in self.owners)

    @property
    def is_modifier(self) -> bool:
        """As in "how many randomised women", where it picks some of them."""
        before = self.touching(-1)
        opens = before.kind in ("edge", "count", "group") or before.text.lower() in ("the", "of", "in", "for", "among")
        return (
            opens and self.text.endswith(("ed", "en")) and self.near(1).kind in (*DATA, "noun") and not self.token.verb
        )
