"""The whole of the reader's English. Every other word must come from a schema, the data or an agent's vocabulary."""

import re
from dataclasses import dataclass
from typing import Literal

Operator = Literal["=", "!=", "<", "<=", ">", ">=", "between"]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in text.split(","))


# Words that cannot change an answer. "and", "or", "not", "other" and "only" can, so they are not here.
FILLER = _set(
    "whats anyway "
    "a an the of in on to for from with at about is are was were be been being do does did has have had having "
    "what what's which who whom that there i me my we us our you can could would will please show list find give "
    "tell get display see want like need let's any some known meanwhile now also next unrelated hi hello thanks "
    "actually kindly i'd we'd know wonder wondering curious hey pls plz sorry really btw shall am"
)

ASKING = _set("how where when why whose")

# In free text, these may bring in a condition.
LIMITING = _set(
    "before after since until during by between last past recent recently ago latest earliest older newer oldest newest"
)
DECADE = re.compile(r"(?:1[89]|20)\d0'?s")

NEGATION = _phrases(
    "not, no, without, never, except, excluding, non, don't, doesn't, didn't, aren't, isn't, weren't, "
    "wasn't, haven't, hasn't"
)
EXCEPT = _phrases(
    "except, except for, excluding, exclude, other than, apart from, aside from, besides, not counting, "
    "not including, leaving out, leave out, omit, omitting, filter out, take out"
)
OTHER = _phrases("other, else, further, additional")
# They name no relation in particular, so they are read only where a schema leaves no choice.
RELATED = _phrases("linked, link, associated, association, related, connected, involve, involved, implicated")

POINTERS = _phrases("those, these, them, they, their, this, it, its, that")
EARLIER = _phrases("from before, from earlier, earlier, previous, above, last")
THEN = re.compile(r"(?:[,;.]\s*(?:and\s+)?|\s+and\s+|\s+)(?:then|after that|afterwards)\b,?\s*", re.IGNORECASE)
AND_ALSO = re.compile(
    r";\s+|(?<=\?)\s+|[,.]\s+(?=save\b)|,?\s+and\s+"
    # In "drugs that treat A and list B as a side effect", the drugs do the listing.
    r"(?!(?:list|show) (?!(?:the|them|th[eo]se|their|its?|all|me|a\d+)\b)"
    r"[^,.?;]{1,80} as an? (?!\w* ?(?:table|list|chart|plot|map|network|graph)))"
    r"(?=(?:which|what|how many|list|show|find|describe|save)\b|(?:tell|give) me [^,.?;]{1,80} th[eo]se \w)",
    re.IGNORECASE,
)
# An opening such as "Among patients over 60," which may govern every request that follows.
SCOPE = re.compile(r"(?:in|among|amongst|within|across|for|of|from|with|on|using)\b[^,:]*[,:]\s", re.IGNORECASE)

# Whole messages, without case or punctuation.
_YES = (
    r"(?:y|yes|yep|yeah|ok|okay|sure|approved?|confirm(?:ed)?|proceed|go|go ahead|go for it|(?:do|run|start) it"
    r"|(?:that |it |all )?(?:sounds|looks) (?:good|fine|right|ok|okay)|(?:that's|thats) (?:fine|right|correct)"
    r"|please do|go on|launch it|submit it)"
)
_NO = r"(?:no|n|nope|refuse|reject|never mind|cancel(?: it| that)?|not now|(?:don't|dont|do not)(?: run it| do it)?)"
YES = re.compile(rf"(?:please )?{_YES}(?: (?:{_YES}|please|thanks|thank you))*")
NO = re.compile(rf"(?:actually )?{_NO}(?: (?:{_NO}|please|thanks|thank you))*")
THANKS = _set("thanks thank thx ta cheers great good perfect brilliant excellent lovely nice helpful bye goodbye")
# They may stand beside those, in a message that asks for nothing.
WARMTH = _set(
    "ok okay so much very lot lots many that's thats this it it's really super just exactly needed all wonderful cool "
    "useful awesome appreciated appreciate again helps and makes sense got today enough looks anyway done"
)
ABOUT = _set("help hey how capabilities able ask questions answer available here data kind kinds things offer use")

BEFORE_NUMBER: dict[Operator, tuple[str, ...]] = {
    ">=": _phrases(
        ">=, ≥, at least, no less than, no fewer than, at or above, a minimum of, greater than or equal to, "
        "more than or equal to, equal to or greater than"
    ),
    "<=": _phrases(
        "<=, ≤, at most, no more than, up to, at or below, a maximum of, less than or equal to, equal to or less than"
    ),
    ">": _phrases(">, over, above, more than, greater than, higher than, larger than, exceeding, in excess of"),
    "<": _phrases("<, under, below, less than, fewer than, lower than, smaller than"),
    "!=": _phrases("!=, ≠, other than"),
    "=": _phrases("=, equal to, equals, exactly"),
}
AFTER_NUMBER: dict[Operator, tuple[str, ...]] = {
    ">=": _phrases("or more, or above, or over, or higher, and above, and over, and up, or up, upwards"),
    "<=": _phrases("or less, or fewer, or below, or under, or lower, and below, and under"),
}
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
NUMBER_WORDS = {word: n for n, word in enumerate(_UNITS.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
ORDINALS = _phrases("first, second, third, fourth, fifth, sixth, seventh, eighth, ninth, tenth")

_POLITE = (
    r"(?:ok(?:ay)?|great|perfect|good|nice|cool|right|hi|hello|hey"
    r"|thanks(?: a lot| so much)?|thank you(?: so much| very much)?|cheers)"
)
_GREETING = re.compile(rf"\A\s*(?:{_POLITE}\s*(?:[,.!:–—]+|-\s)\s*)+(?=\w)", re.IGNORECASE)
_FAREWELL = re.compile(r"(?<=[\w?.!)])[\s,]+(?:thanks|thank you|thx|cheers|pls|plz)[\s.!]*\Z", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Span:
    """The words from `start` up to but not including `stop`."""

    start: int
    stop: int

    @property
    def words(self) -> frozenset[int]:
        return frozenset(range(self.start, self.stop))

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.stop and other.start < self.stop


@dataclass(frozen=True)
class Comparison:
    """A number and how it is compared. `operator` is None for a bare number."""

    span: Span
    operator: Operator | None
    values: tuple[float, ...]


def number(word: str) -> float | None:
    if word in NUMBER_WORDS:
        return NUMBER_WORDS[word]
    if not re.fullmatch(r"-?(\d{1,3}(,\d{3})+|\d{1,15}|(?=\.\d))(\.\d+)?(e-?\d{1,2})?", word):
        return None
    value = float(word.replace(",", ""))
    return int(value) if value.is_integer() else value


def label(word: str) -> str | None:
    """The result that "a3" or "a3's" names."""
    match = re.fullmatch(r"(a\d{1,9})(?:['’]s)?", word)
    return match[1] if match else None


def without_courtesy(text: str) -> str:
    """A message without the "Thanks!" before it or after it."""
    return _FAREWELL.sub("", _GREETING.sub("", text))
