"""Checks the numbers and names in a model's sentence against the results that the model was shown.

This catches a value or name that is made up, or taken from the wrong row. It cannot judge reasoning.
"""

import json
import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import unquote

from benchside.data.entities import keys, lookup
from benchside.platform.store.database import Database
from benchside.reader import grammar
from benchside_agents.supervisor.model.digests import PARTIAL

SENTENCE = re.compile(
    r".*?(?:(?<!\bvs)(?<!\bc[af])(?<!\bet al)(?<!\bapprox)(?<!\be\.g)(?<!\bi\.e)(?<!^\d)(?<!^\d\d)"
    r"[.!?](?: ?\[[\w, ]+\])*[*_)\"”]*\s+(?=[^\s\[])|\n\s*(?=\S))",
    re.DOTALL,
)
CITATION = re.compile(r"\[([\w, ]+)\]")
_TOKEN = re.compile(r"(?:(?<![\w)])[-−])?\.?\w+(?:(?:[-.:]|(?<=\d),(?=\d{3}\b)|(?<=\de)\+)\w+)*")
_NUMBER = re.compile(r"-?(?:\d+(?:\.(\d+))?|\.(\d+))(?:e([-+]?\d{1,3}))?")
_WITH_UNIT = re.compile(r"(-?[\d.]+)(?:-?(?:fold|x|years?|months?|days?)|-([\d.]+))")
_POWER = re.compile(r"(?<=\d) ?[×x*] ?10(?:\^\{?([-−]?\d+)\}?|([⁻⁰¹²³⁴-⁹]+))")
_QUANTITY = re.compile(
    r"\b(?:eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|half"
    r"|(?:hundred|thousand|[mb]illion|dozen)s?|twice|thirds|quarters?|(?:two|three|four|five|ten)-?fold)\b",
    re.IGNORECASE,
)
# A list's marker, and a count of what is being compared, as in "the two agents".
_FRAMING = re.compile(
    r"^\s*(?:\d{1,2}[.)]|[-*#>]+)\s|(?<=\b[Tt]he )(?:two|three) (?=(?:agent|step|result|list|table|source|figure)s)"
)
# A DOI or an address. Its brackets come in pairs, so the one that closes a link or an aside is no part of it.
_IDENTIFIER = re.compile(r"(?i:\bdoi: ?)?(?:\b\w+://|\b10\.\d{4,9}/)(?:[^\s\"“”()\[\]|]|\([^\s()]*\))+")
_RESOLVER = re.compile(r"^(?:doi: ?)?(?:https?://(?:dx\.|www\.)?doi\.org/)?")
_ORDINARY = frozenset({"i", "id", "ids", "doi", "dois", "sql", "cypher", "csv"})
_LONGEST_NAME = 6


@dataclass(frozen=True)
class _Number:
    text: str
    value: float
    precision: float

    def matches(self, true: float) -> bool:
        """It may be rounded, but not down to nothing: p = 0 is not p = 0.003."""
        if not math.isfinite(self.value + self.precision):
            return False
        return abs(true - self.value) <= self.precision * (1 + 1e-9) and bool(self.value or not true)


def _numbers(text: str) -> list[_Number]:
    found = []
    for token in _TOKEN.findall(text):
        plain = token.lower().replace(",", "").replace("−", "-")
        unit = _WITH_UNIT.fullmatch(plain)
        for part in filter(None, unit.groups() if unit else [plain]):
            if match := _NUMBER.fullmatch(part):
                digits = len(match[1] or match[2] or "")
                found.append(_Number(token, float(part), float(f"0.5e{int(match[3] or 0) - digits}")))
            elif part != "one" and (spelt := grammar.number(part)) is not None:
                found.append(_Number(token, spelt, 0))
    return found


def _plain(sentence: str) -> str:
    """Without framing or emphasis, and with powers of ten written as a table has them."""
    text = re.sub(r"\b_+|(?<!_)_+\b", "", _FRAMING.sub("", sentence))
    return _POWER.sub(lambda power: f"e{unicodedata.normalize('NFKC', power[1] or power[2])}".replace("−", "-"), text)


def _identifier(text: str) -> str:
    return _RESOLVER.sub("", unquote(text).replace("\\", "").casefold()).rstrip(".,;:!?*_`'>/")


def _phrase(text: str) -> str:
    return f" {' '.join(map(keys.singular, keys.tokens(text)))} "


@dataclass
class Evidence:
    db: Database
    _text: str = ""
    _identifiers: set[str] = field(default_factory=set)
    _values: list[float] = field(default_factory=list)
    _rows: list[tuple[set[str], list[float]]] = field(default_factory=list)

    def add(self, digest: str) -> None:
        """Add results as `digests` wrote them."""
        self.allow_names(digest)
        for line in digest.splitlines():
            if line.startswith(PARTIAL):
                continue
            values = [number.value for number in _numbers(_IDENTIFIER.sub(" ", line))]
            try:
                row = json.loads(line) if line.startswith("[") else None
            except ValueError:
                row = None
            if row is None:
                self._values += values
            else:
                names = {_phrase(cell) for cell in row if isinstance(cell, str) and re.search(r"[^\W\d]", cell)}
                self._rows.append((names, values))

    def allow_names(self, text: str) -> None:
        """Let the text's names be repeated, but not its numbers: a user's guess is no finding."""
        self._text += _phrase(text) + "|"
        self._identifiers.update(map(_identifier, _IDENTIFIER.findall(text)))

    def allow_given(self, message: str, arguments: str) -> None:
        """Let a number be repeated if the user gave it and a tool then used it, as with a threshold."""
        used = {number.value for number in _numbers(arguments.replace(":", " "))}
        self._values += [number.value for number in _numbers(message) if number.value in used]

    def trim(self, text: str) -> str:
        """The text without its unsupported statements. A question states nothing, so it stays."""
        kept = (s for s in sentences(text[:1000]) if s.rstrip().endswith("?") or not self.unsupported(s))
        return "".join(kept).strip()

    def unsupported(self, sentence: str) -> list[str]:
        """The numbers, names and identifiers in a sentence that the results do not bear out."""
        # An identifier must match whole: DOIs that share a prefix, or all their pieces, are different papers.
        unknown = [each for each in _IDENTIFIER.findall(sentence) if _identifier(each) not in self._identifiers]
        body = _plain(_IDENTIFIER.sub(" ", sentence))
        odd = _QUANTITY.findall(body)
        for position, word in enumerate(_TOKEN.findall(body)):
            token = (
                re.sub(r"-(?:[a-z]+(?:ed|ing|ant|ent|ive)|wild-?type|like|specific|null|high|low)$", "", word)
                if word[0].isupper()
                else word
            )
            symbol = any(map(str.isnumeric, token)) or sum(map(str.isupper, token)) > 1
            if (symbol or (position and token[0].isupper())) and not _numbers(token):
                odd += [] if token.lower() in _ORDINARY else [token]
        faults = [token for token in [*odd, *self._entities(body)] if _phrase(token) not in self._text]
        wrong = self._wrong_numbers(body, _IDENTIFIER.findall(sentence))
        return list(dict.fromkeys([*wrong, *faults, *(each.rstrip(".,;") for each in unknown)]))

    def _wrong_numbers(self, sentence: str, identifiers: list[str]) -> Iterable[str]:
        """A sentence that names rows, if only by a DOI, may take values from those rows only."""
        said = "|".join(map(_phrase, [sentence, *identifiers]))
        shared = set.intersection(*(names for names, _ in self._rows)) if len(self._rows) > 1 else set()
        named = [values for names, values in self._rows if any(name in said for name in names - shared)]
        # A row that names nothing, such as a lone count, cannot be the wrong one.
        others = [values for names, values in self._rows if not (named and names)]
        known = [*self._values, *(value for row in (*named, *others) for value in row)]
        for number in _numbers(sentence):
            percent = re.search(rf"{re.escape(number.text)}\s*(?:%|per ?cent)", sentence)
            if not any(number.matches(value) or (percent and number.matches(100 * value)) for value in known):
                yield number.text

    def _entities(self, sentence: str) -> list[str]:
        """Names that no capital gives away, such as a disease's, as far as some graph's index knows them."""
        tokens = keys.tokens(sentence)[:200]
        runs = {" ".join(tokens[i : i + n]) for i in range(len(tokens)) for n in range(1, _LONGEST_NAME + 1)}
        return lookup.known_names(self.db, [run for run in runs if len(run) > 4 and _phrase(run) not in self._text])


def sentences(text: str) -> list[str]:
    """All of a finished text: the last is whatever follows the last break."""
    ended: list[str] = SENTENCE.findall(text)
    return [*ended, text[sum(map(len, ended)) :]]


def cites(sentence: str) -> list[str]:
    """The artifact labels and step names that a sentence credits, in square brackets."""
    return [name.strip() for group in CITATION.findall(sentence) for name in group.split(",")]
