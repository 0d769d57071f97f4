"""Finds the values of a tool's parameters in a clause, by their types."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from benchside.reader import grammar, words
from benchside.reader.clause import Clause
from benchside.reader.grammar import Span

_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”')
_DATE = r"\d{4}-\d\d-\d\d"
_DIRECTIONS = frozenset({"from", "to"})


@dataclass
class Parameter:
    name: str
    schema: dict[str, Any]
    """Of one value, without the wrappers for lists, optional values and named types."""
    required: bool
    many: bool
    before: set[str] = field(default_factory=set)
    """The stems of the words that stand just before its value in the examples."""
    after: set[str] = field(default_factory=set)

    @classmethod
    def all_of(cls, schema: Mapping[str, Any]) -> list[Self]:
        def plain(own: Mapping[str, Any]) -> Mapping[str, Any]:
            options = [option for option in own.get("anyOf", [own]) if option.get("type") != "null"]
            chosen: Mapping[str, Any] = options[0] if len(options) == 1 else {}
            return schema.get("$defs", {}).get(chosen["$ref"].rsplit("/", 1)[-1], {}) if "$ref" in chosen else chosen

        found = []
        for name, own in schema.get("properties", {}).items():
            outer = plain(own) if isinstance(own, dict) else {}
            many = isinstance(outer.get("items"), dict)
            one = dict(plain(outer["items"]) if many else outer)
            found.append(cls(name, one, name in schema.get("required", ()), many))
        return found

    @property
    def spelt(self) -> str:
        return words.spell_out(self.name)

    @property
    def is_reference(self) -> bool:
        return "artifact" in self.schema.get("properties", ())

    @property
    def takes_attachments(self) -> bool:
        return self.name == "files" and self.is_reference and self.many

    @property
    def is_code(self) -> bool:
        return "contentMediaType" in self.schema

    @property
    def is_number(self) -> bool:
        return self.schema.get("type") in ("integer", "number") and "enum" not in self.schema

    @property
    def is_free_text(self) -> bool:
        typed = {"enum", "const", "pattern"} & set(self.schema) or self.schema.get("format") == "date"
        return self.schema.get("type") == "string" and not (typed or self.many or self.is_code)

    def fitting(self, clause: Clause) -> Iterator[tuple[Span, Any]]:
        schema = self.schema
        if self.is_reference:
            pointed = clause.reference
            # A bare "that" only ever means a table. With a noun, the tool is meant, and says what is wrong.
            if pointed and not (self.takes_attachments and clause.quote(pointed.span).lower() in grammar.POINTERS):
                yield pointed.span, pointed.ref.model_dump(exclude_none=True)
            for i, word in enumerate(clause.words if self.many else ()):
                if (label := grammar.label(word.text)) and not (pointed and i in pointed.span.words):
                    yield Span(i, i + 1), {"artifact": label}
        elif "enum" in schema or "const" in schema:
            yield from _choices(schema.get("enum") or [schema.get("const")], clause)
        elif "pattern" in schema or schema.get("format") == "date":
            yield from _matches(schema.get("pattern", _DATE), clause)
        elif self.is_number:
            yield from ((found.span, found.values[0]) for found in clause.comparisons if found.operator is None)
        elif schema.get("type") == "boolean":
            yield from ((span, True) for span in clause.find([self.spelt]))

    def is_cued(self, clause: Clause, span: Span) -> bool:
        """Its name, or a word that the examples put there, stands just before."""
        return stem_at(clause, span.start - 1) in self.before | set(words.stems(self.spelt)[-1:])


@dataclass
class Found:
    arguments: dict[str, Any] = field(default_factory=dict)
    spans: dict[str, Span] = field(default_factory=dict)
    unplaced: set[int] = field(default_factory=set)
    """Words that are a value of some parameter, but were given to none."""
    doubt: str = ""

    @property
    def masks(self) -> dict[Span, str]:
        return {span: f"this {words.spell_out(name)}" for name, span in self.spans.items()}

    def take(self, name: str, value: Any, span: Span) -> None:
        self.arguments[name], self.spans[name] = value, span

    def is_free(self, span: Span) -> bool:
        return not any(span.overlaps(taken) for taken in self.spans.values())

    def has(self, index: int) -> bool:
        return not self.is_free(Span(index, index + 1))


def stem_at(clause: Clause, index: int) -> str:
    return clause.words[index].stem if 0 <= index < len(clause.words) else ""


def quoted(clause: Clause) -> list[tuple[Span, str]]:
    found = []
    for match in _QUOTED.finditer(clause.text):
        if inside := [i for i, word in enumerate(clause.words) if match.start() < word.start < match.end()]:
            found.append((Span(inside[0], inside[-1] + 1), match[1] or match[2]))
    return found


def take_quoted(parameter: Parameter, clause: Clause, found: Found) -> None:
    if len(quotes := quoted(clause)) == 1:
        found.take(parameter.name, quotes[0][1], quotes[0][0])


def take_typed(parameters: list[Parameter], clause: Clause, found: Found) -> None:
    """A value is taken where it fits one parameter alone, or where the word before it says which."""
    open_ = [parameter for parameter in parameters if parameter.name not in found.arguments]
    fits = {own.name: [fit for fit in own.fitting(clause) if found.is_free(fit[0])] for own in open_}

    def owners(span: Span) -> list[str]:
        fitting = [own for own in open_ if any(span.overlaps(other) for other, _ in fits[own.name])]
        return [own.name for own in [own for own in fitting if own.is_cued(clause, span)] or fitting]

    for parameter in open_:
        found.unplaced.update(*(span.words for span, _ in fits[parameter.name]))
        chosen = sorted((fit for fit in fits[parameter.name] if owners(fit[0]) == [parameter.name]), key=lambda f: f[0])
        if not chosen or (len(chosen) > 1 and not (parameter.many and _is_list(clause, [s for s, _ in chosen]))):
            continue
        span, given = Span(chosen[0][0].start, chosen[-1][0].stop), [value for _, value in chosen]
        found.take(parameter.name, given if parameter.many else given[0], span)
        if _is_out_of_place(parameter, clause, span):
            found.doubt = f'I took "{clause.quote(span)}" as the {parameter.spelt}.'


def respelt(parameters: list[Parameter], clause: Clause, found: Found) -> list[str]:
    return [
        f'Read "{clause.quote(span)}" as {value}.'
        for own in parameters
        if "pattern" in own.schema and own.name in found.spans
        for span, value in own.fitting(clause)
        if span.overlaps(found.spans[own.name]) and clause.quote(span) != value
    ]


def _is_out_of_place(parameter: Parameter, clause: Clause, span: Span) -> bool:
    """Any number fits a numeric parameter, so its neighbours must agree; and "from Oslo" is not "to Oslo"."""
    before, after = stem_at(clause, span.start - 1), stem_at(clause, span.stop)
    if parameter.is_cued(clause, span):
        return False
    if parameter.is_number:
        return after not in parameter.after | set(words.stems(parameter.spelt)) or not after
    return before in _DIRECTIONS and bool(parameter.before & _DIRECTIONS)


def _is_list(clause: Clause, spans: list[Span]) -> bool:
    between = set(range(spans[0].start, spans[-1].stop)).difference(*(span.words for span in spans))
    return all(clause.words[index].folded == "and" for index in between)


def _choices(choices: list[Any], clause: Clause) -> Iterator[tuple[Span, Any]]:
    """A choice that is spelt exactly, or is longer, hides any other in the same words."""
    hits = [
        (span, value)
        for exact in (True, False)
        for value in choices
        for span in clause.find([str(value), words.spell_out(str(value))], exact=exact)
        if not all(map(clause.is_filler, span.words))
    ]
    kept: list[Span] = []
    for span, value in sorted(hits, key=lambda hit: (-len(hit[0].words), clause.quote(hit[0]) != str(hit[1]))):
        if not any(span.overlaps(other) for other in kept):
            kept.append(span)
            yield span, value


def _matches(pattern: str, clause: Clause) -> Iterator[tuple[Span, Any]]:
    try:
        compiled = re.compile(pattern)
    except re.error:
        return  # Pydantic knows syntax that Python does not. Such a value is asked for in a form.
    for i, word in enumerate(clause.words):
        # Only a word with a digit is tried in capitals, or every word would pass as a symbol.
        spellings = [word.text, word.text.upper()] if any(map(str.isdigit, word.text)) else [word.text]
        if not clause.is_filler(i) and (value := next(filter(compiled.fullmatch, spellings), None)):
            yield Span(i, i + 1), value
