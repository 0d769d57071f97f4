"""Proposals for an agent that has no proposer of its own, from its tools' signatures and examples.

A value is recognised by its parameter's type: one of a set of choices, a match for a pattern, a number, or a
reference to an earlier result. Free text is whatever is quoted, or the one run of words that nothing else explains.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from benchside.errors import BadArguments
from benchside.reader import grammar, words
from benchside.reader.clause import Clause
from benchside.reader.grammar import Span
from benchside.reader.proposal import Proposal
from benchside.sdk.tool import Tool

_NEAR = 0.5
_LOGIC = frozenset(("and", "or", "but", "only", *grammar.NEGATION, *grammar.OTHER))
_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”')


@dataclass
class _Found:
    arguments: dict[str, Any] = field(default_factory=dict)
    masks: dict[Span, str] = field(default_factory=dict)

    def take(self, name: str, value: Any, span: Span) -> None:
        self.arguments[name] = value
        self.masks[span] = f"this {words.spell_out(name)}"

    def is_free(self, span: Span) -> bool:
        return not any(span.overlaps(taken) for taken in self.masks)


@dataclass
class _Learnt:
    """What a tool's own words teach."""

    parameters: dict[str, dict[str, Any]]
    required: frozenset[str]
    vocabulary: frozenset[str]
    paraphrases: list[str]
    skeletons: list[tuple[tuple[str, ...], dict[str, Any]]]
    """For each example, its words without filler and with each value as its stand-in; and the arguments it implies."""


def propose(tool: Tool, clause: Clause) -> Iterator[Proposal]:
    learnt = _learn(tool)
    found = _typed_values(learnt.parameters, clause)
    known = {i for i, word in enumerate(clause.words) if word.stem in learnt.vocabulary and word.folded not in _LOGIC}
    guess = _free_text(learnt, clause, found, known)
    read = frozenset(i for i in known if found.is_free(Span(i, i + 1)))
    implied = next((more for skeleton, more in learnt.skeletons if skeleton == _skeleton(clause, found)), None)
    if implied is not None:
        found.arguments = {**implied, **found.arguments}
        read = frozenset(range(len(clause.words))) - (clause.reference.span.words if clause.reference else set())
    if not any(not clause.is_filler(i) for i in known) and implied is None and (guess or not found.masks):
        return
    doubt = f'I took "{found.arguments[guess]}" as the {words.spell_out(guess)}.' if guess and implied is None else ""
    if guess and _LOGIC & set(found.arguments[guess].casefold().split()):
        doubt = f'"{found.arguments[guess]}" may be more than one plain {words.spell_out(guess)}.'
    yield Proposal(
        tool.name,
        found.arguments,
        describe(tool, found.arguments, clause),
        paraphrases=learnt.paraphrases,
        read=read,
        masks=found.masks,
        doubt=doubt,
        exact=implied is not None,
        yields=tool.yields,
        floor=_NEAR if implied is None else 0,
        form=not _accepts(tool, found.arguments),
    )


def describe(tool: Tool, arguments: Mapping[str, Any], clause: Clause | None = None) -> str:
    """A call in plain words."""

    def shown(value: Any) -> str:
        if isinstance(value, dict) and "artifact" in value:
            return clause.reference.says if clause and clause.reference else str(value["artifact"])
        return ", ".join(map(shown, value)) if isinstance(value, list) else str(value)

    given = "; ".join(f"{words.spell_out(k)}: {shown(v)}"[:300] for k, v in arguments.items() if v not in (None, []))
    return _headline(tool) + (f" ({given})" if given else "")


def _headline(tool: Tool) -> str:
    return " ".join(re.split(r"(?<=\.)\s|\n\n", tool.description)[0].split()).rstrip(".")


def _accepts(tool: Tool, arguments: Mapping[str, Any]) -> bool:
    try:
        tool.check(arguments)
    except BadArguments:
        return False
    return True


@lru_cache(maxsize=1000)
def _learn(tool: Tool) -> _Learnt:
    schema = tool.schema()
    parameters = {name: _plain(own, schema) for name, own in schema.get("properties", {}).items()}
    own_words = [words.spell_out(tool.name), _headline(tool)]
    vocabulary = {stem for text in [*own_words, *map(words.spell_out, parameters)] for stem in words.stems(text)}
    learnt = _Learnt(parameters, frozenset(schema.get("required", ())), frozenset(), own_words, [])
    for question, arguments in tool.examples.items():
        clause = Clause(question)
        found = _typed_values(parameters, clause)
        for name, value in arguments.items():
            spans = [span for span in clause.find([str(value)], exact=True) if found.is_free(span)]
            if spans and name not in found.arguments:
                found.take(name, value, spans[0])
        implied = {name: value for name, value in arguments.items() if name not in found.arguments}
        learnt.skeletons.append((_skeleton(clause, found), implied))
        learnt.paraphrases.append(Proposal("", {}, "", paraphrases=(), masks=found.masks).masked(clause))
        # An example that implies an argument has words that mean it, and those must not pass as mere vocabulary.
        if not implied:
            vocabulary |= {word.stem for i, word in enumerate(clause.words) if found.is_free(Span(i, i + 1))}
    learnt.vocabulary = frozenset(vocabulary)
    return learnt


def _plain(own: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """A parameter's schema, without the wrappers for optional values and named types."""
    options = [option for option in own.get("anyOf", [own]) if option.get("type") != "null"]
    chosen = options[0] if len(options) == 1 else {}
    return dict(schema["$defs"][chosen["$ref"].rsplit("/", 1)[-1]] if "$ref" in chosen else chosen)


def _typed_values(parameters: Mapping[str, Mapping[str, Any]], clause: Clause) -> _Found:
    """A value is taken only where one fits one parameter, or where it directly follows the parameter's name."""
    found = _Found()
    fits = {name: list(_fitting(schema, clause)) for name, schema in parameters.items()}
    for name, options in fits.items():
        after_name = {span.stop for span in clause.find([words.spell_out(name)])}
        named = [(span, value) for span, value in options if span.start in after_name]
        shared = {span for other, theirs in fits.items() if other != name for span, _ in theirs}
        chosen = named or [(span, value) for span, value in options if span not in shared]
        if len(chosen) == 1 and found.is_free(chosen[0][0]):
            found.take(name, chosen[0][1], chosen[0][0])
    return found


def _fitting(schema: Mapping[str, Any], clause: Clause) -> Iterator[tuple[Span, Any]]:
    if schema.get("title") == "Ref":
        if clause.reference:
            yield clause.reference.span, clause.reference.ref.model_dump(exclude_none=True)
    elif "enum" in schema:
        for value in schema["enum"]:
            yield from ((span, value) for span in clause.find([str(value), words.spell_out(str(value))]))
    elif "pattern" in schema:
        for i, word in enumerate(clause.words):
            if not clause.is_filler(i) and re.fullmatch(schema["pattern"], word.text):
                yield Span(i, i + 1), word.text
    elif schema.get("type") in ("integer", "number"):
        yield from ((found.span, found.values[0]) for found in clause.comparisons if found.operator is None)


def _free_text(learnt: _Learnt, clause: Clause, found: _Found, known: set[int]) -> str | None:
    """Fill the one free-text parameter, and return its name if its value is a guess."""
    free = [n for n, s in learnt.parameters.items() if s.get("type") == "string" and not {"enum", "pattern"} & set(s)]
    free = [name for name in free if name in learnt.required] or free
    if len(free) != 1:
        return None
    quotes = list(_QUOTED.finditer(clause.text))
    if len(quotes) == 1:
        inside = [i for i, word in enumerate(clause.words) if quotes[0].start() < word.start < quotes[0].end()]
        if inside and found.is_free(span := Span(inside[0], inside[-1] + 1)):
            found.take(free[0], quotes[0][1] or quotes[0][2], span)
            return None
    left = [i for i in range(len(clause.words)) if i not in known and not clause.is_filler(i)]
    left = [i for i in left if found.is_free(Span(i, i + 1))]
    if not left or not found.is_free(span := Span(left[0], left[-1] + 1)):
        return None
    if clause.reference and span.overlaps(clause.reference.span):
        return None
    found.take(free[0], clause.quote(span), span)
    return free[0]


def _skeleton(clause: Clause, found: _Found) -> tuple[str, ...]:
    """Filler counts just before a value, since "to Oslo" is not "from Oslo"."""
    starts = {span.start: stand_in for span, stand_in in found.masks.items()}
    return tuple(
        starts.get(i, word.stem)
        for i, word in enumerate(clause.words)
        if i in starts or (found.is_free(Span(i, i + 1)) and (i + 1 in starts or not clause.is_filler(i)))
    )
