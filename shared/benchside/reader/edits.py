"""Reads the words that make a message a change to the last call: "and for TSC2?", "only women", "add age"."""

import re
from dataclasses import dataclass
from typing import Literal

from benchside.platform.state import LastCall
from benchside.reader import grammar

Kind = Literal["swap", "narrow", "remove", "add", "set"]


@dataclass(frozen=True)
class Edit:
    """How a clause changes a call. The clause holds only the words that are left for the agent to read.

    swap: put it in the place of the like part, or of `old`. narrow: keep only what it holds of. remove: take it out
    of the call if it is there, or else leave out what it holds of. add: one more of it. set: the words say for
    themselves what they change, as "adjust for age" does, or they answer a question or an error.
    """

    kind: Kind
    call: LastCall
    old: str = ""
    said: str = ""
    """The whole clause, where "drop smokers" and "exclude smokers" must be told apart."""


@dataclass(frozen=True)
class FollowUp:
    kind: Kind
    rest: str
    old: str = ""
    explicit: bool = True
    """The message cannot stand alone, so answering it as a new question would answer another."""


_LEAD = r"(?:(?:and|but|now|then|ok|okay|so|actually|sorry|no|wait|oops|please|can you|could you|can we|let's)\b[ ,]*)*"
_AGAIN = (
    r"(?:(?:do|run|try|show) )?(?:the )?same(?: thing| again| analysis| question| comparison)?"
    r"|(?:re-?do|repeat)(?: it| that| this| the analysis)?|(?:do|run|try|show) (?:it|that|this)(?: again)?|again"
)
_WITHIN = r"(?: (?:to|from|in|into) (?:the|that|this) (?:model|analysis|design|comparison|list|table|plan|run|query))?"
_REGROUP = (
    r"(?:split|stratif|break|broken|group|adjust|control|sort)\w*(?: it| that| this| them| down| also)* (?:by|for)"
)
_HOLDS = r"(?:does|is) (?:it|that|this)(?: still)? (?:hold|true|significant) "
_FORMS: list[tuple[Kind, str]] = [
    ("swap", r"(?:change|replace|swap|switch) (?P<old>.+?) (?:to|with|for|by) (?P<rest>.+)"),
    ("swap", r"(?:use |using |with |for |try )?(?P<rest>.+?),? (?:instead of|rather than|in place of) (?P<old>.+)"),
    ("swap", r"(?:i meant|i mean|meant) (?P<rest>.+?)(?:,? not (?P<old>.+))?"),
    ("swap", r"(?:use |using |with |for |try )?(?P<rest>.+?),? instead"),
    ("narrow", r"(?:(?:keep|show|list) )?(?:only|just) (?:in |for |among )?(?P<rest>.+)"),
    ("narrow", r"(?:restrict|limit|narrow|filter)(?:ed)?(?: it| that| this| those| them)?(?: down)? to (?P<rest>.+)"),
    ("narrow", r"(?:in |for |among )?(?P<rest>.+) only"),
    ("remove", rf"(?:exclude|excluding|without|except|drop|remove|leave out|leaving out|omit) (?P<rest>.+?){_WITHIN}"),
    ("remove", r"(?:take|leave) (?P<rest>.+?)(?<!\bit)(?<!\bthat) out(?: of (?:it|the \w+))?"),
    ("add", rf"(?:add(?: in)?|include|including|plus) (?P<rest>.+?){_WITHIN}(?: too| as well)?"),
    ("add", r"also (?P<rest>.+)"),
    ("add", r"(?P<rest>.+?),? (?:too|as well)"),
    ("set", rf"(?:{_HOLDS})?(?:after |when )?(?P<rest>(?:by|per|{_REGROUP}) .+)"),
    ("swap", r"(?:what about|how about|switch to|try) (?:for |in |with )?(?P<rest>.+)"),
]
_PATTERNS = [(kind, re.compile(form, re.IGNORECASE)) for kind, form in _FORMS]
_OPENING = re.compile(rf"(?P<lead>{_LEAD})(?:(?P<again>{_AGAIN})\b[ ,]*(?:but )?)?", re.IGNORECASE)
_SETTING = re.compile(r"\A(?:use|set|make(?: it)?) ", re.IGNORECASE)
_JOINT = re.compile(r"(?:for|with|in|on|using) ", re.IGNORECASE)
_REQUEST = re.compile(
    r"(?:which|what(?! about)|who|how(?! about)|is|are|was|were|do|does|did|list|show|find|give|tell|count|compare|plot"
    r"|run|save|export|write|describe)\b",
    re.IGNORECASE,
)
_ELLIPSIS = re.compile(
    rf"(?P<lead>{_LEAD})(?:(?P<ask>which|how many)(?: ones)? "
    r"(?=(?:are|were|is|have|had|has|also|do|don't|did)\b(?! (?:the|there|you|we|i)\b))"
    r"|(?:are there )?any(?: ones)? (?P<any>with|without|that|which) )",
    re.IGNORECASE,
)
_ANY = {"with": "have ", "without": "do not have "}


def follow_up(text: str) -> FollowUp:
    """Any message may be one. Only the agent that made the call can say whether its words change that call."""
    plain = " ".join(text.split()).rstrip("?.! ")
    opening = _OPENING.match(plain)
    lead, again, rest = (opening["lead"], opening["again"], plain[opening.end() :]) if opening else ("", "", plain)
    whole = bool(_REQUEST.match(rest)) and not again
    for kind, pattern in _PATTERNS:
        match = pattern.fullmatch(rest)
        # In "which drugs bind KIT too?", the last word changes nothing that came before.
        if match and not (whole and match.start("rest") == 0):
            old = match.groupdict().get("old") or ""
            return FollowUp(kind, match["rest"], old, explicit=not _REQUEST.match(match["rest"]))
    joined = bool(again or re.search(r"\b(?:and|no)\b", lead, re.IGNORECASE)) and not whole
    if joined or (lead and _JOINT.match(rest) and "," not in rest):
        return FollowUp("swap", rest[joint.end() :] if (joint := _JOINT.match(rest)) else rest)
    return FollowUp("set", _SETTING.sub("", rest), explicit=False)


def is_request(text: str) -> bool:
    """Whether it opens as a whole question or order does."""
    return bool(_REQUEST.match(follow_up(text).rest) or grammar.SCOPE.match(text))


def filled_in(text: str) -> str | None:
    """ "Which are recessive?" as "Which of those are recessive?". None if the question has a subject of its own."""
    if (match := _ELLIPSIS.match(text.strip())) is None:
        return None
    verb = _ANY.get((match["any"] or "").lower(), "")
    return f"{match['ask'] or 'Which'} of those {verb}{text.strip()[match.end() :]}"
