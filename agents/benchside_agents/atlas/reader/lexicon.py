"""Every way in which one atlas's tables, columns and values may be named, and how well a phrase names each."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from benchside.reader.pieces import Piece, cut, number, root, roots, squashed
from benchside.tables import Atlas, Scalar, TableLayout, Value, plain
from benchside_agents.atlas.reader import english, headers
from benchside_agents.atlas.reader.english import DECISIVE, GENERIC, JOINING, Phrase, Unit
from benchside_agents.atlas.reader.fields import Family, Field, spelling

# How well a phrase names something. Part of a name scores between PART and EXACT, by how much of it is said.
EXACT, SYNONYM, SHORTENED, PART, OFFERED = 1.0, 0.9, 0.78, 0.6, 0.5
LONGEST_VALUE = 8
LONGEST_PART = 5
_SAME_COUNT = 0.05
_FOLLOWED = ("follow up", "follow up time", "followed", "observation time", "time on study", "observed for")


@dataclass(frozen=True, eq=False)
class Meaning:
    kind: str
    which: str = ""
    score: float = EXACT
    field: Field | None = None
    table: TableLayout | None = None
    values: tuple[Scalar, ...] = ()
    unit: Unit | None = None
    doubt: str = ""


@dataclass(frozen=True, eq=False)
class _Name:
    meaning: Meaning
    words: frozenset[str]
    needed: frozenset[str]
    """Its words that say something."""
    beside: frozenset[str]
    """Words that may be said with it."""
    borrowed: frozenset[str] = frozenset()
    """The words of a synonym, which counts only if it is said whole."""


class Lexicon:
    def __init__(self, atlas: Atlas, unlisted: Callable[[Field], Iterable[str]]) -> None:
        """`unlisted` gives the values of a text column that has too many for the layout to list."""
        self.atlas, self.family = atlas, Family(atlas)
        self.spelt: set[str] = set()
        self.spelt_values: set[str] = set()
        self.topic = english.rooted(re.sub(r"(?i)\bnon[- ]\w+", "", atlas.source.title)) - JOINING
        self.described = self.topic | english.rooted(f"{atlas.name} {atlas.layout.description}") - JOINING
        self._whole: dict[str, list[Meaning]] = defaultdict(list)
        self._by_word: dict[str, list[_Name]] = defaultdict(list)
        self._short: dict[str, list[tuple[str, Field]]] = defaultdict(list)
        self._genes: dict[str, str] = {}
        self._bound: dict[Field, dict[str, list[Scalar]]] = defaultdict(lambda: defaultdict(list))
        for name in (atlas.name, atlas.source.title, *atlas.layout.words):
            self._whole[squashed(name)].append(Meaning("atlas", score=EXACT + 0.2))
        for table in self.family.tables:
            self._add_table(table)
        for field in self.family.fields:
            if (field.table.name, field.name) not in self.family.links and field.column.distinct:
                self._add_column(field)
                self._add_values(field, () if field.column.listed else unlisted(field))
        self._add_adjectives()
        for name in _FOLLOWED if self.family.lifetime else ():
            self._whole["".join(roots(name))].append(Meaning("column", score=SYNONYM, field=self.family.lifetime))

    def _add_adjectives(self) -> None:
        """ "Older" and "heaviest" are said of the one column that "age" or "weight" would name."""
        general: dict[Field, list[Sequence[str]]] = defaultdict(list)
        for quantity, forms in english.ADJECTIVES.items():
            named = [m for m in self.find(cut(quantity)) if m.kind == "column" and m.field and m.field.measured]
            for meaning in named:
                if meaning.field and not meaning.doubt and meaning.score == max(m.score for m in named):
                    general[meaning.field].append(forms)
        for field in self.family.fields:
            own = (field.column.above, field.column.below, field.column.highest, field.column.lowest)
            for at, (kind, which) in enumerate((("more", ">"), ("more", "<"), ("extreme", "max"), ("extreme", "min"))):
                for word in {*own[at], *(forms[at] for forms in general[field])}:
                    self.spelt.add(word)
                    # "Larger" may as well be said of any other column.
                    score = PART + 0.2 if word in english.SPELT else EXACT + 0.1
                    self._whole[squashed(word)].append(Meaning(kind, which, score, field))

    def _add_table(self, table: TableLayout) -> None:
        own = [table.name, table.file] if len(self.family.tables) > 1 else []
        meaning = Meaning("noun", table=table, score=EXACT + 0.1)
        for name in filter(None, {table.row, table.plural, *table.row_words, *own}):
            self.spelt.update(piece.folded for piece in cut(name))
            for phrase in (roots(name), *english.variants(roots(name))):
                self._whole["".join(phrase)].append(meaning)

    def _add_column(self, field: Field) -> None:
        column, meaning = field.column, Meaning("column", field=field)
        if self.family.genes(field.table) and not column.entity:
            # Such tables are wide, and what is asked of a patient is seldom in them.
            meaning = replace(meaning, score=EXACT - 0.1)
        for name in field.names:
            self.spelt.update(piece.folded for piece in cut(name))
            self._whole[squashed(name)].append(meaning)
            self._add_name(roots(name), meaning, field.words | english.rooted(field.table.row))
            if len(initials := "".join(word[0] for word in roots(name) if word not in JOINING)) > 2:
                self._whole[initials].append(replace(meaning, score=SHORTENED, which="initials"))
        if len(described := frozenset(roots(column.description)) - JOINING) > 1:
            name_ = _Name(replace(meaning, which="described"), described, described - GENERIC, field.words)
            for word in name_.needed:
                self._by_word[word].append(name_)
        if plain(column.shown) in (column.name, plain(column.header), column.name.replace("_", " ")):
            short = squashed(column.name)
            self._short[short[0]].append((short, field))
        for unit in column.units:
            if roots(unit) not in english.UNITS:
                self._whole[squashed(unit)].append(Meaning("unit", unit=Unit(unit, column.units[0], 1), field=field))
        if field.flag and field.opposite:
            self._add_name(roots(field.opposite), Meaning("value", field=field, values=field.flag[1:]), frozenset())
            for name in next(names for pair, names in english.OPPOSITES.items() if field.opposite in pair):
                if not any(other.is_called(name) for other in self.family.fields):
                    self._whole["".join(roots(name))].append(replace(meaning, which="category"))

    def _add_name(self, phrase: Phrase, meaning: Meaning, beside: frozenset[str]) -> None:
        whole = english.SYNONYMS.get(phrase, ())
        for each in (phrase, *english.variants(phrase)):
            score = EXACT if each == phrase else SYNONYM if each in whole else SYNONYM - 0.06
            scored = replace(meaning, score=score * meaning.score)
            self._whole["".join(each)].append(scored)
            said = frozenset(each) - JOINING
            # A name that starts with its unit, as "year of birth" does, is a name for that.
            opening = frozenset(word for word in each[:1] if each == phrase and each[1:2] == ("of",))
            name = _Name(scored, said, said - (GENERIC - opening) or said, beside, said - GENERIC - set(phrase))
            for word in name.needed:
                self._by_word[word].append(name)
            # PDL1 for PD-L1, and frameshift for Frame_Shift.
            for at in (at for at in range(len(each) - 1) if not JOINING & set(each[at : at + 2])):
                # A root has lost its last e.
                for both in {root(glue.join(each[at : at + 2])) for glue in ("", "e")}:
                    joined = frozenset((*each[:at], both, *each[at + 2 :])) - JOINING
                    self._by_word[both].append(
                        _Name(scored, joined, name.needed & joined | {both}, beside, name.borrowed & joined)
                    )

    def _add_values(self, field: Field, unlisted: Iterable[str]) -> None:
        column = field.column
        if field in self.family.genes(field.table):
            self._genes |= {squashed(str(v)): str(v) for v in (*(v.value for v in column.values), *unlisted)}
            return
        for text in unlisted:
            meaning = Meaning("value", field=field, values=(text,))
            # p.G12C is said without its prefix.
            for key in {squashed(text), squashed(re.sub(r"^[a-z]\.", "", text))}:
                self._bound[field][key].append(text)
                if len(key) > 2 and number(key) is None and key not in english.SPELT:
                    self._whole[key].append(meaning)
        for value in column.values:
            self._add_value(field, value)

    def _add_value(self, field: Field, value: Value) -> None:
        meaning = Meaning("value", field=field, values=(value.value,))
        spellings = {str(value.value), spelling(value), *value.words}
        if field.is_called("sex") and (sex := {"f": "female", "m": "male"}.get(plain(value.value))):
            spellings.add(sex)
        for text in spellings:
            key, pieces = squashed(text), cut(text)
            if not key or number(plain(text)) is not None:
                continue
            for each in (key, *("".join(other) for other in english.variants(roots(text)))):
                self._bound[field][each].append(value.value)
            yes_or_no = key in english.YES | english.NO
            common = len(pieces) == 1 and english.kinds(key, root(key)) & {"filler", "link", "verb", "missing", "rest"}
            if len(key) > 1 and not yes_or_no and not common and len(pieces) <= LONGEST_VALUE:
                self.spelt_values.update(piece.folded for piece in pieces)
                self._whole[key].append(meaning)
                # The "mutation" of Missense_Mutation is left to name the table.
                own = tuple(word for word in roots(text) if not (field.table.coverage and self._names_rows(word)))
                self._add_name(
                    own or roots(text), replace(meaning, score=EXACT - 0.01 * (own != roots(text))), frozenset()
                )
                if len(key) > 2 and key.isalpha() and len(key) <= 5:
                    # Post, in a column of menopausal status, for postmenopausal.
                    for name in field.names:
                        self._whole[key + (roots(name) or ("",))[0]].append(replace(meaning, score=SYNONYM))
        for text in value.near:
            doubt = f"“{text}” is not quite “{value.shown}”."
            self._whole["".join(roots(text))].append(replace(meaning, doubt=doubt))

    def bound(self, field: Field, span: Sequence[Piece]) -> tuple[Scalar, ...]:
        """The values that these words spell when they stand by their column's name."""
        own = self._bound.get(field, {})
        found = own.get(squashed("".join(p.text for p in span))) or own.get("".join(p.root for p in span)) or []
        return tuple(dict.fromkeys(found))

    def _is_technical(self, meaning: Meaning, span: Sequence[Piece]) -> bool:
        """Everyday words such as "mutated tumours" are not part of a header such as Tumor_Variant_Count."""
        in_findings = meaning.kind == "column" and meaning.field is not None and self.family.genes(meaning.field.table)
        named = meaning.field is not None and meaning.field.column.entity
        return bool(in_findings and not named) or (len(span) > 1 and not named and any(map(self.is_noun, span)))

    def is_noun(self, piece: Piece) -> bool:
        return self._names_rows(piece.root)

    def _names_rows(self, word: str) -> bool:
        return any(meaning.kind == "noun" for meaning in self._whole.get(word, ()))

    def _means_more(self, piece: Piece) -> bool:
        """A word of a column's description is said with its name only if it can be nothing else, such as a value."""
        valued = any(name.meaning.kind == "value" for name in self._by_word.get(piece.root, ()))
        grammatical = english.kinds(piece.folded, piece.root) - {"about", "status"}
        return bool(valued or grammatical or not piece.folded.isalpha() or len(piece.folded) < 4)

    def knows(self, word: str) -> bool:
        return word in self._by_word or word in self._whole

    def find(self, span: Sequence[Piece]) -> list[Meaning]:
        """What the whole of these words may name."""
        key, typed = squashed("".join(piece.text for piece in span)), "".join(piece.text for piece in span)
        common = all(english.kinds(piece.folded, piece.root) - {"change"} or self.is_noun(piece) for piece in span)
        found = [*self._whole.get(key, ()), *self._whole.get("".join(piece.root for piece in span), ())]
        if common and not typed.isupper():
            grammatical = all(piece.root in JOINING or len(piece.folded) < 3 for piece in span)
            found = [m for m in found if m.which != "initials" and not grammatical]
        if key in self._genes and span[0].word == span[-1].word and (not common or typed.isupper()):
            found.append(Meaning("gene", values=(self._genes[key],), score=EXACT + 0.05))
        if span[0].root not in JOINING and span[-1].root not in JOINING and len(span) <= LONGEST_PART:
            found += self._parts(span, common)
            found += self._shortened(span)
        return _best(found)

    def _parts(self, span: Sequence[Piece], common: bool) -> Iterator[Meaning]:
        typed = {piece.folded for piece in span}
        if typed & {"or", "by", "with", "for", "than", "is", "was"} or ("and" in typed and "between" not in typed):
            return
        plain_words = [piece.root for piece in span if piece.root not in JOINING]
        readings = [plain_words]
        for at in range(len(span) - 1):
            if span[at].word == span[at + 1].word and self.knows(both := span[at].folded + span[at + 1].folded):
                readings.append([p.root for p in span[:at]] + [both] + [p.root for p in span[at + 2 :]])
        for said in (frozenset(reading) - JOINING for reading in readings):
            for name in {name: None for word in said for name in self._by_word.get(word, ())}:
                extra, meaning = said - name.words, name.meaning
                if (
                    not name.borrowed <= said
                    or not extra <= name.beside
                    or extra & DECISIVE
                    or len(said) < len(plain_words) - 1
                ):
                    continue
                if any(self._means_more(piece) for piece in span if piece.root in extra):
                    continue
                if common and len(name.borrowed) < 2 and said != name.words and self._is_technical(meaning, span):
                    continue
                share = len(said & name.needed) / len(name.needed)
                vague = (
                    common
                    and len(name.borrowed) < 2
                    and not (meaning.kind == "column" and all("about" in english.kinds("", w) for w in name.needed))
                )
                if share < 1 and (vague or all(len(word) < 3 or number(word) is not None for word in said)):
                    continue
                if meaning.kind == "value" and share < 1 and said <= english.MODIFIERS:
                    continue
                # Both ends of an interval name it without the word "time".
                spanned = meaning.field and meaning.field.origin and meaning.field.is_interval
                spanned = spanned and _names_ends(span, name.needed)
                omitted = name.words - said - (english.INTERVAL if spanned else frozenset())
                if meaning.which == "described":
                    if sum(len(word) > 2 for word in said & name.needed) > 1:
                        yield replace(meaning, score=PART)
                elif omitted & DECISIVE and not (meaning.field and meaning.field.column.censored_by):
                    if meaning.kind == "column" and meaning.field:
                        doubt = f"“{' '.join(p.text for p in span)}” may not be {meaning.field.column.shown}."
                        yield replace(meaning, score=OFFERED, doubt=doubt)
                else:
                    yield replace(meaning, which="part", score=meaning.score * (PART + (0.95 - PART) * share))

    def _may_be_shortened(self, piece: Piece, *, alone: bool) -> bool:
        """One letter can stand for any word, so a word with a meaning of its own must not be lost in a header."""
        if piece.folded in ("of", "at"):
            return not alone
        grammatical = english.kinds(piece.folded, piece.root) - {"about", "status", "sign", "specimen", "claim"}
        spelt_number = piece.folded.isalpha() and number(piece.folded) is not None
        taken = not alone and (piece.root in self._whole or piece.folded.endswith("ed"))
        return piece.folded.isalnum() and not (grammatical or spelt_number or taken)

    def _shortened(self, span: Sequence[Piece]) -> Iterator[Meaning]:
        """Headers made of the starts of words, such as tsize for tumour size."""
        if len(span) > 4 or not all(self._may_be_shortened(piece, alone=len(span) == 1) for piece in span):
            return
        for field, whole in headers.shortened(span, self._short):
            yield Meaning("column", "shortened", SHORTENED if whole else PART + 0.1, field)


def _names_ends(span: Sequence[Piece], words: frozenset[str]) -> bool:
    own = words - english.INTERVAL - {"between"}
    return any(
        piece.folded in ("to", "and") and span[at - 1].root in own and span[at + 1].root in own
        for at, piece in enumerate(span[1:-1], 1)
    )


def _count(meaning: Meaning) -> int:
    return sum(v.count for v in meaning.field.column.values if v.value in meaning.values) if meaning.field else 0


def _best(found: Sequence[Meaning]) -> list[Meaning]:
    """One meaning for each column. Words that are part of several of its values mean all of them."""
    groups: dict[tuple[object, ...], list[Meaning]] = defaultdict(list)
    for meaning in found:
        own = "" if meaning.kind in ("column", "value") else meaning.which
        groups[meaning.kind, own, meaning.field, id(meaning.table)].append(meaning)
    kept = []
    for group in groups.values():
        best = max(group, key=lambda meaning: (meaning.score, bool(meaning.doubt)))
        if best.kind == "value":
            alike = [m for m in group if m.score == best.score or best.which == "part"]
            best = replace(best, values=tuple(dict.fromkeys(value for m in alike for value in m.values)))
        kept.append(best)
    values = [meaning for meaning in kept if meaning.kind == "value" and meaning.field]
    if any(m.field and _count(m) == m.field.table.count and not m.field.column.missing for m in values):
        kept.append(Meaning("topic", score=EXACT + 0.1))
    return [meaning for meaning in kept if not any(_repeats(meaning, other) for other in values)]


def _repeats(one: Meaning, other: Meaning) -> bool:
    """Two columns of a table may record one fact. The one that has it on more rows, or the coarser, is then used."""
    if one.kind != "value" or not one.field or not other.field or one.field.table is not other.field.table:
        return False
    if max(one.score, other.score) >= EXACT or not one.field.table.coverage:
        return False
    ranks = [(_count(m), -field.column.distinct) for m, field in ((one, one.field), (other, other.field))]
    return ranks[0] < ranks[1] and _count(one) >= (1 - _SAME_COUNT) * _count(other)
