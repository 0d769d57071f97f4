"""Cuts a question into spans, each with the few things that it may mean in one atlas."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rapidfuzz import process
from rapidfuzz.distance import OSA

from benchside.reader.pieces import DATE, ROMAN, Piece, number, root, roots, squashed
from benchside_agents.atlas.reader import english
from benchside_agents.atlas.reader.fields import Field
from benchside_agents.atlas.reader.lexicon import EXACT, OFFERED, PART, SYNONYM, Lexicon, Meaning

Spans = dict[tuple[int, int], list[Meaning]]
Place = tuple[int, int, list[Meaning]]

LONGEST_SPAN = 9
MOST_MEANINGS = 5
_WEAK = {
    "filler": 0.62,
    "link": 0.62,
    "verb": 0.63,
    "about": 0.64,
    "claim": 0.5,
    "ids": 0.8,
    "change": 0.3,
    "event": 0.8,
    "source": 0.8,
}
_DIGITS = re.compile(r"\d+(?:\.\d+)?")
_GRAMMAR = 0.92
# These leave no trace in a reading, so another word with the same stem would be lost.
_AS_SPELT = ("person", "anyone", "specimen", "source", "group", "total", "only", "whole", "ids", "both", "rest")
_ASSERTING = ("test", "sign", "verb", "claim", "about")
_NOUNS = ("count", "rate", "ids", "about")
_MONTHS = "january february march april may june july august september october november december"
_AFTER_NAME = frozenset({"is", "was", "are", "were", "of", "=", "not", "!=", "as"})
_IN_LIST = frozenset({"or", "and", "vs", "versus"})
_PEOPLE = english.rooted("patient person participant subject individual row record case respondent")
_SPEAKER = frozenset({"i", "we", "my", "our", "me", "you"})
_RESTRICTING = frozenset({"in", "with", "among", "who", "about", "mean", "want", "need", "of", "at", "on"})
_IDLE = frozenset({"filler", "link", "verb", "source", "and", "atlas", "change", "ids", "describe"})
_LIVING = english.rooted("survival death died follow")
_PREFIXES = ("non", "un", "never", "ever", "pre", "post")


def respell(pieces: Sequence[Piece], lexicon: Lexicon) -> tuple[list[Piece], dict[int, str]]:
    """Mend slips of the finger, and part words such as nonsmoker. Gives what was changed, by word."""
    mended: list[Piece] = []
    notes = {}
    for piece in pieces:
        word = piece.folded
        if word == "then" and mended and re.search(r"(er|more|less)$", mended[-1].folded):
            piece = replace(piece, folded="than", root="than")
        elif len(word) > 4 and word.isalpha() and not piece.text.isupper() and not _known(piece, lexicon):
            prefix = next((p for p in _PREFIXES if word.startswith(p)), "")
            rest = replace(piece, text=word[len(prefix) :], folded=word[len(prefix) :], root=root(word[len(prefix) :]))
            if prefix and lexicon.find([rest]):
                mended.append(replace(piece, text=prefix, folded=prefix, root=root(prefix)))
                piece = replace(rest, pause=False)
            elif meant := _slip(word, lexicon):
                notes[piece.word] = f"Read “{piece.text}” as “{meant}”."
                piece = replace(piece, text=meant, folded=meant, root=root(meant))
        mended.append(piece)
    return mended, notes


def _known(piece: Piece, lexicon: Lexicon) -> bool:
    spelt = piece.folded in english.SPELT or english.kinds(piece.folded, piece.root) or number(piece.folded) is not None
    return bool(spelt or (piece.root,) in english.UNITS or lexicon.knows(piece.root) or lexicon.find([piece]))


def _slip(word: str, lexicon: Lexicon) -> str | None:
    """One consonant for another makes a different word too often, and a short value is never mended."""
    names = [*english.SPELT, *lexicon.spelt, *(value for value in lexicon.spelt_values if len(value) > 8)]
    names += [f"{name}s" for name in names if name[0] == word[0]]
    found = set()
    for other, _, _ in process.extract(word, names, scorer=OSA.distance, score_cutoff=1, limit=6):
        changed = {letter for pair in zip(word, other, strict=False) if pair[0] != pair[1] for letter in pair}
        swapped = sorted(word) == sorted(other)
        if other[0] == word[0] and (
            swapped or (min(len(word), len(other)) > 5 and (len(word) != len(other) or changed <= set("aeiou")))
        ):
            found.add(other)
    return min(found, key=len) if len({root(other) for other in found}) == 1 else None


def tag(pieces: Sequence[Piece], lexicon: Lexicon, given: Spans, names: Mapping[str, Meaning]) -> list[Place]:
    """`given` holds spans whose meaning is settled, and `names` those of cohorts and other atlases."""
    spans: Spans = defaultdict(list)
    for start in range(len(pieces)):
        for stop in range(start + 1, min(start + LONGEST_SPAN, len(pieces)) + 1):
            span = pieces[start:stop]
            found = [] if _are_numerals(span) else [_by_digits(m, span) for m in lexicon.find(span)]
            counted = start and number(pieces[start - 1].folded) is not None
            if counted and len(span) > 1 and span[0].folded in ("day", "week", "month", "year"):
                # "6-month PFS" does not name PFS_MONTHS.
                found = []
            if any(piece.pause for piece in span[1:]) and [piece.folded for piece in span] != ["no", "of"]:
                found = [meaning for meaning in found if meaning.score >= SYNONYM]
            else:
                found += _english(span, lexicon)
            if counted and not span[0].pause:
                found = [replace(m, score=EXACT + 0.1) if m.kind == "unit" else m for m in found if m.kind != "share"]
                if any(m.kind == "unit" for m in found):
                    found = [m for m in found if m.kind != "column"]
            if named := names.get(squashed("".join(p.text for p in span))) or names.get(_one_word(span)):
                found.append(named)
            if found:
                spans[start, stop] = found
    for (start, stop), meanings in list(spans.items()):
        for field in {m.field: None for m in meanings if m.kind == "column" and m.field}:
            for where, meaning in _bound(pieces, lexicon, field, start, stop):
                spans[where] = [m for m in spans[where] if (m.kind, m.field) != ("value", field)] + [meaning]
    for at in range(len(pieces)):
        if not spans.get((at, at + 1)):
            spans[at, at + 1] = [Meaning("unknown", score=0)]
    for (start, stop), meanings in spans.items():
        # "STK11 mutation status" is not the column Mutation_Status.
        if stop - start > 1 and lexicon.is_noun(pieces[start]) and _names_gene(spans.get((start - 1, start), ())):
            meanings[:] = [m for m in meanings if not (m.kind == "column" and pieces[stop - 1].folded == "status")]
    _letters(pieces, lexicon, spans)
    _symbols(pieces, lexicon, spans)
    _described(pieces, lexicon, spans)
    _asides(pieces, spans)
    _origins(pieces, lexicon, spans)
    settled = {at for start, stop in given for at in range(start, stop)}
    return _segment(len(pieces), {k: v for k, v in spans.items() if v and settled.isdisjoint(range(*k))} | given)


def _names_gene(meanings: Sequence[Meaning]) -> bool:
    return any(meaning.kind in ("gene", "unknown") for meaning in meanings)


def _are_numerals(span: Sequence[Piece]) -> bool:
    """Words are matched without their spaces, but I/II is not III."""
    return len(span) > 1 and all(piece.folded in ROMAN for piece in span[-2:])


def _by_digits(meaning: Meaning, span: Sequence[Piece]) -> Meaning:
    """Words are matched without their points, but 1.5 mg is not 15 mg."""
    if meaning.kind != "value" or len(meaning.values) < 2:
        return meaning
    typed = _DIGITS.findall(" ".join(piece.text for piece in span))
    same = tuple(value for value in meaning.values if _DIGITS.findall(str(value)) == typed)
    return replace(meaning, values=same) if typed and same else meaning


def _one_word(span: Sequence[Piece]) -> str:
    """A cohort's name is read only as it was written, so that "KRAS smokers" is not kras_smokers."""
    return "_".join(piece.folded for piece in span) if span[0].word == span[-1].word else ""


def _english(span: Sequence[Piece], lexicon: Lexicon) -> Iterator[Meaning]:
    phrase, first = tuple(piece.root for piece in span), span[0]
    classes = [each for each in english.PHRASES.get(phrase, ()) if _is_form(span, each[0])]
    classes += english.EXACT.get(first.folded, ()) if len(span) == 1 else ()
    for kind, which in classes:
        if kind in ("person", "anyone", "specimen"):
            yield from _nouns(kind, phrase, lexicon)
        else:
            yield Meaning(kind, which, _WEAK.get(kind, _GRAMMAR) if len(span) == 1 or which == "well" else _GRAMMAR)
    if day := _date(span):
        yield Meaning("number", "date", EXACT + 0.1, values=(day,))
    if unit := english.UNITS.get(phrase):
        yield Meaning("unit", score=0.8, unit=unit)
    if len(span) == 1:
        if (value := number(first.folded)) is not None:
            yield Meaning("number", "ordinal" if re.search(r"(st|nd|rd|th)$", first.folded) else "", values=(value,))
        elif DATE.fullmatch(first.folded):
            yield Meaning("number", "date", values=(first.folded,))
        elif first.folded in ROMAN and first.word:
            yield Meaning("number", "roman", _GRAMMAR, values=(ROMAN[first.folded],))
    if set(phrase) <= lexicon.topic and not classes and number(first.folded) is None:
        yield Meaning("topic", score=PART)


def _is_form(span: Sequence[Piece], kind: str) -> bool:
    """Whether words with the roots of a phrase are that phrase, as "presentation" and "rated" are not."""
    word = span[0].folded
    if len(span) > 1:
        return kind != "verb" or not word.endswith(("ation", "ment"))
    if kind in _NOUNS and word.endswith(("ed", "ing")):
        return False
    return kind not in (*_AS_SPELT, *_ASSERTING) or english.inflects(word, kind)


def _date(span: Sequence[Piece]) -> str:
    """ "March 2020" as 2020-03, and "5 March 2020" or "March 5th 2020" as 2020-03-05."""
    *rest, year = (piece.folded for piece in span)
    if len(rest) not in (1, 2) or not re.fullmatch(r"(19|20)\d\d", year):
        return ""
    months = [n for n, name in enumerate(_MONTHS.split(), 1) if {name, name[:3]} & {*rest}]
    days = [day for day in map(number, rest) if isinstance(day, int) and 0 < day < 32]
    return "-".join([year, *(f"{n:02}" for n in months + days)]) if len(months) == 1 == len(rest) - len(days) else ""


def _nouns(kind: str, phrase: english.Phrase, lexicon: Lexicon) -> Iterator[Meaning]:
    """General nouns stand for the rows of the table that is nearest to them in meaning."""
    family = lexicon.family
    tops = [table for table in family.tables if family.root(table) is table]
    samples = [table for table in family.tables if roots(table.row)[-1:] in (roots("sample"), roots("specimen"))]
    people = [table for table in family.tables if _PEOPLE & set(roots(table.row))]
    if kind != "specimen":
        fits = people or kind == "anyone"
        yield from (Meaning("noun", kind, SYNONYM if fits else PART, table=table) for table in people or tops)
    elif samples:
        yield from (Meaning("noun", kind, SYNONYM, table=table) for table in samples)
    else:
        own = [
            table for table in people if phrase == roots("tumour") or (phrase, table.row) == (roots("sample"), "row")
        ]
        yield from (Meaning("noun", kind, PART, table=table) for table in own)


def _bound(
    pieces: Sequence[Piece], lexicon: Lexicon, field: Field, start: int, stop: int
) -> Iterator[tuple[tuple[int, int], Meaning]]:
    """The values next to a column's name, or in a list that is. Only there are "no", "A" and "never" values."""
    for step, at in ((1, stop), (-1, start)):
        gap, links = 0, _AFTER_NAME if step > 0 else frozenset()
        while gap <= 2 and 0 <= (beside := at if step > 0 else at - 1) < len(pieces):
            for size in range(LONGEST_SPAN, 0, -1):
                low, high = sorted((at, at + step * size))
                values = lexicon.bound(field, pieces[low:high]) if low >= 0 and high <= len(pieces) else ()
                values = () if _are_numerals(pieces[low:high]) else values
                word = pieces[low].text if values and size == 1 else ""
                negates = word == "no" and (step < 0 or (high < len(pieces) and lexicon.knows(pieces[high].root)))
                if values and not (word in ("a", "i") and step < 0) and not negates:
                    yield (
                        (low, high),
                        _by_digits(Meaning("value", "bound", EXACT + 0.25, field, values=values), pieces[low:high]),
                    )
                    at, gap, links = at + step * size, 0, _IN_LIST
                    break
            else:
                if pieces[beside].folded not in links:
                    break
                at, gap = at + step, gap + 1


def _letters(pieces: Sequence[Piece], lexicon: Lexicon, spans: Spans) -> None:
    """A capital letter within a sentence may be a value, as in "those on A". It is never the article."""
    for at, piece in enumerate(pieces):
        alone = sum(other.word == piece.word for other in pieces) == 1
        if at and alone and re.fullmatch("[A-H]", piece.text) and not piece.pause:
            named = [m for m in spans[at, at + 1] if m.kind not in ("filler", "link", "unknown")]
            fields = (
                () if named else [field for field in lexicon.family.fields if not lexicon.family.genes(field.table)]
            )
            found = [Meaning("value", "", SYNONYM, f, values=own) for f in fields if (own := lexicon.bound(f, [piece]))]
            if found or not all(other.text.isupper() or not other.text.isalpha() for other in pieces):
                spans[at, at + 1] = named or found or [Meaning("unknown", score=0)]


def _symbols(pieces: Sequence[Piece], lexicon: Lexicon, spans: Spans) -> None:
    """A symbol that is not in the data may be an alias of a gene. The tool resolves it, or says that it is absent."""
    if not lexicon.family.findings:
        return
    for at, piece in enumerate(pieces):
        shaped = re.fullmatch(r"[A-Z][A-Z0-9]{1,9}|[A-Za-z]{1,8}\d[A-Za-z0-9]{0,4}", piece.text)
        if shaped and spans[at, at + 1][0].kind == "unknown":
            spans[at, at + 1].append(Meaning("gene", "unseen", OFFERED, values=(piece.text,)))


def _described(pieces: Sequence[Piece], lexicon: Lexicon, spans: Spans) -> None:
    """ "The Oslo kidney trial" is the atlas whose title or description has those words, if none could pick rows."""

    def describes(at: int) -> bool:
        own = spans[at, at + 1]
        picks = any((m.values or (m.field and m.field.flag)) and m.score >= SYNONYM for m in own)
        grammatical = english.kinds(pieces[at].folded, pieces[at].root) - {"about", "specimen"}
        return pieces[at].root in lexicon.described and not picks and not grammatical

    for stop in (at for at in range(len(pieces)) if any(m.kind == "source" for m in spans[at, at + 1])):
        start = stop
        while start and describes(start - 1):
            start -= 1
        inside = [m for (a, b), found in spans.items() if start <= a and b <= stop for m in found]
        telling = any(m.kind in ("unknown", "topic") for m in inside)
        if telling and pieces[start - 1].folded == "the" and not any(m.kind == "atlas" for m in inside):
            spans[start, stop] = [Meaning("atlas", "titled", EXACT + 0.25)]


def _asides(pieces: Sequence[Piece], spans: Spans) -> None:
    """A remark of the speaker's own, such as "for my slides", is passed over if nothing in it could restrict."""
    starts = [at for at, piece in enumerate(pieces) if piece.pause or not at]
    for start, stop in zip(starts, [*starts[1:], len(pieces)], strict=True):
        said = {piece.folded for piece in pieces[start:stop]}
        kinds = {
            m.kind
            for (a, b), found in spans.items()
            if start <= a and b <= stop
            for m in found
            if m.score > PART or m.kind == "claim"
        }
        unknown = any(spans[at, at + 1][0].kind == "unknown" for at in range(start, stop))
        if len(starts) > 1 and unknown and said & _SPEAKER and not said & _RESTRICTING and kinds <= _IDLE:
            spans[start, stop] = [Meaning("filler", "remark", SYNONYM)]
        contrast = [piece.folded for piece in pieces[start : stop - 1]] in (["not"], ["rather", "than"])
        if start and contrast and any(m.kind == "noun" for m in spans[stop - 1, stop]):
            # "Patients, not samples" only insists on the unit.
            spans[start, stop] = [Meaning("filler", score=EXACT + 0.2)]


def _origins(pieces: Sequence[Piece], lexicon: Lexicon, spans: Spans) -> None:
    """ "Survival after surgery" adds nothing where the header says that the time runs from surgery."""
    origin = lexicon.family.lifetime.origin if lexicon.family.lifetime else ()
    said = tuple(piece.root for piece in pieces)
    for at in range(1, len(pieces)) if origin and _LIVING & set(said) else ():
        stop = at + 1 + len(origin)
        timed = said[at - 1] in _LIVING or (said[at - 1],) in english.UNITS or said[at - 2 : at] == roots("follow up")
        if timed and pieces[at].folded in ("after", "since", "from") and said[at + 1 : stop] == origin:
            spans[at, stop] = [Meaning("filler", score=EXACT + 0.1)]


def _segment(size: int, spans: Spans) -> list[Place]:
    """The cut with the best scores, where a longer span counts for a little more than its parts."""
    best: list[tuple[float, list[tuple[int, int]]]] = [(0, []), *[(-1, [])] * size]
    for (start, stop), meanings in sorted(spans.items()):
        gain = max(meaning.score for meaning in meanings) * (stop - start) + 0.35 * (stop - start - 1)
        if best[start][0] >= 0 and best[start][0] + gain > best[stop][0]:
            best[stop] = best[start][0] + gain, [*best[start][1], (start, stop)]
    return [(start, stop, _shortlist(spans[start, stop], not start)) for start, stop in best[size][1]]


def _shortlist(meanings: Sequence[Meaning], opens: bool) -> list[Meaning]:
    """A column or value that is named much less well than another is no rival to it."""
    if any(
        m.kind not in ("column", "value", "unknown", "topic", "filler", "link", "verb", "claim", "change", "event")
        for m in meanings
    ):
        # A word of the grammar is not part of a name unless nothing else makes sense.
        meanings = [m for m in meanings if m.which != "described"]
        meanings = [replace(m, score=m.score * PART) if m.kind == "column" and m.score < EXACT else m for m in meanings]
    if any(m.kind == "lacking" for m in meanings):
        meanings = [m for m in meanings if m.kind != "column" or m.score >= EXACT]
    if any(m.kind == "gene" and not m.which for m in meanings):
        meanings = [m for m in meanings if m.which != "part"]
    if any(m.kind == "noun" and m.table and m.table.coverage for m in meanings):
        meanings = [m for m in meanings if m.kind != "column" or m.score >= EXACT]
    if any(m.kind in ("column", "value") and m.score >= EXACT for m in meanings) and not opens:
        meanings = [m for m in meanings if m.kind not in ("filler", "link", "verb")]
    if any(m.kind in ("noun", "column") and m.score >= EXACT for m in meanings):
        # Else a question that fails with the right meaning would succeed with a wrong one.
        meanings = [
            m for m in meanings if m.kind != "column" or m.score >= EXACT or (m.field and m.field.column.entity)
        ]
    if facts := [m for m in meanings if m.kind == "column" and m.field and m.field.flag and m.score >= SYNONYM]:
        meanings = [m for m in meanings if m.kind != "value" or m.score >= EXACT or m.field is facts[0].field]
    meanings = _levelled(meanings)
    ranked = sorted(meanings, key=lambda meaning: -meaning.score)
    kept: dict[tuple[object, ...], Meaning] = {}
    for meaning in ranked:
        rivals = [m.score for m in ranked if m.kind == meaning.kind or m.kind in ("atlas", "elsewhere", "cohort")]
        outdone = meaning.kind in ("column", "value") and meaning.score < max(rivals) - 0.19
        if not outdone and not (meaning.kind == "topic" and meaning.score < ranked[0].score):
            kept.setdefault((meaning.kind, meaning.field, id(meaning.table), meaning.values), meaning)
    return list(kept.values())[:MOST_MEANINGS]


def _levelled(meanings: Sequence[Meaning]) -> list[Meaning]:
    """A deletion may be a mutation, a structural variant or a copy number, however well each table's spelling fits."""
    best: dict[str, Meaning] = {}
    for m in sorted(meanings, key=lambda meaning: -meaning.score):
        if m.kind == "value" and m.field and m.field.table.coverage and m.field.column.listed and m.score > PART + 0.15:
            best.setdefault(m.field.table.name, m)
    top = min(EXACT, max((m.score for m in best.values()), default=0))
    return [replace(m, score=max(m.score, top)) if m in best.values() else m for m in meanings]
